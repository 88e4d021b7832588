"""The Families page: rank families, set their quotas, and pick plants within them."""

import streamlit as st

from gs_core.domain.messages import phrase, tr
from pages.common.display import open_tab
from pages.common.routes import page
from pages.common.session import require_project
from pages.families.field_list import field_list_step
from pages.families.plant_records import plant_records
from pages.families.plant_uploads import current_plants
from pages.families.quotas import set_quotas
from pages.families.ranking import rank_families
from pages.families.selector import selector_step

STEPS = (phrase("1. Rank families"), phrase("2. Set quotas"), phrase("3. Pick plants"))
PICKING = (phrase("Plant records"), phrase("Selector"), phrase("Field list"))

st.title(tr("Families"), anchor=False)
project = require_project()
st.page_link(page("clones"), label=tr("Clones, what went on, and the parents' combining ability"))
to_selector = "selector" in st.query_params
step, tab = open_tab(STEPS, "families step", STEPS[2] if to_selector else None)
with tab:
    if step == STEPS[0]:
        rank_families(project)
    elif step == STEPS[1]:
        set_quotas(project)
    else:
        st.caption(
            tr(
                "A selector learns **your criteria, not genetic merit**. It applies the choices that you made on "
                "some plants to all the others, evenly, and it copies your blind spots with them."
            )
        )
        part, inner = open_tab(PICKING, "picking part", PICKING[1] if to_selector else None)
        with inner:
            if part == PICKING[0]:
                plant_records(project)
            else:
                current = current_plants(project)
                if current is not None:
                    entry, plants = current
                    if part == PICKING[1]:
                        selector_step(project, entry, plants)
                    else:
                        field_list_step(project, entry, plants)
