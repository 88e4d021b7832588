"""Scores of simulated candidates against their true values, when they have only part of the model's markers."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import conclude
from gs_core.features.common.fitted import model_files, save_models
from gs_core.features.data.files import DataSpec, FileRef, FilesInMemory, GenotypeFile, PhenotypeFile
from gs_core.features.prediction.run import run_prediction
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec
from gs_core.features.scoring.run import ScoringSpec, run_scoring
from gs_core.ingest.archives import zipped
from gs_core.ingest.source import Source
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.methods.simulation.population import observe, simulate_population

SEEDS, HERITABILITY = 20, 0.5
# The share of the markers that the poorly genotyped half of the candidates have, and whether they all have the same.
CASES = {
    "all markers": (1.0, True),
    "a panel of 96%": (0.96, True),
    "a panel of 88%": (0.88, True),
    "a panel of 60%": (0.6, True),
    "a panel of 35%": (0.35, True),
    "35% called at random": (0.35, False),
}


def one_programme(seed: int, model: str) -> list[dict[str, object]]:
    """Trains on half of each family, and scores the other half under each case."""
    generator, files = np.random.default_rng(seed), FilesInMemory()
    population = simulate_population(generator, n_families=10, family_size=80, n_markers=1000)
    calls, truth = population.genotypes.to_frame(), population.trait(100, generator)
    is_new = generator.random(len(calls)) < 0.5
    truth -= truth[~is_new].mean()

    def added(table: pd.DataFrame) -> FileRef:
        return files.add(Source("table.csv", table.rename_axis("line").to_csv().encode()))

    records = observe(truth[~is_new], HERITABILITY, generator).to_frame("yield")
    data = DataSpec(
        (GenotypeFile(added(calls[~is_new])),), (PhenotypeFile(added(records)),), MarkerRules(imputation="mean")
    )
    with tempfile.TemporaryDirectory() as folder:
        save_models(run_prediction(PredictionSpec(data, ("yield",), (ModelChoice(model),)), files).models, Path(folder))
        fitted = files.add(zipped("model.zip", model_files(Path(folder))))

    def scored(candidates: pd.DataFrame) -> pd.DataFrame:
        spec = ScoringSpec(fitted, DataSpec((GenotypeFile(added(candidates)),)), same_alleles=True)
        return run_scoring(spec, files).tables["ranking"].set_index("line")

    new, rows = calls[is_new], []
    with_all = scored(new)
    for case, (share, is_panel) in CASES.items():
        poor, true = new.iloc[::2], truth[new.index[::2]]
        if is_panel:
            poor = poor.loc[:, generator.permutation(poor.shape[1]) < share * poor.shape[1]]
        else:
            poor = poor.mask(generator.random(poor.shape) > share)
        scores = scored(poor).reindex(true.index).dropna(subset="gebv")
        true = true[scores.index]
        both = pd.concat([scores["gebv"], with_all["gebv"].drop(poor.index)])
        covered = true.between(scores["gebv_low"], scores["gebv_high"]).where(scores["gebv_low"].notna())
        rows.append(
            {
                "case": case,
                "coverage": covered.astype(float).mean(),
                "r": scores["gebv"].corr(true),
                "share of the top tenth": both.nlargest(len(both) // 10).index.isin(poor.index).mean(),
            }
        )
    return rows


def main() -> None:
    means = {}
    for model in ("combined", "gblup"):
        rows = [row for seed in range(SEEDS) for row in one_programme(seed, model)]
        means[model] = pd.DataFrame(rows).groupby("case", sort=False).mean()
        print(f"{model}\n{means[model].round(3)}")
    default = means["combined"]
    conclude(
        {
            "intervals cover 93% to 97%": bool(default["coverage"].between(0.93, 0.97).all()),
            "the poorly genotyped half keeps 40% of the top": bool((default["share of the top tenth"] > 0.4).all()),
        }
    )


if __name__ == "__main__":
    main()
