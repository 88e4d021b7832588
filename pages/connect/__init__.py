"""The parts of the Connect page."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (Route("connect", phrase("Connect"), 12, "cloud_sync", shows={"brapi": "trials", "weather": "weather"}),)
