"""The Home page."""

from pages.common.route import Route

ROUTES = (Route("home", 0, "home"),)
