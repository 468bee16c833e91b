"""The report's findings as matplotlib figures, which need no pyplot and no screen.

The page draws its own charts in HTML, and so is spared the import.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from linkcast.backtesting import Backtest
from linkcast.fitting.questions import Question
from linkcast.report.findings import Findings
from linkcast.report.stored_backtest import HasFit, saved_backtest

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Size = tuple[float, float]
WIDE, NARROW = (10.0, 2.6), (4.3, 3.0)
"""In inches."""

_BLUE, _PALE, _GREY, _AMBER, _SOFT = "#1f66b3", "#c9dcf1", "#aab4be", "#d9820b", "#566472"


def figures(forecaster: HasFit, *, as_of: Any = None, backtest: bool = True) -> dict[str, "Figure"]:
    """The report's plots by name: `activity`, `standings`, `reliability`, `kinds`, `training`.

    The middle three need a back-test, and the last needs a model that trains.

    Args:
        forecaster: A fitted model.
        as_of: Where the forecast's window opens. By default at the history's last time.
        backtest: Whether to run one, unless the model has one.
    """
    fitted, saved = forecaster.fitted, saved_backtest(forecaster)
    question = Question(as_of=as_of, k=saved.k if saved else 10)
    found = Findings.of(fitted, question, backtest)
    drawn = {"activity": _activity(found)}
    if found.backtest and not found.backtest.skipped:
        drawn |= {name: plot(found.backtest) for name, plot in _BACKTEST_PLOTS.items()}
    if len(found.training_log):
        drawn["training"] = _training(found)
    return drawn


def _activity(found: Findings) -> "Figure":
    figure, (axes,) = _canvas(WIDE)
    place, (start, end) = lambda ticks: found.clock.values(found.clock.local(ticks)), found.window
    past = found.activity
    edges = place(np.append(past["start"], past["end"].iloc[-1]))
    axes.stairs(past["pairs"], edges, fill=True, color="#e3e8ed", label="with a newcomer")
    axes.stairs(past["known"], edges, fill=True, color=_PALE, label="among known ids")
    axes.stairs(past["known"], edges, baseline=None, color=_BLUE, linewidth=1.2)
    mean, low, high = found.expected_links
    span = place(np.array([start, end]))
    axes.fill_between(span, low, high, color=_AMBER, alpha=0.35, lw=0, label="forecast, 90% band")
    axes.plot(span, [mean, mean], color=_AMBER, linewidth=2, solid_capstyle="butt")
    axes.set(ylabel="pairs that linked", ylim=(0, None))
    axes.margins(x=0.01)
    if found.clock.dated:
        _label_dates(axes, most=12)
    _legend(figure, columns=3)
    return figure


def _standings(tested: Backtest) -> "Figure":
    figure, (axes,) = _canvas((NARROW[0], 2.2), grid=None)
    recalls = [standing.recall for standing in tested.standings]
    colors = [_BLUE] + [_GREY] * (len(recalls) - 1)
    bars = axes.barh([standing.label for standing in tested.standings], recalls, 0.65, color=colors)
    axes.bar_label(bars, fmt="{:.1%}", padding=4, color=_SOFT, fontsize=9)
    axes.set(xlabel=f"recall@{tested.k}: what the average list caught, of what it could", xticks=[])
    axes.margins(x=0.15)
    axes.spines["bottom"].set_visible(False)
    axes.invert_yaxis()
    return figure


def _reliability(tested: Backtest) -> "Figure":
    figure, (axes,) = _canvas(NARROW, grid="both")
    points = [(each.forecast, each.outcome) for each in tested.reliability]
    top = 1.08 * float(np.max(points, initial=1e-3))
    axes.plot([0, top], [0, top], "--", color=_GREY, linewidth=1, label="perfect")
    axes.plot(*np.transpose(points), "o-", color=_BLUE, ms=4, clip_on=False, label="this model")
    axes.set(xlabel="chance given", ylabel="share that linked", xlim=(0, top), ylim=(0, top))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    _legend(figure, columns=2)
    return figure


def _kinds(tested: Backtest) -> "Figure":
    figure, (axes,) = _canvas(NARROW)
    places = np.arange(len(tested.kinds))
    series: dict[str, tuple[list[float], str]] = {
        "true links": ([kind.true_links for kind in tested.kinds], _GREY),
        "expected to find": ([kind.expected_hits for kind in tested.kinds], _PALE),
        "found": ([kind.hits for kind in tested.kinds], _BLUE),
    }
    for shift, (label, (counts, color)) in enumerate(series.items(), -1):
        bars = axes.bar(places + 0.27 * shift, counts, 0.25, color=color, label=label)
        axes.bar_label(bars, fmt="{:,.0f}", padding=2, color=_SOFT, fontsize=9)
    axes.set_xticks(places, [f"{kind.name} pairs" for kind in tested.kinds])
    axes.margins(y=0.1)
    _legend(figure, columns=3)
    return figure


def _training(found: Findings) -> "Figure":
    figure, (losses, quality) = _canvas(NARROW, rows=2)
    log, metric = found.training_log, found.training_metric
    validated = log.dropna(subset=[metric])
    losses.plot(log["epoch"], log["nll"] + log["kl"], ".-", color=_GREY)
    losses.set(ylabel="loss")
    quality.plot(validated["epoch"], validated[metric], ".-", color=_BLUE)
    quality.set(xlabel="epoch", ylabel=metric.replace("_", " "))
    quality.locator_params("x", integer=True, min_n_ticks=1)
    return figure


_BACKTEST_PLOTS: dict[str, Callable[[Backtest], "Figure"]] = {
    "standings": _standings,
    "reliability": _reliability,
    "kinds": _kinds,
}


def _canvas(size: Size, rows: int = 1, grid: Any = "y") -> tuple["Figure", list["Axes"]]:
    from matplotlib.figure import Figure  # Half a second, which a plain forecast is spared.

    figure = Figure(size, layout="constrained")
    panels = list(figure.subplots(rows, sharex=True, squeeze=False).flat)
    for axes in panels:
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.spines["bottom"].set_color(_GREY)
        axes.tick_params(length=0, pad=6, labelsize=9, labelcolor=_SOFT)
        axes.xaxis.label.set(color=_SOFT, size=9)
        axes.yaxis.label.set(color=_SOFT, size=9)
        axes.set_axisbelow(True)
        if grid:
            axes.grid(axis=grid, color="#edf0f3")
    return figure, panels


def _legend(figure: "Figure", columns: int) -> None:
    style = {"frameon": False, "fontsize": 9, "labelcolor": _SOFT, "columnspacing": 1.2}
    figure.legend(loc="outside upper left", ncols=columns, handlelength=1.3, **style)


def _label_dates(axes: "Axes", most: int) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    locator = AutoDateLocator(minticks=2, maxticks=most)
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
