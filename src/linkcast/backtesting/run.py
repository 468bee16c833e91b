"""Running a back-test over the latest past windows."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from linkcast import metrics
from linkcast.backtesting.fold import Fold
from linkcast.backtesting.results import Backtest, Bin, Kind, Standing
from linkcast.checks import COUNT
from linkcast.errors import LinkcastError
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.horizon import MIN_HORIZONS, Ticks
from linkcast.fitting.questions import Question
from linkcast.forecasting.labels import only_targets
from linkcast.history import History
from linkcast.metrics.lists import Outcome

WINDOWS, LISTS = 4, 1000

_LARGEST_SHARE = 0.4
"""Beyond one window, no more of the events are held out, so the model then is like today's."""
_SEARCHED = 12
"""How many horizons back windows are sought, past those in which the log is closed."""


def run_backtest(
    fitted: Fitted, question: Question, windows: int = WINDOWS, lists: int = LISTS
) -> Backtest:
    """Back-tests a question on the last `windows`, for at most `lists` nodes, beside the rules.

    The default model forecasts each window before it learns from it, so its own fit serves. A
    model with weights of its own is fitted again, on what precedes those windows. A log that
    allows no back-test gives one that says why in `skipped`.
    """
    COUNT.check("windows", windows)
    COUNT.check("sources", lists)
    label, clock = fitted.settings.label, fitted.history.schema.clock
    length = question.length(fitted)
    blank = Backtest(label, int(question.k), clock.format_duration(length), question.summary())
    try:
        cuts = _last_cuts(fitted, length, windows)
        blind = _unaware_of(fitted, cuts[0])
        predictions = [blind.prediction(cut, clock.after(cut, length)) for cut in cuts]
        folds = [Fold(prediction, question, lists) for prediction in predictions]
        if not any(len(fold.links[0]) for fold in folds):
            raise LinkcastError("None of the links that are asked for came in the last windows.")
        rows, outcomes = map(list, zip(*(fold.forecast() for fold in folds), strict=True))
    except LinkcastError as reason:
        return blank.impossible(reason)
    counted = only_targets(blind.history)
    by_window = [fold.rules(counted) for fold in folds]
    rivals = {name: [rules[name] for rules in by_window] for name in by_window[0] if name != label}
    sampled = lists if len(folds[-1].population) > lists else None
    found = replace(blank, windows=rows, sampled_sources=sampled)
    return _with_probabilities(_with_standings(found, outcomes, rivals), outcomes)


def _last_cuts(fitted: Fitted, length: int, most: int) -> list[int]:
    """The cut-offs of the latest windows that have events, on the fit's own grid."""
    history, plan, clock = fitted.history, fitted.plan, fitted.history.schema.clock
    if fitted.settings.task == "missing":
        raise LinkcastError("A back-test is for task='forecast'.")
    first, last = history.time[[0, -1]].tolist()
    newest = clock.steps_between(plan.origin, clock.after(last, length, -1), plan.horizon)
    cuts = clock.after(plan.origin, plan.horizon, newest - np.arange(_SEARCHED)[::-1])
    cuts = cuts[cuts - first + fitted.step >= MIN_HORIZONS * plan.horizon]
    if not len(cuts):
        raise LinkcastError(
            "The log is too short: one needs three horizons of history. "
            "Shorten the horizon, or come back with more events."
        )
    before = history.count_before(cuts + 1)
    has_events = history.count_before(clock.after(cuts, length) + 1) > before
    held_out = 1 - before / len(history)
    usable = has_events & (held_out <= max(_LARGEST_SHARE, held_out[has_events].min(initial=1)))
    return (cuts[usable][-most:] if usable.any() else cuts[-1:]).tolist()


def _unaware_of(fitted: Fitted, cut: int) -> Fitted:
    """A fit that holds the whole history, but has no weights that learned from it after `cut`."""
    if fitted.calibrated and not fitted.log and not fitted.stacking.slope:
        return fitted
    settings = replace(fitted.settings, horizon=Ticks(fitted.plan.horizon))
    events = fitted.history.events
    earlier = Fitted.fit(settings, events.until(cut))
    return replace(earlier, history=History(events, earlier.history.index.scales))


def _with_standings(
    found: Backtest, outcomes: list[Outcome], rivals: dict[str, list[Outcome]]
) -> Backtest:
    rules = sorted((_standing(*rival) for rival in rivals.items()), key=lambda x: -x.recall)
    noise = _noise(outcomes, rivals[rules[0].label])
    return replace(found, standings=[_standing(found.label, outcomes), *rules], noise=noise)


def _standing(label: str, outcomes: list[Outcome]) -> Standing:
    means = pd.DataFrame(outcome.ranking_metrics() for outcome in outcomes).mean()
    hits, new_hits = (sum(int(x.hits(new).sum()) for x in outcomes) for new in (None, True))
    return Standing(label, **means.to_dict(), hits=hits, new_hits=new_hits)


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
