"""The figure of a lesson's finding."""

import plotly.graph_objects as go

from gs_core.features.common.style import SYMBOLS, new_figure
from gs_core.features.learning.experiments import Finding


def finding_figure(finding: Finding, height: int = 360) -> go.Figure:
    figure = new_figure(finding.x_title, finding.y_title, height)
    for (name, rows), symbol in zip(finding.points.groupby("series", sort=False), SYMBOLS, strict=False):
        if finding.kind == "bars":
            figure.add_bar(x=rows["x"], y=rows["y"], name=name, texttemplate="%{y:.2f}")
        else:
            mode, size = ("markers", 5) if finding.kind == "points" else ("lines+markers", 8)
            figure.add_scatter(x=rows["x"], y=rows["y"], name=name, mode=mode, marker={"symbol": symbol, "size": size})
    apart = not finding.points["x"].duplicated().any()
    return figure.update_layout(barmode="overlay" if apart else "group").update_yaxes(
        rangemode="tozero", hoverformat=".2f"
    )
