"""How the rankings of a replay would have done in the next year's trials."""

import pandas as pd
import streamlit as st

from gs_core.features.prediction import CHECKS, GENOTYPED, REPLAYED, TRIAL_MEAN, title_of
from pages.common.display import downloads, show_table
from pages.common.glossary import explain

GROUPS = REPLAYED | {group + GENOTYPED: f"{label}, genotyped" for group, label in REPLAYED.items()}


def replay_table(replay: pd.DataFrame) -> None:
    """One trait's rows of the table `replay`, with the models side by side for each group of lines."""
    rows = pd.concat(replay[replay["lines"] == group] for group in GROUPS)
    reference = CHECKS if (rows["reference"] == CHECKS).all() else TRIAL_MEAN
    places = _places(rows["gain_high"] - rows["gain_low"])
    table = pd.DataFrame(
        {
            "lines": rows["lines"].map(GROUPS),
            "model": rows["model"].map(title_of),
            "gain": _with_interval(rows, "gain", f"+,.{places}f"),
            "lead": _with_interval(rows, "lead", f"+,.{places}f"),
            "percent": _with_interval(rows, "percent", ".1f"),
            "r": _with_interval(rows, "r", ".2f"),
            "trials": rows["trials"],
        }
    )
    table.loc[rows["r"].isna(), ["gain", "lead", "percent"]] = ["cannot tell them apart", "", ""]
    text = st.column_config.TextColumn
    columns = {
        "lines": text("Lines", help=explain("Retested and new lines")),
        "model": text("Ranked by", help=explain("Ranked by")),
        "gain": text("Gain of the best tenth", help=explain("Gain of the best tenth")),
        "lead": text(f"Lead over the {reference}", help=explain("Best tenth against the checks")),
        "percent": text(f"% of the {reference}", help=explain("Best tenth against the checks")),
        "r": text("r", help=explain("Predictive ability within environments")),
        "trials": "Trials",
    }
    if rows["percent"].isna().all():
        del table["percent"], columns["percent"]
    show_table(table, columns)
    st.caption("Means over the trials, with 95% intervals. Each year was ranked from the years before it alone.")
    if reference != CHECKS:
        st.caption("To compare with checks in place of the trial mean, mark them under Entry type on the Data page.")
    downloads(replay, "replay", replay["trait"].iloc[0])


def _places(widths: pd.Series) -> int:
    """Enough decimals to show a tenth of the widest interval."""
    return next((places for places in range(8) if not widths.max() * 10**places < 10), 2)


def _with_interval(rows: pd.DataFrame, name: str, form: str) -> list[str]:
    figures = rows[[name, f"{name}_low", f"{name}_high"]].to_numpy(float)
    return ["" if pd.isna(value) else f"{value:{form}} ({low:{form}} to {high:{form}})" for value, low, high in figures]
