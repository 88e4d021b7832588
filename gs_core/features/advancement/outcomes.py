"""How a meeting's decisions turned out, in one year's records that neither the meeting nor its runs had."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.advancement.later_trials import later_plots
from gs_core.features.advancement.records import KINDS, Record, kind_of
from gs_core.features.advancement.stages import RELEASED, next_stage
from gs_core.features.advancement.tables import evidence
from gs_core.features.data import Facts
from gs_core.features.shortlists import Library, ShortlistResult, new_plots_of
from gs_core.methods.selection.retest import Retest, fit_retest, linked_sets

GOING_ON = ("release", "advance", "repeat")
# A mean of fewer lines than this says more about those lines than about the decisions.
FEW_LINES = 5
FEWEST_TO_CORRELATE = 10


@dataclass(frozen=True, eq=False)
class TraitOutcome:
    """One trait's results, on the scale of the shortlist's values.

    `lines` has line, decision, trials, expected, result and standard_error for each retested line. `kinds` has
    decision, decided, retested, expected, result and standard_error for each kind of decision. Expectations and results
    are differences from the mean of the `checks` or, if there are none, from that of all retested lines.
    """

    trait: str
    checks: tuple[str, ...]
    lines: pd.DataFrame
    kinds: pd.DataFrame
    findings: tuple[Message, ...]
    cautions: tuple[Message, ...]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The results by trait, and the lines whose planting went against the decisions. All have their present names."""

    traits: dict[str, TraitOutcome]
    not_planted: tuple[str, ...]
    dropped_but_planted: tuple[str, ...]
    notes: tuple[Message, ...]


def outcomes_of(record: Record, shortlist: ShortlistResult, year: int, now: Phenotypes, library: Library) -> Outcomes:
    """Test a meeting on the trials of one of its `later_years`.

    Years are not pooled, since the lines of a second year were chosen on the errors of the first.
    """
    facts = library.facts
    meeting = record.meeting
    plots = later_plots(record, now, facts)
    plots = plots[plots["year"] == year]
    taken = {facts.line_name(decision.line): decision for decision in meeting.decisions if decision.is_taken}
    kinds = pd.Series({line: kind_of(decision, meeting.stages) for line, decision in taken.items()}, dtype=str)
    expected = evidence(shortlist).rename(index=facts.line_name)
    expected = expected[~expected.index.duplicated()]
    checks = _checks_of(shortlist, facts)
    traits = {}
    notes: list[Message] = []
    explained = []
    for column in shortlist.summary.spec.columns:
        new = new_plots_of(column, now, library, among=plots.index)
        notes += new.notes
        if new.obstacle:
            notes.append(new.obstacle)
            explained.append(column.label)
        records = new.plots
        if records.empty:
            continue
        values = expected[column.label].dropna()
        decided = kinds[kinds.index.isin(values.index) & ~kinds.index.isin(checks)]
        if records["line"].isin(decided.index).any():
            traits[column.label] = _of_trait(column.label, records, decided, values, checks, shortlist)

    planted = set(plots["line"])
    entered = [line for line, own in taken.items() if next_stage(own, meeting.stages) not in ("", RELEASED)]
    if any(revision.data_version > record.held.data_version for revision in record.last_changes().values()):
        notes.append(Message("outcome.amended_later"))
    if untested := [label for label in shortlist.summary.traits if label not in (*traits, *explained)]:
        notes.append(Message("outcome.untested_traits", traits=untested))
    return Outcomes(
        traits=traits,
        not_planted=tuple(line for line in entered if line not in planted),
        dropped_but_planted=tuple(line for line in kinds.index[kinds == "drop"] if line in planted),
        notes=tuple(dict.fromkeys(notes)),
    )


def _checks_of(shortlist: ShortlistResult, facts: Facts) -> pd.Index:
    """Give the present names of the checks that a list states its gains against, or else of all that are known."""
    chosen = shortlist.checks.loc[shortlist.checks["chosen"], "entry"].tolist()
    names = chosen or [*shortlist.pinned_checks, *facts.checks]
    return pd.Index([facts.line_name(name) for name in names], dtype=str).unique()


def _of_trait(
    trait: str,
    records: pd.DataFrame,
    kinds: pd.Series,
    expected: pd.Series,
    checks: pd.Index,
    shortlist: ShortlistResult,
) -> TraitOutcome:
    """Compare the decided lines, which have these `kinds` of decision, with the checks that have an expected value."""
    checks = checks.intersection(expected.index)
    linked = _best_linked(records, kinds.index, checks)
    fit = fit_retest(linked)
    retested = kinds[kinds.index.isin(fit.values.index)]
    checks = checks.intersection(fit.values.index)
    baseline = checks if len(checks) else retested.index
    expected = expected - expected[baseline].mean()
    results = fit.each_against(baseline)
    columns = {
        "decision": retested,
        "trials": linked.groupby("line")["trial"].nunique(),
        "expected": expected,
        "result": results["difference"],
        "standard_error": results["standard_error"],
    }
    lines = pd.DataFrame(columns, retested.index).reset_index(names="line")

    cautions = []
    if n_unlinked := int(kinds.index.isin(records["line"]).sum()) - len(retested):
        cautions.append(Message("outcome.unlinked", count=n_unlinked))
    n_went_on = int(kinds.isin(GOING_ON).sum())
    if (n_retested := int(retested.isin(GOING_ON).sum())) < n_went_on / 2:
        cautions.append(Message("outcome.few_retested", n=n_retested, n_went_on=n_went_on))
    if lines["standard_error"].isna().all():
        cautions.append(Message("outcome.no_errors"))
    elif not fit.covers_interaction:
        cautions.append(Message("outcome.plot_errors_only"))
    by_kind = _by_kind(kinds, retested, expected, baseline, fit)
    findings = _findings(trait, retested, expected, checks, fit, shortlist) or [_among_themselves(lines)]
    return TraitOutcome(trait, tuple(checks), lines, by_kind, tuple(findings), tuple(cautions))


