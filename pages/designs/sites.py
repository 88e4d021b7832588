"""The step that describes each site's field."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.messages import phrase, tr, tr_as
from gs_core.domain.plain import content_key
from gs_core.features.designs import (
    LONGEST_NAME,
    LONGEST_SIDE,
    MOST_REPLICATES,
    MOST_SITES,
    DesignSpec,
    Site,
    with_another_site,
)
from gs_core.features.designs.figures import ground_map
from gs_core.store.projects import Project
from pages.common.display import plot
from pages.common.glossary import explain
from pages.common.messages import guarded
from pages.common.options import narrowed
from pages.designs.draft import bound, draft_of, edit, open_next

WIDTHS = [2.2, 1.7, 1.7, 2.6, 2.4, 0.9]


def sites_view(project: Project) -> None:
    """Take each site's name and size, and show one site's ground."""
    spec = draft_of(project)
    st.markdown(
        tr("Give each field's real rows and columns of plots, or leave them blank for Winnow to choose a shape.")
    )
    for number, site in enumerate(spec.sites):
        _site_row(project, spec, number, site)
    with st.container(horizontal=True):
        st.button(
            tr("Add a site"),
            icon=":material/add:",
            disabled=not project.is_editable or len(spec.sites) >= MOST_SITES,
            on_click=edit,
            args=[project, lambda draft: replace(draft, sites=with_another_site(draft.sites))],
        )
        st.button(
            tr("Next: the design"), type="primary", icon=":material/arrow_forward:", on_click=open_next, args=["design"]
        )
    st.divider()
    number = 0
    if len(spec.sites) > 1:
        labels = [f"{at + 1}. {site.name}" for at, site in enumerate(spec.sites)]
        number = labels.index(st.selectbox(tr("Site to look at"), labels, width=300))
        _left_out(project, spec, number)
    with guarded():
        _ground(project, spec.sites[number], number)


def _with_site(spec: DesignSpec, number: int, change: Callable[[Site], Site]) -> DesignSpec:
    return replace(spec, sites=tuple(change(site) if at == number else site for at, site in enumerate(spec.sites)))


def _site_row(project: Project, spec: DesignSpec, number: int, site: Site) -> None:
    """Draw one site's inputs. Only the first row shows their labels."""

    def options(field: str, label: str) -> dict[str, Any]:
        def change(draft: DesignSpec, value: Any) -> DesignSpec:
            return _with_site(draft, number, lambda stored: replace(stored, **{field: value}))

        return bound(project, f"site {number} {field}", getattr(site, field), change) | {
            "label": label if number == 0 else tr("{label}, site {number}", label=label, number=number + 1),
            "label_visibility": "collapsed" if number else "visible",
        }

    def remove(draft: DesignSpec) -> DesignSpec:
        return replace(draft, sites=tuple(other for at, other in enumerate(draft.sites) if at != number) or draft.sites)

    name, rows, columns, unusable, replicates, last = st.columns(WIDTHS, vertical_alignment="bottom")
    name.text_input(max_chars=LONGEST_NAME, **options("name", tr("Name of the site")))
    sides: dict[str, Any] = {"min_value": 1, "max_value": LONGEST_SIDE, "value": None, "placeholder": tr("Any")}
    rows.number_input(**sides, **options("rows", tr("Rows")))
    columns.number_input(**sides, **options("columns", tr("Columns")))
    label = phrase("Unusable plots")
    unusable.text_input(placeholder=tr("As in R3C4, R5C1-3"), help=explain(label), **options("unusable", tr(label)))
    label = phrase("Replicates here")
    counts: dict[str, Any] = {
        "min_value": 1,
        "max_value": MOST_REPLICATES,
        "value": None,
        "placeholder": tr("As the trial"),
    }
    replicates.number_input(help=explain(label), **counts, **options("replicates", tr(label)))
    last.button(
        ":material/delete:",
        key=f"remove site {number}",
        help=explain("Remove this site"),
        disabled=not project.is_editable or len(spec.sites) == 1,
        on_click=edit,
        args=[project, remove],
    )


def _left_out(project: Project, spec: DesignSpec, number: int) -> None:
    names = pd.Index(spec.lines, dtype=str).unique()
    left_out = [line for line in spec.sites[number].left_out if line in names]

    def change(draft: DesignSpec, chosen: list[str]) -> DesignSpec:
        return _with_site(draft, number, lambda site: replace(site, left_out=tuple(chosen)))

    st.multiselect(
        tr("Entries not to sow here"),
        narrowed(names, "left out search", left_out),
        placeholder=tr_as("nothing chosen", "None"),
        **bound(project, f"site {number} left out", left_out, change),
    )


def _ground(project: Project, site: Site, number: int) -> None:
    """Draw a site's plots, on which a click or a box marks some as unusable."""
    ground = site.ground
    if ground is None:
        return
    st.caption(
        tr(
            "{usable:,} of {total:,} plots can be used. Click a plot to mark it as unusable, or as usable again. "
            "Box Select, above the map, marks several.",
            usable=ground.n_usable,
            total=ground.rows * ground.columns,
        )
    )
    if not project.is_editable:
        plot(ground_map(ground), "ground")
        return
    # A new key clears the selection once it has been applied.
    key = f"ground {number} {content_key(ground)[:8]} {st.session_state.get('ground clicks', 0)}"

    def toggle() -> None:
        cells = [(round(point["y"]), round(point["x"])) for point in st.session_state[key]["selection"]["points"]]
        edit(project, lambda draft: _with_site(draft, number, lambda stored: stored.with_toggled(cells)))
        st.session_state["ground clicks"] = st.session_state.get("ground clicks", 0) + 1

    plot(ground_map(ground), key, on_select=toggle, selection_mode=("points", "box", "lasso"))
