"""The parts of the Shortlists page."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (Route("shortlists", phrase("Shortlists"), 80, "checklist"),)
