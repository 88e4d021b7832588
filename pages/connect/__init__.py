"""The parts of the Connect page."""

from pages.common.route import Route

ROUTES = (Route("connect", 12, "cloud_sync", shows={"brapi": "trials", "weather": "weather"}),)
