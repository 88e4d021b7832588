"""One block, with its haplotypes and their carriers."""

import pandas as pd
import streamlit as st

from gs_core.domain.messages import tr, tr_count
from gs_core.features.markers import HAPLOTYPE, carriers_of, haplotype_copies, markers_of
from gs_core.features.markers.figures import haplotype_effects
from pages.common.display import decimals_for, plot, share_column, show_table
from pages.common.downloads import downloads
from pages.common.glossary import explain
from pages.common.loading import dataset_of
from pages.common.messages import code
from pages.markers.choices import UNPHASED
from pages.markers.view import View, put_to_use, shrunk_column

number = st.column_config.NumberColumn
MAX_BLOCKS_OFFERED = 5000


def block_choice(view: View) -> pd.Series:
    """Ask for one of the most significant blocks, and return its row, whose name is the block's."""
    blocks = view.findings.blocks.sort_values("p_value", kind="stable").head(MAX_BLOCKS_OFFERED).set_index("block")
    labels = {
        block.Index: tr(
            "{block}: {n_markers} markers from {start:,.10g}, p = {p:.1e}",
            block=block.Index,
            n_markers=block.n_markers,
            start=block.start,
            p=block.p_value,
        )
        for block in blocks.itertuples()
    }
    # The choice is kept apart from the widget's state, so that it follows from tab to tab.
    key = f"{view.run} {view.trait} block"
    index = list(labels).index(st.session_state[key]) if st.session_state.get(key) in labels else 0
    st.session_state[key] = st.selectbox(
        tr("Block, the most significant first"), labels, index, labels.__getitem__, key=f"{key} box"
    )
    return blocks.loc[st.session_state[key]]


def one_block(view: View) -> None:
    """Show a chosen block's haplotypes with their effects, and the carriers of one of them."""
    block = block_choice(view).name
    result = view.findings.result
    copies = haplotype_copies(result, view.genotypes, block)
    haplotypes = view.findings.haplotypes(block, view.genotypes, copies)
    left, right = st.columns([3, 2])
    with left:
        _show_haplotypes(haplotypes)
    estimated = haplotypes.dropna(subset="effect")
    if estimated.empty:
        return
    with right:
        plot(haplotype_effects(estimated, view.trait), "haplotype_effects")

    best_first = estimated.sort_values("effect", ascending=view.findings.summary.lower_is_better)
    label = tr("Haplotype, the highest first") if view.findings.has_optimum else tr("Haplotype, the best first")
    haplotype = st.selectbox(label, best_first["haplotype"], width=400)
    carriers = carriers_of(copies[haplotype], dataset_of(view.project, view.spec.data).phenotypes.lines["family"])
    carrying = tr_count(
        "{count:,} line carries {haplotype}, or is likely to.",
        "{count:,} lines carry {haplotype}, or are likely to.",
        len(carriers),
        haplotype=code(haplotype),
    )
    st.markdown(carrying)
    show_table(carriers, {"line": tr("Line"), "family": tr("Family"), "copies": number(tr("Copies"), format="%g")}, 250)
    downloads(carriers, tr("carriers"), haplotype)
    put_to_use(view, markers_of(result, block), haplotype, HAPLOTYPE)


def _show_haplotypes(haplotypes: pd.DataFrame) -> None:
    number_format = decimals_for(pd.concat([haplotypes["effect"], haplotypes["se"]]) * 5)
    columns = {
        "haplotype": tr("Haplotype"),
        "alleles": tr("Alleles"),
        "frequency": share_column(tr("Frequency")),
        "lines": tr("Carriers"),
        "effect": number(tr("Effect"), format=number_format, help=explain("Haplotype effect")),
        "se": number(tr("Standard error"), format=number_format),
        **shrunk_column(haplotypes, number_format),
    }
    show_table(haplotypes, columns, save_as=tr("haplotypes"))
    meaning = tr(
        "An effect is that of two copies, beside two of the commonest, with kinship and so family structure accounted "
        "for."
    )
    st.caption(f"{meaning} {tr(UNPHASED)}")
