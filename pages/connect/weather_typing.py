"""The form for coordinates and dates that the project's files lack."""

import streamlit as st

from gs_core.domain.messages import tr, tr_count
from gs_core.domain.plain import content_key
from gs_core.features.data import DataSpec, FileRef, load_dataset
from gs_core.features.fetching import environments_of, to_be_typed, typed_source, with_typed
from gs_core.store.projects import Project
from pages.common.drafts import revision_of
from pages.common.loading import RememberedFiles
from pages.common.typed_decimals import decimal_column, for_editing, typed_decimal
from pages.data.uploads import confirm, start_over_from

COORDINATES = ("latitude", "longitude")


def typing_form(project: Project, data: DataSpec) -> None:
    """Take what is typed as a further table of environments.

    It makes a new version of the data, unless other changes wait on the Data page, which it then joins.
    """
    table = to_be_typed(data, RememberedFiles(project))
    if table.empty or not project.is_editable:
        return
    revision_of(project, "data", DataSpec)
    columns = {
        "environment": st.column_config.TextColumn(tr("Environment"), disabled=True),
        "latitude": decimal_column(tr("Latitude"), below_thousand=True),
        "longitude": decimal_column(tr("Longitude"), below_thousand=True),
        "planting": st.column_config.DateColumn(tr("Planting"), format="YYYY-MM-DD"),
        "harvest": st.column_config.DateColumn(tr("Harvest (optional)"), format="YYYY-MM-DD"),
    }
    is_incomplete = bool(table[["latitude", "longitude", "planting"]].isna().any(axis=None))
    title = tr_count(
        "Type coordinates and dates for {count:,} environment",
        "Type coordinates and dates for {count:,} environments",
        len(table),
    )
    with st.expander(title, expanded=is_incomplete):
        key = f"typed {content_key(project.id, data)}"
        cells = for_editing(table, COORDINATES)
        typed = st.data_editor(cells, column_config=columns, hide_index=True, placeholder="", key=key)
        st.caption(
            tr("Decimal degrees, with a minus sign for south and west. What a file already gives stays as it is.")
        )
        if not st.button(tr("Save these"), icon=":material/save:"):
            return
    typed = typed.assign(**{name: typed[name].map(typed_decimal).astype(float) for name in COORDINATES})
    source = typed_source(typed, data, RememberedFiles(project))
    changed = with_typed(data, FileRef(source.name, source.sha256) if source else None)
    if changed == data:
        return
    # What cannot be read is refused before anything is stored.
    files = RememberedFiles(project, [source] if source else [])
    environments_of(changed, files)
    confirmed = project.data()
    is_only_change = confirmed is not None and confirmed.spec == data
    if is_only_change:
        load_dataset(changed, files)
    if source:
        project.files.add(source)
    if is_only_change:
        confirm(project, changed)
    else:
        start_over_from(project, changed)
    st.rerun()
