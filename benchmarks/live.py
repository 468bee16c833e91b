"""Live use: the latency of a small update, of one source's top 10 and of loading, by history.

python -m benchmarks.live                           # 100,000 and 10 million events
"""

import argparse
import logging
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import linkcast as lc
from benchmarks.generated import HORIZON, generated_log, warm_up
from benchmarks.measure import Table
from linkcast.storage import IndexFile

_EVENTS_PER_UPDATE, _LOADS = 5, 3


def milliseconds(call: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - started)


def measure(table: Table, events: int, rounds: int, **settings: Any) -> None:
    log = generated_log(events + rounds * _EVENTS_PER_UPDATE, events // 10)
    model = lc.Forecaster(horizon=HORIZON, **settings).fit(log[:events])
    sources = log["src"][:events].sample(rounds, random_state=0)
    timings = defaultdict(list)
    for start, source in zip(range(events, len(log), _EVENTS_PER_UPDATE), sources, strict=True):
        news = log[start : start + _EVENTS_PER_UPDATE]
        timings[f"update with {len(news)} events"].append(milliseconds(model.update, news))
        timings["top 10 right after it"].append(milliseconds(model.forecast, [news["src"].iloc[0]]))
        timings["top 10 of another source"].append(milliseconds(model.forecast, [source]))
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model"))
        del model
        for call in ("load", "load without an index file"):
            timings[call] = [milliseconds(lc.load, path) for _ in range(_LOADS)]
            IndexFile(path).path.unlink(missing_ok=True)
    for call, times in timings.items():
        table.add(events, call, *np.percentile(times, [50, 99, 100]).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[100_000, 10_000_000])
    parser.add_argument("--rounds", type=int, default=500)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--json", type=Path, help="also write the rows to this file")
    arguments = parser.parse_args()
    settings = {"device": arguments.device}
    logging.getLogger("linkcast").setLevel(logging.ERROR)  # The index file is missed on purpose.
    warm_up(**settings)
    table = Table("history", "call", "p50 ms", "p99 ms", "worst ms", record=arguments.json)
    for events in arguments.events:
        measure(table, events, arguments.rounds, **settings)


if __name__ == "__main__":
    main()
