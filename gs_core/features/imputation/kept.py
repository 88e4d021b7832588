"""An imputation that is made once for its genotypes, map and pedigree, and then reused by every analysis."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gs_core import __version__
from gs_core.domain.context import Monitor
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.plain import content_key
from gs_core.features.common.encoded import EncodedResult
from gs_core.features.data import DataSpec, Files, load_genotype_set
from gs_core.features.imputation.result import ImputationResult
from gs_core.features.imputation.run import impute_into
from gs_core.features.imputation.spec import ImputationSpec

# Raise this whenever the same data come to be imputed differently, so that what was kept is made anew.
METHODS_REVISION = 1
DOSAGES = "dosages.float32"


@dataclass(frozen=True, eq=False)
class Imputation:
    """All lines at all markers, memory-mapped and without gaps, and the report on them."""

    genotypes: Genotypes
    result: ImputationResult


def imputation_of(data: DataSpec, files: Files, monitor: Monitor | None = None) -> Imputation:
    """Impute the data's genotypes, unless that has been done and kept."""
    spec = ImputationSpec(data)
    genotypes = load_genotype_set(data, files).genotypes

    def make(folder: Path) -> None:
        with (folder / DOSAGES).open("wb") as file:
            encoded = impute_into(
                lambda dosages: file.write(dosages.tobytes()), spec, files, monitor or Monitor()
            ).encoded()
        for name, table in encoded.tables.items():
            table.to_parquet(folder / f"{name}.parquet", index=False)
        (folder / "summary.json").write_text(encoded.summary_json, encoding="utf-8")

    folder = files.kept(_key(data, files), make)
    tables = {path.stem: pd.read_parquet(path) for path in folder.glob("*.parquet")}
    result = ImputationResult.decoded(EncodedResult(tables, (folder / "summary.json").read_text(encoding="utf-8")))
    dosages = np.memmap(folder / DOSAGES, np.float32, "r", shape=genotypes.dosages.shape)
    return Imputation(replace(genotypes, dosages=dosages), replace(result, summary=replace(result.summary, spec=spec)))


def is_kept(data: DataSpec, files: Files) -> bool:
    """Whether `imputation_of` would find its work done."""
    return files.has_kept(_key(data, files))


def run_imputation(spec: ImputationSpec, files: Files, monitor: Monitor | None = None) -> ImputationResult:
    """Impute the genotypes, keep them for later analyses, and give the report."""
    return imputation_of(spec.data, files, monitor).result


def _key(data: DataSpec, files: Files) -> str:
    """Hash all that decides an imputation. A new season's records that name no new parent or family change nothing."""
    loaded = load_genotype_set(data, files)
    genotypes = loaded.genotypes
    pedigree = None if loaded.pedigree is None else loaded.pedigree.sort_index().to_json(orient="split")
    families = list(loaded.families.reindex(genotypes.line_index, fill_value=""))
    sources = data.genotypes, data.map, data.aliases, data.repeats, data.swaps
    return content_key("imputation", __version__, METHODS_REVISION, sources, genotypes.lines, pedigree, families)
