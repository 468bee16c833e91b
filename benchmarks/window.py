"""The next window's top 10: auto beside LightGBM, ALS and the best rule, over rolling cut-offs.

python -m benchmarks.window --data DIR --out window.jsonl [--period validation] [--models als]

`--tune` chooses the settings of ALS again, on the last window before the test period.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.grid import Case, mean_and_spread, parse_arguments, run_cases
from benchmarks.logs import STREAMS, read_log
from benchmarks.peers import ALS, chosen_settings, tune
from benchmarks.window_peers import BoostedTrees, RefittedALS
from linkcast import Events, Forecaster
from linkcast.evaluation.outcomes import HeldOutWindow
from linkcast.evaluation.window import Rolling
from linkcast.history import History

LOGS = ["wikipedia", "collegemsg", "bitcoin", "enron", "retail"]
MODELS = ["auto", "lightgbm", "als", "counts"]
QUESTIONS = {"all": {}, "new": {"new_only": True, "cutoffs": 2}}
COLUMNS = [
    *("first_recall", "recall@10", "recall_new", "recall_repeat", "retrieval_loss"),
    *("first_brier_skill", "brier_skill", "first_calibration_error", "calibration_error"),
    *("calibration_noise", "total_error", "coverage", "band_width", "windows"),
]


@dataclass(frozen=True, kw_only=True)
class WithFirstWindow(Rolling):
    """Also reports the first cut-off alone, which is the 70th percentile of event times, and
    the median error of the total that was promised."""

    def measure(self, events: Events, fitted: Forecaster) -> dict[str, float]:
        table = self.by_window(events, fitted)
        if "hits" in table:
            table["total_error"] = (table["expected_hits"] / table["hits"] - 1).abs().median()
        return self.summarize(table) | table.iloc[0].add_prefix("first_").to_dict()


@dataclass(frozen=True, kw_only=True)
class ByPeer(WithFirstWindow):
    """The same windows and the same judge. The Forecaster gives the history and its retrieval."""

    peer: str
    task: str

    def by_window(self, events: Events, fitted: Forecaster) -> pd.DataFrame:
        terms, state, rows = (fitted.horizon, self.new_only), fitted.fitted, []
        if self.peer == "als":
            peer = RefittedALS(*terms, chosen_settings(self.task, "als"))
        else:
            peer = BoostedTrees(
                fitted.history, *terms, state.learner.context(state.cut()).retrieval
            )
        for window in self.windows(events, fitted.horizon):
            history = History(events.until(window.start), fitted.history.index.scales)
            outcome = window.judge(peer.top(history, window.start, window.sources, self.k), self.k)
            rows.append(
                outcome.ranking_metrics()
                | (outcome.probability_metrics() if peer.calibrated else {})
            )
        return pd.DataFrame(rows)


def cases(logs: list[str], models: list[str], period: str, seeds: int) -> Iterator[Case]:
    for log, (pairs, terms), model in product(logs, QUESTIONS.items(), models):
        protocol, tags = WithFirstWindow(period=period, **terms), {"pairs": pairs, "model": model}
        if model in ("lightgbm", "als"):
            protocol = ByPeer(period=period, peer=model, task=f"{log}-{pairs}", **terms)
        for seed in range(seeds if model == "auto" else 1):
            yield Case(log, tags, {"model": "counts"} if model == "counts" else {}, protocol, seed)


def tune_als(log: str, pairs: str, data: Path) -> None:
    events, protocol = read_log(log, data), Rolling(**QUESTIONS[pairs])
    horizon = events.schema.clock.duration(STREAMS[log].horizon)
    end = protocol.windows(events, horizon)[0].start
    window = HeldOutWindow(events, end - horizon, end, new_only=protocol.new_only)
    history, active = History(events.until(window.start)), np.unique(window.links.src)

    def recall(**settings: float) -> float:
        peer = RefittedALS(horizon, protocol.new_only, settings)
        return window.judge(peer.top(history, window.start, active, 10), 10).recall()

    tune(f"{log}-{pairs}", "als", ALS.grid, recall)


def main() -> None:
    more = argparse.ArgumentParser(add_help=False)
    more.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    more.add_argument("--tune", action="store_true")
    args = parse_arguments(__doc__, LOGS, seeds=1, parents=[more])
    for log, pairs in product(args.logs, QUESTIONS) if "als" in args.models else ():
        if args.tune or not chosen_settings(f"{log}-{pairs}", "als"):
            tune_als(log, pairs, args.data)
    results = run_cases(cases(args.logs, args.models, args.period, args.seeds), args)
    results = results.reindex(columns=["pairs", "log", "model", *COLUMNS])
    results = results.groupby(["pairs", "log", "model"])[COLUMNS]
    print(results.agg(mean_and_spread).to_string())


if __name__ == "__main__":
    main()
