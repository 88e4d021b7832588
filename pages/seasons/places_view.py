"""What the Seasons page shows of how places differ for one trait."""

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.seasons import (
    SeasonsResult,
    correlation_sheet,
    location_sheet,
    locations_in_words,
    region_sheet,
    stability_sheet,
    variance_sheet,
)
from gs_core.features.seasons.figures import correlation_map, performance_and_stability
from pages.common.display import numbers_table, plot
from pages.common.downloads import downloads, save_button
from pages.common.messages import for_page, show_notes
from pages.common.options import choice_in_address
from pages.common.routes import go_to
from pages.seasons.line_sheets import lines_to_show


def locations_view(result: SeasonsResult, trait: str) -> None:
    """Show the variances, the locations' correlations and groups, and the lines' stability."""
    summary = result.summary.traits[trait]
    st.subheader(tr("Why lines change places"), anchor=False)
    numbers_table(variance_sheet(result), save_as=tr("variances"))
    show_notes([*summary.variance_notes, *summary.location_notes])
    if summary.locations is None:
        return
    st.subheader(tr("Which locations rank lines alike"), anchor=False)
    left, right = st.columns(2, gap="medium")
    with left:
        plot(correlation_map(result), "genetic_correlations")
        save_button(correlation_sheet(result), tr("correlations"))
    with right:
        numbers_table(location_sheet(result), save_as=tr("locations"))
    st.caption(for_page(locations_in_words(summary.locations)))

    stability = stability_sheet(result)
    if stability[tr("Instability")].notna().any():
        st.subheader(tr("Performance and stability"), anchor=False)
        plot(performance_and_stability(lines_to_show(stability, result, "stability")), "stability")
        st.caption(
            tr(
                "A line on the left keeps its place from location to location. Only lines seen at three locations or "
                "more are drawn, and one that has had few trials looks steadier than it may be."
            )
        )
        downloads(stability, tr("stability"), trait)


def regions_view(result: SeasonsResult, trait: str) -> None:
    """Show the ranking for one of the breeder's regions, or say how to get one."""
    show_notes(result.summary.traits[trait].region_notes)
    if result.regions.empty:
        st.info(
            tr(
                "A region is a set of locations. Name yours under **Sets of trials** on the Data page, and bring "
                "this run up to date. The groups under **Locations** show which sites belong together."
            ),
            icon=":material/info:",
        )
        if st.button(tr("Go to Data")):
            go_to("data")
        return
    sheet = region_sheet(result)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        region = choice_in_address(tr("Region"), list(sheet[tr("Region")].unique()), "region")
        rows = lines_to_show(sheet[sheet[tr("Region")] == region].drop(columns=tr("Region")), result, "regions")
    numbers_table(rows, 520)
    st.caption(tr("Trials elsewhere count too, as far as their locations rank lines as the region's do."))
    downloads(sheet, tr("regions"), trait)
