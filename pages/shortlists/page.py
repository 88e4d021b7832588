import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.features.shortlists.report import size_in_words
from pages.common.display import open_tab
from pages.common.messages import guarded, show_error, show_notes
from pages.common.session import require_project
from pages.crosses.start import offer_crosses
from pages.shortlists import comparing, editing, lists, viewing
from pages.shortlists.card import line_card
from pages.shortlists.library import saved_outcome, worked_out
from pages.shortlists.share import share

st.title("Shortlists", anchor=False)
project = require_project()
shortlist, version = lists.chosen_shortlist(project)
editor = None if version or not project.is_editable else editing.Editor(shortlist)
spec = version.spec if version else shortlist.spec
rules_side, results_side = st.columns([1, 2.3], gap="medium") if editor else (st.empty(), st.container())
outcome = None
with results_side:
    try:
        outcome = saved_outcome(version) if version else worked_out(project, spec)
    except InputError as error:
        show_error(error)
if editor:
    with rules_side:
        editing.rules_panel(editor, outcome.summary["bounds"] if outcome else {})
if outcome is None:
    st.stop()

with results_side:
    viewing.totals(outcome, size_in_words(outcome))
    show_notes(outcome.summary["notes"])
    name, tab = open_tab(["List", "Plot", "Card", "Accuracy", "Compare", "Next season", "Share"], "shortlist tab")
    with tab, guarded():
        if name == "List":
            viewing.the_list(outcome, editor, shortlist.name)
            offer_crosses(project, spec, outcome)
        elif name == "Plot":
            viewing.lasso_plot(outcome, editor, shortlist.id)
        elif name == "Card":
            line_card(project, spec, outcome, editor)
        elif name == "Accuracy":
            viewing.accuracy_and_methods(outcome)
        elif name == "Compare":
            comparing.compare(shortlist, version, spec, outcome)
        elif name == "Next season":
            comparing.next_season(shortlist, version)
        else:
            share(shortlist, version, outcome)
