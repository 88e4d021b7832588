"""The steps of the Crosses page."""

from pages.common.route import Route

ROUTES = (Route("crosses", 90, "join", shows={"crosses": "run", "mating": "plan", "training set": "set"}),)
