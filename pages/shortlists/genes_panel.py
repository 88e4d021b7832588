"""The widgets that make a shortlist's lines carry one of the project's known genes."""

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.shortlists import Requirement, known_genes_of
from gs_core.store.shortlists import Shortlist
from pages.common.glossary import explain
from pages.common.messages import guarded
from pages.shortlists.library import library_of


def genes_panel(shortlist: Shortlist) -> None:
    """Offer the known genes, and say where other rules of the kind are set."""
    with st.expander(tr("Must carry"), key="must carry open"), guarded():
        genes = known_genes_of(library_of(shortlist.project))
        if not genes.names:
            st.caption(tr("Upload a table of known genes on Data, or require an allele from a scan on Markers."))
            return
        titles = {
            row.gene: f"{row.gene} ({row.trait})" if row.trait else row.gene for row in genes.summary().itertuples()
        }
        gene = st.selectbox(tr("Known gene"), genes.names, None, titles.__getitem__, help=explain("Known gene"))
        if gene is None:
            st.caption(tr("An allele or a haplotype from one of your scans is required on Markers."))
            return
        copies = 1
        if genes.most_copies(gene) > 1:
            copies = st.number_input(tr("Least copies"), 1, genes.most_copies(gene), help=explain("Known gene"))
        requirement = Requirement.of_gene(gene, copies)
        st.button(
            tr("Require this gene"), on_click=lambda: shortlist.edit(lambda spec: spec.with_requirement(requirement))
        )
