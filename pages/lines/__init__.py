"""The Lines page, and the card and the search box that every page has."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (Route("lines", phrase("Lines"), 17, "id_card"),)
