"""Running many evaluations side by side, for the benchmarks that are grids of them."""

import argparse
import json
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import as_completed
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from benchmarks.logs import STREAMS, read_log
from linkcast import Forecaster, LinkcastError
from linkcast.evaluation import Protocol
from linkcast.evaluation.compare import run_trial
from linkcast.evaluation.workers import workers

_read_log = cache(read_log)


class Case(NamedTuple):
    """`tags` name the case in the results. `settings` are a Forecaster's."""

    log: str
    tags: dict[str, Any]
    settings: dict[str, Any]
    protocol: Protocol
    seed: int


def parse_arguments(
    description: str,
    logs: Sequence[str],
    seeds: int,
    parents: Sequence[argparse.ArgumentParser] = (),
) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, parents=parents)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds streams/")
    parser.add_argument("--logs", nargs="+", choices=STREAMS, default=logs)
    parser.add_argument("--period", choices=["test", "validation"], default="test")
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--jobs", type=int, default=1, help="worker processes")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--minutes", type=float, default=1e6, help="stop after this long")
    parser.add_argument("--out", type=Path, required=True, help="a .jsonl file of finished cases")
    parser.add_argument("--resume", action="store_true", help="keep the cases that --out holds")
    return parser.parse_args()


def run_cases(cases: Iterable[Case], args: argparse.Namespace) -> pd.DataFrame:
    """A row for each finished case. First seeds run first."""
    args.out.parent.mkdir(parents=True, exist_ok=True)
    with args.out.open("a+" if args.resume else "w+", buffering=1) as file:
        file.seek(0)
        rows = [json.loads(line) for line in file]
        left = [x for x in cases if not any(_name(x).items() <= row.items() for row in rows)]
        for row in _perform_all(sorted(left, key=lambda case: case.seed), args):
            rows.append(row)
            print(json.dumps(row), file=file)
    return pd.DataFrame(rows)


def mean_and_spread(values: pd.Series) -> str:
    spread = f" ± {values.std():.3f}" if values.count() > 1 else ""
    return f"{values.mean():.3f}{spread}" if values.count() else "not run"


def _perform_all(cases: list[Case], args: argparse.Namespace) -> Iterable[dict[str, Any]]:
    with workers(args.jobs) as pool, suppress(TimeoutError):
        futures = {pool.submit(_perform, case, args.data, args.device): case for case in cases}
        for future in as_completed(futures, 60 * args.minutes):
            try:
                yield future.result()
            except LinkcastError as error:
                print(f"{_name(futures[future])} failed: {error}", file=sys.stderr)


def _perform(case: Case, data: Path, device: str) -> dict[str, Any]:
    horizon = STREAMS[case.log].horizon
    model = Forecaster(horizon=horizon, seed=case.seed, device=device, **case.settings)
    _, metrics, seconds = run_trial(_read_log(case.log, data), model, case.protocol)
    return _name(case) | {name: round(value, 5) for name, value in (metrics | seconds).items()}


def _name(case: Case) -> dict[str, Any]:
    return {"log": case.log, **case.tags, "period": case.protocol.period, "seed": case.seed}
