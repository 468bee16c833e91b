"""Arguments and groups of options that several commands take."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from linkcast.errors import LinkcastError

if TYPE_CHECKING:
    from linkcast import Events, Forecaster

Log = Annotated[Path, Argument(metavar="LOG", help="A table of who linked with whom and when.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file, as --save writes.")]
Out = Annotated[
    Path | None,
    Option("--out", "-o", metavar="FILE", help="A .csv, .parquet or .jsonl file, or - for stdout."),
]
AsOf = Annotated[
    str | None,
    Option(metavar="TIME", help="Where the window starts.", show_default="the history's end"),
]
Json = Annotated[bool, Option("--json", help="Print JSON in place of a table.")]


def _reading(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Reading the log")


def _modelling(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="The model")


class Flags:
    """A group of options. `None` stands for a flag that was left out."""

    def given(self: Any) -> list[str]:
        """The flags that the user set."""
        names = [field.name for field in fields(self) if getattr(self, field.name) is not None]
        return [f"--{name.replace('_', '-')}" for name in names]


@dataclass(frozen=True)
class Reading(Flags):
    """`read_events`' arguments."""

    src: Annotated[
        str | None, _reading("The source's column: a name, or a position from 0.", metavar="COLUMN")
    ] = None
    dst: Annotated[str | None, _reading("The destination's column.", metavar="COLUMN")] = None
    time: Annotated[str | None, _reading("The time's column.", metavar="COLUMN")] = None
    features: Annotated[
        list[str] | None, _reading("A column of edge features. Repeatable.", metavar="COLUMN")
    ] = None
    where: Annotated[
        str | None, _reading('Keep only such rows: "Quantity > 0".', metavar="CONDITION")
    ] = None
    nodes: Annotated[Path | None, _reading("A table of node attributes.", metavar="FILE")] = None
    bipartite: Annotated[
        bool | None, _reading("Whether sources and destinations are two kinds of node.")
    ] = None
    directed: Annotated[
        bool | None, _reading("Whether a link has a direction.", "--directed/--undirected")
    ] = None
    time_unit: Annotated[
        str | None, _reading("The unit of numeric times: s, ms, us, ns, d...", metavar="UNIT")
    ] = None
    time_format: Annotated[
        str | None, _reading("How dates are written: %d/%m/%Y.", metavar="FORMAT")
    ] = None

    def read(self, log: Path) -> "Events":
        from linkcast.data import read_events

        arguments = _without_gaps(asdict(self))
        for name in arguments.keys() & {"src", "dst", "time"}:
            arguments[name] = _column(arguments[name])
        if self.features:
            arguments["features"] = [_column(name) for name in self.features]
        return read_events(log, **arguments)


@dataclass(frozen=True)
class Modelling(Flags):
    """`Forecaster`'s arguments, but for the model's name."""

    horizon: Annotated[
        str | None,
        _modelling("The window's length: 7d, 12h, or a number of time units.", metavar="LENGTH"),
    ] = None
    encoder: Annotated[
        str | None,
        _modelling("A stream model's encoder: jodie, dysat, tgat, tgn, apan.", metavar="NAME"),
    ] = None
    evidence: Annotated[bool | None, _modelling("Whether the model sees a pair's own past.")] = None
    epochs: Annotated[int | None, _modelling("The most epochs to train for.")] = None
    batch_size: Annotated[int | None, _modelling("Events in a training step.")] = None
    width: Annotated[int | None, _modelling("The size of a node's embedding.")] = None
    neighbors: Annotated[int | None, _modelling("How many neighbours an encoder reads.")] = None
    stale: Annotated[bool | None, _modelling("Share a node's embedding within a batch.")] = None
    option: Annotated[
        list[str] | None,
        _modelling("Any other option of the model. Repeatable.", metavar="NAME=VALUE"),
    ] = None
    seed: Annotated[int | None, _modelling("The same seed gives the same result.")] = None
    device: Annotated[str | None, _modelling("auto, cpu or cuda.", metavar="NAME")] = None

    def build(self, model: str = "auto", **changes: Any) -> "Forecaster":
        from linkcast.forecaster import Forecaster

        arguments = _without_gaps(asdict(self))
        options = dict(_setting(text) for text in arguments.pop("option", []))
        return Forecaster(model, **(options | arguments | changes))


def _without_gaps(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def _column(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


def _setting(text: str) -> tuple[str, Any]:
    """`NAME=VALUE`, where the value is a number, `true`, `false` or else text."""
    name, separator, value = text.partition("=")
    if not separator:
        raise LinkcastError(f"--option takes NAME=VALUE, as in learning_rate=0.001, not {text!r}.")
    name = name.replace("-", "_")
    try:
        return name, json.loads(value.lower())
    except ValueError:
        return name, value
