"""One plain sentence on what an accuracy means for selection."""

import pandas as pd

from gs_core.domain.errors import counted
from gs_core.methods.trials.transformation import Transformation, scale_in_words
from gs_core.methods.validation.replay import ALL, CHECKS, GENOTYPED, NEW, RETESTED
from gs_core.methods.validation.scoring import POOLED, SAME_FOLD, WITHIN_ENVIRONMENT, WITHIN_FAMILY

WORDS = {
    WITHIN_ENVIRONMENT: ("Within environments", "their environment's mean"),
    WITHIN_FAMILY: ("Within families", "their family's mean"),
    POOLED: ("Overall", "the mean"),
}
REPLAYED = {RETESTED: "Retested lines", NEW: "New lines", ALL: "All lines"}
GUIDES = (
    (0.5, "a strong guide, good enough to choose among lines before they reach the field"),
    (0.25, "a useful guide for dropping the weaker lines, though the best still need a field trial"),
    (0.0, "a weak guide, fit only for dropping the worst"),
)


def verdict(
    metrics: pd.DataFrame, title: str, transformation: Transformation = "none", *, small_families: bool = False
) -> str:
    """`metrics` are those of one model and trait. Selection is mostly among siblings, so they come first."""
    scope = next(scope for scope in WORDS if (metrics["scope"] == scope).any())
    scores = metrics[metrics["scope"] == scope].set_index("metric")
    where, mean = WORDS[scope]
    if "r" not in scores.index:
        return f"{where}, {title} could not tell unseen lines apart, so do not select on it."
    if small_families and SAME_FOLD not in scores.index:
        return f"The families are too small for these folds to judge {title} among siblings: use fewer folds."
    if small_families:
        where = "Among siblings held out together"
    r, gain = scores.loc[SAME_FOLD if small_families else "r"], scores.loc["top10_gain", "value"]
    if not r["low"] > 0:
        return (
            f"{where}, {title} did not rank unseen lines clearly better than chance (r = {r['value']:.2f}), "
            "so do not select on it alone."
        )
    guide = next(words for floor, words in GUIDES if r["value"] >= floor)
    if scope == WITHIN_ENVIRONMENT:
        # The lines may be known from elsewhere, so nothing follows about lines that have not been in the field.
        guide = " ".join(guide.replace(",", "").split()[:3])
    if small_families:
        return f"{where}, {title} is {guide} (r = {r['value']:.2f})."
    return (
        f"{where}, {title} is {guide} (r = {r['value']:.2f}): the tenth of held-out lines that it ranked highest "
        f"did {_better_or_worse(gain)} than {mean}, {scale_in_words(transformation)}."
    )


def replay_verdicts(
    scores: pd.DataFrame, others: dict[str, pd.DataFrame], title: str, transformation: Transformation
) -> list[str]:
    """A sentence for the retested lines and one for the new, or one for all if no trial has enough of either.

    `scores` is one model's table from `replay_scores`, and `others` are those to set beside it, by title.
    """
    by_group = scores.set_index("lines")
    groups = [group for group in (RETESTED, NEW) if group in by_group.index] or [ALL]
    sentences = []
    for group in groups:
        row = by_group.loc[group]
        opening = f"{REPLAYED[group]}, in {counted(row['trials'], 'trial')} of {counted(row['years'], 'year')}:"
        if pd.isna(row["r"]):
            sentences.append(f"{opening} {title} could not tell them apart, so do not select them on it.")
            continue
        sentence = (
            f"{opening} the best tenth by {title} did {_better_or_worse(row['gain'])} than the average of these lines, "
            f"{scale_in_words(transformation)}{_against_reference(row)}. The ranking's r was {row['r']:.2f} "
            f"(95% interval {row['r_low']:.2f} to {row['r_high']:.2f})."
        )
        if not row["r_low"] > 0:
            sentence += " That is not clearly better than chance, so do not select them on it alone."
        beside = [_compared(group, title, by_group, name, table.set_index("lines")) for name, table in others.items()]
        sentences.append(" ".join([sentence, *beside]))
    return sentences


def _against_reference(row: pd.Series) -> str:
    reference = "the checks" if row["reference"] == CHECKS else "the trial mean"
    if pd.notna(row["percent"]):
        return f", and stood at {row['percent']:.1f}% of {reference}"
    # Where these lines are the whole trial, the lead over its mean is the gain again.
    repeats_gain = row["reference"] != CHECKS and _better_or_worse(row["lead"]) == _better_or_worse(row["gain"])
    if pd.isna(row["lead"]) or repeats_gain:
        return ""
    return f", and {_better_or_worse(row['lead'])} than {reference}"


def _compared(group: str, title: str, scores: pd.DataFrame, baseline: str, baseline_scores: pd.DataFrame) -> str:
    """How a baseline did. If it needs genotypes that some lines lack, how both did on the lines that have one."""
    if group in baseline_scores.index:
        return _beside(baseline, baseline_scores.loc[group])
    genotyped = group + GENOTYPED
    if genotyped not in baseline_scores.index:
        return f"Too few of them have a genotype to compare with {baseline}."
    ours, theirs = scores.loc[genotyped], baseline_scores.loc[genotyped]
    lines = f"{theirs['n_lines']:,} of these {scores.at[group, 'n_lines']:,} lines"
    if theirs["n_lines"] == scores.at[group, "n_lines"]:
        return _beside(baseline, theirs)
    both = f"{_beside(title, ours)} {_beside(baseline, theirs)}"
    return f"{baseline} needs genotypes, so it is compared on {lines}. On those, {both}"


def _beside(title: str, row: pd.Series) -> str:
    if pd.isna(row["r"]):
        return f"{title} cannot tell them apart."
    percent = f", {row['percent']:.1f}%" if pd.notna(row["percent"]) else ""
    return f"{title}: {_better_or_worse(row['gain'])}{percent}, r = {row['r']:.2f}."


def _better_or_worse(gain: float) -> str:
    size = f"{abs(gain):,.0f}" if abs(gain) >= 100 else f"{abs(gain):.3g}"
    return f"{size} {'better' if gain >= 0 else 'worse'}"
