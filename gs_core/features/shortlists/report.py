"""A saved shortlist as files for colleagues: an HTML report, a workbook, and a field for the Field Book app."""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import pandas as pd

from gs_core.domain.errors import counted
from gs_core.features.common.outcome import Outcome
from gs_core.features.common.spreadsheets import csv_bytes, excel_bytes, number_formats, rounded_by_trait
from gs_core.features.shortlists.figures import INDEX, expected_changes, trait_against_trait
from gs_core.features.shortlists.gathering import PLURALS
from gs_core.features.shortlists.record import for_people, gains_for_people

MOST_POINTS, MOST_PLOTS, NEAR_MISSES = 5000, 4, 10
CHANCE = (
    "How likely it is that its true index is high enough for a list of this length, among those that pass the limits. "
    "It rests on the model's account of its errors, and takes no account of rules on families."
)
EXPECTED = (
    "In the true values. Where genetic covariances are known, it also counts what the other traits tell of this one, "
    "so it can differ from the gap between the two means."
)


@dataclass(frozen=True)
class Heading:
    name: str
    project: str
    version: int
    saved: str
    note: str = ""


def size_in_words(shortlist: Outcome) -> str:
    summary = shortlist.summary
    return f"{summary['selected']:,} of {counted(summary['candidates'], summary['unit'], PLURALS[summary['unit']])}"


def diversity_in_words(shortlist: Outcome) -> str:
    found, sentences = shortlist.summary["diversity"], []
    if found["families"]:
        sentences.append(
            f"It draws on {found['families']:,} of {counted(found['of_families'], 'family', 'families')}, as evenly as "
            f"{found['effective_families']:.1f} families of equal size."
        )
    if found["heterozygosity_kept"] is not None:
        sentences.append(f"It keeps {found['heterozygosity_kept']:.0%} of the candidates' marker diversity.")
    return " ".join(sentences)


def html_report(shortlist: Outcome, heading: Heading) -> bytes:
    """One file with Plotly inside, which its own policy forbids to ask the network for anything."""
    from jinja2 import Environment
    from plotly.offline import get_plotlyjs

    summary = shortlist.summary
    lead, *others = dict.fromkeys([*summary["weighted"], *summary["bounds"], *summary["traits"]])
    figures = [expected_changes(shortlist.tables["gains"], summary["weighted"])]
    figures += [trait_against_trait(shortlist, lead, other, MOST_POINTS) for other in others[:MOST_PLOTS] or [INDEX]]
    everyone = for_people(shortlist, selected_only=False)
    left_out = everyone[~everyone["Selected"]]
    forced_out = left_out["Why"].str.startswith("forced out")
    near = left_out[forced_out | (left_out["Rank"].rank() <= NEAR_MISSES).fillna(False)].drop(columns="Selected")
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    page = Environment(autoescape=True, trim_blocks=True).from_string(template)
    return page.render(
        heading=heading,
        summary=summary,
        size=size_in_words(shortlist),
        diversity=diversity_in_words(shortlist),
        chance=CHANCE,
        expected=EXPECTED,
        selected=_as_text(for_people(shortlist, selected_only=True)),
        near=_as_text(near),
        gains=_as_text(gains_for_people(shortlist)),
        figures=[figure.update_layout(template="plotly_white").to_json() for figure in figures],
        plotly=get_plotlyjs(),
    ).encode()


def _as_text(table: pd.DataFrame) -> dict[str, list]:
    numeric, forms = table.select_dtypes("number"), number_formats(table)
    columns = [
        ["" if pd.isna(cell) else format(cell, forms.get(name, "")) for cell in cells]
        for name, cells in rounded_by_trait(table).items()
    ]
    return {
        "headings": list(table),
        "numeric": [name in numeric for name in table],
        "rows": list(zip(*columns, strict=True)),
    }


def workbook(shortlist: Outcome, heading: Heading) -> bytes:
    summary = shortlist.summary
    about = [
        ("Shortlist", f"{heading.name}, version {heading.version}"),
        ("Project", heading.project),
        ("Saved", heading.saved),
        ("Note", heading.note),
        ("Selected", f"{size_in_words(shortlist)}. {diversity_in_words(shortlist)}"),
        ("Values", summary.get("kinds", "")),
        *((f"Accuracy for {trait}", words) for trait, words in summary["accuracy"].items()),
        *(("Warning", note) for note in summary["notes"]),
        *(("Note of a run", note) for note in summary.get("cautions", ())),
        *summary["rules"].items(),
        ("Methods", summary["methods"]),
    ]
    sheets = {
        "Shortlist": for_people(shortlist, selected_only=True),
        "Expected change": gains_for_people(shortlist),
        "All candidates": for_people(shortlist, selected_only=False),
        "About": pd.DataFrame([row for row in about if row[1]], columns=["Item", "In this shortlist"]),
    }
    return excel_bytes(sheets)


def field_layout(shortlist: Outcome, key: str, replicates: int, row_length: int, *, checks: bool) -> pd.DataFrame:
    """Complete blocks, each shuffled and starting a new row. `key` seeds them, and makes the plot IDs unique."""
    entries, known = shortlist.tables["entries"], shortlist.tables["checks"]
    lines = entries.loc[entries["selected"], ["entry", "family"]].assign(entry_type="candidate")
    added = known.loc[known["chosen"] & checks & ~known["entry"].isin(lines["entry"]), ["entry"]]
    lines = pd.concat([lines, added.assign(family="", entry_type="check")]).rename(columns={"entry": "line"})
    generator, places = np.random.default_rng(list(key.encode())), np.arange(len(lines))
    blocks = [
        lines.iloc[generator.permutation(len(lines))].assign(
            replicate=at + 1,
            row=at * -(-len(lines) // row_length) + places // row_length + 1,
            column=places % row_length + 1,
        )
        for at in range(replicates)
    ]
    field = pd.concat(blocks, ignore_index=True)
    field = field.assign(plot=field.index + 1, plot_id=[f"{key}_{at + 1:05}" for at in field.index])
    return field[["plot_id", "row", "column", "plot", "replicate", "line", "family", "entry_type"]]


def field_book(field: pd.DataFrame) -> bytes:
    """Without a byte order mark, which would become part of the first column's name."""
    return csv_bytes(field, encoding="utf-8")
