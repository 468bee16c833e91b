"""Accuracy against the share of history kept: `auto` beside the rules. Also draws OUT.png.

Whatever the share, the questions and their candidates are those of the whole log.
"""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.grid import Case, parse_arguments, run_cases
from linkcast import Events, Forecaster
from linkcast.evaluation.links import fixed_sample
from linkcast.evaluation.protocol import Metrics
from linkcast.evaluation.ranking import Ranking
from linkcast.evaluation.splits import Periods
from linkcast.evaluation.window import Rolling
from linkcast.forecaster import Ticks
from linkcast.models import RULES

LOGS = ["collegemsg", "bitcoin", "enron", "wikipedia"]
SHARES = (0.01, 0.03, 0.1, 0.3, 1.0)
NEXT_EVENTS = 1000

logging.getLogger("linkcast").setLevel(logging.ERROR)  # Unknown sources are the point here.


@dataclass(frozen=True, kw_only=True)
class Young(Ranking):
    """Only the latest `share` of the history exists. The next thousand events are ranked."""

    share: float

    def periods(self, events: Events) -> Periods:
        asked = super().periods(events).asked
        past = events.until(int(asked.time[0]) - 1)
        return Periods(past[-math.ceil(self.share * len(past)) :], None, asked[:NEXT_EVENTS])

    def details(self, events: Events, *_: object) -> Metrics:
        return {"history": len(self.periods(events).train)}


@dataclass(frozen=True, kw_only=True)
class Thinned(Rolling):
    """A `share` of the events before the first cut-off was recorded. One window is forecast."""

    share: float

    def fit(self, events: Events, model: Forecaster) -> Forecaster:
        horizon = events.schema.clock.duration(model.settings.horizon)
        past = events.until(self.windows(events, horizon)[0].start)
        kept = past[fixed_sample(len(past), math.ceil(self.share * len(past)))]
        return model.clone().fit(kept, calibrate=model.label not in RULES)

    def measure(self, events: Events, fitted: Forecaster) -> Metrics:
        window = self.windows(events, fitted.horizon)[0]
        forecast = fitted.forecast(window.active_ids(), self.k, as_of=Ticks(window.start))
        return {
            "recall@10": window.judge(forecast, self.k).recall(),
            "history": len(fitted.history),
        }


QUESTIONS = {"mrr": Young, "recall@10": Thinned}


def cases(logs: list[str], period: str, seeds: int) -> Iterator[Case]:
    models = [*(("auto", seed) for seed in range(seeds)), *((rule, 0) for rule in RULES)]
    for share, log, metric, (model, seed) in product(SHARES, logs, QUESTIONS, models):
        tags = {"metric": metric, "share": share, "model": model}
        yield Case(log, tags, {"model": model}, QUESTIONS[metric](share=share, period=period), seed)


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each metric, log and share. The best rule is chosen afresh in each."""
    results = results.assign(value=[row[row["metric"]] for _, row in results.iterrows()])
    place = ["metric", "log", "share"]
    means = results.pivot_table("value", place, "model")
    rules = means.drop(columns="auto")
    best = {"best rule": rules.max(axis=1), "which": rules.fillna(0).idxmax(axis=1)}
    return pd.DataFrame(
        {"events": results.groupby(place)["history"].first(), **means[["auto"]], **best}
    )


def draw(summary: pd.DataFrame) -> Figure:
    logs = list(summary.index.unique("log"))
    figure = Figure(figsize=(3.2 * len(logs), 5.6), layout="constrained")
    grid = figure.subplots(len(QUESTIONS), len(logs), sharex=True, squeeze=False)
    for (metric, log), rows in summary.groupby(["metric", "log"]):
        axes = grid[list(QUESTIONS).index(metric), logs.index(log)]
        shares = rows.index.get_level_values("share")
        axes.plot(shares, rows["auto"], "o-", label="auto")
        axes.plot(shares, rows["best rule"], "s--", color="grey", label="best rule")
        axes.set(title=log, ylabel=metric, xscale="log")
        axes.set_xticks(SHARES, [f"{share:.0%}" for share in SHARES])
    grid[0, 0].legend(frameon=False)
    figure.supxlabel("Share of the history kept: its latest part (above), or at random (below)")
    return figure


def main() -> None:
    args = parse_arguments(__doc__, LOGS, seeds=1)
    summary = summarise(run_cases(cases(args.logs, args.period, args.seeds), args))
    print(summary.round(3).to_string())
    draw(summary).savefig(args.out.with_suffix(".png"), dpi=90)


if __name__ == "__main__":
    main()
