"""What one fit gives: other horizons beside fits made for them, and retrieval beside all pairs.

python -m benchmarks.one_fit --data DIR

Each log is fitted to the 70th percentile of its event times.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import linkcast as lc
from benchmarks.logs import STREAMS, read_log
from benchmarks.measure import Table
from benchmarks.window import LOGS
from linkcast.evaluation.outcomes import HeldOutWindow
from linkcast.forecaster import Ticks

_SOURCES, _EXHAUSTED = 2000, 40


def recall_and_total(model: lc.Forecaster, window: HeldOutWindow) -> tuple[float, float]:
    """Recall@10, and the hits that were promised for each that came."""
    asked = {"as_of": Ticks(window.start), "horizon": Ticks(window.end - window.start)}
    outcome = window.judge(model.forecast(window.source_ids(), **asked), 10)
    return outcome.recall(), float(outcome.probability.sum() / outcome.linked.sum())


def agreement(model: lc.Forecaster, per: str) -> float:
    """The share of the top 10's rows that scoring every pair gives too, for a sample of lists."""
    history, other = model.history, "dst" if per == "src" else "src"
    label, time = history.vocabulary.labels, int(history.time[-1]) + 1
    asked = label(np.random.default_rng(0).choice(history.seen_as(per), _EXHAUSTED, replace=False))
    ids = [asked, label(history.known_before(time, other))]
    pairs = pd.MultiIndex.from_product(ids, names=[per, other]).to_frame(index=False)
    if not history.schema.bipartite and history.first_loop >= time:
        pairs = pairs[pairs["src"] != pairs["dst"]]
    best = model.score(pairs[["src", "dst"]]).sort_values("probability").groupby(per).tail(10)
    forecast = model.forecast(**{"sources" if per == "src" else "destinations": asked}, per=per)
    return len(forecast.merge(best, on=["src", "dst"])) / len(best)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds streams/")
    parser.add_argument("--share", type=float, default=0.7, help="of the events, to fit to")
    args = parser.parse_args()
    columns = [f"{x}: {y}" for x in ("¼", "4×") for y in ("recall", "own fit's", "total")]
    table = Table("log", *columns, "agreement by source", "by destination")
    for log in LOGS:
        events = read_log(log, args.data)
        cut = int(events.time[int(args.share * (len(events) - 1))])
        model, cells = lc.Forecaster(horizon=STREAMS[log].horizon).fit(events.until(cut)), []
        for length in (model.horizon // 4, model.horizon * 4):
            # Where the log ends within the window, that much of it is asked about.
            window = HeldOutWindow(events, cut, min(cut + length, int(events.time[-1])), _SOURCES)
            own = model.clone(horizon=Ticks(window.end - cut)).fit(events.until(cut))
            recall, total = recall_and_total(model, window)
            cells += [recall, recall_and_total(own, window)[0], total]
        table.add(log, *cells, agreement(model, "src"), agreement(model, "dst"))


if __name__ == "__main__":
    main()
