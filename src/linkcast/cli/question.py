"""The flags that say which forecast is wanted."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from linkcast.cli.options import AsOf, Label
from linkcast.errors import LinkcastError

if TYPE_CHECKING:
    from linkcast import Events


@dataclass(frozen=True)
class Question:
    """`Forecaster.forecast`'s arguments."""

    k: Annotated[int, Option("-k", "--k", min=1, help="How many links for each source.")] = 10
    as_of: AsOf = None
    sources: Annotated[
        Path | None, Option(metavar="FILE", help="Only these sources: one id a line.")
    ] = None
    destinations: Annotated[
        Path | None, Option(metavar="FILE", help="Only these destinations: one id a line.")
    ] = None
    per: Annotated[
        Literal["src", "dst"], Option(help="dst gives each destination's likeliest sources.")
    ] = "src"
    new_only: Annotated[bool, Option("--new-only", help="Only pairs that never linked.")] = False
    exclude: Annotated[
        list[str] | None,
        Option(
            metavar="ID|FILE", help="A destination never to list, or a file of them. Repeatable."
        ),
    ] = None
    explain: Annotated[bool, Option("--explain", help="Add a column that says why.")] = False
    label: Label = None

    @property
    def files(self) -> list[Path | None]:
        return [self.sources, self.destinations, *map(Path, self.exclude or [])]

    def about(self, events: "Events") -> dict[str, Any]:
        """The arguments for a model of `events`, checked now so that no fit is wasted."""
        from linkcast.data import read_ids
        from linkcast.fitting.labelling import Labelling
        from linkcast.forecasting.top_k import LIST_LENGTH

        schema, clock = events.schema, events.schema.clock
        if self.as_of is not None and clock.instant(self.as_of) < events.time[-1]:
            raise LinkcastError(
                f"--as-of {self.as_of} is before the log's end, "
                f"{clock.format_instant(events.time[-1])}. Give a later time, or cut the log there."
            )
        return {
            "sources": read_ids(self.sources, schema, "src") if self.sources else None,
            "destinations": read_ids(self.destinations, schema) if self.destinations else None,
            "k": LIST_LENGTH.check("k", self.k),
            "per": self.per,
            "new_only": self.new_only,
            "as_of": self.as_of,
            "exclude": [x for text in self.exclude or [] for x in _ids(text, events)] or None,
            "explain": self.explain,
            "label": Labelling(events, self.label).label,
        }


def _ids(text: str, events: "Events") -> list[Any]:
    from linkcast.data import read_ids

    if events.vocabulary.lookup([text], "dst")[0] >= 0:
        return [text]
    if not os.path.exists(text):  # noqa: PTH110  (A Path raises for a name that is too long.)
        raise LinkcastError(
            f"--exclude {text} is neither a destination in the log nor a file. Check its spelling, "
            "and give the flag once for each id."
        )
    return list(read_ids(text, events.schema))
