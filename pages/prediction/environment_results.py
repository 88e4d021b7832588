"""A run's lines across environments: rankings by place, stability, and who wins where."""

import pandas as pd
import streamlit as st

from gs_core.domain.keys import natural_order
from gs_core.features.common.outcome import Outcome
from gs_core.features.prediction import MIN_ENVIRONMENTS, gge, winners
from gs_core.features.prediction.environment_figures import gge_biplot, stability_plot
from pages.common.display import decimals_for, downloads, open_tab, plot, show_table
from pages.common.glossary import explain
from pages.prediction.accuracy_view import of

number = st.column_config.NumberColumn


def environment_results(outcome: Outcome, model: str, trait: str, key: str, *, lower_is_better: bool) -> None:
    tables = {
        name: of(outcome.tables[name], model=model, trait=trait)
        for name in ("by_environment", "by_site", "stability")
        if name in outcome.tables
    }
    cells = tables["by_environment"]
    grid = cells[cells["tested"]].pivot(index="line", columns="environment", values="gebv") * (
        -1 if lower_is_better else 1
    )
    offered = {
        "Chosen environments": True,
        "A site next year": len(tables.get("by_site", ())),
        "Stability": len(tables.get("stability", ())),
        "Who wins where": min(grid.shape) >= MIN_ENVIRONMENTS,
    }
    name, tab = open_tab([name for name, wanted in offered.items() if wanted], "environments tab")
    with tab:
        if name == "Chosen environments":
            _chosen(cells, trait, key, lower_is_better=lower_is_better)
        elif name == "A site next year":
            _site(tables["by_site"], trait, key, lower_is_better=lower_is_better)
        elif name == "Stability":
            plot(stability_plot(tables["stability"], trait), "stability")
            st.caption(
                "Finlay and Wilkinson's regression, on predicted values. A line with a slope above 1 gains more than "
                "others as an environment's mean rises; one below 1 changes less."
            )
            downloads(tables["stability"], "stability", trait)
        else:
            left, right = st.columns([3, 2])
            with left:
                plot(gge_biplot(gge(grid)), "gge_biplot")
            with right:
                best = winners(grid)
                lead = number("Lead", format=decimals_for(cells["gebv"]), help=explain("Lead"))
                show_table(
                    best,
                    {"environment": "Environment", "best": "Best", "next": "Next", "lead": lead},
                    560,
                    save_as="winners",
                )
            st.caption("A GGE biplot of the predictions. Environments that lie in one direction rank the lines alike.")


def _ranked(table: pd.DataFrame, *, lower_is_better: bool) -> pd.DataFrame:
    table = table.sort_values(["gebv", "line"], ascending=[lower_is_better, True], ignore_index=True)
    return table.assign(rank=table.index + 1)[["rank", *table.columns.drop("rank", errors="ignore")]]


def _chosen(cells: pd.DataFrame, trait: str, key: str, *, lower_is_better: bool) -> None:
    tested = cells.groupby("environment")["tested"].first()
    names = sorted(tested.index, key=natural_order)
    chosen = st.multiselect(
        "Environments",
        names,
        names[:1],
        lambda name: name if tested[name] else f"{name} (untested)",
        placeholder="All tested",
        wrap=True,
        key=f"{key} places",
    ) or list(tested.index[tested])
    rows = cells[cells["environment"].isin(chosen)].groupby("line", as_index=False)
    table = _ranked(
        rows.agg(gebv=("gebv", "mean"), low=("gebv", "min"), high=("gebv", "max")), lower_is_better=lower_is_better
    )
    places = decimals_for(table["gebv"])
    columns = {"rank": "Rank", "line": "Line", "gebv": number("Genetic value", format=places)}
    show_table(
        table,
        columns
        | ({"low": number("Lowest", format=places), "high": number("Highest", format=places)} if chosen[1:] else {}),
    )
    st.caption(
        "Deviations from the training lines' mean in each environment, averaged over those chosen. To rank for an "
        "untested site or year, list it among the environments on the Data page, with its weather, and train again."
    )
    downloads(table, "this ranking", trait, *chosen[:3])
    downloads(cells, "every environment", trait)


def _site(sites: pd.DataFrame, trait: str, key: str, *, lower_is_better: bool) -> None:
    location = st.selectbox("Location", sorted(set(sites["location"]), key=natural_order), key=f"{key} site", width=400)
    table = _ranked(sites[sites["location"] == location], lower_is_better=lower_is_better)
    labels = {"gebv": "Mean over seasons", "sd": "Spread (SD)", "low": "Lowest", "high": "Highest"}
    places = decimals_for(table["gebv"])
    show_table(
        table, {"rank": "Rank", "line": "Line"} | {name: number(label, format=places) for name, label in labels.items()}
    )
    st.caption(
        f"Next year's weather is unknown, so each line is predicted under the {table['seasons'].iloc[0]} seasons "
        "on record here. The spread is the weather's part alone, and not the error of the prediction."
    )
    downloads(table, "site ranking", trait, location)
