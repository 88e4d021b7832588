"""`winnow trial` and `winnow families`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from gs_core.analyses.families import FamiliesSpec, run_families
from gs_core.analyses.files import DataSpec, FilesInMemory, PhenotypeFile
from gs_core.analyses.outcome import Outcome
from gs_core.analyses.settling import settled
from gs_core.analyses.trials import TrialsSpec, run_trials
from gs_core.analyses.typed_model import TypedSpec, run_typed, run_typed_families
from gs_core.cli.keeping import Keeping
from gs_core.cli.output import check_folder, progress_bar, write_outcome
from gs_core.cli.reading import Reading, flag, with_flags
from gs_core.cli.typed_layout import families_as_typed, trials_as_typed
from gs_core.data.errors import InputError, quoted
from gs_core.data.phenotypes import DESIGN
from gs_core.readers.roles import Role
from gs_core.trials.blupis import QuotaRule, expected_gain, families_differ, merits, quotas
from gs_core.trials.corrections import Adjustment, Spatial
from gs_core.trials.transformation import Transformation

TYPED_TABLES = ("entries", "families", "set_aside")
DESIGN_TABLES = ("trials", "trial_entries", "trial_variances", "links", "plots", "plants", "variances", "values")


@dataclass(frozen=True)
class Model:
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
        flag("Build the model from the columns' roles. [default: if no term is typed]", "--design/--no-design"),
    ] = None
    transform: Annotated[Transformation, typer.Option(help="For counts: the square root, or log(1 + value).")] = "none"

    @property
    def axes(self) -> tuple[str, ...]:
        axes = tuple(name.strip() for name in self.spatial.split(",")) if self.spatial else ()
        if self.spatial and (len(set(axes)) != 2 or len(axes) != 2):
            raise InputError(f"--spatial {quoted(self.spatial)} must name two columns, such as row,col.")
        return axes

    def check(self) -> None:
        """Refuse flags that contradict each other, and a folder that cannot take the results."""
        check_folder(self.out, [f"{name}.csv" for name in (*TYPED_TABLES, *DESIGN_TABLES)], self.phenotypes)
        if self.design and (self.fixed or self.random or self.weights):
            raise InputError("--design builds the model itself, so leave out --fixed, --random and --weights.")
        if self.entry.casefold() == self.trait.casefold():
            raise InputError("The trait and the entry must be different columns.")

    def designed_data(self, reading: Reading, files: FilesInMemory, entry_role: Role) -> DataSpec | None:
        """The data, if the model is to be built from the design: on request, or where there is one and no terms."""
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
        roles = {name: role for name, role in reading.roles.items() if role not in given.values()} | given
        data = reading.data(files, phenotypes=self.phenotypes)
        with_trait: dict[str, Role] = roles | {self.trait: "trait"}
        entries = tuple(PhenotypeFile(own.file, replace(own.options, roles=with_trait)) for own in data.phenotypes)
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

    def write(self, outcome: Outcome, main: str) -> None:
        write_outcome(outcome, self.out)
        if "model" in outcome.summary:
            typer.echo(_describe(outcome.summary))
        typer.echo(f"Wrote {len(outcome.tables[main]):,} {main} to {self.out / f'{main}.csv'}")


def _describe(fit: dict[str, Any]) -> str:
    state = "converged" if fit["converged"] else "did NOT converge"
    lines = [f"Model: {fit['model']}", f"REML {state} after {fit['iterations']} steps, on {fit['records']:,} records"]
    for term, variance in fit["variances"].items():
        error = fit["standard_errors"][term]
        lines.append(f"  {term}: {variance:.6g}" + ("" if error is None else f" (se {error:.3g})"))
    return "\n".join(lines)


@with_flags(model=Model, keeping=Keeping, reading=Reading)
def trial(
    *,
    model: Model,
    neighbours: Annotated[bool, flag("With --design, adjust by neighbouring plots.", "--neighbours")] = False,
    keeping: Keeping,
    reading: Reading,
) -> None:
    """Fit a mixed model to plot records, and predict the entries."""
    if neighbours and (model.spatial or not model.design):
        raise InputError("--neighbours needs --design, and takes the place of --spatial.")
    model.check()
    files = FilesInMemory()
    data = model.designed_data(reading, files, "line")
    with progress_bar() as bar:
        if data is None:
            outcome = run_typed(model.typed(reading, files, keeping), files, bar)
        else:
            spatial: Spatial = "neighbours" if neighbours else "splines" if model.spatial else "none"
            adjustment = Adjustment(spatial, tuple(model.covariate or ()), transformation=model.transform)
            outcome = run_trials(TrialsSpec(data, model.trait, keeping.applied_to(adjustment, data, files)), files, bar)
            if not model.design:
                outcome = trials_as_typed(outcome, model.entry)
    model.write(outcome, "entries")


@with_flags(model=Model, keeping=Keeping, reading=Reading)
def families(
    *,
    model: Model,
    top_share: Annotated[float, typer.Option(help="The share of families to keep; 1 keeps all above the mean.")] = 0.1,
    best_quota: Annotated[int | None, flag("Plants from the best family. [default: 16]")] = None,
    total: Annotated[int | None, flag("Plants in all, in place of --best-quota.")] = None,
    lower_is_better: Annotated[list[str] | None, flag("Rank this trait from low to high.", metavar="TRAIT")] = None,
    quotas_anyway: Annotated[bool, flag("Set quotas even if the families do not differ.", "--quotas-anyway")] = False,
    keeping: Keeping,
    reading: Reading,
) -> None:
    """Rank families by BLUP, and set their quotas by BLUPIS."""
    if best_quota is not None and total is not None:
        raise InputError("Give either --best-quota or --total.")
    if model.design and (model.spatial or model.covariate):
        raise InputError(
            "The family model of --design takes neither --spatial nor --covariate. Type its terms instead."
        )
    for name in lower_is_better or ():
        if name.strip().casefold() != model.trait.strip().casefold():
            raise InputError(f"--lower-is-better names {quoted(name)}, and the trait is {quoted(model.trait)}.")
    best_quota = QuotaRule.best_quota if best_quota is None else best_quota
    rule = QuotaRule(top_share=top_share, best_quota=best_quota, total=total, despite_chance=quotas_anyway)
    model.check()
    files, lower = FilesInMemory(), bool(lower_is_better)
    data = model.designed_data(reading, files, "family")
    with progress_bar() as bar:
        if data is None:
            typed = replace(model.typed(reading, files, keeping), checks_apart=True)
            outcome = run_typed_families(typed, files, bar, lower_is_better=lower)
        else:
            spec = FamiliesSpec(
                data,
                (model.trait,),
                lower_is_better=lower,
                kept=keeping.records(data, files),
                screened=not keeping.keep_all,
                transformation=model.transform,
            )
            outcome = run_families(spec, files, bar)
            if not model.design:
                outcome = families_as_typed(outcome, model.entry)
    table = outcome.tables["families"]
    quota = quotas(merits(table, lower_is_better=lower), rule, differ=families_differ(outcome.summary))
    table.insert(4, "quota", quota.to_numpy())
    outcome.summary.update(plants=int(quota.sum()), expected_gain=expected_gain(table["effect"], table["quota"]))
    model.write(outcome, "families")
