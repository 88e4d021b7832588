"""The genes in a block or near a peak."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import phrase, tr, tr_count
from gs_core.features.data import FileRef
from gs_core.features.markers import Annotation, Source, enrichment, genes_around
from gs_core.features.markers.figures import gene_track
from gs_core.store.projects import Project
from pages.common.display import plot, show_table
from pages.common.downloads import downloads, template_button
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import explain
from pages.common.loading import remembered
from pages.common.messages import show_error
from pages.markers.blocks import block_choice
from pages.markers.scans import ROWS_SHOWN, number, region_columns, significance_columns
from pages.markers.view import View

REMOVALS = "annotation removals"
A_BLOCK = phrase("A block")
A_PEAK = phrase("A peak")


@remembered
def _read(project: Project, genes: FileRef, terms: FileRef | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    return Annotation(genes, terms).read(project.files)


def _annotation(project: Project) -> Annotation:
    """Ask for the genes and then for their GO terms, and return the files in use."""
    kept = project.draft("annotation", Annotation) or Annotation()
    key = f"{revision_of(project, 'annotation', Annotation)} {st.session_state.get(REMOVALS, 0)}"
    with st.expander(tr("Annotation"), kept.genes is None):
        left, right = st.columns(2)
        with left:
            genes = _upload(project, tr("Genes: a GFF3 file, of the map's assembly"), f"{key} genes")
            template_button("genes")
            if kept.genes:
                _in_use(project, kept.genes, tr("Remove the genes"), without=Annotation(None, kept.terms))
        with right:
            terms = None
            if kept.genes:
                terms = _upload(project, tr("GO terms: each gene beside its terms (optional)"), f"{key} terms")
            else:
                st.caption(tr("Once the genes are here, you can add their GO terms."))
            template_button("GO_terms")
            if kept.terms:
                _in_use(project, kept.terms, tr("Remove the GO terms"), without=Annotation(kept.genes))
        if genes and genes != kept.genes:
            _keep_if_readable(project, genes, kept.terms)
        if kept.genes and terms and terms != kept.terms:
            _keep_if_readable(project, kept.genes, terms)
    return kept


def _in_use(project: Project, file: FileRef, label: str, without: Annotation) -> None:
    """Name a file that is in use, beside a button that leaves the annotation `without` it."""

    def remove() -> None:
        keep_draft(project, "annotation", without)
        # New keys empty the uploaders, which would otherwise bring the file back.
        st.session_state[REMOVALS] = st.session_state.get(REMOVALS, 0) + 1

    st.text(tr("In use: {file}", file=file.name))
    st.button(label, on_click=remove, disabled=not project.is_editable)


def _upload(project: Project, label: str, key: str) -> FileRef | None:
    upload = st.file_uploader(label, key=key, disabled=not project.is_editable)
    return project.files.add(Source(upload.name, upload.getvalue())) if upload else None


def _keep_if_readable(project: Project, genes: FileRef, terms: FileRef | None) -> None:
    """Make these files the project's annotation. Files that cannot be read do not replace those in use."""
    try:
        _read(project, genes, terms)
        keep_draft(project, "annotation", Annotation(genes, terms))
    except InputError as error:
        show_error(error)
    else:
        st.rerun()


def candidate_genes(view: View) -> None:
    """Show the genes around a chosen block or peak, and the GO terms that are enriched among them."""
    annotation = _annotation(view.project)
    if annotation.genes is None:
        return
    genes, terms = _read(view.project, annotation.genes, annotation.terms)
    left, middle, right = st.columns([1, 2, 1])
    has_blocks = view.findings.summary.blocks is not None
    around = left.selectbox(tr("Around"), [A_BLOCK, A_PEAK] if has_blocks else [A_PEAK], format_func=tr)
    with middle:
        if around == A_BLOCK:
            chromosome, start, end = block_choice(view)[["chromosome", "start", "end"]]
        else:
            chromosome, start = _peak_choice(view)[["chromosome", "position"]]
            end = start
    flank_kb = right.number_input(
        tr("And on each side (kb)"),
        min_value=0,
        max_value=50_000,
        value=50 if around == A_BLOCK else 200,
        step=50,
        help=explain("And on each side (kb)"),
    )
    region = genes_around(
        view.findings, genes, terms, chromosome=chromosome, start=start, end=end, flank=1000 * flank_kb
    )
    plot(gene_track(region.genes, region.markers, region.start, region.end), "gene_track")
    st.subheader(tr_count("{count:,} gene", "{count:,} genes", len(region.genes)), anchor=False)
    columns = {
        "gene": tr("Gene"),
        **region_columns(),
        "strand": tr("Strand"),
        "description": tr("Description"),
        "terms": tr("GO terms"),
    }
    show_table(region.genes, columns, 300)
    downloads(region.genes, tr("genes"), view.trait)
    if not terms.empty and not region.genes.empty:
        st.subheader(tr("GO enrichment"), anchor=False)
        _show_enrichment(enrichment(region.genes["gene"], genes, terms), view.trait)


def _peak_choice(view: View) -> pd.Series:
    """Ask for one of the most significant markers on the map, and return its row."""
    peaks = view.findings.markers.dropna(subset=["position", "p_value"]).nsmallest(ROWS_SHOWN, "p_value")
    marker = st.selectbox(tr("Marker, the most significant first"), peaks["marker"])
    return peaks.set_index("marker").loc[marker]


def _show_enrichment(enriched: pd.DataFrame, trait: str) -> None:
    if enriched.empty:
        st.caption(tr("No two of these genes share a term."))
        return
    expected = number(tr("Expected genes"), format="%.2f")
    show_table(
        enriched,
        {"term": tr("Term"), "name": tr("Name"), "genes": tr("Genes"), "expected": expected, **significance_columns()},
        300,
    )
    st.caption(tr("Neighbouring genes are often copies of one another, which alone can make their term stand out."))
    downloads(enriched, tr("GO enrichment"), trait)
