"""The Lines page, and the card and the search box that every page has."""

from pages.common.route import Route

ROUTES = (Route("lines", 17, "id_card"),)
