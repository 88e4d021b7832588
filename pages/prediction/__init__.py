"""The Train and Results pages."""

from pages.common.route import Route

ROUTES = (
    Route("train", 30, "model_training", "train_page.py"),
    Route("results", 40, "leaderboard", "results_page.py", shows={"prediction": "run", "scoring": "scores"}),
)
