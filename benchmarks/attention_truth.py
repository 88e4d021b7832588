"""Whether attention maps find a planted window of heat, and whether shuffled weather is reported as no benefit."""

import numpy as np
import pandas as pd

from benchmarks.common import conclude
from gs_core.features.data.files import FilesInMemory
from gs_core.features.prediction.result import PredictionResult
from gs_core.features.prediction.run import run_prediction
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.methods.simulation.environments import SeriesDemo
from tests.support import data_spec

MODELS, SEEDS = ("dual-attention", "cross-attention"), range(10)


def run(tables: dict[str, pd.DataFrame], models: tuple[str, ...], *, rank: bool) -> PredictionResult:
    files, validation = FilesInMemory(), None if rank else Validation("new-years")
    spec = PredictionSpec(
        data_spec(files, tables), ("yield",), tuple(map(ModelChoice, models)), rank=rank, validation=validation
    )
    return run_prediction(spec, files)


def shuffled(tables: dict[str, pd.DataFrame], seed: int) -> dict[str, pd.DataFrame]:
    """Each trial gets another's season, by giving the records another trial's name."""
    names = np.random.default_rng(seed).permutation(tables["environments"]["environment"])
    records = tables["phenotypes"]
    return tables | {
        "phenotypes": records.assign(
            environment=records["environment"].map(dict(zip(names, np.roll(names, 1), strict=True)))
        )
    }


def main() -> None:
    found = []
    for seed in SEEDS:
        week = int(np.random.default_rng(seed).integers(1, 14))
        tables = SeriesDemo("", "", hot_days=(7 * week + 1, 7 * week + 14)).tables(seed)
        maps = run(tables, MODELS, rank=True).tables["attention"].query("environment == ''")
        peaks = maps.loc[maps.groupby(["model", "axis"])["weight"].idxmax()]
        row = {
            f"peak in the window: {peak.model}, by {peak.axis}": peak.window in (week, week + 1)
            for peak in peaks.itertuples()
        }
        for name, own in (("true", tables), ("shuffled", shuffled(tables, seed))):
            verdicts = run(own, ("reaction-norm", MODELS[0]), rank=False).summary.verdicts or ()
            for verdict in verdicts:
                assert verdict.weather is not None
                row[f"{name} weather helps: {verdict.model}"] = verdict.weather.helped
        found.append(row)
    counts = pd.DataFrame(found).sum()
    print(f"Of {len(SEEDS)} seeds:\n{counts.to_string()}")
    conclude(
        {
            "the peak is in the window for 8 seeds": counts.filter(like="peak").min() >= 8,
            "shuffled weather never helps": not counts.filter(like="shuffled").any(),
        }
    )


if __name__ == "__main__":
    main()
