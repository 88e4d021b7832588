"""A saved shortlist as files for colleagues: an HTML report and a workbook."""

from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.messages import Message, phrase, tr
from gs_core.features.common.html_pages import html_page, table_as_text
from gs_core.features.common.spreadsheets import excel_bytes
from gs_core.features.common.wording import worded_table
from gs_core.features.shortlists.figures import INDEX, expected_changes, trait_against_trait
from gs_core.features.shortlists.result import ShortlistResult
from gs_core.features.shortlists.stored_words import rules_by_heading
from gs_core.features.shortlists.tables import checks_in_words, entry_table, gain_table, rows_of

MAX_POINTS = 5000
MAX_SCATTER_PLOTS = 4
N_NEAR_MISSES = 10
CHANCE = phrase(
    "How likely it is that its true index is high enough for a list of this length, among those that pass the limits. "
    "It rests on the model's account of its errors, and takes no account of rules on families."
)
EXPECTED = phrase(
    "In the true values. Where genetic covariances are known, it also counts what the other traits tell of this one, "
    "so it can differ from the gap between the two means."
)
DISTANCE = phrase(
    "A distance is how far the predicted values lie from the optimum, on average. The true values lie further from it."
)


@dataclass(frozen=True)
class Heading:
    """What a report says of the version that it shows: the list's name, its project, and when it was saved."""

    name: str
    project: str
    version: int
    saved: str
    note: str = ""

    @property
    def title(self) -> str:
        """The list's name with the number of its version."""
        return tr("{name}, version {number}", name=self.name, number=self.version)


def html_report(shortlist: ShortlistResult, heading: Heading) -> bytes:
    """Write the report as one file with Plotly inside. Its content security policy forbids any use of the network."""
    from plotly.offline import get_plotlyjs

    return html_page(
        "shortlists/report.html",
        heading=heading,
        summary=shortlist.summary,
        size=shortlist.summary.size_in_words,
        diversity=shortlist.summary.diversity_in_words,
        checks=checks_in_words(shortlist),
        rules=rules_by_heading(shortlist.summary),
        chance=tr(CHANCE),
        distance=tr(DISTANCE),
        expected=tr(EXPECTED),
        selected=table_as_text(entry_table(shortlist, selected_only=True)),
        near=table_as_text(_near_misses(shortlist)),
        gains=table_as_text(gain_table(shortlist)),
        figures=[figure.update_layout(template="plotly_white").to_json() for figure in _figures(shortlist)],
        plotly=get_plotlyjs(),
    )


def _figures(shortlist: ShortlistResult) -> list[go.Figure]:
    """Draw the expected changes, and the first weighted trait against the next few traits or else the index."""
    summary = shortlist.summary
    first, *others = dict.fromkeys([*summary.weighted, *summary.bounds, *summary.traits])
    figures = [expected_changes(shortlist)]
    for other in others[:MAX_SCATTER_PLOTS] or [INDEX]:
        figures.append(trait_against_trait(shortlist, first, other, MAX_POINTS))
    return figures


def _near_misses(shortlist: ShortlistResult) -> pd.DataFrame:
    """Give the best-ranked entries that are not on the list, and all that the breeder forced out."""
    is_left_out = ~shortlist.entries["selected"]
    left_out = shortlist.entries[is_left_out]
    is_forced_out = left_out["entry"].isin(list(shortlist.summary.spec.rules.overrides))
    is_near = (left_out["rank"].rank() <= N_NEAR_MISSES).fillna(False)
    is_wanted = (is_forced_out | is_near).reindex(shortlist.entries.index, fill_value=False)
    return rows_of(shortlist, is_wanted).drop(columns=tr("Selected"))


def workbook(shortlist: ShortlistResult, heading: Heading) -> bytes:
    """Write an Excel workbook with the list, its expected changes, all the candidates, and its rules and methods."""
    summary = shortlist.summary
    about: list[tuple[str, Message | str | None]] = [
        (tr("Shortlist"), heading.title),
        (tr("Project"), heading.project),
        (tr("Saved"), heading.saved),
        (tr("Note"), heading.note),
        (
            tr("Selected"),
            Message("shortlist.size_and_diversity", size=summary.size_in_words, diversity=summary.diversity_in_words),
        ),
        (tr("Candidates"), summary.scope),
        (tr("Checks"), checks_in_words(shortlist)),
        (tr("Values"), summary.kinds),
    ]
    for trait, words in summary.accuracy.items():
        about.append((tr("Accuracy for {trait}", trait=summary.spec.title_of(trait)), words))
    about += [(tr("Warning"), note) for note in summary.notes]
    about += [(tr("Note of a run"), note) for note in summary.cautions]
    about += rules_by_heading(summary).items()
    about.append((tr("Methods"), summary.methods))
    filled = [(item, words) for item, words in about if words]
    sheets = {
        tr("Shortlist"): entry_table(shortlist, selected_only=True),
        tr("Expected change"): gain_table(shortlist),
        tr("All candidates"): entry_table(shortlist, selected_only=False),
        tr("About"): worded_table(pd.DataFrame(filled, columns=[tr("Item"), tr("In this shortlist")]), "page"),
    }
    return excel_bytes(sheets)
