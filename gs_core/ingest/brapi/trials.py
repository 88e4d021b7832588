"""Some studies of a server, as the tables that a user would otherwise upload."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.brapi.client import Client
from gs_core.ingest.brapi.germplasm import read_germplasm, read_parents, synonyms_of
from gs_core.ingest.brapi.plots import LABELS, StudyRecords, read_study_records
from gs_core.ingest.brapi.studies import read_studies
from gs_core.ingest.brapi.variables import read_traits

PLOT_COLUMNS = ("line", "environment", "location", "year", *LABELS, "entry_type", "synonyms")
ENVIRONMENT_COLUMNS = ("environment", "location", "year", "planting", "harvest", "latitude", "longitude")


@dataclass(frozen=True, eq=False)
class TrialTables:
    """Tables of text. `lines` has each line's ID on the server, and `studies` counts each study's plots and values."""

    phenotypes: pd.DataFrame
    environments: pd.DataFrame
    pedigree: pd.DataFrame
    traits: pd.DataFrame
    lines: pd.DataFrame
    studies: pd.DataFrame


def read_trials(client: Client, study_ids: Sequence[str], on_study: Callable[[int], None]) -> TrialTables:
    """Fetch these studies. `on_study` is told each one's position as it starts, and at last their number."""
    studies = read_studies(client, study_ids)
    records = []
    for position, study in enumerate(studies):
        on_study(position)
        records.append(read_study_records(client, study))
    on_study(len(studies))
    _refuse_shared_plots(records)
    values = pd.concat([of_study.values.assign(study=of_study.study.name) for of_study in records])
    client.notes += _notes_on(values, [study.name for study in studies])
    named = values.groupby("variable", sort=False)["name"].first().to_dict()
    traits = read_traits(client, named, PLOT_COLUMNS).sort_values("trait", ignore_index=True)
    germplasm = read_germplasm(client, study_ids)

    plots = pd.concat([_plot_rows(client, of_study) for of_study in records], ignore_index=True)
    lines = plots[["line", "germplasm"]].drop_duplicates(ignore_index=True)
    namesakes = lines.loc[lines["line"].duplicated(), "line"].unique()
    if len(namesakes):
        client.notes.append(Message("brapi.namesakes", count=len(namesakes), names=namesakes))
    plots["synonyms"] = plots["germplasm"].map({key: synonyms_of(germplasm.get(key)) for key in lines["germplasm"]})
    labels = plots[[name for name in PLOT_COLUMNS if (plots[name] != "").any()]]
    observed = plots[[_column_of(variable) for variable in traits["variable"]]].set_axis(list(traits["trait"]), axis=1)
    by_id = dict(zip(lines["germplasm"], lines["line"], strict=True))
    return TrialTables(
        phenotypes=pd.concat([labels, observed], axis=1).fillna(""),
        environments=plots[list(ENVIRONMENT_COLUMNS)].drop_duplicates(ignore_index=True),
        pedigree=read_parents(client, study_ids, by_id, germplasm),
        traits=traits,
        lines=lines,
        studies=pd.DataFrame([_study_row(of_study) for of_study in records]),
    )


def _refuse_shared_plots(records: Sequence[StudyRecords]) -> None:
    """Refuse studies that came with the very same plots, which means that the server ignored the choice of a study."""
    first_with: dict[bytes, str] = {}
    for of_study in records:
        content = "".join(table.to_csv(index=False) for table in (of_study.units, of_study.values))
        other = first_with.setdefault(hashlib.sha256(content.encode()).digest(), of_study.study.name)
        if other != of_study.study.name and len(of_study.values):
            raise InputError(Message("brapi.same_plots", study=of_study.study.name, other=other))


def _notes_on(values: pd.DataFrame, studies: list[str]) -> list[Message]:
    """Name the studies that have means of plants, repeated measurements, or no values."""
    notes = []
    means = values[values["is_mean"]]
    if len(means):
        notes.append(Message("brapi.plants_averaged", traits=means["name"].unique(), studies=means["study"].unique()))
    again = values[values.duplicated(["study", "unit", "variable"])]
    if len(again):
        notes.append(Message("brapi.repeated_measures", traits=again["name"].unique(), studies=again["study"].unique()))
    with_values = set(values["study"].unique())
    if empty := [study for study in studies if study not in with_values]:
        notes.append(Message("brapi.no_values", studies=empty))
    return notes


def _column_of(variable: str) -> str:
    """Name a variable's column so that no ID can take the name of a label."""
    return f"variable {variable}"


def _plot_rows(client: Client, records: StudyRecords) -> pd.DataFrame:
    """Give a row for each plot, and a further one for each repeat of a measurement.

    Each treatment of a study that has several is an environment of its own, so that lines are compared within it.
    """
    study = records.study
    values = records.values
    repeat = values.groupby(["unit", "variable"]).cumcount()
    wide = values.assign(repeat=repeat).pivot(index=["unit", "repeat"], columns="variable", values="value")
    rows = records.units.merge(wide.rename(columns=_column_of).reset_index(), on="unit", how="left")
    environment = pd.Series(study.name, rows.index)
    if rows["treatment"].nunique() > 1:
        environment = (environment + " / " + rows["treatment"]).str.removesuffix(" / ")
        client.notes.append(Message("brapi.treatments_apart", study=study.name, environments=environment.unique()))
    facts = {name: getattr(study, name) for name in ENVIRONMENT_COLUMNS[1:]}
    rows = rows.assign(**{name: "" if fact is None else str(fact) for name, fact in facts.items()})
    return rows.assign(environment=environment, entry_type=rows["type"])


def _study_row(records: StudyRecords) -> dict[str, object]:
    study = records.study
    return {
        "study": study.id,
        "name": study.name,
        "location": study.location,
        "year": study.year,
        "plots": len(records.units),
        "values": len(records.values),
    }
