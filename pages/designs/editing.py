"""A design's map, on which plots are swapped, and the orders of its numbers, planting and harvest."""

from dataclasses import replace
from functools import cached_property

import pandas as pd
import streamlit as st

from gs_core.domain.designs import FieldBook
from gs_core.domain.messages import phrase, tr, tr_count
from gs_core.domain.phenotypes import FILLER
from gs_core.domain.plain import content_key
from gs_core.features.designs import CORNERS, DesignResult, Edits, Swap, Walk, edited_book, site_efficiency, with_swap
from gs_core.features.designs.figures import field_map
from gs_core.store.field_books import saved_books
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from pages.common.display import plot
from pages.common.glossary import explain
from pages.common.loading import once_for

SHOWN = {
    phrase("Line"): "line",
    phrase("Plot number"): "plot",
    phrase("Entry number"): "entry",
    phrase("Family"): "family",
    phrase("Planting order"): "planting_order",
    phrase("Harvest order"): "harvest_order",
}
WALKS = {"numbering": phrase("Plot number"), "planting": phrase("Planting order"), "harvest": phrase("Harvest order")}
PATHS = {
    phrase("Serpentine along rows"): ("rows", True),
    phrase("Serpentine along columns"): ("columns", True),
    phrase("One way along rows"): ("rows", False),
    phrase("One way along columns"): ("columns", False),
}
# By order, the labels of the boxes for its corner and its path.
WALK_LABELS = {
    "numbering": (phrase("Plot number starts at"), phrase("Plot number goes")),
    "planting": (phrase("Planting order starts at"), phrase("Planting order goes")),
    "harvest": (phrase("Harvest order starts at"), phrase("Harvest order goes")),
}
NUMBERS = {"replicate": phrase("101, 201, ... by replicate"), "running": phrase("1, 2, 3, ... through the field")}


class Editor:
    """The edits that a project keeps for one design, and the book that they give."""

    def __init__(self, project: Project, run: Job, result: DesignResult) -> None:
        self.project = project
        self.run = run
        self.result = result
        self.spec = result.summary.spec
        # An imported project keeps only the beginning of a run's ID.
        self.name = f"design edits {run.id[:8]}"
        self.edits = project.draft(self.name, Edits) or Edits(self.spec.orders)

    @cached_property
    def book(self) -> FieldBook:
        """The field book with the edits."""
        question = ("edited book", self.run.id, self.edits)
        return once_for(self.project, question, lambda: edited_book(self.result.book, self.spec, self.edits))

    def store(self, edits: Edits) -> None:
        """Keep these edits in place of the present ones."""
        self.project.save_draft(self.name, edits)

    def chosen_site(self) -> pd.DataFrame:
        """Ask for a site if there are several, and give its plots."""
        plots = self.book.plots
        names = list(plots["location"].unique())
        name = st.selectbox(tr("Site"), names, key=f"{self.run.id} site", width=260) if len(names) > 1 else names[0]
        return plots[plots["location"] == name]

    def unusable_at(self, plots: pd.DataFrame) -> tuple[tuple[int, int], ...]:
        """List the unusable plots of the site that these plots are at."""
        ground = next(site.ground for site in self.spec.sites if site.name.strip() == plots["location"].iloc[0])
        return ground.unusable if ground else ()

    def warn_if_saved(self) -> None:
        """Say if an earlier state of this design was saved, and so may be printed or on a tablet."""
        keys = [saved.key for saved in saved_books(self.project) if saved.run_id[:8] == self.run.id[:8]]
        if keys and self.book.key not in keys:
            st.info(
                tr(
                    "This differs from the field book that was saved. Saving it makes another book, with other plot "
                    "IDs, so replace any labels and files that were made from the first."
                ),
                icon=":material/info:",
            )


