"""The parts of the Markers page."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (Route("markers", phrase("Markers"), 45, "genetics", shows={"markers": "run"}),)
