"""One block with its haplotypes and their carriers, and linkage disequilibrium along a region."""

import numpy as np
import pandas as pd
import streamlit as st

from gs_core.domain.errors import counted
from gs_core.features.markers import HAPLOTYPE, Mapped, haplotype_copies, in_letters, markers_of
from gs_core.features.markers.figures import haplotype_effects, ld_decay, ld_triangle
from pages.common.display import decimals_for, downloads, plot, share_column, show_table
from pages.common.glossary import explain
from pages.common.loading import dataset_of
from pages.common.messages import code
from pages.markers.choices import UNPHASED
from pages.markers.view import View, put_to_use, shrunk_column

number = st.column_config.NumberColumn
MOST_OFFERED, MEASURES = 5000, {"d_prime": "D′", "r2": "r²"}


def block_choice(view: View) -> pd.Series:
    blocks = view.blocks.head(MOST_OFFERED).set_index("block")
    labels = {
        own.Index: f"{own.Index}: {own.n_markers} markers from {own.start:,.10g}, p = {own.p_value:.1e}"
        for own in blocks.itertuples()
    }
    kept = f"{view.run} {view.trait} block"
    at = list(labels).index(st.session_state[kept]) if st.session_state.get(kept) in labels else 0
    # Kept apart from the widget's own state, so that the choice follows from tab to tab.
    st.session_state[kept] = st.selectbox(
        "Block, the most significant first", labels, at, labels.__getitem__, key=f"{kept} box"
    )
    return blocks.loc[st.session_state[kept]]


def one_block(view: View) -> None:
    block, genotypes = block_choice(view).name, view.genotypes
    markers, copies = markers_of(view.outcome, block), haplotype_copies(view.outcome, genotypes, block)
    rows = view.table("haplotypes").query("block == @block").merge(view.table("haplotype_effects"))
    rows = rows.assign(
        alleles=[in_letters(own, genotypes, markers) for own in rows["alleles"]], lines=(copies >= 1).sum().to_numpy()
    )
    left, right = st.columns([3, 2])
    with left:
        places = decimals_for(pd.concat([rows["effect"], rows["se"]]) * 5)
        figures = {
            "effect": number("Effect", format=places, help=explain("Haplotype effect")),
            "se": number("Standard error", format=places),
            **shrunk_column(rows, places),
        }
        show_table(
            rows,
            {
                "haplotype": "Haplotype",
                "alleles": "Alleles",
                "frequency": share_column("Frequency"),
                "lines": "Carriers",
                **figures,
            },
            save_as="haplotypes",
        )
        st.caption(
            "An effect is that of two copies, beside two of the commonest, with kinship and so family structure "
            f"accounted for. {UNPHASED}"
        )
    if rows["effect"].isna().all():
        return
    with right:
        plot(haplotype_effects(rows.dropna(subset="effect"), view.trait), "haplotype_effects")
    best_first = rows.dropna(subset="effect").sort_values("effect", ascending=view.summary["lower_is_better"])
    haplotype = st.selectbox("Haplotype, the best first", best_first["haplotype"], width=400)
    carriers = copies.loc[copies[haplotype] >= 0.5, [haplotype]].set_axis(["copies"], axis=1).rename_axis("line")
    carriers = carriers.join(dataset_of(view.project, view.spec.data).phenotypes.lines["family"]).sort_values(
        "copies", ascending=False, kind="stable"
    )
    st.markdown(f"{counted(len(carriers), 'line')} carry {code(haplotype)}, or are likely to.")
    show_table(
        carriers.reset_index(), {"line": "Line", "family": "Family", "copies": number("Copies", format="%g")}, 250
    )
    downloads(carriers.reset_index(), "carriers", haplotype)
    put_to_use(view, markers, haplotype, HAPLOTYPE)


def linkage(view: View) -> None:
    places = view.table("places")
    markers = view.table("markers")
    peak = markers[markers["chromosome"].isin(places["chromosome"])].nsmallest(1, "p_value").iloc[0]
    with st.container(horizontal=True):
        names = list(places["chromosome"].unique())
        chromosome = st.selectbox("Chromosome", names, names.index(peak["chromosome"]))
        own = places[places["chromosome"] == chromosome]
        usual = peak["position"] if chromosome == peak["chromosome"] else own["position"].median()
        middle = st.number_input("Around position", value=float(usual), format="%.10g")
        size = st.number_input("Markers", 5, 150, 40, 5)
        measure = st.selectbox("Measure", MEASURES, help=explain("LD measure"), format_func=MEASURES.__getitem__)
    first = int(np.clip(own["position"].searchsorted(middle) - size // 2, 0, max(len(own) - size, 0)))
    if len(region := own.iloc[first : first + size]) > 1:
        firsts, seconds = np.triu_indices(len(region), 1)
        pairs = Mapped(view.genotypes, region.set_index("marker")).between(firsts, seconds)
        plot(ld_triangle(pairs[measure].to_numpy(), region, MEASURES[measure]), "ld_triangle")
        st.caption("Each cell is the pair of markers at the top of its two diagonals. Blocks are outlined.")
        pairs.insert(0, "other", region["marker"].to_numpy()[seconds])
        pairs.insert(0, "marker", region["marker"].to_numpy()[firsts])
        downloads(pairs, "pairs", chromosome)
    st.subheader("Decay with distance", anchor=False)
    plot(ld_decay(view.table("decay")), "ld_decay")
    downloads(view.table("blocks").drop(columns="first"), "blocks")
    downloads(places[places["tag"]].drop(columns="tag"), "tag SNPs")
