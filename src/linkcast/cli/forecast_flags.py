"""The flags that say which forecast is wanted."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from linkcast.cli.ids import ids_in, is_file
from linkcast.cli.options import AsOf, Label, flag
from linkcast.errors import LinkcastError

if TYPE_CHECKING:
    from linkcast import Events


def _ids(help: str, *names: str) -> Any:
    return flag(f"{help}, or a file with one a line. Repeatable.", *names, metavar="ID|FILE")


@dataclass(frozen=True)
class ForecastFlags:
    """`Forecaster.forecast`'s arguments."""

    k: Annotated[int, Option("-k", "--k", min=1, help="How many links for each source.")] = 10
    as_of: AsOf = None
    sources: Annotated[list[str] | None, _ids("A source to list for", "--sources", "--source")] = (
        None
    )
    destinations: Annotated[
        list[str] | None, _ids("A destination to choose from", "--destinations", "--destination")
    ] = None
    per: Annotated[
        Literal["src", "dst"], Option(help="dst gives each destination's likeliest sources.")
    ] = "src"
    new_only: Annotated[bool, Option("--new-only", help="Only pairs that never linked.")] = False
    exclude: Annotated[list[str] | None, _ids("A destination never to list")] = None
    explain: Annotated[bool, Option("--explain", help="Add a column that says why.")] = False
    label: Label = None

    @property
    def files(self) -> list[Path]:
        """What no output may replace."""
        texts = *(self.sources or ()), *(self.destinations or ()), *(self.exclude or ())
        return [Path(text) for text in texts if is_file(text)]

    def arguments(self, events: "Events") -> dict[str, Any]:
        """The arguments for a model of `events`, checked now so that no fit is wasted."""
        from linkcast.fitting.labelling import Labelling
        from linkcast.forecasting.top_k import LIST_LENGTH

        clock = events.schema.clock
        if self.as_of is not None and clock.instant(self.as_of) < events.time[-1]:
            raise LinkcastError(
                f"--as-of {self.as_of} is before the log's end, "
                f"{clock.format_instant(events.time[-1])}. Give a later time, or cut the log there."
            )
        return {
            "sources": ids_in(self.sources, events, "src", "--sources"),
            "destinations": ids_in(self.destinations, events, "dst", "--destinations"),
            "k": LIST_LENGTH.check("k", self.k),
            "per": self.per,
            "new_only": self.new_only,
            "as_of": self.as_of,
            "exclude": ids_in(self.exclude, events, "dst", "--exclude") or None,
            "explain": self.explain,
            "label": Labelling(events, self.label).label,
        }
