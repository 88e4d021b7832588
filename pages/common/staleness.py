"""Marks what is out of date, offers the one button that updates it all, and shows what that moved."""

from collections.abc import Sequence

import streamlit as st

from gs_core.domain.messages import Message, phrase, tr
from gs_core.features.common.moves import moves_between
from gs_core.features.common.result import Result
from gs_core.features.registry import analyses
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from gs_core.store.staleness import Staleness
from gs_core.store.updating import Progress, latest_update, progress_of, start_update
from pages.common.display import decimals_for, show_table
from pages.common.facts import present_of
from pages.common.glossary import explain
from pages.common.loading import result_of
from pages.common.messages import for_page, show_error
from pages.common.ticks import accept_ticks_once_drawn

UPDATE = phrase("Bring everything up to date")
WHAT_MOVED = phrase("What the update moved")
# The kinds of run whose entries are lines, and so have cards.
RANKING_LINES = ("prediction", "scoring", "seasons", "trials", "training set")
# The key, in the session, of the runs whose successors this visitor is waiting to see.
FOLLOWED = "runs being updated"
number = st.column_config.NumberColumn


def staleness_of(project: Project) -> Staleness:
    """Give what tells whether the project's runs and shortlists are out of date."""
    return Staleness(project, present_of(project))


def mark_out_of_date(project: Project, reasons: Sequence[Message], key: str, run: Job | None = None) -> None:
    """Warn that what follows is out of date for these reasons, if there are any, and offer the update.

    The update also covers `run`, even if that is an older try that it would otherwise leave.
    """
    if not reasons:
        return
    progress = progress_of(project, latest_update(project))
    with st.container(horizontal=True, vertical_alignment="center"):
        why = for_page(Message("stale.reasons", reasons=reasons))
        st.warning(tr("**Out of date.** {why}", why=why), icon=":material/history:")
        if project.is_editable and not progress.is_under_way:
            st.button(
                tr(UPDATE),
                key=f"update {key}",
                icon=":material/sync:",
                help=explain(UPDATE),
                on_click=_start,
                args=(project, run),
            )
    if progress.is_under_way:
        _follow(project, progress, key)
    for title, error in progress.failures.items():
        show_error(Message("update.failed", run=title, cause=error))


def _start(project: Project, run: Job | None) -> None:
    start_update(project, run)
    st.session_state[FOLLOWED] = set(latest_update(project).runs)


def _follow(project: Project, drawn: Progress, key: str) -> None:
    """Show an update's progress, and redraw the whole page at each of its steps."""

    @st.fragment(run_every=0.5)
    def bar() -> None:
        if progress_of(project, latest_update(project)) != drawn:
            st.rerun()
        accept_ticks_once_drawn(f"update {key}")
        st.progress(
            drawn.n_done / drawn.n_runs,
            tr("Updating: {n_done} of {n_runs} runs are done.", n_done=drawn.n_done, n_runs=drawn.n_runs),
        )

    bar()


def show_what_moved(project: Project, run: Job, label: str = "") -> None:
    """Compare a run with the one that it replaced in the latest update, if it replaced any."""
    earlier = project.job(latest_update(project).predecessor(run.id))
    if earlier is None:
        return
    section = st.expander(
        label or tr(WHAT_MOVED), icon=":material/swap_vert:", key=f"moved {run.id}", on_change="rerun"
    )
    if section.open:
        with section:
            _moves_view(project, earlier, run)


def _moves_view(project: Project, earlier: Job, run: Job) -> None:
    """Show how each of a run's rankings differs from that of an earlier run."""
    standings = analyses()[run.kind].updating.standings
    before = standings(result_of(project, earlier, Result))
    if before.empty:
        st.caption(tr("This kind of result ranks nothing."))
        return
    before = before.assign(entry=before["entry"].map(present_of(project).facts.line_name))
    for moves in moves_between(before, standings(result_of(project, run, Result))):
        sentences = [Message("update.entered", ranking=moves.ranking, count=moves.n_entered, top=moves.n_top)]
        if moves.rank_correlation is not None:
            sentences.append(Message("update.agreement", r=moves.rank_correlation))
        st.markdown(" ".join(map(for_page, sentences)))
        places = decimals_for(moves.table["value"])
        columns = {
            "entry": tr("Entry"),
            "rank_before": number(tr("Rank before"), format="%d"),
            "rank": number(tr("Rank now"), format="%d"),
            "value_before": number(tr("Value before"), format=places),
            "value": number(tr("Value now"), format=places),
        }
        show_table(moves.table, columns, 250, lines=["entry"] if run.kind in RANKING_LINES else [])
