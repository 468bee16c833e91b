"""The one runner: it fills entries, the most important first, until they or the time run out."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from linkcast.checks import COUNT
from linkcast.errors import LinkcastError
from linkcast.evaluation.compare import find_protocol, run_trial
from linkcast.evaluation.workers import workers
from linkcast.forecaster import Forecaster
from linkcast.progress import track
from linkcast.reproduce.datasets import read_dataset
from linkcast.reproduce.diagnostics import latent_metrics, training_metrics
from linkcast.reproduce.experiment import Entry, Run
from linkcast.reproduce.results import Record, Results

logger = logging.getLogger(__name__)


@dataclass
class Runner:
    """Performs the runs that `results` lacks, and adds each as it ends."""

    results: Results
    files: dict[str, Path]
    """The data sets at hand. Entries of others are left alone."""
    device: str = "auto"
    jobs: int = 1
    seconds: float = math.inf
    """Then no run starts. Those under way in worker processes are dropped."""
    failed: dict[str, Run] = field(default_factory=dict, init=False)

    def fill(self, entries: Sequence[Entry]) -> None:
        COUNT.check("jobs", self.jobs)
        deadline = time.monotonic() + self.seconds
        for dataset, path in self.files.items():
            self.results.require_data(dataset, read_dataset(dataset, path).digest())
        perform_all = self._in_turn if self.jobs == 1 else self._in_parallel
        total = len(self.waiting(entries))
        for run, outcome in track(perform_all(entries, deadline), "Running experiments", total):
            self._keep(run, outcome)

    def waiting(self, entries: Sequence[Entry]) -> list[Run]:
        """The runs that can start now. Every entry's first seeds come before any one's tenth."""
        ranked = [
            (entry.priority + math.log2(1 + entry.seeds.index(run.seed)), run)
            for entry in entries
            if entry.dataset in self.files
            for run in self._next_runs(entry)
        ]
        ranked.sort(key=lambda pair: pair[0])
        return list({run.key: run for _, run in ranked}.values())

    def _next_runs(self, entry: Entry) -> list[Run]:
        trials = [run for run in self.results.trials(entry) if self._is_open(run)]
        if trials and len(entry.choices) > 1:
            return trials
        return [run for run in self.results.chosen(entry) if self._is_open(run)]

    def _is_open(self, run: Run) -> bool:
        return run not in self.results and run.key not in self.failed

    def _task(self, run: Run) -> Callable[[], Record]:
        return partial(perform, run, self.files[run.dataset], self.device)

    def _in_turn(
        self, entries: Sequence[Entry], deadline: float
    ) -> Iterator[tuple[Run, Callable[[], Record]]]:
        while time.monotonic() < deadline and (runs := self.waiting(entries)):
            yield runs[0], self._task(runs[0])

    def _in_parallel(
        self, entries: Sequence[Entry], deadline: float
    ) -> Iterator[tuple[Run, Callable[[], Record]]]:
        running: dict[Future[Record], Run] = {}
        with workers(self.jobs) as pool:
            while (left := deadline - time.monotonic()) > 0:
                runs = [run for run in self.waiting(entries) if run not in running.values()]
                for run in runs[: self.jobs - len(running)]:
                    running[pool.submit(self._task(run))] = run
                if not running:
                    return
                for future in wait(running, min(left, 60), FIRST_COMPLETED).done:
                    yield running.pop(future), future.result

    def _keep(self, run: Run, outcome: Callable[[], Record]) -> None:
        try:
            record = outcome()
        except BrokenExecutor as error:
            raise LinkcastError(
                "A worker died, perhaps for lack of memory. Finished runs are kept: "
                "run again with fewer --jobs."
            ) from error
        except (LinkcastError, RuntimeError) as error:  # The latter: torch, out of memory.
            logger.warning("%s failed: %s", run, error)
            self.failed[run.key] = run
        else:
            self.results.add(record)


def perform(run: Run, path: Path, device: str) -> Record:
    events = read_dataset(run.dataset, path)
    model = Forecaster(run.model, seed=run.seed, device=device, **run.settings)
    protocol = find_protocol(run.protocol, **run.options)
    fitted, metrics, seconds = run_trial(events, model, protocol)
    measured = (
        metrics | training_metrics(fitted) | latent_metrics(fitted, events, protocol) | seconds
    )
    kept = {name: float(f"{x:.5g}") for name, x in measured.items() if math.isfinite(x)}
    return Record.made_now(run, events.digest(), device, kept)
