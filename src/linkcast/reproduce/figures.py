"""An experiment's results as a figure: axes for each panel and metric, a series for each row."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from linkcast.reproduce.tables import NOT_RUN, Report

_MOST_ACROSS = 3
_MARKERS = "osD^vP*X"


def draw(report: Report) -> Figure:
    """Bars through the points span one standard deviation over seeds, each way."""
    panels = report.points.groupby(["panel", "metric"], sort=False)
    across = min(len(panels), _MOST_ACROSS if len(panels) % _MOST_ACROSS == 0 else 2)
    down = math.ceil(len(panels) / across)
    figure = Figure(figsize=(4.4 * across, 3.3 * down + 0.4), layout="constrained")
    figure.suptitle(report.experiment.title)
    for place, ((panel, metric), points) in enumerate(panels, 1):
        axes = figure.add_subplot(down, across, place, title=panel, ylabel=metric)
        _plot(axes, points, report.experiment.axis)
    return figure


def _plot(axes: Axes, points: pd.DataFrame, along: str | None) -> None:
    columns = list(points["column"].unique())
    rows = points.groupby("row", sort=False)
    for series, (row, own) in enumerate(rows):
        nudge = 0 if along else 0.6 * ((series + 0.5) / len(rows) - 0.5)
        x = own["column"].map(columns.index) + nudge
        style = _MARKERS[series % len(_MARKERS)] + ("-" if along else "")
        axes.errorbar(x, own["mean"], own["sd"].fillna(0), fmt=style, markersize=4, label=row)
    axes.set_xticks(np.arange(len(columns)), columns)
    axes.set(xlabel=along or "", xlim=(-0.5, len(columns) - 0.5))
    axes.spines[["top", "right"]].set_visible(False)
    if points["mean"].isna().all():
        axes.text(0.5, 0.5, NOT_RUN, ha="center", transform=axes.transAxes)
    elif len(rows) > 1:
        axes.legend(fontsize="small", frameon=False)