def _best_linked(records: pd.DataFrame, decided: pd.Index, checks: pd.Index) -> pd.DataFrame:
    """Keep the linked set of trials that has the most decided lines, by preference among the sets with a check."""

    def merit(trials: pd.DataFrame) -> tuple[bool, int]:
        n_decided = int(decided.isin(trials["line"]).sum())
        return n_decided > 0 and bool(checks.isin(trials["line"]).any()), n_decided

    return max((trials for _, trials in records.groupby(linked_sets(records))), key=merit)


def _by_kind(
    kinds: pd.Series, retested: pd.Series, expected: pd.Series, baseline: pd.Index, fit: Retest
) -> pd.DataFrame:
    """Give the means of the retested lines of each kind of decision. They are blank if none of a kind was retested."""
    rows = []
    for kind in KINDS:
        lines = retested.index[retested == kind]
        result, error = np.nan, np.nan
        # Lines that are their own baseline differ from it by nothing, whatever they did.
        if len(lines) and not lines.equals(baseline):
            result, error = fit.difference(lines, baseline)
        mean = np.nan if np.isnan(result) else expected[lines].mean()
        rows.append((kind, int((kinds == kind).sum()), len(lines), mean, result, error))
    table = pd.DataFrame(rows, columns=["decision", "decided", "retested", "expected", "result", "standard_error"])
    return table[table["decided"] > 0].reset_index(drop=True)


def _findings(
    trait: str, retested: pd.Series, expected: pd.Series, checks: pd.Index, fit: Retest, shortlist: ShortlistResult
) -> list[Message]:
    """Word how the lines that went on compare with the checks, and with the dropped lines that were planted."""
    went_on = retested.index[retested.isin(GOING_ON)]
    dropped = retested.index[retested == "drop"]
    rivals = {
        Message("outcome.the_checks"): checks,
        Message("outcome.the_dropped", count=len(dropped)): dropped,
    }
    findings = []
    for rival, others in rivals.items():
        if went_on.empty or others.empty:
            continue
        difference, error = fit.difference(went_on, others)
        margin = fit.reach * error
        figures = Message(
            "outcome.figures",
            count=len(went_on),
            rival=rival,
            difference=_rounded(difference),
            expected=_rounded(expected[went_on].mean() - expected[others].mean()),
        )
        sentences = [figures]
        if np.isfinite(margin):
            low, high = _rounded(difference - margin), _rounded(difference + margin)
            sentences.append(Message("outcome.interval", low=low, high=high))
            sentences.append(_verdict(difference, margin, trait, shortlist))
        if others is dropped:
            is_few = min(len(went_on), len(dropped)) < FEW_LINES
            sentences.append(Message("outcome.few_lines") if is_few else Message("outcome.dropped_no_sample"))
        findings.append(Message("shortlist.sentences", sentences=sentences))
    return findings


def _among_themselves(lines: pd.DataFrame) -> Message:
    """Word what the retested lines show when there are no two groups to compare."""
    went_on = lines["decision"].isin(GOING_ON).any()
    sentences = [Message("outcome.no_rivals") if went_on else Message("outcome.none_went_on")]
    results = lines.set_index("line")["result"]
    if results.nunique() > 1:
        gap = _rounded(results.max() - results.min())
        sentences.append(
            Message("outcome.extremes", n=len(lines), gap=gap, highest=results.idxmax(), lowest=results.idxmin())
        )
        if len(lines) >= FEWEST_TO_CORRELATE and lines["expected"].nunique() > 1:
            sentences.append(Message("outcome.correlation", r=lines["expected"].corr(lines["result"])))
    return Message("shortlist.sentences", sentences=sentences)


def _rounded(number: float) -> float:
    """Keep three significant digits."""
    return float(f"{number:.3g}")


def _verdict(difference: float, margin: float, trait: str, shortlist: ShortlistResult) -> Message:
    """Call a difference better or worse only if its interval leaves out zero, and the trait has a direction."""
    if abs(difference) <= margin:
        return Message("outcome.unclear")
    if trait in shortlist.optima:
        return Message("outcome.differs")
    lower_is_better = bool(shortlist.gains.set_index("trait").at[trait, "lower_is_better"])
    return Message("outcome.better") if (difference < 0) == lower_is_better else Message("outcome.worse")
