"""Recall against the share of history kept: `auto` beside the rules.

Whatever the share, the questions are those of the whole log.
"""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import pandas as pd

from benchmarks.grid import Case, parse_arguments, run_cases
from linkcast import Events, Forecaster
from linkcast.evaluation.links import fixed_sample
from linkcast.evaluation.protocol import Metrics
from linkcast.evaluation.window import Rolling
from linkcast.forecaster import Ticks
from linkcast.models import RULES

LOGS = ["collegemsg", "bitcoin", "enron", "wikipedia"]
SHARES = (0.01, 0.03, 0.1, 0.3)

logging.getLogger("linkcast").setLevel(logging.ERROR)  # Unknown sources are the point here.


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


def cases(logs: list[str], period: str, seeds: int) -> Iterator[Case]:
    models = [*(("auto", seed) for seed in range(seeds)), *((rule, 0) for rule in RULES)]
    for share, log, (model, seed) in product(SHARES, logs, models):
        tags = {"share": share, "model": model}
        yield Case(log, tags, {"model": model}, Thinned(share=share, period=period), seed)


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each log and share. The best rule is chosen afresh in each."""
    means = results.pivot_table("recall@10", ["log", "share"], "model")
    rules, events = means.drop(columns="auto"), results.groupby(["log", "share"])["history"].first()
    best = {"best rule": rules.max(axis=1), "which": rules.fillna(0).idxmax(axis=1)}
    return pd.DataFrame({"events": events, "auto": means["auto"], **best})


def main() -> None:
    args = parse_arguments(__doc__, LOGS, seeds=1)
    summary = summarise(run_cases(cases(args.logs, args.period, args.seeds), args))
    print(summary.round(3).to_string())


if __name__ == "__main__":
    main()
