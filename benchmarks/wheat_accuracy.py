"""Predictive ability of every model of lines on the CIMMYT wheat, with the reference folds and all markers."""

from benchmarks.common import DATA, conclude, data_spec, measured
from gs_core.analyses.files import FilesInMemory
from gs_core.analyses.prediction.run import run_prediction
from gs_core.analyses.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.catalogue import CATALOGUE
from gs_core.genetics.qc import MarkerRules
from gs_core.readers.source import Source

TRAITS = ("yield_E1", "yield_E2", "yield_E3", "yield_E4")


def main() -> None:
    files, wheat = FilesInMemory(), DATA / "wheat599"
    data = data_spec(files, wheat / "genotypes.csv.gz", wheat / "phenotypes.csv", MarkerRules(min_maf=0))
    validation = Validation(folds=files.add(Source.from_path(wheat / "folds.csv")))
    means = {}
    print("| model | E1 | E2 | E3 | E4 | mean | seconds |")
    for name in (name for name, entry in CATALOGUE.items() if entry.needs == ("genotypes",)):
        with measured() as cost:
            spec = PredictionSpec(data, TRAITS, (ModelChoice(name),), rank=False, validation=validation)
            r = run_prediction(spec, files).tables["metrics"].query("metric == 'r'")["value"]
        means[name] = r.mean()
        print(f"| `{name}` | {' | '.join(f'{value:.3f}' for value in [*r, r.mean()])} | {cost.seconds:.0f} |")
    conclude({"mlp reaches a mean r of 0.47": means["mlp"] >= 0.47})


if __name__ == "__main__":
    main()
