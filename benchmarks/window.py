"""The next window's top 10: auto beside LightGBM, ALS and the best rule, over rolling cut-offs.

python -m benchmarks.window --data DIR --out window.jsonl [--period validation]
"""

from dataclasses import dataclass

import pandas as pd

from benchmarks.grid import Case, mean_and_spread, parse_arguments, run_cases
from benchmarks.window_peers import PEERS
from linkcast import Events, Forecaster
from linkcast.evaluation.window import Rolling
from linkcast.history import History

LOGS = ["wikipedia", "collegemsg", "bitcoin", "enron", "retail"]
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
        peer, rows = PEERS[self.peer](fitted.history, fitted.horizon), []
        for window in self.windows(events, fitted.horizon):
            history = History(events.until(window.start), fitted.history.index.scales)
            outcome = window.judge(peer.top(history, window.start, window.sources, self.k), self.k)
            rows.append(
                outcome.ranking_metrics()
                | (outcome.probability_metrics() if peer.calibrated else {})
            )
        return pd.DataFrame(rows)


def main() -> None:
    args = parse_arguments(__doc__, LOGS, seeds=1)
    ours, rule = WithFirstWindow(period=args.period), {"model": "counts"}
    cases = [
        Case(log, {"model": "auto"}, {}, ours, seed)
        for log in args.logs
        for seed in range(args.seeds)
    ]
    for log in args.logs:
        cases += [
            Case(log, {"model": peer}, rule, ByPeer(period=args.period, peer=peer), 0)
            for peer in PEERS
        ]
        cases.append(Case(log, rule, rule, ours, 0))
    results = run_cases(cases, args).groupby(["log", "model"])[COLUMNS]
    print(results.agg(mean_and_spread).to_string())


if __name__ == "__main__":
    main()
