"""How the rankings of a replay would have done in the next year's trials."""

import pandas as pd
import streamlit as st

from gs_core.domain.language import local_number
from gs_core.domain.messages import tr
from gs_core.features.common.table_words import code_word
from gs_core.features.prediction import replay_report, title_of, with_unit
from pages.common.display import show_table
from pages.common.downloads import downloads
from pages.common.glossary import explain

text = st.column_config.TextColumn


def replay_table(replay: pd.DataFrame, unit: str) -> None:
    """Show one trait's rows of the table `replay`, with the models side by side for each group of lines."""
    report = replay_report(replay)
    rows = report.rows
    decimals = _decimals_for_intervals(rows["gain_high"] - rows["gain_low"])
    table = pd.DataFrame(
        {
            "lines": rows["lines"],
            "model": rows["model"].map(title_of),
            "gain": _with_interval(rows, "gain", f"+,.{decimals}f"),
            "lead": _with_interval(rows, "lead", f"+,.{decimals}f"),
            "percent": _with_interval(rows, "percent", ".1f"),
            "r": _with_interval(rows, "r", ".2f"),
            "trials": rows["trials"],
        }
    )
    table.loc[rows["r"].isna(), ["gain", "lead", "percent"]] = [tr("cannot tell them apart"), "", ""]
    lead = tr("Lead over the checks") if report.has_checks else tr("Lead over the trial mean")
    percent = tr("% of the checks") if report.has_checks else tr("% of the trial mean")
    columns = {
        "lines": text(tr("Lines"), help=explain("Retested and new lines")),
        "model": text(tr("Ranked by"), help=explain("Ranked by")),
        "gain": text(with_unit(tr("Gain of the best tenth"), unit), help=explain("Gain of the best tenth")),
        "lead": text(with_unit(lead, unit), help=explain("Best tenth against the checks")),
        "percent": text(percent, help=explain("Best tenth against the checks")),
        "r": text("r", help=explain("Predictive ability within environments")),
        "trials": tr("Trials"),
    }
    if rows["percent"].isna().all():
        del table["percent"]
        del columns["percent"]
    show_table(table, columns)
    st.caption(tr("Means over the trials, with 95% intervals. Each year was ranked from the years before it alone."))
    if not report.has_checks:
        st.caption(tr("To compare with checks in place of the trial mean, name them under Lines and checks on Data."))
    downloads(replay.assign(lines=replay["lines"].map(code_word)), tr("replay"), replay["trait"].iloc[0])


def _decimals_for_intervals(widths: pd.Series) -> int:
    """Find enough decimals to show a tenth of the widest interval."""
    widest = widths.max()
    if pd.isna(widest):
        return 0
    return next((decimals for decimals in range(8) if widest * 10**decimals >= 10), 2)


def _with_interval(rows: pd.DataFrame, name: str, form: str) -> list[str]:
    """Write each value of a column as "value (low to high)", in the format `form`. A missing value is blank."""
    figures = rows[[name, f"{name}_low", f"{name}_high"]].to_numpy(float)
    cells = []
    for row in figures:
        value, low, high = (local_number(figure, form) for figure in row)
        cells.append("" if pd.isna(row[0]) else tr("{value} ({low} to {high})", value=value, low=low, high=high))
    return cells
