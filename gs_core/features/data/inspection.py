"""What a file holds, as it was read: unfiltered and unimputed."""

from dataclasses import dataclass

import pandas as pd

from gs_core.domain.keys import natural_order
from gs_core.domain.matching import spoilt_names
from gs_core.domain.messages import Message
from gs_core.ingest.genotypes.formats.calls import GenotypeReading
from gs_core.ingest.phenotypes.reading import PhenotypeReading
from gs_core.ingest.tables.roled_table import SiteReading


@dataclass(frozen=True, kw_only=True)
class GenotypeDescription:
    """What `winnow inspect` prints of a genotype file. The fields are the JSON's keys, in order."""

    file: str
    kind: str = "genotypes"
    format: str
    n_lines: int
    n_markers: int
    lines_in: str
    coding: str
    ploidy: int
    missing_share: float
    first_lines: tuple[str, ...]
    first_markers: tuple[str, ...]
    first_counted_alleles: tuple[str, ...]
    notes: tuple[Message, ...]


@dataclass(frozen=True)
class TraitDescription:
    """The number of a trait's values and, if it has any, their mean and range."""

    n: int
    mean: float | None = None
    min: float | None = None
    max: float | None = None


@dataclass(frozen=True, kw_only=True)
class PhenotypeDescription:
    """What `winnow inspect` prints of a phenotype file. The fields are the JSON's keys, in order."""

    file: str
    kind: str = "phenotypes"
    format: str
    n_rows: int
    n_lines: int
    n_families: int
    n_environments: int
    roles: dict[str, str]
    environment_columns: list[str]
    years: list[int]
    year_from: str | None
    locations: list[str]
    location_from: str | None
    traits: dict[str, TraitDescription]
    first_lines: list[str]
    problems: list[Message]
    notes: tuple[Message, ...]


@dataclass(frozen=True, kw_only=True)
class TableDescription:
    """What `winnow inspect` prints of any other table.

    Only weather has `dates`, its first and last, and `days_with`, the number of days that have each variable.
    """

    file: str
    kind: str
    n_rows: int
    by: str
    roles: dict[str, str]
    dates: tuple[str, str] | None = None
    days_with: dict[str, int] | None = None
    first_names: list[str]
    notes: tuple[Message, ...]


Description = GenotypeDescription | PhenotypeDescription | TableDescription


def describe_genotypes(file: str, reading: GenotypeReading) -> GenotypeDescription:
    """Sum up what was read from a genotype file."""
    genotypes = reading.genotypes
    return GenotypeDescription(
        file=file,
        format=reading.format,
        n_lines=len(genotypes.lines),
        n_markers=len(genotypes.markers),
        lines_in=reading.lines_in,
        coding=reading.coding,
        ploidy=genotypes.ploidy,
        missing_share=round(float(1 - genotypes.call_rates.mean()), 6),
        first_lines=genotypes.lines[:5],
        first_markers=genotypes.markers[:5],
        first_counted_alleles=genotypes.counted_alleles[:5],
        notes=(*reading.notes, *spoilt_names(file, genotypes.lines)),
    )


def describe_phenotypes(reading: PhenotypeReading) -> PhenotypeDescription:
    """Sum up what was read from a phenotype file."""
    rows = reading.rows
    return PhenotypeDescription(
        file=reading.file,
        format=reading.format,
        n_rows=len(rows),
        n_lines=rows["line"].nunique(),
        n_families=len(set(rows["family"]) - {""}),
        n_environments=len(set(rows["environment"]) - {""}),
        roles=_roles_with_year_and_location(reading),
        environment_columns=[column for column, role in reading.roles.items() if role == "environment"],
        years=[int(year) for year in sorted(rows["year"].dropna().unique())],
        year_from=reading.origins.year or None,
        locations=sorted(set(rows["location"]) - {""}, key=natural_order),
        location_from=reading.origins.location or None,
        traits={trait: _describe_trait(values) for trait, values in reading.values.items()},
        first_lines=list(rows["line"].unique()[:5]),
        problems=trait_problems(reading),
        notes=reading.notes,
    )


def _describe_trait(values: pd.Series) -> TraitDescription:
    """Count a trait's values, and give their mean and range to ten significant digits."""
    n_values = int(values.count())
    if not n_values:
        return TraitDescription(n=0)

    def rounded(number: float) -> float:
        return float(f"{number:.10g}")

    return TraitDescription(n_values, mean=rounded(values.mean()), min=rounded(values.min()), max=rounded(values.max()))


def _roles_with_year_and_location(reading: PhenotypeReading) -> dict[str, str]:
    """Give the roles, with `year` and `location` for the columns that give only one of those."""
    roles: dict[str, str] = dict(reading.roles)
    origins = reading.origins
    for role, column in (("year", origins.year), ("location", origins.location)):
        if origins.year != origins.location and roles.get(column) in ("environment", "ignore"):
            roles[column] = role
    return roles


def trait_problems(reading: PhenotypeReading) -> list[Message]:
    """Say why each column that has the role of a trait, and could not be read, cannot be used."""
    return [problem for column, problem in reading.problems.items() if reading.roles[column] == "trait"]


def describe_table(kind: str, reading: SiteReading) -> TableDescription:
    """Sum up what was read from a table of this kind."""
    rows = reading.rows
    dates = None
    days_with = None
    if kind == "weather":
        dates = (f"{rows['date'].min():%Y-%m-%d}", f"{rows['date'].max():%Y-%m-%d}")
        days_with = {name: int(n_days) for name, n_days in rows.drop(columns="date").count().items()}
    return TableDescription(
        file=reading.file,
        kind=kind,
        n_rows=len(rows),
        by=reading.by,
        roles=reading.roles,
        dates=dates,
        days_with=days_with,
        first_names=list(rows.index.unique()[:5]),
        notes=reading.notes,
    )


def tidy_phenotypes(reading: PhenotypeReading) -> pd.DataFrame:
    """Tabulate each row of the file: what its labels were taken to mean, and then its traits."""
    roles = set(reading.roles.values())
    if reading.rows["environment"].any():
        roles.add("environment")
    labels = [name for name in reading.rows if name == "line" or name.replace("_", "-") in roles]
    values = reading.values.rename(columns=lambda trait: f"{trait} (trait)" if trait in labels else trait)
    return pd.concat([reading.rows[labels], values, reading.errors.add_suffix("_se"), reading.covariates], axis=1)


def dated_environments(reading: PhenotypeReading) -> pd.DataFrame:
    """List each environment, or each experiment where there is none, with its year, location and rows."""
    rows = reading.rows
    names = rows["environment"].mask(rows["environment"] == "", rows["experiment"])
    labelled = rows.assign(environment=names, year=rows["year"].astype("Int64"))
    return labelled.groupby(["environment", "year", "location"], dropna=False).size().reset_index(name="rows")


def tidy_table(reading: SiteReading) -> pd.DataFrame:
    """Give a table's rows with their names as the first column. Weather of no named place goes by its file."""
    return reading.rows.rename(index={"": reading.file}).rename_axis(reading.by).reset_index(allow_duplicates=True)
