"""The report as one HTML file that fetches nothing."""

import base64
import io
from functools import reduce
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from linkcast.files import atomic_write
from linkcast.fitting.answers import pair_facts
from linkcast.fitting.questions import Question
from linkcast.report import plots, wording
from linkcast.report.findings import MOST_ROWS, Findings, Forecaster, likeliest

if TYPE_CHECKING:
    from jinja2 import Template
    from matplotlib.figure import Figure

_RULES = {
    "edgebank": "pairs that linked before",
    "recency": "the most recent partners",
    "popularity": "whatever is popular",
    "counts": "the most frequent partners",
    "katz": "strong and indirect ties",
}


def write_report(
    forecaster: Forecaster,
    path: str | PathLike[str],
    forecast: pd.DataFrame | None = None,
    *,
    as_of: Any = None,
    backtest: bool = True,
    horizon: Any = None,
) -> None:
    """Writes the page for `forecast`, made `as_of` that time; by default every source's top 10.

    With `backtest`, one is run unless the forecaster carries one.
    """
    with atomic_write(path) as draft:
        if forecast is None:
            forecast = reduce(
                likeliest, Question(as_of=as_of, horizon=horizon).lists(forecaster.fitted).frames()
            )
        page = _render(
            forecaster, Findings.of(forecaster, as_of, backtest, horizon), likeliest(forecast)
        )
        draft.write_text(page, encoding="utf-8")


def _render(forecaster: Forecaster, found: Findings, forecast: pd.DataFrame) -> str:
    drawn = plots.draw(found) | {"narrow_activity": plots.draw_activity(found, plots.NARROW)}
    events = forecaster.fitted.history.events
    return _template().render(
        label=forecaster.fitted.settings.label,
        seed=forecaster.fitted.settings.seed,
        notes=forecaster.fitted.notes,
        events=events,
        ends=_column_titles(events.schema.columns),
        found=found,
        window=wording.window_text(found.clock, *found.window),
        backtest=found.backtest,
        rules=_RULES,
        images={name: _data_uri(figure) for name, figure in drawn.items()},
        rows=list(_with_facts(forecast, forecaster, found).itertuples()),
        most_rows=MOST_ROWS,
    )


def _template() -> "Template":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=wording.percent, rounded=wording.rounded, counted=wording.counted
    )
    return environment.get_template("page.html")


def _column_titles(columns: tuple[str, ...]) -> tuple[str, ...]:
    return ("source", "destination") if columns[0].isdecimal() else columns[:2]


def _with_facts(forecast: pd.DataFrame, forecaster: Forecaster, found: Findings) -> pd.DataFrame:
    facts = pair_facts(forecaster.fitted.history, forecast)
    ages = found.clock.values(found.window[0]) - facts["last"].to_numpy()
    if found.clock.dated:
        ages = ages / np.timedelta64(1, "s")
    pairs = zip(facts["count"].tolist(), ages.tolist(), strict=True)
    return forecast.assign(facts=[wording.pair_facts(*pair, found.clock) for pair in pairs])


def _data_uri(figure: "Figure") -> str:
    import matplotlib

    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "linkcast"}):  # The same page every time.
        figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
