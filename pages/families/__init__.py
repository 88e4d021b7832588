"""The three steps of the Families page."""

from pages.common.route import Route

ROUTES = (Route("families", 70, "account_tree", shows={"families": "run", "selector": "selector"}),)
