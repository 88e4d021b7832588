"""The Shortlists page: the rules on the left, if they can be edited, and the list that they give on the right."""

from functools import partial

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import phrase, tr, tr_as
from gs_core.features.designs import entries_of_shortlist
from pages.advancement.start import mark_meeting, offer_meeting, version_to_test
from pages.clones.promotion import shortlist_promotion_form
from pages.common.display import open_tab
from pages.common.facts import facts_of
from pages.common.messages import guarded, show_error, show_notes
from pages.common.session import require_project
from pages.common.staleness import mark_out_of_date, staleness_of
from pages.connect.leading import offer_to_send
from pages.crosses.start import offer_crosses
from pages.designs.draft import offer_trial
from pages.shortlists import comparing, viewing
from pages.shortlists.candidates_panel import mark_changed_plants
from pages.shortlists.card import line_card
from pages.shortlists.editor import Editor
from pages.shortlists.library import shown_version, worked_out
from pages.shortlists.lists import chosen_shortlist
from pages.shortlists.rules_panel import rules_panel
from pages.shortlists.share import share
from pages.shortlists.updated import show_shortlist_moves

st.title(tr("Shortlists"), anchor=False)
project = require_project()
shortlist, version = chosen_shortlist(project)
if version is None:
    mark_out_of_date(project, staleness_of(project).shortlist_reasons(shortlist.spec), shortlist.id)
    mark_changed_plants(shortlist)
elif staleness_of(project).shortlist_reasons(version.spec):
    st.info(tr("This version was made on earlier data or facts. A version never changes."), icon=":material/history:")
editor = None
if version is None and project.is_editable:
    editor = Editor(shortlist)
    rules_side, results_side = st.columns([1, 2.3], gap="medium")
else:
    results_side = st.container()

result = None
with results_side:
    try:
        result = shown_version(project, version) if version else worked_out(project, shortlist.spec)
    except InputError as error:
        show_error(error)
# The rules are drawn even if they give no list, so that they can be mended.
if editor:
    with rules_side:
        rules_panel(editor, result.summary.bounds if result else {})
if result is None:
    st.stop()

with results_side:
    if version is None:
        show_shortlist_moves(shortlist)
        mark_meeting(shortlist, result)
    viewing.totals(result)
    if version is None:
        viewing.offer_to_name_checks(result)
    show_notes(result.notes)
    # Elsewhere a plot is one of the field, and a share is a proportion.
    plot_tab = tr_as("figure", "Plot")
    tabs = [phrase("List"), plot_tab, phrase("Card"), phrase("Accuracy"), phrase("Compare"), phrase("Next season")]
    name, tab = open_tab([*tabs, tr_as("verb", "Share")], "shortlist tab")
    with tab, guarded():
        if name == "List":
            viewing.the_list(result, editor, shortlist.name)
            with st.container(horizontal=True, vertical_alignment="center"):
                offer_meeting(shortlist, version, result)
                offer_crosses(project, result)
                # Plants are sown as clones, from the register that their promotion leads to.
                if result.summary.unit != "plant":
                    offer_trial(project, partial(entries_of_shortlist, result, facts_of(project)), shortlist.name)
                    if version is None:
                        offer_to_send(project, shortlist.id)
            shortlist_promotion_form(project, result)
        elif name == plot_tab:
            viewing.lasso_plot(result, editor, shortlist.id)
        elif name == "Card":
            line_card(project, result, editor)
        elif name == "Accuracy":
            viewing.accuracy_and_methods(result)
        elif name == "Compare":
            comparing.compare(shortlist, version, result)
        elif name == "Next season":
            comparing.next_season(shortlist, version or version_to_test(shortlist))
        else:
            share(shortlist, version, result)
