"""The report as one HTML file that fetches nothing."""

from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from linkcast.data.tables.windows import window_of
from linkcast.errors import LinkcastError
from linkcast.files import atomic_write
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.horizon import Ticks
from linkcast.fitting.questions import Question
from linkcast.fitting.wording import counted, nouns
from linkcast.report import wording
from linkcast.report.excerpt import ENDS, Excerpt
from linkcast.report.findings import Findings
from linkcast.report.listing import Listing
from linkcast.report.stored_backtest import HasFit
from linkcast.report.verdict import RULES, Verdict

if TYPE_CHECKING:
    from jinja2 import Template

_COLUMNS = ["src", "dst", "rank", "probability", "low", "high", "is_new"]


def write_report(
    forecaster: HasFit,
    path: str | PathLike[str],
    forecast: pd.DataFrame | Excerpt | None = None,
    *,
    backtest: bool = True,
    **question: Any,
) -> None:
    """Writes the page on whether to trust a forecast, with its lists from both ends.

    Args:
        forecaster: A fitted model.
        path: The HTML file.
        forecast: One that the model made. By default it is made now.
        backtest: Whether to run one, unless the model carries one for this question.
        question: The arguments of `Forecaster.forecast`, such as `as_of`, `exclude` and `label`.
    """
    fitted = forecaster.fitted
    with atomic_write(path) as draft:
        if isinstance(forecast, pd.DataFrame):
            question = _question_of(forecast) | _window_of(forecast, fitted) | question
        asked = Question(**question)
        if forecast is None:
            lists = replace(asked.lists(fitted), with_estimates=True)
            forecast = Excerpt.of(lists.top.prediction, asked.per, lists.frames())
        elif isinstance(forecast, pd.DataFrame):
            forecast = Excerpt.of(asked.prediction(fitted), asked.per, [forecast])
        found = Findings.of(fitted, asked, backtest)
        draft.write_text(_render(found, Listing(fitted, asked, forecast)), encoding="utf-8")


def _question_of(forecast: pd.DataFrame) -> dict[str, Any]:
    """The arguments that a forecast was made with, as far as its rows show them."""
    if lacking := [name for name in _COLUMNS if name not in forecast]:
        raise LinkcastError(f"The forecast has no column {lacking[0]!r}. Make it with forecast().")
    if forecast.empty:
        return {}
    per = "dst" if forecast.duplicated(["src", "rank"]).any() else "src"
    return {"per": per, "k": int(forecast["rank"].max()), "new_only": forecast["is_new"].all()}


def _window_of(forecast: pd.DataFrame, fitted: Fitted) -> dict[str, Any]:
    """The `as_of` and the `horizon` of a forecast that knows its window."""
    clock, window = fitted.history.schema.clock, window_of(forecast)
    if window is None or fitted.settings.task == "missing":
        return {}
    start, end = map(clock.instant, window)
    if start < fitted.history.time[-1]:
        raise LinkcastError(
            f"This forecast was made at {window[0]}, and the model has been updated since. "
            "Forecast again, or see how that one fared with check."
        )
    own = fitted.plan.horizon
    unit = own // own.months if own.months else own
    steps = clock.steps_between(start, end, unit)
    horizon = Ticks(steps * unit if clock.after(start, unit, steps) == end else end - start)
    return {"as_of": Ticks(start) if start > fitted.history.time[-1] else None, "horizon": horizon}


def _render(found: Findings, listing: Listing) -> str:
    fitted, question, tested = listing.fitted, listing.question, found.backtest
    period = wording.period(found.clock, found.horizon)
    periods = period.counted(len(tested.windows)).removeprefix("1 ") if tested else ""
    return _template().render(
        settings=fitted.settings,
        notes=fitted.notes,
        silence=question.silence(fitted),
        events=fitted.history.events,
        question=question,
        nouns=dict(zip(ENDS, nouns(fitted.history.schema), strict=True)),
        found=found,
        period=period,
        periods=periods,
        dates=partial(wording.dates, found.clock),
        moment=partial(wording.moment, found.clock),
        backtest=tested if tested and not tested.skipped else None,
        verdict=Verdict.of(tested, periods),
        rules=RULES,
        listing=listing,
        hits=listing.forecast.hits(),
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
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(
        percent=wording.percent, rounded=wording.rounded, counted=counted, whole="{:,}".format
    )
    return environment.get_template("page.html")
