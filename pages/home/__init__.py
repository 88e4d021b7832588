"""The Home page."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (Route("home", phrase("Home"), 0, "home"),)
