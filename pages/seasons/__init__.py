"""The Seasons page."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (Route("seasons", phrase("Seasons"), 25, "calendar_month", shows={"seasons": "run"}),)
