"""What a project adds to a run's report: its decisions and their outcomes, and what the user has stated."""

from collections.abc import Iterable

import pandas as pd

from gs_core.domain.messages import phrase, tr
from gs_core.features.advancement import UNDATED, Outcomes, decision_table, stage_word
from gs_core.features.common.table_words import code_word, with_code_words
from gs_core.features.data import UNCALLED, Facts
from gs_core.features.seasons.spec import SeasonsSpec

OUTCOME_HEADINGS = {
    "line": phrase("Line"),
    "decision": phrase("Decision"),
    "decided": phrase("Lines decided"),
    "retested": phrase("Lines retested"),
    "trials": phrase("New trials"),
    "expected": phrase("Expected then"),
    "result": phrase("Realised"),
    "standard_error": phrase("Standard error"),
}


def decision_sheet(facts: Facts) -> pd.DataFrame:
    """Give every decision that stands, with the newest meeting first, and all the dropped lines last."""
    decisions = decision_table(facts)
    meeting_order = -pd.factorize(decisions["meeting"])[0]
    decisions = decisions.assign(order=meeting_order, is_dropped=decisions["decision"] == "drop")
    decisions = decisions.sort_values(["is_dropped", "order"], kind="stable")
    columns = {
        tr("Meeting"): decisions["meeting"],
        tr("Date"): decisions["date"].map("{:%Y-%m-%d}".format),
        tr("Who"): decisions["who"],
        tr("Line"): decisions["line"],
        tr("Decision"): decisions["decision"].map(code_word),
        tr("Also a parent"): (decisions["parent"] & (decisions["decision"] != "parent")).map(
            {True: tr("yes"), False: ""}
        ),
        tr("From stage"): decisions["from_stage"].map(stage_word),
        tr("To stage"): decisions["to_stage"].map(stage_word),
        tr("Note"): decisions["note"],
    }
    return pd.DataFrame(columns)


def outcome_sheets(outcomes: Iterable[tuple[str, int, Outcomes]]) -> dict[str, pd.DataFrame]:
    """Say how the decisions turned out, in words, by decision and by line.

    Each outcome comes after its meeting's title and the year of its trials.
    """
    findings = []
    by_decision = []
    by_line = []
    for meeting, year, of_year in outcomes:
        for trait, outcome in of_year.traits.items():
            about = {tr("Meeting"): meeting, tr("Trials of"): "" if year == UNDATED else str(year), tr("Trait"): trait}
            sentences = [*outcome.findings, *outcome.cautions, *of_year.notes]
            words = " ".join(sentence.worded("page") for sentence in sentences)
            findings.append(
                about | {tr("Against"): ", ".join(outcome.checks) or tr("all retested"), tr("Finding"): words}
            )
            by_decision += [about | row for row in _headed(outcome.kinds).to_dict("records")]
            by_line += [about | row for row in _headed(outcome.lines).to_dict("records")]
    return {
        tr("How the decisions turned out"): pd.DataFrame(findings),
        tr("Results by decision"): pd.DataFrame(by_decision),
        tr("Results by line"): pd.DataFrame(by_line),
    }


def _headed(outcome: pd.DataFrame) -> pd.DataFrame:
    return with_code_words(outcome).rename(columns={name: tr(heading) for name, heading in OUTCOME_HEADINGS.items()})


def formula_sheet(spec: SeasonsSpec) -> pd.DataFrame:
    """Give the formula of each derived trait, as a run had it."""
    return pd.DataFrame(list(spec.data.derived.items()), columns=[tr("Derived trait"), tr("Formula")])


def gene_sheet(calls: pd.DataFrame) -> pd.DataFrame:
    """Turn a table of `gene_calls` into one row a line and one column a gene. Lines with no call are left out."""
    calls = calls[(calls["state"] != UNCALLED).groupby(calls["line"]).transform("any")]
    states = with_code_words(calls).pivot(index="line", columns="gene", values="state").loc[calls["line"].unique()]
    return (
        states.rename(columns={tr("Line"): tr("Line (gene)")}).rename_axis(index=tr("Line"), columns=None).reset_index()
    )
