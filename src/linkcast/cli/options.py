"""Arguments and groups of options that several commands take."""

import json
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from linkcast.errors import LinkcastError

if TYPE_CHECKING:
    from linkcast import Events, Forecaster
    from linkcast.data import Schema

Log = Annotated[Path, Argument(metavar="LOG", help="A table of who linked with whom and when.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file, as --save writes.")]
LogOrModel = Annotated[Path, Argument(metavar="LOG", help="A log, or a model file in its place.")]
Save = Annotated[Path | None, Option(metavar="FILE", help="Save the model, with its history.")]
Out = Annotated[
    Path | None,
    Option("--out", "-o", metavar="FILE", help="A .csv, .parquet or .jsonl file, or - for stdout."),
]
AsOf = Annotated[
    str | None,
    Option(metavar="TIME", help="Where the window starts.", show_default="the history's end"),
]
Json = Annotated[bool, Option("--json", help="Print JSON in place of a table.")]


def flag(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar)


ModelName = Annotated[
    str | None, flag("auto (the default), gsnop, sgrnn, a baseline or a rule.", metavar="NAME")
]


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
        str | None, flag("The source's column: a name, or a position from 0.", metavar="COLUMN")
    ] = None
    dst: Annotated[str | None, flag("The destination's column.", metavar="COLUMN")] = None
    time: Annotated[str | None, flag("The time's column.", metavar="COLUMN")] = None
    features: Annotated[
        list[str] | None, flag("A column of edge features. Repeatable.", metavar="COLUMN")
    ] = None
    where: Annotated[
        str | None, flag('Keep only such rows: "Quantity > 0".', metavar="CONDITION")
    ] = None
    nodes: Annotated[Path | None, flag("A table of node attributes.", metavar="FILE")] = None
    bipartite: Annotated[
        bool | None, flag("Whether sources and destinations are two kinds of node.")
    ] = None
    directed: Annotated[
        bool | None, flag("Whether a link has a direction.", "--directed/--undirected")
    ] = None
    time_unit: Annotated[
        str | None, flag("The unit of numeric times: s, ms, us, ns, d...", metavar="UNIT")
    ] = None
    time_format: Annotated[
        str | None, flag("How dates are written: %d/%m/%Y.", metavar="FORMAT")
    ] = None

    def completed_by(self, schema: "Schema") -> "Reading":
        """These flags, and for the others what a model's first log was read with."""
        features = [feature.column for feature in schema.features]
        first = Reading(*schema.columns, features, schema.where, bipartite=schema.bipartite)
        return replace(first, **_without_gaps(asdict(self)))

    def arguments(self) -> dict[str, Any]:
        """The flags that were given, as keywords of `read_events` and `adopt`."""
        arguments = _without_gaps(asdict(self))
        for name in arguments.keys() & {"src", "dst", "time"}:
            arguments[name] = _column(arguments[name])
        if self.features:
            arguments["features"] = [_column(name) for name in self.features]
        return arguments

    def read(self, log: Path) -> "Events":
        from linkcast.data import read_events

        return read_events(log, **self.arguments())


@dataclass(frozen=True)
class Modelling(Flags):
    """`Forecaster`'s arguments, but for the model's name."""

    horizon: Annotated[
        str | None,
        flag("The window's length: 12h, 7d, 1mo, or a number of time units.", metavar="LENGTH"),
    ] = None
    encoder: Annotated[
        str | None,
        flag("A stream model's encoder: jodie, dysat, tgat, tgn, apan.", metavar="NAME"),
    ] = None
    evidence: Annotated[bool | None, flag("Whether the model sees a pair's own past.")] = None
    epochs: Annotated[int | None, flag("The most epochs to train for.")] = None
    batch_size: Annotated[int | None, flag("Events in a training step.")] = None
    width: Annotated[int | None, flag("The size of a node's embedding.")] = None
    neighbors: Annotated[int | None, flag("How many neighbours an encoder reads.")] = None
    stale: Annotated[bool | None, flag("Share a node's embedding within a batch.")] = None
    option: Annotated[
        list[str] | None,
        flag("Any other option of the model. Repeatable.", metavar="NAME=VALUE"),
    ] = None
    seed: Annotated[int | None, flag("The same seed gives the same result.")] = None
    device: Annotated[str | None, flag("auto, cpu or cuda.", metavar="NAME")] = None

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
