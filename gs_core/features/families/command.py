"""`winnow families`."""

from dataclasses import replace
from typing import Annotated

import typer

from gs_core.domain.errors import InputError, quoted
from gs_core.features.common.output import progress_bar
from gs_core.features.data import FilesInMemory
from gs_core.features.data.flags import Reading, flag, with_flags
from gs_core.features.data.screening_flags import Keeping
from gs_core.features.families.run import FamiliesSpec, run_families
from gs_core.features.trials import families_as_typed, run_typed_families
from gs_core.features.trials.flags import Model
from gs_core.methods.trials.blupis import QuotaRule, expected_gain, families_differ, merits, quotas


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


COMMANDS = (families,)
