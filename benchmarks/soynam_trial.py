"""REML on 56,929 SoyNAM plots beside lme4, and spatial correction of the 14,440 plots of its Indiana field."""

import json
from statistics import median

from benchmarks.common import DATA, REFERENCE, conclude, measured, run_r
from gs_core.features.data.files import DataSpec, FilesInMemory, PhenotypeFile
from gs_core.features.trials import TrialsSpec, TypedSpec, run_trials
from gs_core.features.trials.typed_run import run_typed
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.source import Source
from gs_core.ingest.tables.filters import RowFilter
from gs_core.methods.trials.corrections import Adjustment


def main() -> None:
    files, path = FilesInMemory(), DATA / "soynam" / "phenotypes.csv.gz"
    lines_only = PhenotypeOptions(filters=(RowFilter("entry_type", "=", ("RIL",)),))
    data = DataSpec(phenotypes=(PhenotypeFile(files.add(Source.from_path(path)), lines_only),))
    spec = TypedSpec(data, "yield", "line", ("environment",), ("family", "family:environment", "set:environment"))
    costs = []
    for _ in range(3):
        with measured() as cost:
            variances = run_typed(spec, files).summary.variances
        costs.append(cost)
    seconds, peak = median(cost.seconds for cost in costs), max(cost.gigabytes for cost in costs)
    expected = json.loads((REFERENCE / "reference" / "reference.json").read_text())["soynam_trial"]
    gap = max(abs(value / expected[term.replace("residual", "Residual")] - 1) for term, value in variances.items())
    peer = float(run_r("soynam_trial.R", path))
    print(f"Winnow, reading the file too: {seconds:.1f} s, peak {peak:.2f} GB, variances at most {gap:.3%} off")
    print(f"lme4, from a loaded table: {peer:.1f} s", flush=True)

    field = files.add(Source.from_path(path.with_name("phenotypes_indiana_rowcol.csv.gz")))
    with measured() as spatial:
        trials = TrialsSpec(DataSpec(phenotypes=(PhenotypeFile(field),)), "yield", Adjustment("splines"))
        quality = run_trials(trials, files).trials
    print(f"Indiana, with splines: {spatial.seconds:.0f} s, peak {spatial.gigabytes:.2f} GB")
    marks = {
        "variances within 0.5%": gap < 0.005,
        "at least as fast as lme4": seconds <= peer,
        "under 1 GB": peak < 1,
        "Indiana converges in under two minutes": spatial.seconds < 120 and quality["converged"].sum() == 3,
    }
    conclude(marks)


if __name__ == "__main__":
    main()
