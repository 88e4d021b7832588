"""Writes the table of accuracy and time for every model into docs/models.md. Name models to renew only those."""

import re
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks import public_sets
from benchmarks.public_sets import FILES, file
from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import DataSpec, SiteFile
from gs_core.features.prediction.run import run_prediction
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.methods.catalogue import ENTRIES, STANDARD
from gs_core.methods.catalogue.entry import FIXED_MARKERS, Entry

PAGE = Path(__file__).resolve().parents[1] / "docs" / "models.md"
HEADER = "| model | data | r | gain over GBLUP | seconds a fit |\n|---|---|---|---|---|\n"


def data_for(entry: Entry) -> tuple[str, DataSpec, tuple[str, ...]]:
    if "parents" in entry.needs:
        return "maize hybrids", public_sets.technow(), ("GY",)
    if "environments" in entry.needs:
        sites: dict = {
            kind: (SiteFile(file(f"barley_s2met/{name}")),)
            for kind, name in (
                ("environments", "environments.csv"),
                ("weather", "weather.csv.gz"),
                ("soil", "soil.csv"),
            )
        }
        return "barley", replace(public_sets.with_traits()["barley"][0], **sites), ("yield",)
    if "omics" in entry.needs:
        # No public set has omics, so other environments' yields stand in for further measurements.
        values = load_dataset(public_sets.wheat(), FILES).phenotypes
        others = values.values[list(public_sets.WHEAT_TRAITS[2:])].assign(line=values.plots["line"]).iloc[:, ::-1]
        omics = (SiteFile(public_sets.table(others, "others.csv")),)
        return (
            "wheat, with E3 and E4 as the table",
            replace(public_sets.wheat(), omics=omics),
            public_sets.WHEAT_TRAITS[:2],
        )
    if "pedigree" in entry.needs:
        return "pine", public_sets.loblolly(all_genotypes=False), ("DBH_Adj",)
    return "wheat", public_sets.wheat(), public_sets.WHEAT_TRAITS[:2]


def row(entry: Entry) -> str:
    name, data, traits = data_for(entry)
    models = tuple(map(ModelChoice, dict.fromkeys([entry.name, STANDARD])))
    # No major gene is known in this wheat, so arbitrary markers show what fixing one in vain costs.
    fixed = load_dataset(data, FILES).require_genotypes().markers[:3] if FIXED_MARKERS in entry.abilities else ()
    board = run_prediction(
        PredictionSpec(data, traits, models, rank=False, validation=Validation(n_folds=3), fixed_markers=fixed), FILES
    ).tables["leaderboard"]
    own = board[board["model"] == entry.name]
    signs = own["verdict"].map(lambda verdict: {"standing.better": " ▲", "standing.worse": " ▼"}.get(verdict.id, ""))
    gains = ", ".join(
        "" if pd.isna(gain) else f"{gain:+.3f}{sign}" for gain, sign in zip(own["gain"], signs, strict=True)
    )
    r = ", ".join("none" if pd.isna(value) else f"{value:.3f}" for value in own["r"])
    return f"| `{entry.name}` | {name} | {r} | {gains.strip(', ')} | {own['seconds'].mean():.2g} |\n"


def main() -> None:
    before, table = PAGE.read_text(encoding="utf-8").split(HEADER)
    rows = {re.findall("`(.*?)`", line)[0]: line for line in table.splitlines(keepends=True)}
    for entry in ENTRIES:
        if entry.name in (sys.argv[1:] or [entry.name]):
            rows[entry.name] = row(entry)
            print(rows[entry.name], end="", flush=True)
    PAGE.write_text(before + HEADER + "".join(rows[entry.name] for entry in ENTRIES), encoding="utf-8")


if __name__ == "__main__":
    main()
