"""What all figures share. Plotly reads tags in text, so users' names go through `plain`."""

import html

import plotly.graph_objects as go

from gs_core.domain.language import reader

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
PINK = "#CC79A7"
SKY = "#56B4E9"
VERMILION = "#D55E00"
YELLOW = "#F0E442"
GREY = "#8C8C8C"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, YELLOW, GREY)
DIVERGING = (VERMILION, "#F7F7F7", BLUE)
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x")
# Above this many points SVG is slower than WebGL, even where no graphics card draws that.
MANY_POINTS = 1000


def plain(text: object) -> str:
    """Escape text so that Plotly shows it as it is, and finds no tags, TeX or templates in it."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def number_marks() -> str:
    """Give the reader's marks for decimals and thousands, as Plotly's `separators` takes them."""
    return reader().decimal_mark + reader().thousands_mark


def new_figure(x_title: str, y_title: str, height: int = 380) -> go.Figure:
    """Make an empty figure with Winnow's colours and margins, and these axis titles."""
    # Given at once, a layout is checked several times faster than by update_layout.
    layout = {
        "height": height,
        "colorway": PALETTE,
        "separators": number_marks(),
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.01, "x": 0},
        "xaxis": {"title": plain(x_title), "automargin": True, "zeroline": False},
        "yaxis": {"title": plain(y_title), "automargin": True, "zeroline": False},
    }
    return go.Figure(layout=layout)


def scatter_type(n_points: int) -> type:
    """Choose Plotly's trace class for a scatter plot: WebGL for many points, and SVG otherwise."""
    return go.Scattergl if n_points > MANY_POINTS else go.Scatter
