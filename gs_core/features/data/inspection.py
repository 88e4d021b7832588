"""What a file holds, as it was read: unfiltered and unimputed."""

from typing import Any

import pandas as pd

from gs_core.domain.keys import natural_order
from gs_core.domain.matching import spoilt_names
from gs_core.domain.messages import Message
from gs_core.ingest.genotypes.formats.calls import GenotypeReading
from gs_core.ingest.phenotypes.reading import PhenotypeReading
from gs_core.ingest.tables.roled_table import SiteReading


def describe_genotypes(file: str, reading: GenotypeReading) -> dict[str, Any]:
    genotypes = reading.genotypes
    return {
        "file": file,
        "kind": "genotypes",
        "format": reading.format,
        "n_lines": len(genotypes.lines),
        "n_markers": len(genotypes.markers),
        "lines_in": reading.lines_in,
        "coding": reading.coding,
        "ploidy": genotypes.ploidy,
        "missing_share": round(float(1 - genotypes.call_rates.mean()), 6),
        "first_lines": list(genotypes.lines[:5]),
        "first_markers": list(genotypes.markers[:5]),
        "first_counted_alleles": list(genotypes.counted_alleles[:5]),
        "notes": [*reading.notes, *spoilt_names(file, genotypes.lines)],
    }


def describe_phenotypes(reading: PhenotypeReading) -> dict[str, Any]:
    rows = reading.rows
    traits = {
        trait: {"n": int(values.count())}
        | {name: float(f"{values.agg(name):.10g}") for name in ("mean", "min", "max") if values.count()}
        for trait, values in reading.values.items()
    }
    return {
        "file": reading.file,
        "kind": "phenotypes",
        "format": reading.format,
        "n_rows": len(rows),
        "n_lines": rows["line"].nunique(),
        "n_families": len(set(rows["family"]) - {""}),
        "n_environments": len(set(rows["environment"]) - {""}),
        "roles": _roles_with_year_and_location(reading),
        "environment_columns": [column for column, role in reading.roles.items() if role == "environment"],
        "years": [int(year) for year in sorted(rows["year"].dropna().unique())],
        "year_from": reading.origins.year or None,
        "locations": sorted(set(rows["location"]) - {""}, key=natural_order),
        "location_from": reading.origins.location or None,
        "traits": traits,
        "first_lines": list(rows["line"].unique()[:5]),
        "problems": [str(problem) for problem in trait_problems(reading)],
        "notes": list(reading.notes),
    }


def _roles_with_year_and_location(reading: PhenotypeReading) -> dict[str, str]:
    """A column of names that gives both the year and the location keeps its role."""
    roles: dict[str, str] = dict(reading.roles)
    origins = reading.origins
    for role, column in (("year", origins.year), ("location", origins.location)):
        if origins.year != origins.location and roles.get(column) in ("environment", "ignore"):
            roles[column] = role
    return roles


def trait_problems(reading: PhenotypeReading) -> list[Message]:
    return [problem for column, problem in reading.problems.items() if reading.roles[column] == "trait"]


def describe_table(kind: str, reading: SiteReading) -> dict[str, Any]:
    rows = reading.rows
    about = {"file": reading.file, "kind": kind, "n_rows": len(rows), "by": reading.by, "roles": reading.roles}
    if kind == "weather":
        about["dates"] = [f"{rows['date'].agg(end):%Y-%m-%d}" for end in ("min", "max")]
        about["days_with"] = {name: int(n) for name, n in rows.drop(columns="date").count().items()}
    return about | {"first_names": list(rows.index.unique()[:5]), "notes": list(reading.notes)}


def tidy_phenotypes(reading: PhenotypeReading) -> pd.DataFrame:
    """A row for each row of the file: what its labels were taken to mean, then its traits."""
    roles = {*reading.roles.values(), *["environment"] * bool(reading.rows["environment"].any())}
    labels = [name for name in reading.rows if name == "line" or name.replace("_", "-") in roles]
    values = reading.values.rename(columns=lambda trait: f"{trait} (trait)" if trait in labels else trait)
    return pd.concat([reading.rows[labels], values, reading.errors.add_suffix("_se"), reading.covariates], axis=1)


def dated_environments(reading: PhenotypeReading) -> pd.DataFrame:
    """Each environment, or each experiment where there is none, with its year and location and its count of rows."""
    rows = reading.rows
    names = rows["environment"].mask(rows["environment"] == "", rows["experiment"])
    labelled = rows.assign(environment=names, year=rows["year"].astype("Int64"))
    return labelled.groupby(["environment", "year", "location"], dropna=False).size().reset_index(name="rows")


def tidy_table(reading: SiteReading) -> pd.DataFrame:
    return reading.rows.rename(index={"": reading.file}).rename_axis(reading.by).reset_index(allow_duplicates=True)
