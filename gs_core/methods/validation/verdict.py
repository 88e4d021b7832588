"""One plain sentence on what an accuracy means for selection."""

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.methods.trials.transformation import Transformation, scale_in_words
from gs_core.methods.validation.hybrid_splits import PARENTS_TESTED
from gs_core.methods.validation.replay import ALL, CHECKS, GENOTYPED, NEW, RETESTED
from gs_core.methods.validation.scoring import POOLED, SAME_FOLD, WITHIN_ENVIRONMENT, WITHIN_FAMILY

# For each scope, the words that open the verdict, and the mean that the best tenth is compared with.
WORDS = {
    WITHIN_ENVIRONMENT: (Message("verdict.within_environments"), Message("verdict.environment_mean")),
    WITHIN_FAMILY: (Message("verdict.within_families"), Message("verdict.family_mean")),
    POOLED: (Message("verdict.overall"), Message("verdict.overall_mean")),
}
HYBRID_WORDS = {
    PARENTS_TESTED[2]: (Message("verdict.two_parents_tested"), Message("verdict.their_mean")),
    PARENTS_TESTED[1]: (Message("verdict.one_parent_tested"), Message("verdict.their_mean")),
    PARENTS_TESTED[0]: (Message("verdict.no_parent_tested"), Message("verdict.their_mean")),
}
REPLAYED = {
    RETESTED: Message("replay.retested_lines"),
    NEW: Message("replay.new_lines"),
    ALL: Message("replay.all_lines"),
}
# The least r at which a ranking is called a strong guide, and a useful one.
STRONG_R = 0.5
USEFUL_R = 0.25


def verdict(
    metrics: pd.DataFrame, title: str, transformation: Transformation = "none", *, small_families: bool = False
) -> Message:
    """Sum up the `metrics` of one model and trait in a sentence.

    Selection is mostly among siblings, so accuracy within families comes before pooled accuracy.
    """
    scope = next(scope for scope in WORDS if (metrics["scope"] == scope).any())
    return _verdict_in(scope, metrics, title, transformation, small_families=small_families)


def hybrid_verdicts(metrics: pd.DataFrame, title: str, transformation: Transformation) -> list[Message]:
    """Give a sentence for each number of tested parents that hybrids were scored by, since accuracy depends on it.

    There are none unless there are several such groups, or if the hybrids were scored within environments.
    """
    scopes = [scope for scope in HYBRID_WORDS if ((metrics["scope"] == scope) & (metrics["metric"] == "r")).any()]
    if len(scopes) < 2 or (metrics["scope"] == WITHIN_ENVIRONMENT).any():
        return []
    return [_verdict_in(scope, metrics, title, transformation, small_families=False) for scope in scopes]


def _verdict_in(
    scope: str, metrics: pd.DataFrame, title: str, transformation: Transformation, *, small_families: bool
) -> Message:
    """Sum up the metrics of one scope in a sentence."""
    scores = metrics[metrics["scope"] == scope].set_index("metric")
    where, mean = (WORDS | HYBRID_WORDS)[scope]
    if "r" not in scores.index:
        return Message("verdict.no_ranking", where=where, model=title)
    if small_families and SAME_FOLD not in scores.index:
        return Message("verdict.families_too_small", model=title)
    if small_families:
        where = Message("verdict.among_siblings")
    r = scores.loc[SAME_FOLD if small_families else "r"]
    if not r["low"] > 0:
        return Message("verdict.like_chance", where=where, model=title, r=r["value"])
    # Within environments the lines may be known from elsewhere, so nothing follows about untested lines.
    guide = _guide(r["value"]) if scope == WITHIN_ENVIRONMENT else _guide_with_advice(r["value"])
    if small_families or "top10_gain" not in scores.index:
        return Message("verdict.guide", where=where, model=title, guide=guide, r=r["value"])
    gain = _better_or_worse(scores.loc["top10_gain", "value"])
    return Message(
        "verdict.guide_and_gain",
        where=where,
        model=title,
        guide=guide,
        r=r["value"],
        gain=gain,
        mean=mean,
        scale=Message("verdict.scale", scale=scale_in_words(transformation)),
    )


def _guide(r: float) -> Message:
    """Grade a predictive ability."""
    if r >= STRONG_R:
        return Message("verdict.strong")
    if r >= USEFUL_R:
        return Message("verdict.useful")
    return Message("verdict.weak")


def _guide_with_advice(r: float) -> Message:
    """Grade a predictive ability, and say what it allows among lines that have not been in the field."""
    if r >= STRONG_R:
        return Message("verdict.strong_with_advice")
    if r >= USEFUL_R:
        return Message("verdict.useful_with_advice")
    return Message("verdict.weak_with_advice")


