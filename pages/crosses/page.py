"""The Crosses page."""

import streamlit as st

from gs_core.domain.messages import phrase, tr
from pages.common.display import open_step
from pages.common.session import data_for_new_runs, require_project
from pages.crosses.mating import mating_plan, planned_run
from pages.crosses.predicting import predict_crosses
from pages.crosses.training_set import lines_to_phenotype

STEPS = {"crosses": phrase("Predict crosses"), "plan": phrase("Mating plan"), "set": phrase("Lines to phenotype")}

st.title(tr("Crosses"), anchor=False)
project = require_project()
data = data_for_new_runs(project)
origin = planned_run(project)
if origin and "run" not in st.query_params:
    st.query_params["run"] = origin

step, tab = open_step(STEPS, "crosses step")
with tab:
    if step == "crosses":
        predict_crosses(project, data)
    elif step == "plan":
        mating_plan(project)
    else:
        lines_to_phenotype(project, data)
