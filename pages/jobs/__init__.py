"""The Jobs page."""

from pages.common.route import Route

ROUTES = (Route("jobs", 35, "pending_actions", shows={"device_check": "check"}),)
