"""Which parts of `auto` earn their place: z, and the regression that adapts it to a log.

python -m benchmarks.ablation --data DIR [--period validation]

Every variant forecasts the same sampled rows of up to six windows, each before it reads it. The
loss is in nats for each true link, summed over activity and links. A seed draws the rows, and the
events that a thinned log keeps.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import linkcast as lc
from benchmarks.grid import mean_and_spread
from benchmarks.logs import STREAMS, read_log
from benchmarks.window import LOGS
from linkcast.forecasting.context import NODE_ROWS, conditions
from linkcast.forecasting.learner import is_informative
from linkcast.forecasting.sampling import Sampler
from linkcast.forecasting.shipped import shipped_processes
from linkcast.retrieval import Cut

VARIANTS = {
    "auto": {},
    "z at its prior": {"use_latent": False},
    "no regression": {"adapt": False},
    "neither": {"use_latent": False, "adapt": False},
}
SIZES = {"1,000 events": 1000, "whole": 10**9}
_ROWS, _JUDGED = 6000, 6


def losses(events: lc.Events, horizon: str, seed: int) -> dict[str, float]:
    fitted = lc.Forecaster(horizon=horizon, seed=seed).fit(events, calibrate=False).fitted
    learner = fitted.learner
    windows = [learner.past_window(*bounds) for bounds in learner.past(fitted.cut())]
    windows, samples, last = list(filter(is_informative, windows)), [], None
    for window in windows:
        sampler, given = Sampler(window), conditions(window, last, window.open_exposure)
        links = sampler.link_rows(_ROWS, Cut.untrained())[0]
        samples.append((given, {"activity": sampler.activity_rows(NODE_ROWS), "link": links}))
        last = window.cutoff.time
    found = dict.fromkeys(VARIANTS, 0.0)
    for (variant, switches), name in product(VARIANTS.items(), ["activity", "link"]):
        process, sums = getattr(shipped_processes(**switches), name), []
        posterior = process.start(samples[0][1][name].inputs.own_features.shape[1])
        for given, sample in samples:
            rows = sample[name]
            posterior, before, _ = process.update(posterior, rows, given)
            logits = before + rows.offset
            sums.append([(np.logaddexp(0, logits) - rows.hits * logits).sum(), rows.hits.sum()])
        loss, hits = np.sum(sums[-_JUDGED:], axis=0)
        found[variant] += loss / hits
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds streams/")
    parser.add_argument("--period", choices=["test", "validation"], default="test")
    parser.add_argument("--seeds", type=int, default=3)
    args, rows = parser.parse_args(), []
    for log in LOGS:
        events = read_log(log, args.data)
        events = events[: int(len(events) * (0.7 if args.period == "validation" else 1))]
        for (size, most), seed in product(SIZES.items(), range(args.seeds)):
            kept = np.sort(np.random.default_rng(seed).permutation(len(events))[:most])
            found = losses(events[kept], STREAMS[log].horizon, seed)
            rises = {name: 100 * (loss / found["auto"] - 1) for name, loss in found.items()}
            rows.append({"size": size, "log": log, "seed": seed, **rises})
    table, others = pd.DataFrame(rows), list(VARIANTS)[1:]
    by_seed = table.groupby(["size", "seed"])[others].mean()
    print("Per cent more log loss than auto's\n")
    print(table.groupby(["size", "log"])[others].agg(mean_and_spread).to_string(), end="\n\n")
    print(by_seed.groupby("size").agg(mean_and_spread).to_string())


if __name__ == "__main__":
    main()
