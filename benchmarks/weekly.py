"""A year of the weekly job, by the commands: do calibration, file size and time hold?

A generated shop's first year is fitted. Each week of its second is forecast, added by an export of
the last two weeks, and checked. A row sums up a quarter, over the seeds. Start-up is left out.

python -m benchmarks.weekly                         # with --keep 365d
python -m benchmarks.weekly --keep none
"""

import argparse
import logging
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

import pandas as pd
from typer.testing import CliRunner

import linkcast as lc
from benchmarks.generated import warm_up
from benchmarks.measure import Table
from linkcast.cli import app
from linkcast.data import shop_log

_WEEK, _WEEKS = pd.Timedelta(days=7), 52
_MODEL = Path("shop.linkcast")


def cpu_seconds(line: str) -> float:
    started = time.process_time()
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    if result.exit_code:
        raise RuntimeError(f"linkcast {line} failed:\n{result.output}")
    return time.process_time() - started


def year(seed: int, customers: int, keep: str, weeks: int) -> Iterator[dict]:
    log = shop_log(seed, customers, days=2 * 7 * _WEEKS)
    start = log.date.max() - _WEEKS * _WEEK
    lc.Forecaster(horizon="7d").fit(log[log.date <= start]).save(_MODEL)
    for week in range(weeks):
        end = start + (week + 1) * _WEEK
        log[log.date.between(end - 2 * _WEEK, end)].to_csv("export.csv", index=False)
        seconds = cpu_seconds(f"forecast {_MODEL} --out offers.csv")
        seconds += cpu_seconds(f"update {_MODEL} export.csv" + f" --keep {keep}" * (keep != "none"))
        model = lc.load(_MODEL)
        result = model.check("offers.csv")
        sizes = {"events": len(model.events), "kB": _MODEL.stat().st_size / 1000}
        yield {"week": week + 1, "seconds": seconds, "held": result.held} | result._asdict() | sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", default="365d", help="or none")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--customers", type=int, default=300)
    parser.add_argument("--weeks", type=int, default=_WEEKS)
    parser.add_argument("--json", type=Path, help="also write the rows to this file")
    arguments = parser.parse_args()
    logging.getLogger("linkcast").setLevel(logging.ERROR)  # Ids that have aged out are unknown.
    warm_up()
    rows = []
    for seed in range(arguments.seeds):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            rows += year(seed, arguments.customers, arguments.keep, arguments.weeks)
    columns = "weeks", "hits / promised", "in the 90% range", "events", "file kB"
    table, weeks = Table(*columns, "CPU seconds a week", record=arguments.json), pd.DataFrame(rows)
    for _, quarter in weeks.groupby((weeks.week - 1) // 13):
        table.add(
            f"{quarter.week.min()} to {quarter.week.max()}",
            f"{quarter.hits.sum() / quarter.promised.sum():.2f}",
            f"{quarter.held.sum()} of {len(quarter)}",
            *quarter[["events", "kB", "seconds"]].mean().tolist(),
        )


if __name__ == "__main__":
    main()