def replay_verdicts(
    scores: pd.DataFrame, others: dict[str, pd.DataFrame], title: str, transformation: Transformation
) -> list[Message]:
    """A verdict for the retested lines and one for the new, or one for all if no trial has enough of either.

    `scores` is one model's table from `replay_scores`, and `others` are those to set beside it, by title.
    """
    by_group = scores.set_index("lines")
    groups = [group for group in (RETESTED, NEW) if group in by_group.index] or [ALL]
    verdicts = []
    for group in groups:
        row = by_group.loc[group]
        trials = Message("count.trials", count=row["trials"])
        years = Message("count.years", count=row["years"])
        where = Message("replay.where", lines=REPLAYED[group], trials=trials, years=years)
        if pd.isna(row["r"]):
            verdicts.append(Message("replay.no_ranking", where=where, model=title))
            continue
        remarks = []
        if not row["r_low"] > 0:
            remarks.append(Message("replay.like_chance"))
        for baseline, table in others.items():
            remarks.append(_compared(group, title, by_group, baseline, table.set_index("lines")))
        verdicts.append(_replay_verdict(row, where, title, transformation, remarks))
    return verdicts


def _replay_verdict(
    row: pd.Series, where: Message, title: str, transformation: Transformation, remarks: list[Message]
) -> Message:
    """Word one group's row of a replay. A trait with an optimum has no gain, and is judged by its r alone."""
    r = row["r"]
    low = row["r_low"]
    high = row["r_high"]
    if pd.isna(row["gain"]):
        return Message(
            "replay.verdict_without_gain", where=where, model=title, r=r, low=low, high=high, remarks=remarks
        )
    return Message(
        "replay.verdict",
        where=where,
        model=title,
        gain=_better_or_worse(row["gain"]),
        scale=Message("verdict.scale", scale=scale_in_words(transformation)),
        lead=_against_reference(row) or (),
        r=r,
        low=low,
        high=high,
        remarks=remarks,
    )


def _against_reference(row: pd.Series) -> Message | None:
    """Say how the best tenth stood against the checks or the trial mean. None if that adds nothing to its gain."""
    has_checks = row["reference"] == CHECKS
    reference = Message("replay.checks") if has_checks else Message("replay.trial_mean")
    if pd.notna(row["percent"]):
        return Message("replay.percent_of_reference", percent=row["percent"], reference=reference)
    if pd.isna(row["lead"]):
        return None
    lead = _better_or_worse(row["lead"])
    if not has_checks and lead == _better_or_worse(row["gain"]):
        # Where these lines are the whole trial, the lead over its mean is the gain again.
        return None
    return Message("replay.lead_over_reference", lead=lead, reference=reference)


def _compared(group: str, title: str, scores: pd.DataFrame, baseline: str, baseline_scores: pd.DataFrame) -> Message:
    """How a baseline did. If it needs genotypes that some lines lack, how both did on the lines that have one."""
    if group in baseline_scores.index:
        return _beside(baseline, baseline_scores.loc[group])
    genotyped = group + GENOTYPED
    if genotyped not in baseline_scores.index:
        return Message("replay.too_few_genotyped", baseline=baseline)
    ours = scores.loc[genotyped]
    theirs = baseline_scores.loc[genotyped]
    n_lines = scores.at[group, "n_lines"]
    if theirs["n_lines"] == n_lines:
        return _beside(baseline, theirs)
    return Message(
        "replay.on_genotyped_lines",
        baseline=baseline,
        n_genotyped=theirs["n_lines"],
        n_lines=n_lines,
        scores=[_beside(title, ours), _beside(baseline, theirs)],
    )


def _beside(title: str, row: pd.Series) -> Message:
    """One model's figures in brief, to stand beside another's."""
    if pd.isna(row["r"]):
        return Message("replay.brief_no_ranking", model=title)
    if pd.isna(row["gain"]):
        return Message("replay.brief_without_gain", model=title, r=row["r"])
    gain = _better_or_worse(row["gain"])
    if pd.isna(row["percent"]):
        return Message("replay.brief", model=title, gain=gain, r=row["r"])
    return Message("replay.brief_with_percent", model=title, gain=gain, percent=row["percent"], r=row["r"])


def _better_or_worse(gain: float) -> Message:
    """A gain with its direction, rounded to three digits or, from 100 up, to a whole number."""
    size = float(f"{abs(gain):.0f}" if abs(gain) >= 100 else f"{abs(gain):.3g}")
    if gain >= 0:
        return Message("verdict.better", size=size)
    return Message("verdict.worse", size=size)
