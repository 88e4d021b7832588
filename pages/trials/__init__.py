"""The Trials page."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (Route("trials", phrase("Trials"), 20, "grid_on", shows={"trials": "run"}),)
