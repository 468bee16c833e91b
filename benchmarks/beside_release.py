"""The main job, a command on a saved model and one source's top 10, beside another version.

git worktree add ../released 7ea0e2c
python -m benchmarks.beside_release --data DIR --other ../released/src
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import linkcast
from benchmarks.logs import STREAMS
from benchmarks.measure import Table

_TOP_10 = """
import statistics, timeit, linkcast
model = linkcast.load("model.linkcast")
sources = model.forecast(k=1)["src"][:300]
print(statistics.median(timeit.timeit(lambda: model.forecast([x]), number=1) for x in sources))
"""


def measure(source: Path, log: Path, runs: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments: object) -> tuple[float, str]:
            line, started = [sys.executable, *map(str, arguments)], time.perf_counter()
            variables = os.environ | {"PYTHONPATH": str(source.resolve())}
            printed = subprocess.run(
                line, cwd=folder, env=variables, check=True, capture_output=True, text=True
            ).stdout
            return time.perf_counter() - started, printed

        def command(runs: int, *arguments: object) -> float:
            return statistics.median(run("-m", "linkcast", *arguments)[0] for _ in range(runs))

        command(1, "demo")  # Compiles the kernels.
        outputs = ["--out", "forecast.csv", "--save", "model.linkcast"]
        job = command(runs, "forecast", log.resolve(), "--horizon", "7d", *outputs)
        Path(folder, "one.txt").write_text("1\n")
        saved = command(5, "forecast", "model.linkcast", "--sources", "one.txt")
        every = command(3, "forecast", "model.linkcast", "--out", "forecast.csv")
        return [job, saved, every, 1000 * float(run("-c", _TOP_10)[1])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds streams/")
    parser.add_argument("--other", type=Path, help="the other version's src folder")
    args = parser.parse_args()
    log = args.data / "streams" / STREAMS["collegemsg"].file
    columns = ["forecast LOG, s", "MODEL, one source, s", "MODEL, all, s", "top 10 in Python, ms"]
    table = Table("version", *columns)
    table.add("this", *measure(Path(linkcast.__file__).parents[1], log, runs=3))
    if args.other:
        table.add("other", *measure(args.other, log, runs=1))


if __name__ == "__main__":
    main()
