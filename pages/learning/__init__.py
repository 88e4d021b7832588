"""The parts of the Learn page."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (Route("learn", phrase("Learn"), 100, "school"),)
