"""The Seasons page."""

from pages.common.route import Route

ROUTES = (Route("seasons", 25, "calendar_month", shows={"seasons": "run"}),)
