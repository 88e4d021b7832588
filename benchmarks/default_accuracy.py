"""The default model on public data: replays of past years, one record a line, and its time beside GBLUP's.

Name `replay`, `folds` or `time` to run only that part.
"""

import sys

import pandas as pd

from benchmarks import public_sets
from benchmarks.common import conclude, measured
from gs_core.features.data.files import DataSpec
from gs_core.features.prediction.defaults import DEFAULT_MODELS
from gs_core.features.prediction.run import run_prediction
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.methods.catalogue import DEFAULT, PHENOTYPES_ALONE, STANDARD

# The folder, its genotypes, its plots and the trait.
SERIES = {
    "potato": ("potato_ncpt", "dosage.csv.gz", "plots.csv", "Yield.Mg.ha"),
    "barley": ("barley_s2met", "genotypes.csv.gz", "phenotypes.csv.gz", "GrainYield"),
    "maize": ("maize_g2f", "genotypes.csv.gz", "core_yield.csv", "yield"),
}
MOST_LOSS = 0.005


def validated(data: DataSpec, traits: tuple[str, ...], validation: Validation) -> dict[str, pd.DataFrame]:
    spec = PredictionSpec(data, traits, DEFAULT_MODELS, rank=False, validation=validation)
    return run_prediction(spec, public_sets.FILES).tables


def replay_marks() -> dict[str, bool]:
    marks = {}
    for name, (folder, genotypes, plots, trait) in SERIES.items():
        replay = validated(public_sets.data(folder, genotypes, plots), (trait,), Validation("replay"))["replay"]
        r = replay.pivot_table("r", "lines", "model")
        print(f"{name}, {replay['years'].max()} years\n{r.round(3)}\n", flush=True)
        loss = r.at["retested", PHENOTYPES_ALONE] - r.at["retested", DEFAULT]
        marks[f"{name}: retested lines within {MOST_LOSS} of phenotypes alone, or above"] = bool(loss <= MOST_LOSS)
    return marks


def mean_r(metrics: pd.DataFrame, scope: str) -> pd.Series:
    """By model, over the traits."""
    rows = metrics[(metrics["metric"] == "r") & (metrics["scope"] == scope)]
    return rows.groupby("model")["value"].mean()


def folds_marks() -> dict[str, bool]:
    reference_folds = Validation(folds=public_sets.file("wheat599/folds.csv"))
    wheat = mean_r(validated(public_sets.wheat(), public_sets.WHEAT_TRAITS, reference_folds)["metrics"], "pooled")
    soybean = mean_r(validated(*public_sets.with_traits()["SoyNAM"], Validation())["metrics"], "within-family")
    print(pd.DataFrame({"wheat": wheat, "SoyNAM within families": soybean}).round(4))
    return {"wheat: 0.495": bool(wheat[DEFAULT] >= 0.495), "SoyNAM: 0.295": bool(soybean[DEFAULT] >= 0.295)}


def time_marks() -> dict[str, bool]:
    plots, seconds = public_sets.data("soynam", "genotypes.csv.gz", "phenotypes.csv.gz"), {}
    for model in (STANDARD, DEFAULT):
        with measured() as cost:
            run_prediction(PredictionSpec(plots, ("yield",), (ModelChoice(model),)), public_sets.FILES)
        seconds[model] = cost.seconds
        print(f"SoyNAM's plots, {model}: {cost.seconds:.1f} s, {cost.gigabytes:.2f} GB", flush=True)
    return {"SoyNAM's plots: at most twice GBLUP's time": seconds[DEFAULT] <= 2 * seconds[STANDARD]}


if __name__ == "__main__":
    parts = {"replay": replay_marks, "folds": folds_marks, "time": time_marks}
    conclude({mark: passed for name in sys.argv[1:] or parts for mark, passed in parts[name]().items()})
