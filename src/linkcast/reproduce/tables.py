"""An experiment's results as tables, with the paper's figures in brackets beside ours."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from typing import Any

import pandas as pd

from linkcast.reproduce.experiment import Entry, Experiment
from linkcast.reproduce.results import Results

NOT_RUN = "not run"

_PLACE = ["panel", "row", "column"]


@dataclass(frozen=True)
class Report:
    """An experiment's finished runs, summed up over seeds."""

    experiment: Experiment
    results: Results

    @cached_property
    def points(self) -> pd.DataFrame:
        """A row for each number: its place, `metric`, `mean`, `sd`, `runs` and `published`."""
        ours = pd.DataFrame(x for entry in self.experiment.entries for x in self._points(entry))
        return ours.merge(_published(self.experiment), how="left", on=[*_PLACE, "metric"])

    @property
    def caption(self) -> str:
        quotes = self.points["published"].notna().any()
        return self.experiment.caption + " In brackets: the published figure." * bool(quotes)

    def tables(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """A title and a table of text for each panel and metric."""
        for (panel, metric), points in self.points.groupby(["panel", "metric"], sort=False):
            cells = points.assign(text=[self._text(point) for point in points.itertuples()])
            table = cells.pivot(index="row", columns="column", values="text")
            table = table.loc[points["row"].unique(), points["column"].unique()].fillna("")
            yield ", ".join(filter(None, [panel, metric])), table.reset_index(names="")

    def choices(self) -> list[str]:
        """For each row that had a choice, what its entries chose."""
        made: dict[str, list[str]] = {}
        for entry in self.experiment.entries:
            if choice := self._choice(entry):
                made.setdefault(entry.row, []).append(f"{entry.panel} {entry.column}: {choice}")
        return [f"{row}: {'; '.join(x.strip() for x in found)}." for row, found in made.items()]

    def markdown(self) -> str:
        tables = [
            f"**{title}**\n\n" * bool(title) + _markdown(table) for title, table in self.tables()
        ]
        notes = "\n".join(f"- {line}" for line in self.choices())
        return "\n\n".join(filter(None, [self.caption, *tables, notes])) + "\n"

    def _points(self, entry: Entry) -> Iterator[dict[str, Any]]:
        finished = [run for run in self.results.chosen(entry) if run in self.results]
        measured = [self.results.records[run.key].metrics for run in finished]
        for metric, name in entry.metrics.items():
            values = pd.Series([x.get(name) for x in measured], dtype=float) * self.experiment.scale
            yield {
                **{part: getattr(entry, part) for part in _PLACE},
                "metric": metric,
                "mean": values.mean(),
                "sd": values.std(),
                "is_count": name == "epochs" or name.startswith("links_"),
                "runs": len(finished),
                "planned": len(entry.seeds),
            }

    def _text(self, point: Any) -> str:
        digits = 0 if point.is_count else self.experiment.digits
        if math.isnan(point.mean):
            ours = "–" if point.runs else NOT_RUN
        else:
            spread = "" if math.isnan(point.sd) else f" ± {point.sd:.{digits}f}"
            short = f", n={point.runs}" if point.runs < point.planned else ""
            ours = f"{point.mean:,.{digits}f}{spread}{short}"
        return ours if math.isnan(point.published) else f"{ours} ({point.published:.{digits}f})"

    def _choice(self, entry: Entry) -> str | None:
        best = self.results.chosen(entry)[0]
        if len(entry.choices) == 1 or best not in self.results:
            return None
        varied = [
            f"{name}={value}"
            for name, value in best.settings.items()
            if any(run.settings.get(name) != value for run in entry.choices)
        ]
        tried = sum(run in self.results for run in self.results.trials(entry))
        short = f" ({tried} of {len(entry.choices)} tried)" if tried < len(entry.choices) else ""
        return (", ".join(varied) or best.model) + short


def _published(experiment: Experiment) -> pd.DataFrame:
    with (files(__package__) / f"{experiment.paper}.csv").open(encoding="utf-8") as file:
        table = pd.read_csv(file, keep_default_na=False)
    own = table[table.pop("experiment") == experiment.name]
    return own.melt(_PLACE, var_name="metric", value_name="published")


def _markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
