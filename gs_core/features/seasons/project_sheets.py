"""What a project adds to a run's report: its decisions and their outcomes, and what the user has stated."""

from collections.abc import Iterable

import pandas as pd

from gs_core.features.advancement import UNDATED, Outcomes, decision_table
from gs_core.features.data import UNCALLED, Facts
from gs_core.features.seasons.spec import SeasonsSpec

OUTCOME_HEADINGS = {
    "line": "Line",
    "decision": "Decision",
    "decided": "Lines decided",
    "retested": "Lines retested",
    "trials": "New trials",
    "expected": "Expected then",
    "result": "Realised",
    "standard_error": "Standard error",
}


def decision_sheet(facts: Facts) -> pd.DataFrame:
    """Give every decision that stands, with the newest meeting first, and all the dropped lines last."""
    decisions = decision_table(facts)
    meeting_order = -pd.factorize(decisions["meeting"])[0]
    decisions = decisions.assign(order=meeting_order, is_dropped=decisions["decision"] == "drop")
    decisions = decisions.sort_values(["is_dropped", "order"], kind="stable")
    columns = {
        "Meeting": decisions["meeting"],
        "Date": decisions["date"].map("{:%Y-%m-%d}".format),
        "Who": decisions["who"],
        "Line": decisions["line"],
        "Decision": decisions["decision"],
        "Also a parent": (decisions["parent"] & (decisions["decision"] != "parent")).map({True: "yes", False: ""}),
        "From stage": decisions["from_stage"],
        "To stage": decisions["to_stage"],
        "Note": decisions["note"],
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
            about = {"Meeting": meeting, "Trials of": "" if year == UNDATED else str(year), "Trait": trait}
            sentences = [*outcome.findings, *outcome.cautions, *of_year.notes]
            words = " ".join(sentence.worded("page") for sentence in sentences)
            findings.append(about | {"Against": ", ".join(outcome.checks) or "all retested", "Finding": words})
            by_decision += [about | row for row in outcome.kinds.rename(columns=OUTCOME_HEADINGS).to_dict("records")]
            by_line += [about | row for row in outcome.lines.rename(columns=OUTCOME_HEADINGS).to_dict("records")]
    return {
        "How the decisions turned out": pd.DataFrame(findings),
        "Results by decision": pd.DataFrame(by_decision),
        "Results by line": pd.DataFrame(by_line),
    }


def formula_sheet(spec: SeasonsSpec) -> pd.DataFrame:
    """Give the formula of each derived trait, as a run had it."""
    return pd.DataFrame(list(spec.data.derived.items()), columns=["Derived trait", "Formula"])


def gene_sheet(calls: pd.DataFrame) -> pd.DataFrame:
    """Turn a table of `gene_calls` into one row a line and one column a gene. Lines with no call are left out."""
    calls = calls[(calls["state"] != UNCALLED).groupby(calls["line"]).transform("any")]
    states = calls.pivot(index="line", columns="gene", values="state").loc[calls["line"].unique()]
    return states.rename(columns={"Line": "Line (gene)"}).rename_axis(index="Line", columns=None).reset_index()
