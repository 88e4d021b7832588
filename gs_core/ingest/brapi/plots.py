"""A study's plots with their design, and the values observed on them."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean, keyword
from gs_core.domain.messages import Message
from gs_core.ingest.brapi.client import BadRequest, Client, NotOffered, Record, at, list_at, text_at
from gs_core.ingest.brapi.studies import Study
from gs_core.ingest.tables.numbers import is_missing

LABELS = ("replicate", "block", "row", "column", "plot", "plant")
UNIT_COLUMNS = ("unit", "level", "germplasm", "line", "type", "treatment", *LABELS)
LEVELS = {
    **dict.fromkeys(("rep", "replicate", "replication", "repno"), "replicate"),
    **dict.fromkeys(("block", "blockno"), "block"),
    **dict.fromkeys(("plot", "plotno"), "plot"),
    **dict.fromkeys(("plant", "subplot"), "plant"),
}
AXES = {
    **dict.fromkeys(("gridrow", "plantedrow"), "row"),
    **dict.fromkeys(("gridcol", "plantedindividual"), "column"),
}
# Breedbase says this of a plot that has no treatment.
NO_TREATMENT = ("", "none", "nomanagementfactor", "notreatment")


@dataclass(frozen=True, eq=False)
class StudyRecords:
    """A study's `units`, with the `UNIT_COLUMNS` as text, and its `values`.

    Those have unit, variable, name and value, and say whether that `is_mean` of a plot's plants.
    """

    study: Study
    units: pd.DataFrame
    values: pd.DataFrame


def read_study_records(client: Client, study: Study) -> StudyRecords:
    """Get a study's plots and observations. Values of plants become their plot's mean, unless it has no plots."""
    records = _of_study(client.listed("observationunits", "observationUnitDbId", studyDbId=study.id), study)
    units = pd.DataFrame([_unit(record) for record in records], columns=UNIT_COLUMNS, dtype=str).fillna("")
    units["treatment"] = _treatments(records)
    unnamed = sorted(set(units.loc[units["line"] == "", "germplasm"]) - {""})
    germplasm = client.each("germplasm", "germplasmDbId", unnamed)
    names = {text_at(record, "germplasmDbId"): clean(text_at(record, "germplasmName")) for record in germplasm}
    units["line"] = [line or names.get(key) or key for line, key in units[["line", "germplasm"]].to_numpy()]
    if units.empty:
        raise InputError(Message("brapi.no_plots", study=study.name))
    values = _values(_observations(client, study))
    strays = values[~values["unit"].isin(units["unit"])]
    if len(strays):
        client.refuse_incomplete(Message("brapi.values_without_plots", study=study.name, count=len(strays)))
    values = values.drop(strays.index)
    level = "plot" if (units["level"] == "plot").any() else "plant"
    if level == "plot":
        values = _with_means_of_plants(units, values)
    kept = units[(units["level"] == level) & (units["line"] != "")]
    unused = values[~values["unit"].isin(kept["unit"])]
    if len(unused):
        client.notes.append(
            Message("brapi.values_unused", study=study.name, count=len(unused), traits=unused["name"].unique())
        )
    values = values.drop(unused.index)
    return StudyRecords(study, kept, values)


def _of_study(records: list[Record], study: Study) -> list[Record]:
    """Drop the records that name another study and give no ID of one, as a server that ignores the filter may send."""
    return [
        record
        for record in records
        if text_at(record, "studyDbId") or text_at(record, "studyName") in ("", study.name_on_server)
    ]


def _treatments(records: list[Record]) -> list[str]:
    """Name each unit's treatment by its level or, in a study of several factors, by each factor with its level."""
    levels = [
        {
            factor: text_at(treatment, "modality")
            for treatment in list_at(record, "treatments")
            if keyword(factor := text_at(treatment, "factor")) not in NO_TREATMENT or not factor.isascii()
        }
        for record in records
    ]
    if len({factor for of_unit in levels for factor in of_unit}) == 1:
        return [" + ".join(level or factor for factor, level in of_unit.items()) for of_unit in levels]
    return [" + ".join(" ".join(pair).strip() for pair in sorted(of_unit.items())) for of_unit in levels]


