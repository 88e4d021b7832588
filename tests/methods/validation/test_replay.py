import math

import numpy as np
import pandas as pd
import pytest

from gs_core.methods.validation.replay import replay_scores, replay_splits


def replayed(generator, n_lines=34, n_trials=4, true_r=0.5):
    """One year's trials of the same lines, of which the first fourteen are retested."""
    predicted, missed = generator.normal(size=(2, n_lines))
    trials = []
    for trial in range(n_trials):
        unexplained = (missed + generator.normal(size=n_lines)) / np.sqrt(2)
        observed = 30 + 3 * trial + true_r * predicted + np.sqrt(1 - true_r**2) * unexplained
        columns = {"line": np.arange(n_lines), "predicted": predicted, "observed": observed}
        trials.append(pd.DataFrame(columns).assign(environment=f"E{trial}", fold="2020"))
    rows = pd.concat(trials, ignore_index=True)
    rows["retested"] = rows["line"] < 14
    means = rows.groupby("environment")["observed"].mean()
    return rows, pd.DataFrame({"checks": means + 1, "trial mean": means})


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_the_figures_are_those_of_sorting_each_trial_by_hand(lower_is_better):
    rows, levels = replayed(np.random.default_rng(0))
    found = replay_scores(rows, levels, lower_is_better=lower_is_better).set_index("lines")
    sign = -1 if lower_is_better else 1
    for name, group in {"retested": rows[rows["retested"]], "new": rows[~rows["retested"]], "all": rows}.items():
        r, best, mean = [], [], []
        for _, trial in group.groupby("environment"):
            picked = trial.sort_values("predicted", ascending=lower_is_better).head(math.ceil(len(trial) / 10))
            r.append(trial["predicted"].corr(trial["observed"]))
            best.append(picked["observed"].mean())
            mean.append(trial["observed"].mean())
        checks = levels["checks"].mean()
        expected = [np.mean(r), sign * (np.mean(best) - np.mean(mean)), sign * (np.mean(best) - checks)]
        assert found.loc[name, ["r", "gain", "lead"]].tolist() == pytest.approx(expected)
        assert found.at[name, "percent"] == pytest.approx(100 * np.mean(best) / checks)
        assert found.at[name, "reference"] == "checks"


def test_a_ranking_that_ties_all_lines_gains_nothing_and_has_no_r():
    rows, levels = replayed(np.random.default_rng(0))
    found = replay_scores(rows.assign(predicted=0.0), levels.assign(checks=np.nan), lower_is_better=False)
    found = found.set_index("lines").loc["all"]
    assert np.isnan(found["r"]) and found["reference"] == "trial mean"
    assert found[["gain", "percent"]].tolist() == pytest.approx([0, 100])


def test_the_interval_of_r_holds_though_the_trials_share_their_lines():
    """The spread between these trials alone would cover about half the time."""
    generator, covered = np.random.default_rng(1), []
    for _ in range(100):
        rows, levels = replayed(generator, n_lines=60, n_trials=8)
        found = replay_scores(rows.assign(retested=False), levels, lower_is_better=False).iloc[0]
        covered.append(found["r_low"] < 0.5 < found["r_high"])
    assert 0.88 <= np.mean(covered) < 1


def test_a_year_is_replayed_only_with_enough_before_it_and_never_from_an_undated_trial():
    sizes = {"first": 4, "second": 30, "third": 30, "small": 6, "undated": 30}
    years = pd.Series({"first": 2019, "second": 2020, "third": 2021, "small": 2021, "undated": np.nan})
    records = pd.DataFrame([(f"L{at}", name) for name, size in sizes.items() for at in range(size)])
    records.columns = ["line", "environment"]
    lines = pd.Index(records["line"].unique())
    (split,) = replay_splits(records, years, lines, lines, lines, np.ones(len(records), bool))
    assert split.fold == "2021" and set(records["environment"][split.tested]) == {"third"}
    assert set(records["environment"][split.training]) == {"first", "second"}
