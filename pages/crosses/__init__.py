"""The steps of the Crosses page."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (
    Route("crosses", phrase("Crosses"), 90, "join", shows={"crosses": "run", "mating": "plan", "training set": "set"}),
)
