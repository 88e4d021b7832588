"""A line's newest predictions."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from gs_core.domain.messages import phrase, tr
from gs_core.domain.pedigree import all_parents
from gs_core.domain.phenotypes import CHECK
from gs_core.features.data import whole_family_plots
from gs_core.features.lines.sources import Run, Sources
from gs_core.features.prediction import FitResult, PredictionResult, rows_where, title_of

HEADINGS = {
    "gebv": phrase("Predicted value"),
    "gebv_low": phrase("95% from"),
    "gebv_high": phrase("to"),
    "reliability": phrase("Reliability"),
    "breeding_value": phrase("Breeding value"),
}


def first_fit(result: PredictionResult, trait: str) -> FitResult | None:
    """Give the fit of a trait that the Results page opens with. None if the run ranked no lines for it."""
    models = [fit.model for fit in result.summary.fits if fit.trait == trait]
    return FitResult(result, trait, models[0]) if models and result.ranking is not None else None


def predictions_of(line: str, sources: Sources, checks: Mapping[str, Sequence[str]]) -> tuple[pd.DataFrame, list[Run]]:
    """Give a row for each trait that has a prediction of the line, and the runs behind them.

    A trait's newest training run is used or, if that lacks the line, the newest scores that have it. `checks` has,
    by trait, those to compare with, in present names. Any other trait takes all named checks.
    """
    rows: dict[str, dict[str, Any]] = {}
    used: list[Run] = []

    def add(trait: str, ranking: pd.DataFrame, run: Run) -> None:
        trait = sources.facts.trait_name(trait)
        row = None if trait in rows else _row(line, ranking.set_index("line"), sources, checks.get(trait, ()))
        if row:
            rows[trait] = {tr("Trait"): trait, **row}
            used.append(run)

    for trait, run in sources.predictions.items():
        if fit := first_fit(run.result, trait):
            add(trait, fit.ranking, run)
    for scores in sources.scores:
        for scored in scores.result.summary.fits:
            add(scored.trait, rows_where(scores.result.ranking, trait=scored.trait, model=scored.model), scores)
    table = pd.DataFrame(list(rows.values())).dropna(axis=1, how="all")
    return table, list({run.citation: run for run in used}.values())


def _row(line: str, ranking: pd.DataFrame, sources: Sources, checks: Sequence[str]) -> dict[str, Any] | None:
    """Read a line's figures from a ranking that is indexed by line. None if it lacks the line."""
    name = sources.directory.name_among(line, ranking.index)
    if name is None:
        return None
    own = ranking[ranking.index == name].iloc[0]
    row = {tr(heading): own.get(column) for column, heading in HEADINGS.items()}
    if checks:
        in_run = [sources.directory.name_among(check, ranking.index) for check in checks]
        # The mean of only some of the checks would be another yardstick.
        row[tr("Over the checks")] = own["gebv"] - ranking["gebv"].reindex(in_run).mean(skipna=False)
    elif "entry_type" in ranking:
        is_check = (ranking["entry_type"] == CHECK) | ranking.index.map(sources.facts.line_name).isin(
            sources.facts.checks
        )
        row[tr("Over the checks")] = own["gebv"] - ranking.loc[is_check, "gebv"].mean()
    row[tr("Rank")] = _rank(name, ranking["rank"].dropna(), sources)
    row[tr("Model")] = title_of(own["model"])
    return row


def _rank(name: str, ranks: pd.Series, sources: Sources) -> str:
    """Give a line's place among the ranked lines, or a whole family's among the families.

    A pedigree also predicts ancestors that have neither plots nor markers. They take no place.
    """
    dataset = sources.dataset
    plots = sources.plots.as_typed.plots
    lines = ranks.index.map(sources.facts.line_name)
    is_unmarked = ~lines.isin(dataset.genotyped)
    is_family = is_unmarked & lines.isin(plots.loc[whole_family_plots(sources.plots.as_typed), "line"])
    parents = all_parents(dataset.pedigree)
    is_ancestor = is_unmarked & lines.isin(parents) & ~lines.isin(plots["line"])
    of_families = name in ranks.index[is_family]
    rivals = ranks[is_family] if of_families else ranks[~is_family & ~is_ancestor]
    if name not in rivals.index:
        return ""
    place = phrase("{rank:,.0f} of {count:,} families") if of_families else phrase("{rank:,.0f} of {count:,}")
    return tr(place, rank=(rivals < rivals[name]).sum() + 1, count=len(rivals))
