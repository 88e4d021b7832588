"""`winnow crosses`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import typer

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.common.budget import check_fits
from gs_core.features.common.output import check_folder, progress_bar, show_notes, write_result
from gs_core.features.crosses.cost import crosses_cost
from gs_core.features.crosses.run import run_crosses
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.data import ANALYSED_KINDS, FilesInMemory, load_dataset
from gs_core.features.data.flags import Reading, flag, with_flags
from gs_core.features.prediction.flags import Training
from gs_core.methods.genetics.linkage import MapRules, Unit
from gs_core.methods.selection.crosses.variance import PROGENY, Progeny


@with_flags(training=Training, reading=Reading)
def crosses(
    *,
    training: Training,
    top: Annotated[int | None, flag(f"Cross the best N lines. [default: {CrossesSpec.top}]", metavar="N")] = None,
    parent: Annotated[list[str] | None, flag("A parent by name, in place of --top; repeat it.", metavar="LINE")] = None,
    rank_family: Annotated[list[str] | None, flag("Take the best lines from this family only; may repeat.")] = None,
    all_lines: Annotated[bool, flag("Also take parents that are no longer grown.", "--all-lines")] = False,
    weight: Annotated[
        list[str] | None, flag("The index weight of one unit of this trait.", metavar="TRAIT=NUMBER")
    ] = None,
    progeny: Annotated[
        Progeny | None, flag("Doubled haploids, inbred lines or clones. [default: dh for inbred parents, else clonal]")
    ] = None,
    selected_share: Annotated[float, typer.Option(help="The share of progeny kept.")] = CrossesSpec.selected_share,
    map_unit: Annotated[Unit | None, flag("The unit of the map's positions. [default: as the map shows]")] = None,
    cm_per_mb: Annotated[float | None, flag("The recombination rate, for a physical map.")] = None,
    rough_sd: Annotated[bool, flag("Give SDs even without a map, phase or enough calls.", "--rough-sd")] = False,
    reading: Reading,
) -> None:
    """Predict the mean, SD and usefulness of every cross among the best lines that still exist."""
    if parent and (top is not None or rank_family):
        raise InputError(Message("crosses.parents_and_top"))
    if parent and all_lines:
        raise InputError(Message("crosses.parents_and_all_lines"))
    if len(training.model_choices()) > 1:
        raise InputError(Message("crosses.several_models"))
    files = FilesInMemory()
    given = [path for kind in ANALYSED_KINDS for path in getattr(training, kind) or ()]
    check_folder(training.out, ["crosses.csv", "parents.csv", "coancestry.csv", "checks.csv", "phase.csv"], given)
    trained = replace(training.spec(reading, files), rank_families=tuple(rank_family) if rank_family else None)
    phenotypes = load_dataset(trained.data.records_only, files).phenotypes
    weights = _weights(phenotypes, training.trait, weight or (), training.lower_is_better or ())
    optima = {phenotypes.find_trait(name): optimum for name, optimum in trained.optima.items()}
    unused = [trait for trait in optima if trait not in weights]
    if unused:
        raise InputError(Message("crosses.optimum_without_trait", name=unused[0]))
    spec = CrossesSpec(
        training=replace(trained, optima=optima),
        weights=weights,
        parents=tuple(parent or ()),
        top=CrossesSpec.top if top is None else top,
        progeny=progeny,
        selected_share=selected_share,
        map=MapRules(map_unit, cm_per_mb),
        rough_sd=rough_sd,
        all_lines=all_lines,
    )
    with progress_bar() as bar:
        check_fits(crosses_cost(spec, files))
        result = run_crosses(spec, files, bar)
    write_result(result, training.out)
    summary = result.summary
    show_notes([*summary.data_notes, *summary.assumptions])
    if summary.progeny and result.n_with_usefulness:
        typer.echo(f"{PROGENY[summary.progeny]}, of which the best {100 * selected_share:g}% are kept")
    n_crosses = len(result.crosses)
    typer.echo(f"Wrote {n_crosses:,} {'cross' if n_crosses == 1 else 'crosses'} to {training.out / 'crosses.csv'}")


def _weights(
    phenotypes: Phenotypes, traits: Sequence[str], typed: Sequence[str], lower_is_better: Sequence[str]
) -> dict[str, float]:
    """Read the --weight flags, by trait as the file spells it. A trait for which less is better weighs negatively."""
    weights = dict.fromkeys(map(phenotypes.find_trait, traits), 1.0)
    weighted = set()
    for pair in typed:
        name, _, number = pair.rpartition("=")
        try:
            value = float(number)
        except ValueError as error:
            raise InputError(Message("crosses.weight_malformed", pair=pair)) from error
        trait = phenotypes.find_trait(name)
        if trait not in weights:
            raise InputError(Message("crosses.weight_without_trait", name=name))
        weights[trait] = value
        weighted.add(trait)
    unweighted = [trait for trait in weights if trait not in weighted]
    if unweighted and len(weights) > 1:
        raise InputError(Message("crosses.weight_missing", example=f"{unweighted[0]}=1"))
    lower = set(map(phenotypes.find_trait, lower_is_better))
    return {trait: -abs(weight) if trait in lower else weight for trait, weight in weights.items()}


COMMANDS = (crosses,)
