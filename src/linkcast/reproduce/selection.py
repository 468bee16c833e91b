"""Narrowing experiments to some of their cells, and changing how those are run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from linkcast.checks import one_of
from linkcast.errors import LinkcastError
from linkcast.models import AUTO, RULES
from linkcast.reproduce.experiment import Entry, Experiment, Run


@dataclass(frozen=True)
class Selection:
    """Which entries are wanted, and how. An empty filter lets all through."""

    datasets: Sequence[str] = ()
    models: Sequence[str] = ()
    seeds: Sequence[int] = ()
    epochs: int | None = None
    preset: str | None = None
    """For the papers' networks. A cell's own settings win over it."""
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    panels: Sequence[str] = ()

    def apply(self, experiments: Sequence[Experiment]) -> list[Experiment]:
        one_of(["paper"]).or_none.check("preset", self.preset)
        entries = [entry for experiment in experiments for entry in experiment.entries]
        parts = [part for name in self.models for part in name.split("+")]
        _require_among("model", parts, set().union(*(entry.names for entry in entries)))
        for place, given in self._places.items():
            _require_among(place, given, {getattr(entry, place) for entry in entries})
        narrowed = [experiment.only(self._wants) for experiment in experiments]
        if not any(experiment.entries for experiment in narrowed):
            raise LinkcastError("No cell passes all of those filters. Drop one.")
        return [replace(x, entries=[*map(self._adjust, x.entries)]) for x in narrowed]

    @property
    def _places(self) -> dict[str, Sequence[str]]:
        cell = {"row": self.rows, "column": self.columns, "panel": self.panels}
        return {"dataset": self.datasets, **cell}

    def _wants(self, entry: Entry) -> bool:
        in_place = all(getattr(entry, x) in given for x, given in self._places.items() if given)
        of_model = any(set(name.split("+")) <= entry.names for name in self.models)
        return in_place and (of_model or not self.models)

    def _adjust(self, entry: Entry) -> Entry:
        choices = [self._changed(run) for run in entry.choices]
        return replace(entry, choices=choices, seeds=self.seeds or entry.seeds)

    def _changed(self, run: Run) -> Run:
        if self.preset and run.model not in (AUTO, *RULES):
            run = run.using(preset=self.preset)
        return run if self.epochs is None else run.using(epochs=self.epochs)


def _require_among(what: str, given: Sequence[str], known: set[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        what, choices = what.replace("dataset", "data set"), "; ".join(sorted(known - {""}))
        advice = f"Choose from {choices}." if choices else "Drop that filter."
        raise LinkcastError(f"There is no {what} {unknown[0]!r} here. {advice}")
