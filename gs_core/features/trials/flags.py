"""The flags that give a model of plot records, for `winnow trial` and `winnow families`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import DESIGN
from gs_core.features.common.output import check_folder, write_result
from gs_core.features.common.result import Result
from gs_core.features.data import DataSpec, FilesInMemory, settled
from gs_core.features.data.flags import Reading, flag
from gs_core.features.data.screening_flags import Keeping
from gs_core.features.trials.typed_spec import TypedSpec
from gs_core.ingest.tables.roles import Role
from gs_core.methods.trials.model import FitSummary
from gs_core.methods.trials.transformation import Transformation

TYPED_TABLES = ("entries", "families", "set_aside")
DESIGN_TABLES = ("trials", "trial_entries", "trial_variances", "links", "plots", "plants", "variances", "values")


@dataclass(frozen=True)
class Model:
    """The files, the model's terms and the output folder, as given on the command line."""

    phenotypes: Annotated[list[Path], flag("A phenotype file; may repeat.", metavar="FILE")]
    trait: Annotated[str, flag("The trait's column.")]
    entry: Annotated[str, flag("The column whose effects are predicted; it is random.", metavar="COL")]
    out: Annotated[Path, flag("The folder to write to.", metavar="DIR")]
    fixed: Annotated[list[str] | None, flag("A fixed factor, a or a:b; may repeat.", metavar="TERM")] = None
    random: Annotated[list[str] | None, flag("A random factor, a or a:b; may repeat.", metavar="TERM")] = None
    covariate: Annotated[list[str] | None, flag("A column of numbers to adjust for; may repeat.", metavar="COL")] = None
    weights: Annotated[str | None, flag("A column of inverse relative error variances.", metavar="COL")] = None
    spatial: Annotated[str | None, flag("Add splines, and random rows and columns.", metavar="ROW,COL")] = None
    design: Annotated[
        bool | None,
        flag("Build the model from the columns' roles. [default: yes, unless you name terms]", "--design/--no-design"),
    ] = None
    transform: Annotated[Transformation, typer.Option(help="For counts: the square root, or log(1 + value).")] = "none"

    @property
    def axes(self) -> tuple[str, ...]:
        """The columns of field rows and field columns that --spatial names, if it is given."""
        if not self.spatial:
            return ()
        axes = tuple(name.strip() for name in self.spatial.split(","))
        if len(axes) != 2 or axes[0] == axes[1]:
            raise InputError(Message("trial_flags.bad_spatial", spatial=self.spatial))
        return axes

    def check(self) -> None:
        """Refuse flags that contradict each other, and a folder that cannot take the results."""
        check_folder(self.out, [f"{name}.csv" for name in (*TYPED_TABLES, *DESIGN_TABLES)], self.phenotypes)
        if self.design and (self.fixed or self.random or self.weights):
            raise InputError(Message("trial_flags.design_with_terms"))
        if self.entry.casefold() == self.trait.casefold():
            raise InputError(Message("trial_flags.entry_is_trait"))

    def designed_data(self, reading: Reading, files: FilesInMemory, entry_role: Role) -> DataSpec | None:
        """The data, if the model is to be built from the design, and None if it is to be that of the typed terms.

        The design is used on request, or where the files have one and no term is typed.
        """
        if self.design:
            axes: dict[str, Role] = dict(zip(self.axes, ("row", "column"), strict=False))
            return settled(self._data(reading, files, {self.entry: entry_role} | axes), files, [])
        if self.design is False or any((self.fixed, self.random, self.covariate, self.weights, self.spatial)):
            return None
        data = settled(self._data(reading, files, {self.entry: entry_role}), files, [])
        readings = [files.phenotypes(entry) for entry in data.phenotypes]
        has_labels = (readings[0].rows[["environment", *DESIGN]] != "").any(axis=None)
        return data if len(readings) > 1 or has_labels else None

    def _data(self, reading: Reading, files: FilesInMemory, given: dict[str, Role]) -> DataSpec:
        """The files, with the roles that the model's flags have `given` in place of those of --column."""
        roles = {name: role for name, role in reading.roles.items() if role not in given.values()} | given
        data = reading.data(files, phenotypes=self.phenotypes)
        with_trait: dict[str, Role] = roles | {self.trait: "trait"}
        entries = tuple(replace(entry, options=replace(entry.options, roles=with_trait)) for entry in data.phenotypes)
        data = replace(data, phenotypes=entries).with_traits(self.covariate or ())
        reading.check_columns([files.phenotypes(entry) for entry in data.phenotypes], list(roles))
        return data

    def typed(self, reading: Reading, files: FilesInMemory, keeping: Keeping) -> TypedSpec:
        """The model of the typed terms."""
        data = self._data(reading, files, {self.entry: "line"})
        return TypedSpec(
            data,
            self.trait,
            self.entry,
            fixed=tuple(self.fixed or ()),
            random=tuple(self.random or ()),
            covariates=tuple(self.covariate or ()),
            weights=self.weights,
            spatial=self.axes,
            kept=keeping.records(data, files),
            screened=not keeping.keep_all,
            transformation=self.transform,
        )

    def write(self, result: Result, main_table: str, n_rows: int) -> None:
        """Write the result's files, and print its fit and where its main table is."""
        write_result(result, self.out)
        if isinstance(result.summary, FitSummary):
            typer.echo(_describe(result.summary))
        typer.echo(f"Wrote {n_rows:,} {main_table} to {self.out / f'{main_table}.csv'}")


def _describe(fit: FitSummary) -> str:
    state = "converged" if fit.converged else "did NOT converge"
    lines = [f"Model: {fit.model}", f"REML {state} after {fit.iterations} steps, on {fit.records:,} records"]
    for term, variance in fit.variances.items():
        error = fit.standard_errors[term]
        precision = "" if error is None else f" (se {error:.3g})"
        lines.append(f"  {term}: {variance:.6g}{precision}")
    return "\n".join(lines)
