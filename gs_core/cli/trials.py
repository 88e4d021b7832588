"""`winnow trial` and `winnow families`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from gs_core.analyses.families import FamiliesSpec, run_families
from gs_core.analyses.files import DataSpec, FilesInMemory, PhenotypeFile
from gs_core.analyses.outcome import Outcome
from gs_core.analyses.trials import TrialsSpec, run_trials
from gs_core.analyses.typed_model import TypedSpec, fit_typed, run_typed, typed_summary
from gs_core.cli.output import check_folder, progress_bar, write_outcome
from gs_core.cli.reading import Reading, flag, with_flags
from gs_core.data.errors import InputError, quoted
from gs_core.readers.roles import Role
from gs_core.trials.blupis import NO_VARIANCE, QuotaRule, expected_gain, merits, quotas
from gs_core.trials.corrections import Adjustment, Spatial
from gs_core.trials.families import family_table

TABLES = ("entries", "families", "trials", "trial_entries", "trial_variances", "links", "plots", "plants", "variances")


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
    design: Annotated[bool, flag("Build the model from the columns' roles, as the dashboard does.", "--design")] = False

    @property
    def axes(self) -> tuple[str, ...]:
        axes = tuple(name.strip() for name in self.spatial.split(",")) if self.spatial else ()
        if self.spatial and (len(set(axes)) != 2 or len(axes) != 2):
            raise InputError(f"--spatial {quoted(self.spatial)} must name two columns, such as row,col.")
        return axes

    def data(self, reading: Reading, files: FilesInMemory, entry_role: Role) -> DataSpec:
        check_folder(self.out, [f"{name}.csv" for name in (TABLES if self.design else TABLES[:2])], self.phenotypes)
        if self.design and (self.fixed or self.random or self.weights):
            raise InputError("--design builds the model itself, so leave out --fixed, --random and --weights.")
        given: dict[str, Role] = {self.entry: entry_role}
        if self.design:
            given |= dict(zip(self.axes, ("row", "column"), strict=False))
        roles = {name: role for name, role in reading.roles.items() if role not in given.values()} | given
        data = reading.data(files, phenotypes=self.phenotypes)
        entries = tuple(PhenotypeFile(own.file, replace(own.options, roles=roles)) for own in data.phenotypes)
        if self.design or reading.roles or reading.check_value or reading.parent_value:
            reading.check_columns([files.phenotypes(entry) for entry in entries], list(roles))
        return replace(data, phenotypes=entries)

    def typed(self, data: DataSpec, *, checks_apart: bool) -> TypedSpec:
        fixed, random, covariates = (tuple(given or ()) for given in (self.fixed, self.random, self.covariate))
        return TypedSpec(data, self.trait, self.entry, fixed, random, covariates, self.weights, self.axes, checks_apart)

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


@with_flags(model=Model, reading=Reading)
def trial(
    *,
    model: Model,
    neighbours: Annotated[bool, flag("With --design, adjust by neighbouring plots.", "--neighbours")] = False,
    reading: Reading,
) -> None:
    """Fit a mixed model to plot records, and predict the entries."""
    if neighbours and (model.spatial or not model.design):
        raise InputError("--neighbours needs --design, and takes the place of --spatial.")
    files = FilesInMemory()
    data = model.data(reading, files, "line")
    with progress_bar() as bar:
        if model.design:
            spatial: Spatial = "neighbours" if neighbours else "splines" if model.spatial else "none"
            adjustment = Adjustment(spatial, tuple(model.covariate or ()))
            outcome = run_trials(TrialsSpec(data, model.trait, adjustment), files, bar)
        else:
            outcome = run_typed(model.typed(data, checks_apart=False), files, bar)
    model.write(outcome, "entries")


@with_flags(model=Model, reading=Reading)
def families(
    *,
    model: Model,
    top_share: Annotated[float, typer.Option(help="The share of families to keep; 1 keeps all above the mean.")] = 0.1,
    best_quota: Annotated[int | None, flag("Plants from the best family. [default: 16]")] = None,
    total: Annotated[int | None, flag("Plants in all, in place of --best-quota.")] = None,
    lower_is_better: Annotated[list[str] | None, flag("Rank this trait from low to high.", metavar="TRAIT")] = None,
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
    rule = QuotaRule(
        top_share=top_share, best_quota=QuotaRule.best_quota if best_quota is None else best_quota, total=total
    )
    files, lower = FilesInMemory(), bool(lower_is_better)
    data = model.data(reading, files, "family" if model.design else "line")
    with progress_bar() as bar:
        if model.design:
            outcome = run_families(FamiliesSpec(data, (model.trait,), lower_is_better=lower), files, bar)
        else:
            spec = model.typed(data, checks_apart=True)
            fit, notes = fit_typed(spec, files, bar)
            summary = typed_summary(spec, fit, notes + ([] if fit.variances[spec.entry] else [NO_VARIANCE]))
            outcome = Outcome({"families": family_table(fit, spec.entry, lower_is_better=lower)}, summary)
    table = outcome.tables["families"]
    quota = quotas(merits(table, lower_is_better=lower), rule)
    table.insert(4, "quota", quota.to_numpy())
    outcome.summary.update(plants=int(quota.sum()), expected_gain=expected_gain(table["effect"], table["quota"]))
    model.write(outcome, "families")
