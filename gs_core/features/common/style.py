"""What all figures share. Plotly reads tags in text, so users' names go through `plain`."""

import html

import plotly.graph_objects as go

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, YELLOW, GREY = PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#8C8C8C",
)  # fmt: skip
DIVERGING = (VERMILION, "#F7F7F7", BLUE)
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x")
# Above this many points SVG is slower than WebGL, even where no graphics card draws that.
MANY_POINTS = 1000


def plain(text: object) -> str:
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def new_figure(x_title: str, y_title: str, height: int = 380) -> go.Figure:
    # Given at once, a layout is checked several times faster than by update_layout.
    layout = {
        "height": height,
        "colorway": PALETTE,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.01, "x": 0},
        "xaxis": {"title": plain(x_title), "automargin": True, "zeroline": False},
        "yaxis": {"title": plain(y_title), "automargin": True, "zeroline": False},
    }
    return go.Figure(layout=layout)


def scatter_type(n_points: int) -> type:
    return go.Scattergl if n_points > MANY_POINTS else go.Scatter
