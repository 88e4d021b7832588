"""How the rankings of a replay would have done in the next year's trials."""

import pandas as pd
import streamlit as st

from gs_core.features.prediction import replay_report, title_of
from pages.common.display import downloads, show_table
from pages.common.glossary import explain

text = st.column_config.TextColumn


def replay_table(replay: pd.DataFrame) -> None:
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
    table.loc[rows["r"].isna(), ["gain", "lead", "percent"]] = ["cannot tell them apart", "", ""]
    columns = {
        "lines": text("Lines", help=explain("Retested and new lines")),
        "model": text("Ranked by", help=explain("Ranked by")),
        "gain": text("Gain of the best tenth", help=explain("Gain of the best tenth")),
        "lead": text(f"Lead over the {report.reference}", help=explain("Best tenth against the checks")),
        "percent": text(f"% of the {report.reference}", help=explain("Best tenth against the checks")),
        "r": text("r", help=explain("Predictive ability within environments")),
        "trials": "Trials",
    }
    if rows["percent"].isna().all():
        del table["percent"]
        del columns["percent"]
    show_table(table, columns)
    st.caption("Means over the trials, with 95% intervals. Each year was ranked from the years before it alone.")
    if not report.has_checks:
        st.caption("To compare with checks in place of the trial mean, name them under Lines and checks on Data.")
    downloads(replay, "replay", replay["trait"].iloc[0])


def _decimals_for_intervals(widths: pd.Series) -> int:
    """Find enough decimals to show a tenth of the widest interval."""
    widest = widths.max()
    if pd.isna(widest):
        return 0
    return next((decimals for decimals in range(8) if widest * 10**decimals >= 10), 2)


def _with_interval(rows: pd.DataFrame, name: str, form: str) -> list[str]:
    """Write each value of a column as "value (low to high)", in the format `form`. A missing value is blank."""
    figures = rows[[name, f"{name}_low", f"{name}_high"]].to_numpy(float)
    return ["" if pd.isna(value) else f"{value:{form}} ({low:{form}} to {high:{form}})" for value, low, high in figures]