def _unit(record: Record) -> dict[str, str]:
    """Read one observation unit. One that states no level is a plot."""
    position = at(record, "observationUnitPosition")
    own_level = at(position, "observationLevel")
    level = keyword(text_at(own_level, "levelName")) or "plot"
    labels = {
        LEVELS[name]: text_at(related, "levelCode")
        for related in (*list_at(position, "observationLevelRelationships"), own_level)
        if (name := keyword(text_at(related, "levelName"))) in LEVELS and text_at(related, "levelCode")
    }
    for axis, usual in (("X", "gridcol"), ("Y", "gridrow")):
        label = AXES.get(keyword(text_at(position, f"positionCoordinate{axis}Type")) or usual)
        if label:
            labels[label] = text_at(position, f"positionCoordinate{axis}")
    return labels | {
        "unit": text_at(record, "observationUnitDbId"),
        "level": LEVELS.get(level, level),
        "germplasm": text_at(record, "germplasmDbId"),
        "line": clean(text_at(record, "germplasmName")),
        "type": text_at(position, "entryType").casefold(),
    }


def _observations(client: Client, study: Study) -> list[Record]:
    """Get a study's observations from their own call or, where that gives none, from within the plots."""
    try:
        observations = _of_study(client.listed("observations", "observationDbId", studyDbId=study.id), study)
    except (NotOffered, BadRequest):
        observations = []
    if observations:
        return observations
    units = client.listed("observationunits", "observationUnitDbId", studyDbId=study.id, includeObservations="true")
    return [
        observation | {"observationUnitDbId": text_at(unit, "observationUnitDbId")}
        for unit in _of_study(units, study)
        for observation in list_at(unit, "observations")
        if isinstance(observation, dict)
    ]


def _values(observations: list[Record]) -> pd.DataFrame:
    """Tabulate observations in the order of their times. Blank ones are left out.

    If all of a plot's values of one time are equal, they may have been uploaded twice, and count once.
    """
    fields: Mapping[str, str] = {
        "unit": "observationUnitDbId",
        "variable": "observationVariableDbId",
        "name": "observationVariableName",
        "value": "value",
        "time": "observationTimeStamp",
    }
    columns = {name: [text_at(observation, field) for observation in observations] for name, field in fields.items()}
    values = pd.DataFrame(columns, dtype=str)
    values["variable"] = values["variable"].mask(values["variable"] == "", values["name"])
    blanks = [value for value in values["value"].unique() if is_missing(value)]
    values = values[~values["value"].isin(blanks)]
    are_all_equal = values.groupby(["unit", "variable", "time"])["value"].transform("nunique") == 1
    values = values[~(values.duplicated() & are_all_equal)]
    return values.sort_values("time", kind="stable", ignore_index=True).drop(columns="time").assign(is_mean=False)


def _with_means_of_plants(units: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """Replace the numbers observed on a plot's plants by their mean, where the plot has no value of its own."""
    plants = units[units["level"] == "plant"]
    # A plant may name its plot alone, without the plot's replicate and block.
    place = ["line", *(label for label in ("replicate", "block", "plot", "germplasm") if (plants[label] != "").any())]
    plots = units[units["level"] == "plot"].drop_duplicates(place, keep=False)
    plants = plants.merge(plots, on=place, suffixes=("", "_of_plot"))
    plot_of = values["unit"].map(plants.drop_duplicates("unit").set_index("unit")["unit_of_plot"])
    of_plants = values.assign(unit=plot_of, value=pd.to_numeric(values["value"], errors="coerce")).dropna()
    if of_plants.empty:
        return values
    means = of_plants.groupby(["unit", "variable"], as_index=False).agg(name=("name", "first"), value=("value", "mean"))
    others = values.drop(of_plants.index)
    keys = ["unit", "variable"]
    has_own = pd.MultiIndex.from_frame(means[keys]).isin(pd.MultiIndex.from_frame(others[keys]))
    means = means.assign(value=means["value"].map("{:.10g}".format), is_mean=True)[~has_own]
    return pd.concat([others, means], ignore_index=True)
