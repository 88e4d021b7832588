"""The Train and Results pages."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (
    Route("train", phrase("Train"), 30, "model_training", "train_page.py"),
    Route(
        "results",
        phrase("Results"),
        40,
        "leaderboard",
        "results_page.py",
        shows={"prediction": "run", "scoring": "scores"},
    ),
)
