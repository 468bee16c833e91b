"""`surprises`: how well it finds injected anomalies, and its false alarms on untouched logs."""

import argparse
from pathlib import Path

import numpy as np
from scipy.special import logsumexp
from sklearn.metrics import roc_auc_score

from benchmarks import anomalies
from benchmarks.logs import read_log
from benchmarks.measure import Table
from linkcast import Forecaster

LOGS = ["radoslaw", "collegemsg", "bitcoin", "enron", "wikipedia", "mooc", "retail"]
_LEVELS = (0.05, 0.01, 0.001)
_PERIODS = {"test": (0.7, 1.0), "validation": (0.5, 0.7)}
_TADDY_PERIODS = {"test": (0.5, 1.0), "validation": (0.33, 0.5)}


def pair_counts(model: Forecaster, case: anomalies.Injected) -> np.ndarray:
    """How often each event's pair had linked strictly earlier."""
    later = case.later
    earlier = later.groupby(["src", "dst"])["time"].rank(method="min") - 1
    return model.facts(later[["src", "dst"]])["count"].to_numpy() + earlier.to_numpy()


def replay_softmax(model: Forecaster, case: anomalies.Injected) -> np.ndarray:
    """The next-event ranker's log-probability of each destination, among all of the history's."""
    later, others = case.later, case.history.to_frame()["dst"].unique()
    scores = model.replay(later, np.column_stack([later["dst"], np.tile(others, (len(later), 1))]))
    return scores[:, 0] - logsumexp(scores[:, 1:], axis=1)


def detection(args: argparse.Namespace) -> None:
    table = Table("Anomalies", "Method", "AUC", "Share that raise an alarm at 0.01")
    mail, period, seeds = read_log("radoslaw", args.data), _PERIODS[args.period], range(args.seeds)
    kinds = {
        "Radoslaw, recipients replaced": anomalies.replaced_recipients,
        "Radoslaw, bursts": anomalies.bursts,
        "Radoslaw, quiet hours": anomalies.quiet_hours,
    }
    cases = {name: [make(mail, *period, seed) for seed in seeds] for name, make in kinds.items()}
    taddy = [anomalies.taddy(args.data, *_TADDY_PERIODS[args.period], seed) for seed in seeds]
    for name, runs in (cases | {"Bitcoin OTC, TADDY's protocol": taddy}).items():
        peers = [pair_counts, replay_softmax][: 1 + args.replay] if "replaced" in name else []
        model, found = Forecaster().fit(runs[0].history, calibrate=False), []
        for case in runs:
            judged = model.surprises(case.later)
            scores = [judged["p_value"], *(peer(model, case) for peer in peers)]
            areas = [roc_auc_score(case.is_anomaly, -score) for score in scores]
            found.append([*areas, judged["alarm"][case.is_anomaly].mean()])
        *means, caught = np.mean(found, axis=0)
        methods = ["surprises", *(peer.__name__ for peer in peers)]
        for method, mean, spread in zip(methods, means, np.std(found, axis=0), strict=False):
            share = f"{caught:.0%}" if method == "surprises" else "-"
            table.add(name, method, f"{mean:.4f} ± {spread:.4f}", share)


def false_alarms(args: argparse.Namespace) -> None:
    """One fit on the first part of each log, and no refit while the rest is judged."""
    table = Table("Log", "Events", *(f"At {level}" for level in _LEVELS), "At 0.01, by quarter")
    for name in LOGS:
        stop = _PERIODS[args.period][1]
        history, later = anomalies.split(read_log(name, args.data), stop / 2, stop)
        p_value = Forecaster().fit(history, calibrate=False).surprises(later)["p_value"].to_numpy()
        ratios = (f"{np.mean(p_value <= level) / level:.2f}" for level in _LEVELS)
        quarters = (f"{np.mean(part <= 0.01) / 0.01:.2f}" for part in np.array_split(p_value, 4))
        table.add(name, len(later), *ratios, ", ".join(quarters))


def main() -> None:
    parts = {part.__name__: part for part in (detection, false_alarms)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--period", choices=list(_PERIODS), default="test")
    parser.add_argument("--seeds", type=int, default=3, help="Of the injections.")
    parser.add_argument("--replay", action="store_true", help="Also rank by the next-event ranker.")
    args = parser.parse_args()
    parts[args.part](args)


if __name__ == "__main__":
    main()
