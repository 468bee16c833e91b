"""Finished runs, kept in a JSON Lines file so that a stopped experiment goes on."""

import json
import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from linkcast.errors import LinkcastError
from linkcast.evaluation.protocol import Metrics
from linkcast.files import atomic_write
from linkcast.reproduce.experiment import Entry, Run
from linkcast.reproduce.versions import code_version, revision
from linkcast.storage import locked


@dataclass(frozen=True)
class Record:
    """A finished run."""

    run: Run
    data: str
    """The digest of the events."""
    device: str
    metrics: Metrics
    version: str = ""
    """Of the code that made it."""
    revision: int | None = None

    @classmethod
    def made_now(cls, run: Run, data: str, device: str, metrics: Metrics) -> Self:
        return cls(run, data, device, metrics, code_version(), revision(run))

    @property
    def is_current(self) -> bool:
        return self.revision == revision(self.run)


class Results:
    """The current records of a file. The others count as not run, and a rerun replaces them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._keep(self._read())

    def __contains__(self, run: Run) -> bool:
        return run.key in self.records

    @property
    def datasets(self) -> set[str]:
        return {record.run.dataset for record in self.records.values()}

    def add(self, record: Record) -> None:
        """Other processes may be adding to the same file."""
        with locked(self.path):
            records = self._read() | {record.run.key: record}
            lines = [json.dumps(asdict(x), separators=(",", ":")) for x in records.values()]
            with atomic_write(self.path) as temporary:
                temporary.write_text("\n".join(lines) + "\n", encoding="utf-8")
        self._keep(records)

    def trials(self, entry: Entry) -> list[Run]:
        """The runs that `entry` chooses among."""
        return [replace(run, seed=entry.seeds[0]) for run in entry.choices]

    def chosen(self, entry: Entry) -> list[Run]:
        """The best finished choice, on each of the entry's seeds."""

        def merit(run: Run) -> float:
            metrics = self.records[run.key].metrics if run in self else {}
            return metrics.get(entry.chosen_by, -math.inf)

        best = max(self.trials(entry), key=merit)
        return [replace(best, seed=seed) for seed in entry.seeds]

    def require_data(self, dataset: str, digest: str) -> None:
        if any(x.run.dataset == dataset and x.data != digest for x in self.records.values()):
            raise LinkcastError(
                f"{self.path} holds results for another copy of {dataset}. Choose another --out."
            )

    def _keep(self, records: dict[str, Record]) -> None:
        self.records = {key: record for key, record in records.items() if record.is_current}
        self.outdated = len(records) - len(self.records)

    def _read(self) -> dict[str, Record]:
        if not self.path.exists():
            return {}
        try:
            saved = map(json.loads, self.path.read_text(encoding="utf-8").splitlines())
            records = [Record(**fields | {"run": Run(**fields["run"])}) for fields in saved]
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise LinkcastError(
                f"{self.path} isn't a file of results ({error}). Move it, or choose another --out."
            ) from error
        return {record.run.key: record for record in records}
