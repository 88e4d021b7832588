"""The parts of the Markers page."""

from pages.common.route import Route

ROUTES = (Route("markers", 45, "genetics", shows={"markers": "run"}),)
