"""Winnow from Python. The analyses are imported on the first call, since every import of the package passes here."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from gs_core.data.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Table: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"


def predict(
    genotypes: Table,
    phenotypes: Table,
    *,
    trait: str,
    model: str = "gblup",
    lower_is_better: bool = False,
    seed: int = 0,
) -> "pd.DataFrame":
    """Ranks every genotyped line. The columns are those of `ranking.csv`. Bad input raises InputError.

    A table is a file in any format that Winnow reads, or a data frame laid out as such a file. The notes on what was
    read and fitted are in the result's `attrs["notes"]`.
    """
    return _table("ranking", genotypes, phenotypes, trait, [model], lower_is_better, seed=seed)


def validate(
    genotypes: Table,
    phenotypes: Table,
    *,
    trait: str,
    models: Sequence[str] = ("gblup",),
    n_folds: int = 5,
    repeats: int = 1,
    lower_is_better: bool = False,
    seed: int = 0,
) -> "pd.DataFrame":
    """Accuracy on random folds of lines, beside the baselines, as in `metrics.csv`. Otherwise like `predict`."""
    from gs_core.analyses.prediction.spec import Validation

    names = [models] if isinstance(models, str) else models
    choices = {"rank": False, "validation": Validation(n_folds=n_folds, repeats=repeats), "seed": seed}
    return _table("metrics", genotypes, phenotypes, trait, names, lower_is_better, **choices)


def _table(
    name: str, genotypes: Table, phenotypes: Table, trait: str, models: Sequence[str], lower: bool, **choices: Any
) -> "pd.DataFrame":
    import pandas as pd

    from gs_core.analyses.files import DataSpec, FileRef, FilesInMemory, GenotypeFile, PhenotypeFile
    from gs_core.analyses.prediction.run import run_prediction
    from gs_core.analyses.prediction.spec import ModelChoice, PredictionSpec
    from gs_core.mixed.threads import within_quota
    from gs_core.readers.archives import with_its_set
    from gs_core.readers.source import Source

    def added(table: Table, kind: str) -> FileRef:
        if isinstance(table, str | os.PathLike):
            return files.add(with_its_set(Path(table)))
        if not isinstance(table, pd.DataFrame):
            raise InputError(f"The {kind} have to be a path, or a data frame with the lines' IDs.")
        return files.add(Source(f"{kind}.csv", _with_ids(table).to_csv(index=False).encode()))

    files = FilesInMemory()
    data = DataSpec((GenotypeFile(added(genotypes, "genotypes")),), (PhenotypeFile(added(phenotypes, "phenotypes")),))
    spec = PredictionSpec(data, (trait,), tuple(map(ModelChoice, models)), (trait,) * lower, **choices)
    with within_quota():
        outcome = run_prediction(spec, files)
    (table := outcome.tables[name]).attrs["notes"] = outcome.notes
    return table


def _with_ids(table: "pd.DataFrame") -> "pd.DataFrame":
    """An unnamed index of numbers is taken for row numbers."""
    if any(table.index.names):
        return table.reset_index()
    return table if table.index.dtype.kind in "iu" else table.rename_axis("line").reset_index()
