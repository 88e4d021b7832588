"""The Data page."""

from pages.common.route import Route

ROUTES = (Route("data", 10, "upload_file"),)
