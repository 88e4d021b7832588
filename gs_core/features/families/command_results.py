"""What `winnow families` writes: a ranking, by the design or by typed terms, with its quotas."""

from dataclasses import dataclass, replace
from typing import Annotated

import pandas as pd

from gs_core.domain.context import Monitor
from gs_core.domain.traits import Target
from gs_core.features.common.result import Columns, Result
from gs_core.features.data import Files
from gs_core.features.families.quotas import family_quotas, season_notes
from gs_core.features.families.result import FAMILY_COLUMNS, FamiliesResult, FamiliesSummary
from gs_core.features.families.seasons import stands_of, with_statuses
from gs_core.features.trials import SET_ASIDE_COLUMNS, Adjustment, TypedSpec, TypedSummary, fit_typed
from gs_core.methods.trials import blupis
from gs_core.methods.trials.blupis import QuotaRule
from gs_core.methods.trials.families import family_table


@dataclass(frozen=True, kw_only=True)
class QuotaTotals:
    """The number of plants to take, and their expected gain, which is None if there are none."""

    plants: int
    expected_gain: float | None


@dataclass(frozen=True, kw_only=True)
class QuotasSummary(FamiliesSummary, QuotaTotals):
    """The fit of the family model, and the totals of its quotas."""


@dataclass(frozen=True, kw_only=True)
class TypedQuotasSummary(TypedSummary, QuotaTotals):
    """The fit of typed terms, the test of its family variance, and the totals of its quotas."""

    p_value: float


@dataclass(frozen=True, eq=False, kw_only=True)
class TypedFamiliesResult(Result):
    """Families ranked by a model of typed terms, the best first, with their quotas."""

    summary: TypedQuotasSummary
    families: Annotated[pd.DataFrame, Columns(*FAMILY_COLUMNS, "quota")]
    set_aside: Annotated[pd.DataFrame, SET_ASIDE_COLUMNS]


def with_quotas(result: FamiliesResult, rule: QuotaRule) -> FamiliesResult:
    """Add the quotas to a ranking's table of families, and their totals to its summary."""
    summary = replace(result.summary, notes=(*result.summary.notes, *season_notes(result.families, rule)))
    families, totals = _set_quotas(result.families, rule, summary.p_value, summary.target_of_effects)
    return replace(result, summary=QuotasSummary(**vars(summary), **vars(totals)), families=families)


def run_typed_families(
    spec: TypedSpec, rule: QuotaRule, target: Target, files: Files, monitor: Monitor
) -> TypedFamiliesResult:
    """Rank a typed model's entries as families, test whether they differ, and set their quotas."""
    typed = fit_typed(spec, files, monitor)
    p_value = typed.fit.p_value(spec.entry)
    summary = typed.summary(blupis.chance_notes(typed.fit.variances[spec.entry], p_value))
    set_aside = typed.records.candidates_set_aside
    of_effects = Adjustment(transformation=spec.transformation).fitted_target(target, spec.trait).about(summary.mean)
    ranked = family_table(typed.fit, spec.entry, of_effects, set_aside)
    plots = typed.records.plots
    stands = stands_of(plots.assign(family=plots["line"]), plots["year"].astype(float).max())
    if not stands["is_current"].all():
        ranked = with_statuses(ranked, stands, ["family"])
    summary = replace(summary, notes=(*summary.notes, *season_notes(ranked, rule)))
    families, totals = _set_quotas(ranked, rule, p_value, of_effects)
    return TypedFamiliesResult(
        summary=TypedQuotasSummary(**vars(summary), **vars(totals), p_value=p_value),
        families=families,
        set_aside=typed.records.set_aside,
    )


def _set_quotas(
    ranked: pd.DataFrame, rule: QuotaRule, p_value: float | None, target: Target
) -> tuple[pd.DataFrame, QuotaTotals]:
    """The table of families with the column `quota`, and the totals. Any optimum is a deviation from the mean."""
    effects = ranked.set_index("family")["effect"]
    merits = blupis.merits(effects, target)
    quotas = family_quotas(ranked, merits, rule, differ=blupis.families_differ(p_value))
    families = ranked.copy()
    families.insert(4, "quota", quotas.to_numpy())
    gain = blupis.expected_gain(effects, quotas, target)
    return families, QuotaTotals(plants=int(quotas.sum()), expected_gain=gain)
