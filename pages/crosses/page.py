import streamlit as st

from pages.common.display import open_tab
from pages.common.routes import nothing_yet
from pages.common.session import data_caption, require_data, require_project
from pages.crosses.mating import mating_plan, planned_run
from pages.crosses.predicting import predict_crosses
from pages.crosses.training_set import lines_to_phenotype

STEPS = {
    "crosses": ("Predict crosses", predict_crosses),
    "plan": ("Mating plan", mating_plan),
    "set": ("Lines to phenotype", lines_to_phenotype),
}

st.title("Crosses", anchor=False)
project = require_project()
data = require_data(project)
if not data.spec.genotypes and not data.spec.relationship:
    nothing_yet("No genotypes yet", "Crosses are predicted from the parents' markers. Add them.", "data", "Go to Data")
data_caption(project, data)
if (origin := planned_run(project)) and "run" not in st.query_params:
    st.query_params["run"] = origin
# The address holds the step. A link from a job names only its run.
asked = [step for step in (st.query_params.get("step"), *st.query_params) if step in STEPS]
st.session_state.setdefault("crosses step", STEPS[next(iter(asked), "crosses")][0])
name, tab = open_tab([name for name, _ in STEPS.values()], "crosses step")
st.query_params["step"] = step = next(step for step in STEPS if STEPS[step][0] == name)
with tab:
    STEPS[step][1](project, data)
