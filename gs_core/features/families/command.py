"""`winnow families`."""

from dataclasses import replace
from typing import Annotated

import typer

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.traits import Target
from gs_core.features.common.output import progress_bar
from gs_core.features.data import FilesInMemory
from gs_core.features.data.flags import Reading, finite_number, flag, with_flags
from gs_core.features.data.screening_flags import Keeping
from gs_core.features.families.command_results import TypedFamiliesResult, run_typed_families, with_quotas
from gs_core.features.families.result import FamiliesResult
from gs_core.features.families.run import run_families
from gs_core.features.families.spec import FamiliesSpec
from gs_core.features.trials.flags import Model
from gs_core.methods.trials.blupis import QuotaRule
from gs_core.methods.trials.single import FAMILY


@with_flags(model=Model, keeping=Keeping, reading=Reading)
def families(
    *,
    model: Model,
    top_share: Annotated[float, typer.Option(help="The share of families to keep; 1 keeps all above the mean.")] = 0.1,
    best_quota: Annotated[int | None, flag("The number of plants from the best family. [default: 16]")] = None,
    total: Annotated[int | None, flag("The total number of plants, in place of --best-quota.")] = None,
    lower_is_better: Annotated[list[str] | None, flag("Rank this trait from low to high.", metavar="TRAIT")] = None,
    optimum: Annotated[str | None, flag("Rank by nearness to this value.", metavar="[TRAIT=]VALUE")] = None,
    quotas_anyway: Annotated[
        bool, flag("Set quotas even if the family variance is not significant.", "--quotas-anyway")
    ] = False,
    all_seasons: Annotated[
        bool, flag("Also give quotas to families that are no longer grown.", "--all-seasons")
    ] = False,
    keeping: Keeping,
    reading: Reading,
) -> None:
    """Rank families by BLUP, and set their quotas by BLUPIS."""
    if best_quota is not None and total is not None:
        raise InputError(Message("quotas.best_or_total"))
    if model.design and (model.spatial or model.covariate):
        raise InputError(Message("families.design_with_terms"))
    target = _target(model.trait, lower_is_better or [], optimum)
    best_quota = QuotaRule.best_quota if best_quota is None else best_quota
    rule = QuotaRule(
        top_share=top_share, best_quota=best_quota, total=total, despite_chance=quotas_anyway, all_seasons=all_seasons
    )
    model.check()
    files = FilesInMemory()
    data = model.designed_data(reading, files, "family")
    result: TypedFamiliesResult | FamiliesResult
    with progress_bar() as bar:
        if data is None:
            # The model has the terms given by flags, and not those of a design found in the file.
            typed = replace(model.typed(reading, files, keeping), checks_apart=True)
            result = run_typed_families(typed, rule, target, files, bar)
        else:
            spec = FamiliesSpec(
                data,
                (model.trait,),
                kept=keeping.records(data, files),
                screened=not keeping.keep_all,
                transformation=model.transform,
            )
            result = with_quotas(run_families(spec.with_target(target), files, bar), rule)
            if not model.design:
                result = replace(result, summary=result.summary.with_term_renamed(FAMILY, model.entry))
    model.write(result, "families", len(result.families))


def _target(trait: str, lower_is_better: list[str], optimum: str | None) -> Target:
    """Read --lower-is-better and --optimum, which may name no trait but the one that is ranked."""
    for name in lower_is_better:
        if not _is_same_name(name, trait):
            raise InputError(Message("families.other_trait_named", named=name, trait=trait))
    if optimum is None:
        return Target.of(lower_is_better=bool(lower_is_better))
    if lower_is_better:
        raise InputError(Message("families.optimum_and_direction"))
    name, _, number = optimum.rpartition("=")
    value = finite_number(number)
    if not _is_same_name(name or trait, trait) or value is None:
        raise InputError(Message("families.optimum_of_other_trait", trait=trait, typed=optimum))
    return Target("optimum", value)


def _is_same_name(name: str, trait: str) -> bool:
    return name.strip().casefold() == trait.strip().casefold()


COMMANDS = (families,)
