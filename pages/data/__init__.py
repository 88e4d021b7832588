"""The Data page."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (Route("data", phrase("Data"), 10, "upload_file"),)
