"""The parts of the Learn page."""

from pages.common.route import Route

ROUTES = (Route("learn", 100, "school"),)
