"""Families that do not differ get no quotas, and so no plots to look in."""

import pandas as pd

from gs_core.domain.traits import MORE
from gs_core.methods.trials.blupis import spread_over_plots


def test_no_plot_is_listed_when_every_quota_is_zero():
    plots = pd.DataFrame({"family": ["A", "B"], "effect": [0.1, -0.1]})
    effects = pd.Series({"A": 0.0, "B": 0.0})
    spread = spread_over_plots(plots, effects, pd.Series({"A": 0, "B": 0}), MORE)
    assert spread.empty and "plants" in spread
