"""The public data sets that have markers, as specs."""

from dataclasses import replace

import pandas as pd

from benchmarks.common import DATA
from gs_core.features.data.files import DataSpec, FileRef, FilesInMemory, GenotypeFile, PhenotypeFile, SiteFile
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.source import Source
from gs_core.methods.genetics.qc import MarkerRules

WHEAT_TRAITS = ("yield_E1", "yield_E2", "yield_E3", "yield_E4")
FILES = FilesInMemory()


def file(path: str) -> FileRef:
    return FILES.add(Source.from_path(DATA / path))


def table(rows: pd.DataFrame, name: str) -> FileRef:
    return FILES.add(Source(name, rows.to_csv(index=False).encode()))


def data(folder: str, genotypes: str, phenotypes: str) -> DataSpec:
    return DataSpec((GenotypeFile(file(f"{folder}/{genotypes}")),), (PhenotypeFile(file(f"{folder}/{phenotypes}")),))


def wheat(*, pedigree: bool = False) -> DataSpec:
    matrix = (SiteFile(file("wheat599/pedigree_relationship.csv.gz")),) * pedigree
    return replace(data("wheat599", "genotypes.csv.gz", "phenotypes.csv"), markers=MarkerRules(0), relationship=matrix)


def technow() -> DataSpec:
    parents = tuple(GenotypeFile(file(f"maize_technow/geno_{group}.csv.gz")) for group in ("dent", "flint"))
    roles = PhenotypeOptions(roles={"dent": "mother", "flint": "father"})
    return DataSpec(parents, (PhenotypeFile(file("maize_technow/hybrids.csv"), roles),), MarkerRules(0))


def loblolly(*, all_genotypes: bool = True) -> DataSpec:
    found = data("loblolly_singlestep", "geno.csv.gz", "phenotypes.csv")
    if not all_genotypes:
        calls, kept = (
            pd.read_csv(DATA / "loblolly_singlestep" / name) for name in ("geno.csv.gz", "subset_655_ids.csv")
        )
        found = replace(found, genotypes=(GenotypeFile(table(calls[calls["id"].isin(kept["id"])], "geno.csv")),))
    return replace(found, pedigree=(SiteFile(file("loblolly_singlestep/pedigree.csv")),))


def with_traits() -> dict[str, tuple[DataSpec, tuple[str, ...]]]:
    return {
        "barley": (data("barley_s2met", "genotypes.csv.gz", "core_yield.csv"), ("yield",)),
        "potato": (data("potato_ncpt", "dosage.csv.gz", "plots.csv"), ("Yield.Mg.ha",)),
        "loblolly": (loblolly(), ("DBH_Adj",)),
        "maize, Genomes to Fields": (data("maize_g2f", "genotypes.csv.gz", "core_yield.csv"), ("yield",)),
        "maize, dent × flint": (technow(), ("GY",)),
        "SoyNAM": (data("soynam", "genotypes.csv.gz", "line_means.csv"), ("yield",)),
    }


def mapped(name: str) -> DataSpec:
    folder = {"barley": "barley_s2met", "SoyNAM": "soynam"}[name]
    return replace(with_traits()[name][0], map=(SiteFile(file(f"{folder}/map.csv")),))
