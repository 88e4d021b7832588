"""The step that compares the designs, takes the choice of one, and launches it."""

from dataclasses import replace

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.data import DataSpec
from gs_core.features.designs import DESIGNS, MOST_PLOTS, Advice, DesignSpec, advise, has_relatives, sized_for
from gs_core.store.projects import Project
from pages.common.display import share_column, show_table
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here
from pages.common.loading import once_for
from pages.common.messages import for_page
from pages.common.session import current_data
from pages.designs.basis import about_basis, chosen_basis, difference_in_words
from pages.designs.draft import bound, bound_field, draft_of, open_next

ADVISED = phrase("As advised")
# The label of each number that a design takes, by its field of the spec.
SIZES = {
    None: {"replicates": phrase("Replicates")},
    "rcbd": {"replicates": phrase("Replicates")},
    "alpha": {"replicates": phrase("Replicates"), "block_size": phrase("Plots in a block")},
    "row-column": {"replicates": phrase("Replicates")},
    "augmented": {"replicates": phrase("Blocks")},
    "p-rep": {"replicates": phrase("Most plots of a test"), "check_plots": phrase("Plots of a check")},
    "sparse": {
        "replicates": phrase("Most plots of a test"),
        "check_plots": phrase("Plots of a check"),
        "selected": phrase("Lines to select"),
    },
}


def design_view(project: Project) -> None:
    """Show what each design would give, and the button that makes the chosen one."""
    draft = draft_of(project)
    if not draft.entries:
        st.info(tr("The trial has no entries yet."), icon=":material/info:")
        st.button(tr("List the entries"), on_click=open_next, args=["entries"])
        return
    confirmed = current_data(project)
    data = confirmed.spec if confirmed else project.draft("data", DataSpec) or DataSpec()
    _choices(project, draft)
    spec = replace(draft, basis=chosen_basis(project, data))
    with st.spinner(tr("Comparing the designs...")):
        advice = once_for(project, ("design advice", spec), lambda: advise(spec))
    _advice(advice, spec)
    design = advice.to_make(spec.design)
    spec = replace(sized_for(spec, design), design=design, data=data)
    about = tr("Any known relatives will be spread out.") if has_relatives(data, spec.families) else ""
    if launch_button(project, spec, tr("Make the design"), f"{tr(DESIGNS[design])}. {about}"):
        open_next("field")
        launch_here(project, spec)


def _choices(project: Project, spec: DesignSpec) -> None:
    """Draw the choice of a design, and the numbers that it takes. A blank one is left to Winnow."""
    by_title = {ADVISED: None} | {title: design for design, title in DESIGNS.items()}

    def change(draft: DesignSpec, title: str) -> DesignSpec:
        # A number keeps its value only where it keeps its meaning.
        design = by_title[title]
        before = SIZES[draft.design]
        lost: dict = {field: None for field, label in before.items() if SIZES[design].get(field) != label}
        return replace(draft, design=design, **lost)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = DESIGNS[spec.design] if spec.design else ADVISED
        label = phrase("Kind of design")
        st.selectbox(
            tr(label), by_title, format_func=tr, help=explain(label), width=210, **bound(project, "kind", title, change)
        )
        for field, label in (SIZES[spec.design] | {"plots": phrase("Budget of plots")}).items():
            st.number_input(
                tr(label),
                min_value=1,
                max_value=200 if field in ("replicates", "check_plots") else MOST_PLOTS,
                value=None,
                placeholder=tr("No limit") if field == "plots" else tr(ADVISED),
                help=explain(label),
                width=170,
                **bound_field(project, spec, field),
            )
        with st.popover(tr("More")):
            label = phrase("Square the field with fillers")
            st.toggle(tr(label), help=explain(label), **bound_field(project, spec, "fillers"))
            label = phrase("Randomisation")
            st.number_input(tr(label), 0, 2**31, help=explain(label), **bound_field(project, spec, "seed"))


def _advice(advice: Advice, spec: DesignSpec) -> None:
    if advice.design:
        advised = tr("**Advised: {design}.**", design=tr(DESIGNS[advice.design]))
        st.success(f"{advised} {for_page(advice.reason)}", icon=":material/lightbulb:")
    possible = [option for option in advice.options if option.obstacle is None]
    if possible:
        table = advice.table[advice.table["obstacle"].isna()]
        differences = [difference_in_words(option.detectable_difference, spec.basis) for option in possible]
        table = table.assign(design=table["design"].map(DESIGNS).map(tr), detectable_difference=differences)
        columns = {
            "design": tr("Design"),
            "replicates": tr("Replicates"),
            "block_size": tr("Plots in a block"),
            "plots": st.column_config.NumberColumn(tr("Plots at all sites"), format="localized"),
            "efficiency": share_column(tr("Efficiency")),
            "detectable_difference": tr("Detectable difference"),
        }
        show_table(table, columns)
    caveat = tr("The figures come from a short search, on which the design may improve.")
    st.caption(f"{about_basis(spec.basis)} {caveat}")
    ruled_out = [option for option in advice.options if option.obstacle]
    if ruled_out:
        designs = [DESIGNS[option.design] for option in ruled_out]
        with st.expander(tr("Designs that do not fit: {designs:term}", designs=designs)):
            for option in ruled_out:
                assert option.obstacle
                st.markdown(f"**{tr(DESIGNS[option.design])}.** {for_page(option.obstacle)}")
