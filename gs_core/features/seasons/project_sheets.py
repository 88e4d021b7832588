"""What a project adds to a run's report: its decisions and their outcomes, and what the user has stated."""

from collections.abc import Iterable

import pandas as pd

from gs_core.features.advancement import UNDATED, Outcomes, decision_table
from gs_core.features.data import Facts


def decision_sheet(facts: Facts) -> pd.DataFrame:
    """Give every decision that stands, with the newest meeting first and its dropped lines last."""
    decisions = decision_table(facts)
    meeting_order = -pd.factorize(decisions["meeting"])[0]
    decisions = decisions.assign(order=meeting_order, is_dropped=decisions["decision"] == "drop")
    decisions = decisions.sort_values(["order", "is_dropped"], kind="stable")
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


def outcome_sheet(outcomes: Iterable[tuple[str, int, Outcomes]]) -> pd.DataFrame:
    """Say how each meeting's decisions turned out. Each outcome comes after its meeting's title and its year."""
    rows = []
    for meeting, year, of_year in outcomes:
        for trait, outcome in of_year.traits.items():
            sentences = [*outcome.findings, *outcome.cautions, *of_year.notes]
            words = " ".join(sentence.worded("page") for sentence in sentences)
            rows.append((meeting, "" if year == UNDATED else str(year), trait, words))
    return pd.DataFrame(rows, columns=["Meeting", "Trials of", "Trait", "Finding"])


def formula_sheet(facts: Facts) -> pd.DataFrame:
    """Give each derived trait's formula."""
    return pd.DataFrame(list(facts.derived.items()), columns=["Derived trait", "Formula"])


def gene_sheet(calls: pd.DataFrame) -> pd.DataFrame:
    """Turn a table of `gene_calls` into one row a line and one column a gene."""
    states = calls.pivot(index="line", columns="gene", values="state").loc[calls["line"].unique()]
    return states.rename(columns={"Line": "Line (gene)"}).rename_axis(index="Line", columns=None).reset_index()
