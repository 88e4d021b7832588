"""One genotype file on the Data page."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError, counted
from gs_core.domain.messages import Message
from gs_core.features.data import CODINGS, MAX_PLOIDY, GenotypeFile, GenotypeOptions, Known
from gs_core.store.projects import Project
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
    with st.expander("Reading options"):
        with st.container(horizontal=True):
            lines_in = optional_choice("Lines are in", {"rows": "Rows", "columns": "Columns"}, before.lines_in, key)
            coding = optional_choice("Coding", CODINGS, before.coding, key)
            ploidy = st.number_input(
                "Ploidy", 1, MAX_PLOIDY, before.ploidy, placeholder="Automatic", help=explain("Ploidy"), key=f"{key} n"
            )
        table = table_options(before.table, sheet, key, with_decimal=False)
    entry = GenotypeFile(entry.file, GenotypeOptions(table, lines_in, coding, ploidy))
    with preview:
        try:
            with st.spinner("Reading the genotypes..."):
                reading = project.files.genotypes(entry, known)
        except InputError as error:
            show_error(error)
            return entry, False
        genotypes = reading.genotypes
        st.text(
            f"{reading.format} · {counted(len(genotypes.lines), 'line')}, in {reading.lines_in} · "
            f"{counted(len(genotypes.markers), 'marker')} · coded {reading.coding} · ploidy {genotypes.ploidy}"
        )
        shown = genotypes.to_frame(5, 30)
        if genotypes.counted_alleles:
            pairs = zip(shown, genotypes.counted_alleles, strict=False)
            shown.columns = pd.Index([f"{marker} [{allele or '?'}]" for marker, allele in pairs])
        st.dataframe(shown, placeholder="missing")
        if genotypes.counted_alleles:
            st.caption("Each number counts the copies of the allele in brackets.")
    return entry, True