def map_view(editor: Editor) -> None:
    """Draw a site's map, and offer to swap two plots that are picked on it or by number."""
    editor.warn_if_saved()
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        plots = editor.chosen_site()
        shown = SHOWN[st.selectbox(tr("Show in each plot"), SHOWN, format_func=tr, key="map shows", width=180)]
    site = plots["location"].iloc[0]
    figure = field_map(plots, editor.unusable_at(plots), shown)
    if not editor.project.is_editable:
        plot(figure, "field map")
        return
    state = content_key(editor.book.key, site)[:8]
    keys = [f"swap {state} {which}" for which in ("first", "second")]
    numbers = plots.set_index(["row", "column"])["plot"]

    def pick() -> None:
        for point in st.session_state[f"field map {state}"]["selection"]["points"][:2]:
            is_first_free = st.session_state.get(keys[0]) is None or st.session_state.get(keys[1]) is not None
            st.session_state[keys[0] if is_first_free else keys[1]] = int(numbers[round(point["y"]), round(point["x"])])
            if is_first_free:
                st.session_state[keys[1]] = None

    with row:
        is_wanted, chosen = _swap_inputs(editor, plots, keys)
    if is_wanted:
        first, second = ((int(row), int(column)) for row, column in (numbers.index[numbers == n][0] for n in chosen))
        editor.store(with_swap(editor.edits, editor.book, Swap(site, first, second)))
        st.rerun()
    _swaps_so_far(editor, plots)
    plot(figure, f"field map {state}", on_select=pick, selection_mode="points")


def _swap_inputs(editor: Editor, plots: pd.DataFrame, keys: list[str]) -> tuple[bool, list[int]]:
    """Draw the choice of two plots. Gives whether Swap was pressed, and their numbers."""
    lines = plots["line"].mask(plots["type"] == FILLER, tr("Filler"))
    labels = {int(number): f"{number}: {line}" for number, line in zip(plots["plot"], lines, strict=True)}
    chosen = [
        st.selectbox(label, labels, None, labels.__getitem__, key, placeholder=tr("Or click the map"), width=190)
        for label, key in zip((tr("Swap plot"), tr("with plot")), keys, strict=True)
    ]
    is_wanted = st.button(tr("Swap"), icon=":material/swap_horiz:", disabled=None in chosen)
    if editor.edits.swaps:
        without_last = replace(editor.edits, swaps=editor.edits.swaps[:-1])
        st.button(tr("Undo the last swap"), icon=":material/undo:", on_click=editor.store, args=[without_last])
    return is_wanted, [number for number in chosen if number is not None]


def _swaps_so_far(editor: Editor, plots: pd.DataFrame) -> None:
    site = plots["location"].iloc[0]
    n_swaps = sum(swap.site == site for swap in editor.edits.swaps)
    if n_swaps:
        before = editor.result.sites.set_index("location").loc[site, "efficiency"]
        after = site_efficiency(plots, editor.book.design)
        effect = tr_count(
            "After {count:,} swap, this site's efficiency is {after:.4f}. It was {before:.4f}.",
            "After {count:,} swaps, this site's efficiency is {after:.4f}. It was {before:.4f}.",
            n_swaps,
            after=after,
            before=before,
        )
        st.caption(effect)


def orders_view(editor: Editor) -> None:
    """Ask how the plots are numbered, planted and harvested, and show one of these orders on the map."""
    editor.warn_if_saved()
    orders = editor.edits.orders
    # The widgets start afresh whenever the stored orders change.
    key = f"{editor.run.id} orders {content_key(orders)[:8]}"
    disabled = not editor.project.is_editable
    walks = {}
    columns = st.columns(len(WALKS), border=True)
    for column, (name, title) in zip(columns, WALKS.items(), strict=True):
        with column:
            st.markdown(f"**{tr(title)}**", help=explain(title))
            walks[name] = _walk(getattr(orders, name), WALK_LABELS[name], f"{key} {name}", disabled=disabled)
    position = list(NUMBERS).index(orders.numbers)
    numbers = columns[0].selectbox(
        tr("Numbers"), NUMBERS, position, lambda numbers: tr(NUMBERS[numbers]), f"{key} numbers", disabled=disabled
    )
    chosen = replace(orders, numbers=numbers, **walks)  # type: ignore[arg-type]
    if chosen != orders:
        editor.store(replace(editor.edits, orders=chosen))
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        plots = editor.chosen_site()
        title = st.radio(
            tr("Show on the map"), list(WALKS.values()), format_func=tr, horizontal=True, key="order shown"
        )
    plot(field_map(plots, editor.unusable_at(plots), SHOWN[title]), "order map")


def _walk(walk: Walk, labels: tuple[str, str], key: str, *, disabled: bool) -> Walk:
    starts_at, goes = map(tr, labels)
    position = list(CORNERS).index(walk.corner)
    corner = st.selectbox(
        starts_at, CORNERS, position, lambda name: tr(CORNERS[name]), f"{key} corner", disabled=disabled
    )
    position = list(PATHS.values()).index((walk.along, walk.serpentine))
    along, serpentine = PATHS[st.selectbox(goes, PATHS, position, tr, key=f"{key} path", disabled=disabled)]
    return Walk(corner, along, serpentine)  # type: ignore[arg-type]
