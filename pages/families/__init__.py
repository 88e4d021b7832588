"""The three steps of the Families page."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (Route("families", phrase("Families"), 70, "account_tree", shows={"families": "run", "selector": "selector"}),)
