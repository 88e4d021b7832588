"""The genes in a block or near a peak."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError, counted
from gs_core.features.data import FileRef
from gs_core.features.markers import Annotation, Source, enrichment, genes_in
from gs_core.features.markers.figures import gene_track
from gs_core.store.projects import Project
from pages.common.display import downloads, plot, show_table, template_button
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import explain
from pages.common.loading import remembered
from pages.common.messages import show_error
from pages.markers.blocks import block_choice
from pages.markers.scans import PLACE, TESTS, TOP, number
from pages.markers.view import View

UPLOADS = {
    "genes": "Genes: a GFF3 file, of the map's assembly",
    "terms": "GO terms: each gene beside its terms (optional)",
}


@remembered
def _read(project: Project, genes: FileRef, terms: FileRef | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    return Annotation(genes, terms).read(project.files)


def _annotation(project: Project) -> Annotation:
    """A file that cannot be read does not take the place of one that can."""
    kept = project.draft("annotation", Annotation) or Annotation()
    key = revision_of(project, "annotation", Annotation)
    with st.expander("Annotation", kept.genes is None):
        for place, (kind, label) in zip(st.columns(2), UPLOADS.items(), strict=True):
            if kind == "terms" and not kept.genes:
                place.caption("Once the genes are here, you can add their GO terms.")
            elif upload := place.file_uploader(label, key=f"{key} {kind}", disabled=not project.is_editable):
                tried = replace(kept, **{kind: project.files.add(Source(upload.name, upload.getvalue()))})
                try:
                    if tried != kept and tried.genes:
                        _read(project, tried.genes, tried.terms)
                        keep_draft(project, "annotation", tried)
                        st.rerun()
                except InputError as error:
                    show_error(error)
            with place:
                template_button("genes" if kind == "genes" else "GO_terms")
            if file := getattr(kept, kind):
                place.text(f"In use: {file.name}")
    return kept


def candidate_genes(view: View) -> None:
    if (annotation := _annotation(view.project)).genes is None:
        return
    genes, terms = _read(view.project, annotation.genes, annotation.terms)
    markers = view.table("markers").dropna(subset=["position", "p_value"])
    left, middle, right = st.columns([1, 2, 1])
    around = left.selectbox("Around", ["A block"] * ("blocks" in view.summary) + ["A peak"])
    with middle:
        if around == "A block":
            chromosome, start, end = block_choice(view)[["chromosome", "start", "end"]]
        else:
            peak = st.selectbox("Marker, the most significant first", markers.nsmallest(TOP, "p_value")["marker"])
            chromosome, start, end = markers.set_index("marker").loc[peak, ["chromosome", "position", "position"]]
    reach = 1000 * right.number_input(
        "And on each side (kb)",
        0,
        50_000,
        50 if around == "A block" else 200,
        50,
        help=explain("And on each side (kb)"),
    )
    start, end = max(start - reach, 0), end + reach
    found = genes_in(genes, view.table("places"), chromosome, start, end)
    near = markers[(markers["chromosome"] == chromosome) & markers["position"].between(start, end)]
    plot(gene_track(found, near, start, end), "gene_track")
    st.subheader(counted(len(found), "gene"), anchor=False)
    own = terms[terms["gene"].isin(found["gene"])]
    found = found.assign(
        terms=found["gene"].map((own["term"] + " " + own["name"]).str.strip().groupby(own["gene"]).agg("; ".join))
    )
    show_table(
        found, {"gene": "Gene", **PLACE, "strand": "Strand", "description": "Description", "terms": "GO terms"}, 300
    )
    downloads(found, "genes", view.trait)
    if terms.empty or found.empty:
        return
    st.subheader("GO enrichment", anchor=False)
    if (enriched := enrichment(found["gene"], genes, terms)).empty:
        st.caption("No two of these genes share a term.")
        return
    show_table(
        enriched,
        {
            "term": "Term",
            "name": "Name",
            "genes": "Genes",
            "expected": number("Expected genes", format="%.2f"),
            **TESTS,
        },
        300,
    )
    st.caption("Neighbouring genes are often copies of one another, which alone can make their term stand out.")
    downloads(enriched, "GO enrichment", view.trait)
