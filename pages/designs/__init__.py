"""The parts of the Designs page."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (Route("designs", phrase("Designs"), 95, "grid_view", shows={"design": "field"}),)
