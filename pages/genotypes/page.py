"""The Genotypes page. It needs no phenotypes, so until any data are confirmed it works from the Data page's files."""

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.data import DataSpec
from pages.common.display import open_step
from pages.common.messages import code, guarded
from pages.common.routes import nothing_yet
from pages.common.session import current_data, require_project
from pages.genotypes.imputing import imputation_view
from pages.genotypes.panel_design import panel_view
from pages.genotypes.parents import parents_view

STEPS = {"imputed": phrase("Impute"), "parents": phrase("Check parents"), "panel": phrase("Design a panel")}
VIEWS = {"imputed": imputation_view, "parents": parents_view, "panel": panel_view}

st.title(tr("Genotypes"), anchor=False)
project = require_project()
confirmed = current_data(project)
draft = project.draft("data", DataSpec)
data = confirmed.spec if confirmed else draft
if data is None or not data.genotypes:
    advice = tr("Upload genotype files, with a map and a pedigree if you have them.")
    nothing_yet(tr("No genotypes yet"), advice, "data", tr("Go to Data"))
used = DataSpec(genotypes=data.genotypes, map=data.map, pedigree=data.pedigree)
files = ", ".join(code(file.name) for file in used.files)
if confirmed:
    st.caption(tr("New runs use data version {number}: {files}", number=confirmed.number, files=files))
else:
    st.caption(tr("New runs use {files}", files=files))
if confirmed and draft not in (None, data.as_confirmed):
    st.info(
        tr("The Data page has changes that you have not confirmed. They are not used here."), icon=":material/info:"
    )

step, tab = open_step(STEPS, "genotypes step")
with tab, guarded():
    VIEWS[step](project, data)
