"""`target=` beside `where=`: to learn from all events, or only from those that are forecast.

python -m benchmarks.targets --data DIR [--period validation]
"""

import argparse
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measure import Table
from linkcast import Events, Forecaster, read_events
from linkcast.evaluation.outcomes import HeldOutWindow
from linkcast.evaluation.window import Rolling
from linkcast.forecaster import Ticks


def browsing_log(seed: int, customers: int = 600, products: int = 400, days: int = 140) -> Any:
    """Customers view by taste, and buy some of what they view, days later. Staples are rebought."""
    random = np.random.default_rng(seed)
    appeal = random.normal(size=(customers, 6)) @ random.normal(size=(6, products))
    appeal = 0.7 * appeal + random.normal(size=products)
    customer = np.arange(customers).repeat(random.poisson(random.gamma(2, days / 6, customers)))
    product = (appeal[customer] + random.gumbel(size=(len(customer), products))).argmax(axis=1)
    views = pd.DataFrame({"customer": customer, "product": product})
    views["day"] = random.uniform(0, days, len(views))
    eagerness = random.beta(2, 4, customers)[customer] * random.beta(2, 3, products)[product]
    buys = views[random.random(len(views)) < eagerness]
    buys = buys.assign(day=buys["day"] + random.exponential(5, len(buys)))
    is_staple = (random.random(products) < 0.3)[buys["product"]]
    again = buys[is_staple].assign(day=lambda x: x["day"] + random.normal(21, 3, len(x)))
    once = buys[~is_staple].sort_values("day").drop_duplicates(["customer", "product"])
    bought = pd.concat([buys[is_staple], again, once]).assign(action="buy")
    return pd.concat([views.assign(action="view"), bought]).query("day < @days")


class CommonWindow(HeldOutWindow):
    """Asks only about the sources that have had a target, since `where=` knows no others."""

    @cached_property
    def sources(self) -> np.ndarray:
        return np.unique(self.past.src)


def as_filtered(events: Events) -> Events:
    """What `where=` would have read, on the same clock."""
    kept = events.targets
    return replace(kept, features=kept.features[:, :-1], schema=replace(kept.schema, target=None))


def measure(shown: Events, windows: list[HeldOutWindow], model: Forecaster) -> tuple:
    model.fit(shown.until(windows[0].start))
    outcomes, covered = [], 0
    for window in windows:
        model.update(shown.until(window.start), force=True)
        as_of = Ticks(window.start)
        forecast = model.forecast(window.source_ids(), as_of=as_of)
        outcomes.append(window.judge(forecast, 10))
        _, low, high = model.expected_hits(forecast, as_of=as_of)
        covered += low <= outcomes[-1].linked.sum() <= high
    return (
        float(np.nanmean([outcome.recall() for outcome in outcomes])),
        sum(int(outcome.linked.sum()) for outcome in outcomes),
        sum(float(outcome.probability.sum()) for outcome in outcomes),
        f"{covered} of {len(windows)}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds streams/")
    parser.add_argument("--period", choices=["test", "validation"], default="test")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    table = Table(
        "Log", "Seed", "Read with", "Recall@10", "Hits", "Promised", "Within the 90% range"
    )
    for seed in range(args.seeds):
        logs = {
            "Bitcoin OTC": (args.data / "streams/soc-sign-bitcoinotc.csv.gz", "`2` < 0", "90d"),
            "Generated": (browsing_log(seed), "action == 'buy'", 7),
        }
        for log, (source, condition, horizon) in logs.items():
            events = read_events(source, target=condition)
            protocol = Rolling(period=args.period, cutoffs=6)
            spans = protocol.windows(events, events.schema.clock.duration(horizon))
            windows = [CommonWindow(events, span.start, span.end) for span in spans]
            for way, shown in {"target": events, "where": as_filtered(events)}.items():
                model = Forecaster(horizon=horizon, seed=seed)
                table.add(log, seed, way, *measure(shown, windows, model))


if __name__ == "__main__":
    main()
