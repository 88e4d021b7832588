"""The Jobs page."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (Route("jobs", phrase("Jobs"), 35, "pending_actions", shows={"device_check": "check"}),)
