"""Do `low` and `high` cover the true probability? On generated logs, where it is known.

Beside auto: a plain calibrator (isotonic regression of auto's score on the last window, with
Wilson intervals) and a small ensemble (five seeds of auto, mean ± 1.645 standard deviations).
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from sklearn.isotonic import IsotonicRegression

from linkcast import Forecaster
from linkcast.evaluation.workers import workers
from linkcast.forecasting.overdispersion import Z90
from tests.logs import all_pairs, poisson_log

USERS, ITEMS, WEEK = 200, 60, pd.Timedelta("7D")
PAIRS = all_pairs([f"u{n}" for n in range(USERS)], [f"i{n}" for n in range(ITEMS)])
SCENARIOS = {"steady": (84, 0.0), "short": (21, 0.0), "drifting": (84, 0.3)}
"""Days of history, and the weekly step of the whole log's logarithmic level."""


def generate(scenario: str, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    days, step = SCENARIOS[scenario]
    random = np.random.default_rng(seed)
    spreads = {(USERS, 1): 0.7, (ITEMS,): 0.7, (USERS, ITEMS): 1.0}
    rates = 0.003 * np.exp(sum(random.normal(0, std, shape) for shape, std in spreads.items()))
    level = np.exp(random.normal(0, step, days // 7 + 1).cumsum())
    log = poisson_log(rates, days, seed, lambda day: level[day // 7])
    return log, -np.expm1(-7 * level[-1] * rates).ravel()


def fit(log: pd.DataFrame, seed: int) -> Forecaster:
    return Forecaster(horizon="7d", seed=seed, device="cpu").fit(log)


def plain_calibrator(log: pd.DataFrame) -> np.ndarray:
    is_last_week = log.time > log.time.max() - WEEK
    model = Forecaster(horizon="7d", device="cpu").fit(log[~is_last_week], calibrate=False)
    scores = model.raw_scores(PAIRS)
    linked = pd.MultiIndex.from_frame(PAIRS).isin(log[is_last_week].set_index(["src", "dst"]).index)
    steps = IsotonicRegression(out_of_bounds="clip").fit(scores, linked)
    heights, sizes = np.unique(steps.predict(scores), return_counts=True)
    p = steps.predict(model.update(log[is_last_week]).raw_scores(PAIRS))
    n = sizes[np.searchsorted(heights, p).clip(max=len(sizes) - 1)]
    center, reach = p + Z90**2 / (2 * n), Z90 * np.sqrt(p * (1 - p) / n + (Z90 / (2 * n)) ** 2)
    return np.stack([p, *((center + side * reach) / (1 + Z90**2 / n) for side in (-1, 1))])


def judge(scenario: str, seed: int) -> list[dict]:
    log, truth = generate(scenario, seed)
    scores = [fit(log, member).score(PAIRS) for member in range(5)]
    members = np.stack([frame.probability for frame in scores])
    mean, reach = members.mean(axis=0), Z90 * members.std(axis=0, ddof=1)
    methods = {
        "auto": scores[0][["probability", "low", "high"]].to_numpy().T,
        "plain calibrator": plain_calibrator(log),
        "ensemble of 5": np.stack([mean, mean - reach, mean + reach]),
    }
    rows = []
    for method, (probability, low, high) in methods.items():
        covered = (low <= truth) & (truth <= high)
        top = np.argsort(-probability)[: 10 * USERS]
        rows.append(
            {
                "scenario": scenario,
                "method": method,
                "coverage": covered.mean(),
                "coverage_likeliest": covered[top].mean(),
                "width": (high - low).mean(),
                "error": np.abs(probability - truth).mean(),
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="worker processes")
    args = parser.parse_args()
    with workers(args.jobs) as pool:
        trials = [pool.submit(judge, *case) for case in product(SCENARIOS, range(args.seeds))]
        rows = [row for trial in trials for row in trial.result()]
    print(pd.DataFrame(rows).groupby(["scenario", "method"]).mean().round(3).to_string())


if __name__ == "__main__":
    main()
