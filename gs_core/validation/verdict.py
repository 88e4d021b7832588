"""One plain sentence on what an accuracy means for selection."""

import pandas as pd

from gs_core.validation.scoring import POOLED, SAME_FOLD, WITHIN_ENVIRONMENT, WITHIN_FAMILY

WORDS = {
    WITHIN_ENVIRONMENT: ("Within environments", "their environment's mean"),
    WITHIN_FAMILY: ("Within families", "their family's mean"),
    POOLED: ("Overall", "the mean"),
}
GUIDES = (
    (0.5, "a strong guide, good enough to choose among lines before they reach the field"),
    (0.25, "a useful guide for dropping the weaker lines, though the best still need a field trial"),
    (0.0, "a weak guide, fit only for dropping the worst"),
)


def verdict(metrics: pd.DataFrame, title: str, *, small_families: bool = False) -> str:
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
    size = f"{abs(gain):,.0f}" if abs(gain) >= 100 else f"{abs(gain):.3g}"
    return (
        f"{where}, {title} is {guide} (r = {r['value']:.2f}): the tenth of held-out lines that it ranked highest "
        f"did {size} {'better' if gain >= 0 else 'worse'} than {mean}, in the trait's unit."
    )
