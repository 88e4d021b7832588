"""One genotype file on the Data page."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr, tr_count
from gs_core.features.common.table_words import column_word
from gs_core.features.data import CODINGS, MAX_PLOIDY, GenotypeFile, GenotypeOptions, Known, coding_in_words
from gs_core.store.projects import Project
from pages.common.display import plain_table
from pages.common.glossary import explain
from pages.common.messages import show_error
from pages.common.reading_options import optional_choice, sheet_choice, table_options


def genotype_file(project: Project, entry: GenotypeFile, known: Known, key: str) -> tuple[GenotypeFile, bool]:
    """Draw a genotype file's options and preview. Give the entry as it is now set, and whether it can be read."""
    if entry.file.sha256 not in project.files.held():
        show_error(Message("upload.not_in_project"))
        return entry, False
    before = entry.options
    sheet = sheet_choice(project, entry.file, before.table, key)
    preview = st.container()
    with st.expander(tr("Reading options")):
        with st.container(horizontal=True):
            lines_in = optional_choice(
                tr("Lines are in"), {"rows": tr("Rows"), "columns": tr("Columns")}, before.lines_in, key
            )
            codings = {name: tr(title) for name, title in CODINGS.items()}
            coding = optional_choice(tr("Coding"), codings, before.coding, key)
            ploidy = st.number_input(
                tr("Ploidy"),
                1,
                MAX_PLOIDY,
                before.ploidy,
                placeholder=tr("Automatic"),
                help=explain("Ploidy"),
                key=f"{key} n",
            )
        table = table_options(before.table, sheet, key, with_decimal=False)
    entry = GenotypeFile(entry.file, GenotypeOptions(table, lines_in, coding, ploidy))
    with preview:
        try:
            with st.spinner(tr("Reading the genotypes...")):
                reading = project.files.genotypes(entry, known)
        except InputError as error:
            show_error(error)
            return entry, False
        genotypes = reading.genotypes
        n_lines = len(genotypes.lines)
        gist = [
            tr(reading.format),
            tr_count("{count:,} line, in rows", "{count:,} lines, in rows", n_lines)
            if reading.lines_in == "rows"
            else tr_count("{count:,} line, in columns", "{count:,} lines, in columns", n_lines),
            tr_count("{count:,} marker", "{count:,} markers", len(genotypes.markers)),
            tr("coded {coding}", coding=coding_in_words(reading.coding)),
            tr("ploidy {ploidy}", ploidy=genotypes.ploidy),
        ]
        st.text(" · ".join(gist))
        shown = genotypes.to_frame(5, 30)
        if genotypes.counted_alleles:
            pairs = zip(shown, genotypes.counted_alleles, strict=False)
            shown.columns = pd.Index([f"{marker} [{allele or '?'}]" for marker, allele in pairs])
        plain_table(
            shown.rename_axis(column_word(shown.index.name) if shown.index.name else None), placeholder=tr("missing")
        )
        if genotypes.counted_alleles:
            st.caption(tr("Each number counts the copies of the allele in brackets."))
    return entry, True
