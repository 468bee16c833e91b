"""The next window's top 10: auto beside LightGBM, ALS and the best rule, over rolling cut-offs.

python -m benchmarks.window --data DIR --out window.jsonl [--period validation]
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import pandas as pd

from benchmarks.grid import Case, mean_and_spread, parse_arguments, run_cases
from benchmarks.window_peers import PEERS
from linkcast import Events, Forecaster
from linkcast.evaluation.window import Rolling
from linkcast.history import History

LOGS = ["wikipedia", "collegemsg", "bitcoin", "enron", "retail"]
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
    """The same windows and the same judge. A rule's Forecaster only carries the history."""

    peer: str

    def by_window(self, events: Events, fitted: Forecaster) -> pd.DataFrame:
        peer, rows = PEERS[self.peer](fitted.history, fitted.horizon, self.new_only), []
        for window in self.windows(events, fitted.horizon):
            history = History(events.until(window.start), fitted.history.index.scales)
            outcome = window.judge(peer.top(history, window.start, window.sources, self.k), self.k)
            rows.append(
                outcome.ranking_metrics()
                | (outcome.probability_metrics() if peer.calibrated else {})
            )
        return pd.DataFrame(rows)


def cases(logs: list[str], period: str, seeds: int) -> Iterator[Case]:
    rule = {"model": "counts"}
    for log, (pairs, terms) in product(logs, QUESTIONS.items()):
        ours, tags = WithFirstWindow(period=period, **terms), {"pairs": pairs}
        for seed in range(seeds):
            yield Case(log, tags | {"model": "auto"}, {}, ours, seed)
        for peer in PEERS:
            theirs = ByPeer(period=period, peer=peer, **terms)
            yield Case(log, tags | {"model": peer}, rule, theirs, 0)
        yield Case(log, tags | rule, rule, ours, 0)


def main() -> None:
    args = parse_arguments(__doc__, LOGS, seeds=1)
    results = run_cases(cases(args.logs, args.period, args.seeds), args)
    results = results.groupby(["pairs", "log", "model"])[COLUMNS]
    print(results.agg(mean_and_spread).to_string())


if __name__ == "__main__":
    main()
