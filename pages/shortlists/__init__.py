"""The parts of the Shortlists page."""

from pages.common.route import Route

ROUTES = (Route("shortlists", 80, "checklist"),)
