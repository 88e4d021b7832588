"""GEBVs from a sparse panel against those from true genotypes, and the coverage of their intervals.

    python -m benchmarks.imputed_gebvs [soynam|coverage]

`soynam` cuts the progeny of ten families to about 300 markers. `coverage` simulates programmes of doubled haploids.
"""

import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import DATA, REFERENCE, conclude
from gs_core.features.common.fitted import model_files, save_models
from gs_core.features.data import DataSpec, FilesInMemory, GenotypeFile, MarkerRules, PhenotypeFile, SiteFile
from gs_core.features.prediction import ModelChoice, PredictionResult, PredictionSpec, run_prediction
from gs_core.features.scoring import ScoringResult, ScoringSpec, run_scoring
from gs_core.ingest.archives import zipped
from gs_core.ingest.source import Source
from gs_core.methods.catalogue import DEFAULT
from tests.cheap_panels import programme

TARGET = 0.95
PROGRAMMES = 8


class Trainer:
    """Trains and scores by the product's default path, with one map and pedigree. Tables are indexed by line."""

    def __init__(self, genome: pd.DataFrame, pedigree: pd.DataFrame) -> None:
        self.files = FilesInMemory()
        self.map = (SiteFile(self.files.add(Source("map.csv", genome.to_csv(index=False).encode()))),)
        self.pedigree = (SiteFile(self.files.add(self._source(pedigree))),)

    def _source(self, table: pd.DataFrame) -> Source:
        return Source("table.csv", table.to_csv(index_label="line", float_format="%g").encode())

    def _genotypes(self, panels: list[pd.DataFrame]) -> tuple[GenotypeFile, ...]:
        return tuple(GenotypeFile(self.files.add(self._source(panel))) for panel in panels)

    def train(self, panels: list[pd.DataFrame], records: pd.DataFrame, rules: MarkerRules) -> PredictionResult:
        phenotypes = (PhenotypeFile(self.files.add(self._source(records))),)
        data = DataSpec(self._genotypes(panels), phenotypes, rules, map=self.map, pedigree=self.pedigree)
        return run_prediction(PredictionSpec(data, ("yield",), (ModelChoice(DEFAULT),)), self.files)

    def score(self, trained: PredictionResult, candidates: pd.DataFrame) -> ScoringResult:
        with tempfile.TemporaryDirectory() as folder:
            save_models(trained.models, Path(folder))
            fitted = self.files.add(zipped("model.zip", model_files(Path(folder))))
        return run_scoring(ScoringSpec(fitted, DataSpec(self._genotypes([candidates]))), self.files)


def by_line(result: PredictionResult | ScoringResult) -> pd.DataFrame:
    assert result.ranking is not None
    return result.ranking.set_index("line")


def within_families(found: pd.DataFrame, true: pd.DataFrame, families: pd.Series) -> float:
    """Correlate two rankings' GEBVs within each family, and average over the families."""
    table = pd.DataFrame({"found": found["gebv"], "true": true["gebv"]}).loc[families.index]
    return float(np.mean([rows["found"].corr(rows["true"]) for _, rows in table.groupby(families)]))


def soynam() -> dict[str, bool]:
    cheap_panel = runpy.run_path(str(REFERENCE / "checks/cheap_panel.py"))
    genome, parents, progeny, pedigree = cheap_panel["prepare"]()
    sparse = progeny[progeny.columns[:: len(progeny.columns) // cheap_panel["PANEL_SIZE"]]]
    records = pd.read_csv(DATA / "soynam/line_means.csv", index_col="line")[["yield"]]
    records = records[records.index.isin(progeny.index)]
    families = pedigree["father"]
    trainer = Trainer(genome, pedigree)
    halves = np.random.default_rng(0).permutation(len(progeny)) % 2 == 0
    tested = records[records.index.isin(progeny.index[halves])]

    found = {}
    true = trainer.train([parents, progeny], tested, MarkerRules())
    for way in ("auto", "mean"):
        run = by_line(trainer.train([parents, sparse], tested, MarkerRules(imputation=way)))
        found[f"training, {way}, with records"] = within_families(run, by_line(true), families[halves])
        found[f"training, {way}, without records"] = within_families(run, by_line(true), families[~halves])

    in_other_families = families.isin(families.unique()[::2]).to_numpy()
    for name, is_trained in {"sibs": halves, "other families": in_other_families}.items():
        known = records[records.index.isin(progeny.index[is_trained])]
        trained = trainer.train([parents, progeny[is_trained]], known, MarkerRules())
        scores, of_true = (trainer.score(trained, calls[~is_trained]) for calls in (sparse, progeny))
        found[f"scoring, auto, from {name}"] = within_families(by_line(scores), by_line(of_true), families[~is_trained])
        print(f"Scoring from {name} states {scores.summary.fits[0].accuracy:.3f}", flush=True)
    print(pd.Series(found).round(3).to_string())
    return {f"{name} reaches {TARGET}": r >= TARGET for name, r in found.items() if "auto" in name}


def coverage() -> dict[str, bool]:
    """Simulate five families of 80, half of each on a panel, with three records of half the lines."""
    rows = []
    for step in (6, 18):
        for seed in range(PROGRAMMES):
            made = programme(n_families=5, size=80, dense_sibs=40, step=step, seed=seed)
            generator = np.random.default_rng(seed)
            tables = {name: table.set_index("line") for name, table in made.tables().items() if name != "map"}
            dense, sparse = tables["dense"], tables["sparse"]
            values = pd.Series(made.truth @ generator.normal(size=made.truth.shape[1]), made.genotypes.lines)
            values /= values.std()
            tested = values[made.pedigree.index[::2]]
            plots = [(tested + generator.normal(0, 1, len(tested))).to_frame("yield") for _ in "ABC"]
            records = pd.concat([table.assign(environment=name) for name, table in zip("ABC", plots, strict=True)])
            trainer = Trainer(made.map, made.pedigree)
            across = by_line(trainer.train([dense, sparse], records, MarkerRules()))
            of_dense = trainer.train([dense], records[records.index.isin(dense.index)], MarkerRules())
            groups = {
                "training: dense lines": (across.loc[dense.index], tested),
                "training: imputed lines": (across.loc[sparse.index], tested),
                "scoring: imputed lines": (by_line(trainer.score(of_dense, sparse)), tested.filter(dense.index)),
            }
            for name, (ranking, base) in groups.items():
                truth = values[ranking.index] - base.mean()
                covered = truth.between(ranking["gebv_low"], ranking["gebv_high"]).mean()
                rows.append(
                    (900 // step, name, covered, ranking["reliability"].mean(), truth.corr(ranking["gebv"]) ** 2)
                )
    table = pd.DataFrame(rows, columns=["markers", "lines", "coverage", "reliability", "r squared"])
    means = table.groupby(["markers", "lines"]).mean()
    print(means.round(3).to_string())
    return {"intervals of 95% cover 92% to 98%": bool(means["coverage"].between(0.92, 0.98).all())}


def main() -> None:
    parts = {"soynam": soynam, "coverage": coverage}
    conclude({mark: is_met for name in sys.argv[1:] or parts for mark, is_met in parts[name]().items()})


if __name__ == "__main__":
    main()
