"""The parts of the Designs page."""

from pages.common.route import Route

ROUTES = (Route("designs", 95, "grid_view", shows={"design": "field"}),)
