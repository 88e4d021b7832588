"""Fetched tables as files of a project's data, in the place of those that were fetched before."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.features.data import (
    DataSpec,
    FileRef,
    GenotypeFile,
    PhenotypeFile,
    PhenotypeOptions,
    Role,
    SiteFile,
    Source,
)
from gs_core.features.fetching.trials_result import BrapiResult
from gs_core.ingest.brapi.plots import LABELS
from gs_core.ingest.tables.structure import holds_numbers

DataFile = PhenotypeFile | GenotypeFile | SiteFile
NO_MEASURE = ("date", "text", "code", "nominal")


@dataclass(frozen=True)
class Fetched:
    """The `files` that a project took from a fetch, by kind, with the `replies` that they were made from.

    `source` is the server's address. Files of one `slot` replace each other. `spec` is the fetch's, as JSON.
    Genotypes have their variant set's ID after their kind, and the replies with their calls are the `call_replies`.
    """

    slot: str
    source: str
    fetched: str
    spec: str
    files: dict[str, FileRef]
    replies: FileRef
    call_replies: FileRef | None = None


def table_file(table: pd.DataFrame, name: str) -> Source:
    """Write a table as the CSV file that a command would."""
    return Source(name, table.to_csv(index=False, float_format="%.15g", lineterminator="\n").encode())


def brapi_sources(result: BrapiResult) -> dict[str, Source]:
    """Give the files of a fetch, by kind. A table with no rows makes no file."""
    tables = {"phenotypes": result.phenotypes, "environments": result.environments, "pedigree": result.pedigree}
    # A file's name cannot hold a colon on Windows.
    host = result.summary.spec.server.host.replace(":", "-")
    sources = {
        kind: table_file(table, f"{kind} from {host}.csv")
        for kind, table in tables.items()
        if table is not None and len(table)
    }
    for variant_set, content in result.vcf_by_set.items():
        plain_id = re.sub(r"\W+", "-", variant_set)
        sources[f"genotypes {variant_set}"] = Source(f"genotypes {plain_id} from {host}.vcf.gz", content)
    return sources


def kind_in(key: str) -> str:
    """Give the kind of a fetched file, from its key among a fetch's files."""
    return key.partition(" ")[0]


def brapi_entries(result: BrapiResult, files: Mapping[str, FileRef]) -> dict[str, DataFile]:
    """Say how each of a fetch's stored files is read. The server has told the phenotypes' roles and units."""
    entries: dict[str, DataFile] = {
        key: GenotypeFile(file) if kind_in(key) == "genotypes" else SiteFile(file) for key, file in files.items()
    }
    if result.phenotypes is not None and result.traits is not None:
        entries["phenotypes"] = PhenotypeFile(files["phenotypes"], _phenotype_options(result.phenotypes, result.traits))
    return entries


def _phenotype_options(phenotypes: pd.DataFrame, traits: pd.DataFrame) -> PhenotypeOptions:
    labels: dict[str, Role] = {"line": "line", "environment": "environment", "entry_type": "entry-type"}
    # The study alone names the environment. Its year and location are given beside the roles.
    labels |= {"year": "ignore", "location": "ignore"}
    labels |= {label: label for label in LABELS}  # type: ignore[misc]
    roles = {column: role for column, role in labels.items() if column in phenotypes}
    for trait, scale in traits[["trait", "scale"]].to_numpy():
        # A numerical variable stays a trait despite a stray word, which is then named and can be corrected.
        is_measured = scale.casefold() == "numerical"
        is_measured = is_measured or (scale.casefold() not in NO_MEASURE and holds_numbers(phenotypes[trait]))
        roles[trait] = "trait" if is_measured else "ignore"
    return PhenotypeOptions(
        roles=roles,
        year="year" if "year" in phenotypes else None,
        location="location" if "location" in phenotypes else None,
        units={trait: unit for trait, unit in traits[["trait", "unit"]].to_numpy() if unit},
    )


def with_fetched(data: DataSpec, entries: Mapping[str, DataFile], earlier: Collection[tuple[str, FileRef]]) -> DataSpec:
    """Put each fetched file in the place of the `earlier` ones of its kind, or else after the data's files.

    What the user has settled about the file that it replaces still holds.
    """
    for key, entry in entries.items():
        kind = kind_in(key)
        hashes = {file.sha256 for earlier_key, file in earlier if earlier_key == key} | {entry.file.sha256}
        present = getattr(data, kind)
        replaced = [old for old in present if old.file.sha256 in hashes]
        files = [old for old in present if old not in replaced]
        place = present.index(replaced[0]) if replaced else len(files)
        files.insert(place, _succeeding(replaced[0], entry) if replaced else entry)
        data = replace(data, **{kind: tuple(files)})  # type: ignore[arg-type]
    return data


def _succeeding(old: DataFile, new: DataFile) -> DataFile:
    """Give a new file the options of the one that it replaces, with roles for any new columns."""
    file = old.file if old.file.sha256 == new.file.sha256 else new.file
    if isinstance(old, PhenotypeFile) and isinstance(new, PhenotypeFile):
        options = replace(old.options, roles=new.options.roles | old.options.roles, units=new.options.units)
        return replace(old, file=file, options=options)
    if isinstance(old, SiteFile) and isinstance(new, SiteFile):
        return SiteFile(file, replace(old.options, fetched_for=new.options.fetched_for))
    return replace(old, file=file)
