"""Winnow from Python. The analyses are imported on the first call, since every import of the package passes here."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from gs_core.domain.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from gs_core.methods.validation.splits import Scheme

Table: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"


def predict(
    genotypes: "Table | None",
    phenotypes: Table,
    *,
    trait: str,
    model: str | None = None,
    lower_is_better: bool = False,
    seed: int = 0,
) -> "pd.DataFrame":
    """Ranks the lines, by the default model unless one is named. The columns are those of `ranking.csv`.

    A table is a file in any format that Winnow reads, or a data frame laid out as such a file. The notes on what was
    read and fitted are in the result's `attrs["notes"]`. Bad input raises InputError.
    """
    return _table("ranking", genotypes, phenotypes, trait, model, lower_is_better, seed=seed)


def validate(
    genotypes: "Table | None",
    phenotypes: Table,
    *,
    trait: str,
    models: Sequence[str] | None = None,
    scheme: "Scheme | None" = None,
    n_folds: int | None = None,
    repeats: int | None = None,
    lower_is_better: bool = False,
    seed: int = 0,
) -> "pd.DataFrame":
    """Accuracy on held-out records, beside the baselines, as in `metrics.csv`. Otherwise like `predict`.

    Without a `scheme`, it is the one that suits the data, or random folds of lines if `n_folds` or `repeats` is given.
    The result's `attrs["scheme"]` names it, and `attrs["verdicts"]` says by model what it found.
    """
    from gs_core.features.prediction import requested_validation

    choices = {"rank": False, "validation": requested_validation(scheme, n_folds, repeats), "seed": seed}
    return _table("metrics", genotypes, phenotypes, trait, models, lower_is_better, **choices)


def _table(
    name: str,
    genotypes: "Table | None",
    phenotypes: Table,
    trait: str,
    models: Sequence[str] | None,
    lower: bool,
    **choices: Any,
) -> "pd.DataFrame":
    import pandas as pd

    from gs_core.features.data import DataSpec, FileRef, FilesInMemory, GenotypeFile, PhenotypeFile, settled
    from gs_core.features.prediction import DEFAULT_MODELS, ModelChoice, PredictionSpec, run_prediction
    from gs_core.ingest.archives import with_its_set
    from gs_core.ingest.source import Source
    from gs_core.methods.mixed.threads import within_quota

    def added(table: Table, kind: str) -> FileRef:
        if isinstance(table, str | os.PathLike):
            return files.add(with_its_set(Path(table)))
        if not isinstance(table, pd.DataFrame):
            raise InputError(f"The {kind} have to be a path, or a data frame with the lines' IDs.")
        return files.add(Source(f"{kind}.csv", _with_ids(table).to_csv(index=False).encode()))

    files = FilesInMemory()
    genotype_files = () if genotypes is None else (GenotypeFile(added(genotypes, "genotypes")),)
    data = DataSpec(genotype_files, (PhenotypeFile(added(phenotypes, "phenotypes")),))
    data = settled(data.with_traits([trait]), files, notes := list[str]())
    names = [models] if isinstance(models, str) else models
    chosen = DEFAULT_MODELS if names is None else tuple(map(ModelChoice, names))
    spec = PredictionSpec(data, (trait,), chosen, (trait,) if lower else (), **choices)
    with within_quota():
        outcome = run_prediction(spec, files)
    (table := outcome.tables[name]).attrs["notes"] = [*notes, *outcome.notes]
    if spec.validation:
        table.attrs["scheme"] = outcome.summary["spec"]["validation"]["scheme"]
        table.attrs["verdicts"] = {found["model"]: found["verdict"] for found in outcome.summary["verdicts"]}
    return table


def _with_ids(table: "pd.DataFrame") -> "pd.DataFrame":
    """An unnamed index of numbers is taken for row numbers."""
    if any(table.index.names):
        return table.reset_index()
    return table if table.index.dtype.kind in "iu" else table.rename_axis("line").reset_index()
