"""The Trials page."""

from pages.common.route import Route

ROUTES = (Route("trials", 20, "grid_on", shows={"trials": "run"}),)
