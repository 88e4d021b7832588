"""The step that shows a finished design, takes the user's changes to it, and saves its field book."""

import streamlit as st

from gs_core.domain.designs import FieldBook
from gs_core.domain.language import local_number
from gs_core.domain.messages import phrase, tr
from gs_core.features.designs import DESIGN, DESIGNS, DesignResult
from gs_core.features.designs.figures import gain_against_plots
from gs_core.store.field_books import save_book, saved_books
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from pages.common.display import figure_card, open_tab, plot, share_column, show_table
from pages.common.downloads import downloads
from pages.common.loading import result_of
from pages.common.messages import guarded, show_notes
from pages.common.run_picker import run_picker
from pages.designs.basis import about_basis, difference_in_words, unit_of
from pages.designs.draft import open_next
from pages.designs.editing import Editor, map_view, orders_view

number = st.column_config.NumberColumn


def field_view(project: Project) -> None:
    """Show the chosen design."""
    picked = run_picker(project, DESIGN, label=tr("Design"))
    if picked is None:
        st.info(tr("No design has been made yet."), icon=":material/info:")
        st.button(tr("Choose a design"), on_click=open_next, args=["design"])
        return
    run, _ = picked
    result = result_of(project, run, DesignResult)
    editor = Editor(project, run, result)
    _figures(result)
    show_notes(result.notes)
    with st.container(horizontal=True, vertical_alignment="center"):
        _save_button(project, run, editor.book)
        st.caption(tr("Make any swaps and choose the numbers first. A saved book never changes."))
    tabs = [phrase("Map"), phrase("Numbers and orders"), phrase("Sites"), phrase("Seed to pack")]
    name, tab = open_tab(tabs if result.gain_curves is None else [*tabs, phrase("Gain against plots")], "design tab")
    with tab, guarded():
        if name == "Map":
            map_view(editor)
        elif name == "Numbers and orders":
            orders_view(editor)
        elif name == "Sites":
            _sites(result)
        elif name == "Seed to pack":
            _seed(result)
        else:
            _gain(result)


def _save_button(project: Project, run: Job, book: FieldBook) -> None:
    """Offer to save the book as it is shown, or lead to it if it is saved."""
    is_saved = book.key in [saved.key for saved in saved_books(project)]

    def save() -> None:
        if not is_saved:
            save_book(project, book, run.id)
        st.query_params["book"] = book.key
        open_next("books")

    st.button(
        tr("Open the field book") if is_saved else tr("Save the field book"),
        type="primary",
        icon=":material/menu_book:",
        disabled=not is_saved and not project.is_editable,
        on_click=save,
    )


def _figures(result: DesignResult) -> None:
    summary = result.summary
    basis = summary.spec.basis
    figures = {
        tr("Kind of design"): tr(DESIGNS[summary.design]),
        tr("Plots at all sites"): local_number(summary.plots, ","),
    }
    if summary.accuracy is None:
        assert summary.efficiency is not None
        figures[tr("Efficiency")] = local_number(summary.efficiency, ".3f")
        figures[tr("Detectable difference")] = difference_in_words(summary.detectable_difference, basis)
    else:
        n_sown = (result.sown["plots"] > 0).sum()
        figures[tr("Lines sown")] = tr("{part:,} of {total:,}", part=n_sown, total=len(result.sown))
        figures[tr("Accuracy to expect")] = local_number(summary.accuracy, ".2f")
    for column, (label, figure) in zip(st.columns(len(figures)), figures.items(), strict=True):
        figure_card(column, label, figure)
    sentences = [about_basis(basis)]
    if summary.related_by:
        sentences.append(tr("Relatives are known from: {sources:term}.", sources=summary.related_by))
    st.caption(" ".join(sentences))


def _sites(result: DesignResult) -> None:
    columns = {
        "location": tr("Site"),
        "rows": tr("Rows"),
        "columns": tr("Columns"),
        "entries": tr("Entries"),
        "plots": tr("Plots sown"),
        "fillers": tr("Fillers"),
        "replicates": tr("Replicates"),
        "blocks": tr("Blocks"),
        "efficiency": number(tr("Efficiency"), format="%.4f"),
        "bound": number(tr("Upper bound"), format="%.4f"),
        "error_df": tr("Error df"),
        "detectable_difference": number(tr("Detectable at this site"), format="%.3g"),
    }
    show_table(result.sites, columns, save_as=tr("sites"))
    st.caption(tr("The figures are those before any swap."))


def _seed(result: DesignResult) -> None:
    columns = {
        "entry": tr("Entry number"),
        "line": tr("Line"),
        "type": tr("Type"),
        "family": tr("Family"),
        "sites": tr("Sites sown"),
        "plots": tr("Plots sown"),
        "seed_needed": number(tr("Seed needed"), format="localized"),
    }
    if "reliability" in result.sown:
        columns["reliability"] = share_column(tr("Reliability to expect"))
    show_table(result.sown, columns)
    downloads(result.sown, tr("seed list"), result.summary.spec.name)


def _gain(result: DesignResult) -> None:
    spec = result.summary.spec
    curves = result.gain_curves
    assert curves is not None
    meaning = phrase("The expected gain is how much better than the average test the best {count:,} will truly be.")
    st.markdown(tr(meaning, count=spec.n_selected))
    plot(gain_against_plots(curves, result.summary.plots, unit_of(spec.basis)), "gain against plots")
    st.caption(
        tr(
            "**Sparse** is this design at other budgets. The other three start from a complete trial of about half "
            "the plots, and spend further plots on more sites, more replicates, or more lines like these. They count "
            "only plots: not seed, ground, or the cost of another site or line."
        )
    )
    columns = {
        "strategy": tr("Way to spend plots"),
        "plots": number(tr("Plots at all sites"), format="localized"),
        "lines": number(tr("Lines sown"), format="localized"),
        "sites": tr("Sites used"),
        "replicates": number(tr("Replicates"), format="%.1f"),
        "accuracy": share_column(tr("Accuracy to expect")),
        "gain": number(tr("Gain to expect"), format="%.3g"),
    }
    show_table(curves.sort_values("plots", kind="stable"), columns, save_as=tr("gain against plots"))
