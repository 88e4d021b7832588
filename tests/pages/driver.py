import json

from streamlit.testing.v1 import AppTest


def dashboard(route):
    # AppTest knows neither st.App nor the routes that st.navigation makes, so the page wanted is made the default.
    import streamlit as st

    import app
    from pages.common import routes

    navigation = st.navigation
    st.navigation = lambda pages, **options: navigation(
        [st.Page(routes.SCRIPTS[name], url_path=name, default=name == route) for name in routes.ROUTES], **options
    )
    try:
        app.main()
    finally:
        st.navigation = navigation


def visit(route, locale="en-US", **query):
    page = AppTest.from_function(dashboard, args=(route,), default_timeout=120)
    page.context["locale"] = locale
    page.query_params.update(query)
    page.run()
    assert not page.exception
    return page


def labelled(elements, start):
    return next(element for element in elements if element.label.startswith(start))


def upload(page, at, name, table):
    content = table if isinstance(table, str) else table.to_csv(index=False)
    page.file_uploader[at].upload(name, content.encode(), "text/csv").run()
    assert not page.exception


def every_tab(route, **query):
    """The page with each of its tabs open in turn, and each tab within those."""
    yield from _opening(visit(route, **query), {})


def _opening(page, opened):
    for key, label in opened.items():
        page.session_state[key] = label
    assert not (page.run() if opened else page).exception
    further = [own for own in page.get("tab_container") if own.key and own.key not in opened]
    if not further:
        yield page
    for container in further[:1]:
        for label in [tab.label for tab in container.children.values()]:
            yield from _opening(page, opened | {container.key: label})


def edit_cell(page, editor, row, column, value, **state):
    """Change one cell of a data editor as the browser would, for which AppTest has no method."""
    for key, label in state.items():
        page.session_state[key] = label
    widgets = page._tree.get_widget_states()
    edits = {"edited_rows": {str(row): {column: value}}, "added_rows": [], "deleted_rows": []}
    widgets.widgets.add(id=editor.proto.id, string_value=json.dumps(edits))
    page._run(widgets)
    assert not page.exception
