"""Linkage disequilibrium along a region, and its decay with distance."""

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.markers import ld_between, markers_around
from gs_core.features.markers.figures import ld_decay, ld_triangle
from pages.common.display import plot
from pages.common.downloads import downloads
from pages.common.glossary import explain
from pages.markers.view import View

MEASURES = {"d_prime": "D′", "r2": "r²"}


def linkage(view: View) -> None:
    """Show LD around a chosen position, at first the scan's peak, and its decay over the whole genome."""
    places = view.findings.places
    peak = view.findings.peak
    with st.container(horizontal=True):
        chromosomes = list(places["chromosome"].unique())
        chromosome = st.selectbox(tr("Chromosome"), chromosomes, chromosomes.index(peak["chromosome"]))
        on_chromosome = places[places["chromosome"] == chromosome]
        centre = peak["position"] if chromosome == peak["chromosome"] else on_chromosome["position"].median()
        position = st.number_input(tr("Around position"), value=float(centre), format="%.10g")
        n_markers = st.number_input(tr("Markers"), min_value=5, max_value=150, value=40, step=5)
        measure = st.selectbox(tr("Measure"), MEASURES, help=explain("LD measure"), format_func=MEASURES.__getitem__)
    region = markers_around(on_chromosome, position, n_markers)
    if len(region) > 1:
        pairs = ld_between(view.genotypes, region)
        plot(ld_triangle(pairs[measure].to_numpy(), region, MEASURES[measure]), "ld_triangle")
        st.caption(tr("Each cell is the pair of markers at the top of its two diagonals. Blocks are outlined."))
        downloads(pairs, tr("pairs"), chromosome)

    result = view.findings.result
    assert result.decay is not None and result.blocks is not None, "a run with places has these too"
    st.subheader(tr("Decay with distance"), anchor=False)
    plot(ld_decay(result.decay), "ld_decay")
    downloads(result.blocks.drop(columns="first"), tr("blocks"))
    downloads(places[places["tag"]].drop(columns="tag"), tr("tag SNPs"))
