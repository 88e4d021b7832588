"""Mean r within environments of every model across environments, on the barley and the maize, with default settings.

Name models as arguments to run only those.
"""

import sys

from benchmarks.common import DATA, conclude, measured
from gs_core.features.data.files import DataSpec, FilesInMemory, GenotypeFile, PhenotypeFile, SiteFile
from gs_core.features.data.input_kinds import SITE_READERS
from gs_core.features.prediction.run import run_prediction
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.ingest.source import Source
from gs_core.methods.catalogue import CATALOGUE, MAIN_EFFECT, ModelKey
from gs_core.methods.catalogue.entry import ATTENTION, BY_ENVIRONMENT
from gs_core.methods.validation.splits import Scheme

CROPS = {"barley": "barley_s2met", "maize": "maize_g2f"}
SCHEMES: tuple[Scheme, ...] = ("gaps", "new-lines", "new-years", "new-both")
TARGETS = {"barley": (0.55, 0.39, 0.455, 0.26), "maize": (0.51, 0.48, 0.40, 0.35)}
ATTENTION_TARGETS = {"barley": 0.44, "maize": 0.40}


def crop_data(crop: str, files: FilesInMemory) -> DataSpec:
    found = {path.name.split(".")[0]: files.add(Source.from_path(path)) for path in (DATA / CROPS[crop]).glob("*.csv*")}
    sites: dict = {kind: (SiteFile(found[kind]),) for kind in SITE_READERS if kind in found}
    return DataSpec((GenotypeFile(found["genotypes"]),), (PhenotypeFile(found["core_yield"]),), **sites)


def main() -> None:
    names = sys.argv[1:] or [name for name, entry in CATALOGUE.items() if BY_ENVIRONMENT in entry.abilities]
    files, r, seconds = FilesInMemory(), {}, {}
    data = {crop: crop_data(crop, files) for crop in CROPS}
    cases = [(crop, scheme) for crop in CROPS for scheme in SCHEMES]
    print(f"| model | {' | '.join(f'{crop} {scheme}' for crop, scheme in cases)} | seconds, barley new-years |")
    for name in names:
        # Networks and trees run under new-years alone, which keeps this to minutes.
        for crop, scheme in cases if not CATALOGUE[name].settings else [(crop, SCHEMES[2]) for crop in CROPS]:
            spec = PredictionSpec(
                data[crop], ("yield",), (ModelChoice(name),), rank=False, validation=Validation(scheme)
            )
            with measured() as cost:
                metrics = run_prediction(spec, files).tables["metrics"]
            seconds[name, crop, scheme] = cost.seconds
            for row in metrics.query("metric == 'r' and scope == 'within-environment'").itertuples():
                r[row.model, crop, scheme] = row.value
        with_twin = name == names[0] or ATTENTION in CATALOGUE[name].abilities
        for model in [MAIN_EFFECT] * (name == names[0]) + [name] + [ModelKey(name, weather=False).label] * with_twin:
            cells = [f"{r[model, *case]:.3f}" if (model, *case) in r else "" for case in cases]
            took = f"{seconds[name, 'barley', 'new-years']:.0f}" if model == name else ""
            print(f"| `{model}` | {' | '.join(cells)} | {took} |", flush=True)
    marks = {}
    networks = [name for name in names if ".networks." in CATALOGUE[name].implementation]
    for crop in CROPS:
        for name in {"dual-attention", "cross-attention"}.intersection(names):
            marks[f"{name}, {crop}"] = r[name, crop, "new-years"] >= ATTENTION_TARGETS[crop]
            marks[f"{name} in under 3 minutes"] = seconds[name, "barley", "new-years"] < 180
        if "reaction-norm" in names:
            for scheme, target in zip(SCHEMES, TARGETS[crop], strict=True):
                marks[f"reaction-norm, {crop} {scheme}"] = r["reaction-norm", crop, scheme] >= target
            marks["reaction-norm in under 30 s"] = seconds["reaction-norm", "barley", "new-years"] < 30
            if networks:
                best = max(r[name, crop, "new-years"] for name in networks)
                marks[f"the best network is within 0.01, {crop}"] = best >= r["reaction-norm", crop, "new-years"] - 0.01
    conclude(marks)


if __name__ == "__main__":
    main()
