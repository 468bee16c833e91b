"""The back-test: had the forecast been made a few windows ago, how would it have done?"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linkcast import metrics
from linkcast.checks import COUNT
from linkcast.data import Events, as_events
from linkcast.errors import LinkcastError
from linkcast.evaluation.outcomes import Outcome, Window
from linkcast.evaluation.verdict import Backtest, Bin, Kind, Standing, WindowRow
from linkcast.evaluation.window import roll
from linkcast.forecaster import Forecaster, Ticks
from linkcast.forecasting.horizon import MIN_HORIZONS, choose_horizon, time_step
from linkcast.models import RULES

_LARGEST_SHARE = 0.4
"""Beyond one window, no more of the events are held out, so the refitted model is like the real."""


def backtest(
    events: Any, forecaster: Forecaster, k: int = 10, *, windows: int = 4, sources: int = 2000
) -> Backtest:
    """A copy of `forecaster`, fitted on what precedes the last `windows`, beside the rules.

    At most `sources` sources, a fixed sample, are asked about. A log that allows no back-test
    gives one that says why in `skipped`.
    """
    for name, count in {"k": k, "windows": windows, "sources": sources}.items():
        COUNT.or_none.check(name, count)
    events = as_events(events)
    horizon = choose_horizon(events, forecaster.settings.horizon)
    blank = Backtest(forecaster.label, k, events.schema.clock.format_duration(horizon))
    try:
        held_out = _last_windows(events, horizon, windows, sources)
        past = events.until(held_out[0].start)
        model = forecaster.clone(horizon=Ticks(horizon)).fit(past)
        rows, outcomes = zip(*(_forecast(model, x, k) for x in roll(model, held_out)), strict=True)
    except LinkcastError as reason:
        return replace(blank, skipped=f"There is no back-test, so nothing is checked. {reason}")
    rivals = {
        name: _follow_rule(Forecaster(name, horizon=Ticks(horizon)), past, held_out, k)
        for name in RULES
        if name != model.label
    }
    sampled = len(held_out[-1].known_sources) > sources
    found = replace(blank, windows=list(rows), sampled_sources=sources if sampled else None)
    return _with_probabilities(_with_standings(found, list(outcomes), rivals), list(outcomes))


def _last_windows(events: Events, horizon: int, most: int, sources: int) -> list[Window]:
    first, last = int(events.time[0]), int(events.time[-1])
    room = math.floor((last - first + time_step(events)) / horizon - MIN_HORIZONS)
    if room < 1:
        raise LinkcastError(
            "The log is too short: one needs three horizons of history. "
            "Shorten the horizon, or come back with more events."
        )
    starts = last - horizon * np.arange(min(most, room), 0, -1)
    held_out = 1 - np.searchsorted(events.time, starts, "right") / len(events)
    kept = starts[held_out <= max(_LARGEST_SHARE, held_out[-1])].tolist()
    windows = [Window(events, start, start + horizon, sources) for start in kept]
    if not any(len(window.links) for window in windows):
        raise LinkcastError("No source that was known before the last windows linked in them.")
    return windows


def _forecast(model: Forecaster, window: Window, k: int) -> tuple[WindowRow, Outcome]:
    as_of, clock = Ticks(window.start), window.events.schema.clock
    forecast = model.forecast(window.source_ids(), k, as_of=as_of)
    outcome = window.judge(forecast, k)
    expected_hits, hits_low, hits_high = map(float, model.expected_hits(forecast, as_of=as_of))
    expected_links, links_low, links_high = map(float, model.expected_links(as_of=as_of))
    row = WindowRow(
        start=window.start,
        end=window.end,
        period=f"{clock.format_instant(window.start)} to {clock.format_instant(window.end)}",
        recall=outcome.recall(),
        hits=int(outcome.linked.sum()),
        expected_hits=expected_hits,
        hits_low=hits_low,
        hits_high=hits_high,
        links=window.links_among_known_nodes(),
        expected_links=expected_links,
        links_low=links_low,
        links_high=links_high,
    )
    return row, outcome


def _follow_rule(rule: Forecaster, past: Events, windows: list[Window], k: int) -> list[Outcome]:
    """A rule is judged by its ranking alone, so it needs no calibration and no idle source."""
    rule.fit(past, calibrate=False)
    return [
        window.judge(rule.forecast(window.active_ids(), k, as_of=Ticks(window.start)), k)
        for window in roll(rule, windows)
    ]


def _with_standings(
    found: Backtest, outcomes: list[Outcome], rivals: dict[str, list[Outcome]]
) -> Backtest:
    rules = sorted((_standing(*rival) for rival in rivals.items()), key=lambda x: -x.recall)
    noise = _noise(outcomes, rivals[rules[0].label])
    return replace(found, standings=[_standing(found.label, outcomes), *rules], noise=noise)


def _standing(label: str, outcomes: list[Outcome]) -> Standing:
    means = pd.DataFrame(outcome.ranking_metrics() for outcome in outcomes).mean()
    return Standing(label, **means.to_dict())


def _noise(ours: list[Outcome], theirs: list[Outcome]) -> float:
    """Two standard errors of the mean over windows of the paired gaps in sources' recall."""
    variances = []
    for one, other in zip(ours, theirs, strict=True):
        possible = np.minimum(one.true_links(), one.k)
        gaps = (one.hits() - other.hits())[possible > 0] / possible[possible > 0]
        if len(gaps):
            variances.append(gaps.var(ddof=1) / len(gaps) if len(gaps) > 1 else 1.0)
    return 2 * math.sqrt(sum(variances)) / len(variances)


def _with_probabilities(found: Backtest, outcomes: list[Outcome]) -> Backtest:
    probability = np.concatenate([outcome.probability for outcome in outcomes])
    linked = np.concatenate([outcome.linked for outcome in outcomes])
    bins = zip(*(x.tolist() for x in metrics.reliability(probability, linked)), strict=True)
    return replace(
        found,
        reliability=[Bin(*values) for values in bins],
        kinds=[_kind("new", True, outcomes), _kind("repeated", False, outcomes)],
        brier_skill=metrics.brier_skill(probability, linked),
        calibration_error=metrics.calibration_error(probability, linked),
    )


def _kind(name: str, new: bool, outcomes: list[Outcome]) -> Kind:
    return Kind(
        name,
        true_links=sum(int(x.true_links(new).sum()) for x in outcomes),
        forecast_rows=sum(int(np.sum(x.new == new)) for x in outcomes),
        hits=sum(int(x.hits(new).sum()) for x in outcomes),
        expected_hits=sum(float(x.probability[x.new == new].sum()) for x in outcomes),
    )
