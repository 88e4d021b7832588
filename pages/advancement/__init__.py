"""The parts of the Advancement page."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (Route("advancement", phrase("Advancement"), 85, "gavel"),)
