"""The parts of the Advancement page."""

from pages.common.route import Route

ROUTES = (Route("advancement", 85, "gavel"),)
