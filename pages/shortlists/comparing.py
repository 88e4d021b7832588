"""A shortlist beside another version or another run, and beside the next season's records."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.features.common.outcome import Outcome
from gs_core.features.shortlists import ShortlistSpec, changed_rules, from_another_run, moves, realised_gains
from gs_core.features.shortlists.figures import predicted_against_realised
from gs_core.store.shortlists import Shortlist, Version, shortlists_of
from pages.common.display import downloads, plot
from pages.common.loading import phenotypes_of
from pages.shortlists.library import library_of, saved_outcome, worked_out
from pages.shortlists.lists import source_choice, usable_runs, version_title
from pages.shortlists.viewing import numbers_table

WITH = ("A saved version", "The same rules on another run")


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: name.replace("_", " ").capitalize())


def compare(shortlist: Shortlist, version: Version | None, spec: ShortlistSpec, shown: Outcome) -> None:
    project = shortlist.project
    if st.radio("Compare with", WITH, horizontal=True) == WITH[0]:
        lists = sorted(shortlists_of(project), key=lambda own: own.id != shortlist.id)
        saved = {
            f"{own.name}, {version_title(one)}": one for own in lists for one in own.versions()[::-1] if one != version
        }
        if not saved:
            st.info("There is no other version yet. Save one under **Share**.", icon=":material/info:")
            return
        before, after = saved_outcome(saved[st.selectbox("From this version to the list shown", saved)]), shown
    else:
        if not (runs := usable_runs(project)):
            return
        other = from_another_run(spec, source_choice(project, runs, "compare"), library_of(project))
        before, after = shown, worked_out(project, replace(spec, columns=other))
        st.caption("From the list shown to the one that this run would give.")
    moved = moves(before.tables["entries"], after.tables["entries"])
    n_in, n_out = (int((moved["move"] == move).sum()) for move in ("entered", "left"))
    st.markdown(f"**{n_in:,}** entered, **{n_out:,}** left, and **{after.summary['selected'] - n_in:,}** stayed.")
    if len(moved):
        numbers_table(_headed(moved))
        downloads(_headed(moved), "changes", shortlist.name)
    if len(rules := changed_rules(before.summary["rules"], after.summary["rules"])):
        st.subheader("What was changed", anchor=False)
        numbers_table(_headed(rules), save_as="changed rules")


def next_season(shortlist: Shortlist, version: Version | None) -> None:
    project = shortlist.project
    version, data = version or next(reversed(shortlist.versions()), None), project.data()
    if version is None or data is None:
        advice = "Save a version under **Share**. Once later records are added on the Data page, they test it here."
        st.info(advice, icon=":material/info:")
        return
    now = phenotypes_of(project, data.spec)
    gains, pairs = realised_gains(saved_outcome(version), version.spec.columns, now, library_of(project))
    if gains.empty:
        st.info(
            f"No new records test version {version.number} yet. Add them on the Data page and confirm them. They need "
            "an environment or a file of their own, and some of the list beside other candidates or checks.",
            icon=":material/info:",
        )
        return
    st.caption(
        f"Version {version.number}, on records that its runs did not have. A gain is the mean of the list's retested "
        "entries less that of the others. The interval allows for differences among entries, and not among seasons."
    )
    headings = {"predicted": "predicted gain", "realised": "realised gain", "low": "95% from", "high": "to"}
    table = _headed(gains.rename(columns=headings | {"selected": "of the list", "r": "correlation"}))
    numbers_table(table)
    downloads(table, "realised gain", shortlist.name)
    trait = st.selectbox("Trait", gains["trait"].unique(), key="realised trait")
    own = pairs[pairs["trait"] == trait]
    plot(predicted_against_realised(own[own["against"] == own["against"].iloc[0]], trait), "realised_gain")
