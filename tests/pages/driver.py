from streamlit.testing.v1 import AppTest


def dashboard(route):
    # AppTest knows neither st.App nor the routes that st.navigation makes, so the page wanted is made the default.
    import streamlit as st

    import app
    from pages.parts import routes

    navigation = st.navigation
    st.navigation = lambda pages, **options: navigation(
        [st.Page(routes.PAGES / f"{name}.py", default=name == route) for name in routes.ROUTES], **options
    )
    try:
        app.main()
    finally:
        st.navigation = navigation


def visit(route, **query):
    page = AppTest.from_function(dashboard, args=(route,), default_timeout=120)
    page.query_params.update(query)
    page.run()
    assert not page.exception
    return page


def labelled(elements, start):
    return next(element for element in elements if element.label.startswith(start))
