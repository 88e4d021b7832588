"""How the scores of new candidates hold up when a random fifth of the markers is absent, with and without a refit."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import DATA, conclude
from gs_core.features.common.fitted import model_files, save_models
from gs_core.features.data.files import DataSpec, FilesInMemory, GenotypeFile, PhenotypeFile
from gs_core.features.prediction.run import run_prediction
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec
from gs_core.features.scoring.run import ScoringSpec, run_scoring
from gs_core.ingest.archives import zipped
from gs_core.ingest.source import Source
from gs_core.methods.genetics.qc import MarkerRules

CROPS = {"barley": ("barley_s2met", "core_yield.csv", 0.99), "wheat": ("wheat599", "phenotypes.csv", 0.95)}
DRAWS = 20


def correlations(folder: Path, records: str) -> pd.DataFrame:
    """With the scores from all markers, for a fifth of the lines that were left out of training."""
    files, generator = FilesInMemory(), np.random.default_rng(0)
    calls = pd.read_csv(folder / "genotypes.csv.gz", index_col=0, dtype=str)
    is_new = generator.permutation(len(calls)) % 5 == 0

    def genotypes(table: pd.DataFrame) -> tuple[GenotypeFile]:
        return (GenotypeFile(files.add(Source("calls.csv", table.to_csv().encode()))),)

    phenotypes = PhenotypeFile(files.add(Source.from_path(folder / records)))
    trait = files.phenotypes(phenotypes).values.columns[0]
    data = DataSpec(genotypes(calls[~is_new]), (phenotypes,), MarkerRules(imputation="mean"))
    spec = PredictionSpec(data, (trait,), (ModelChoice("gblup"),))
    with tempfile.TemporaryDirectory() as saved:
        save_models(run_prediction(spec, files).models, Path(saved))
        fitted = files.add(zipped("model.zip", model_files(Path(saved))))

    def scores(table: pd.DataFrame, refit: PredictionSpec | None = None) -> pd.Series:
        outcome = run_scoring(ScoringSpec(fitted, DataSpec(genotypes(table)), refit=refit), files)
        return outcome.tables["ranking"].set_index("line")["gebv"]

    whole, found = scores(calls[is_new]), []
    for _ in range(DRAWS):
        thinned = calls.loc[is_new, generator.permutation(calls.shape[1]) % 5 > 0]
        found.append({"as trained": scores(thinned).corr(whole), "refitted": scores(thinned, spec).corr(whole)})
    return pd.DataFrame(found)


def main() -> None:
    marks = {}
    for crop, (folder, records, target) in CROPS.items():
        r = correlations(DATA / folder, records)
        print(f"{crop}\n{r.agg(['mean', 'min']).round(4)}")
        marks[f"{crop} reaches {target}"] = r["as trained"].mean() >= target
        marks[f"a refit does better on {crop}"] = r["refitted"].mean() > r["as trained"].mean()
    conclude(marks)


if __name__ == "__main__":
    main()
