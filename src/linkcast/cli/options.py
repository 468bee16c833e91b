"""Arguments and groups of options that several commands take."""

import json
import re
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from linkcast.errors import LinkcastError

if TYPE_CHECKING:
    from linkcast import Events, Forecaster

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file, as --save writes.")]
Save = Annotated[Path | None, Option(metavar="FILE", help="Save the model, with its history.")]
Out = Annotated[
    Path | None,
    Option("--out", "-o", metavar="FILE", help="A .csv, .parquet or .jsonl file, or - for stdout."),
]
AsOf = Annotated[
    str | None,
    Option(metavar="TIME", help="Where the window starts.", show_default="the history's end"),
]
Horizon = Annotated[
    str | None,
    Option(metavar="LENGTH", help="The window's length.", show_default="the model's own"),
]
PairsFile = Annotated[Path, Argument(metavar="PAIRS", help="A table of sources and destinations.")]
Label = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="A text attribute to show beside the ids. Repeatable."),
]
Json = Annotated[bool, Option("--json", help="Print JSON in place of a table.")]


def flag(help: str, *names: str, metavar: str | None = None) -> Any:
    """Declares an option, by default under its parameter's name."""
    return Option(*names, help=help, metavar=metavar)


ModelName = Annotated[
    str | None, flag("auto (the default), gsnop, sgrnn, a baseline or a rule.", metavar="NAME")
]


@dataclass(frozen=True)
class Log:
    """The arguments that say where the log is. They are text, as a `Path` would spoil a URL."""

    parts: Annotated[
        list[str],
        Argument(metavar="LOG...", help="Files, a folder, a glob or a database's URL."),
    ]

    @property
    def source(self) -> str | list[str]:
        return self.parts[0] if len(self.parts) == 1 else self.parts

    @property
    def files(self) -> list[Path]:
        """What no output may replace."""
        from linkcast.data.tables.sources import files_of

        paths = (Path(re.sub("^sqlite:///", "", part)) for part in self.parts)
        return [file for path in paths for file in files_of(path)]


@dataclass(frozen=True)
class LogOrModel(Log):
    """The same, where a model file may be given in place of the log."""

    parts: Annotated[
        list[str],
        Argument(metavar="LOG...", help="Files, a folder, a glob, a database's URL or a model."),
    ]

    @property
    def model(self) -> Path | None:
        from linkcast.storage import is_model_file

        path = Path(self.parts[0])
        saved = len(self.parts) == 1 and (path.suffix == ".linkcast" or is_model_file(path))
        return path if saved else None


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
        list[str] | None,
        flag("The source's column: a name, or a position from 0.", metavar="COLUMN"),
    ] = None
    dst: Annotated[
        list[str] | None,
        flag("The destination's column. Repeat it for to and cc.", metavar="COLUMN"),
    ] = None
    no_dst: Annotated[bool | None, flag("The log has no destinations.", "--no-dst")] = None
    time: Annotated[
        list[str] | None,
        flag("The time's column. Repeat it for a date and an hour.", metavar="COLUMN"),
    ] = None
    features: Annotated[
        list[str] | None, flag("A column of edge features. Repeatable.", metavar="COLUMN")
    ] = None
    where: Annotated[
        str | None, flag('Keep only such rows: "Quantity > 0".', metavar="CONDITION")
    ] = None
    target: Annotated[
        str | None,
        flag("Learn from all rows, and forecast such: \"action == 'buy'\".", metavar="CONDITION"),
    ] = None
    src_attributes: Annotated[
        list[str] | None, flag("A column that describes the source. Repeatable.", metavar="COLUMN")
    ] = None
    dst_attributes: Annotated[
        list[str] | None,
        flag("A column that describes the destination. Repeatable.", metavar="COLUMN"),
    ] = None
    nodes: Annotated[
        list[Path] | None, flag("A table of node attributes. Repeatable.", metavar="FILE")
    ] = None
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
    split: Annotated[
        str | None,
        flag("What parts several ids in one cell.", "--split", "--split-ids", metavar="TEXT"),
    ] = None
    sep: Annotated[str | None, flag("The separator: ; or tab or space.", metavar="TEXT")] = None
    encoding: Annotated[str | None, flag("The text's encoding: cp1251.", metavar="NAME")] = None
    header: Annotated[bool | None, flag("Whether the table has a header.")] = None
    header_line: Annotated[int | None, flag("The header's line, from 0.", metavar="N")] = None
    sheet: Annotated[str | None, flag("A workbook's sheet.", metavar="NAME")] = None
    query: Annotated[str | None, flag("What to ask a database for.", metavar="SQL")] = None

    def arguments(self) -> dict[str, Any]:
        """The flags that were given, as keywords of `read_events` and `read_with_schema`."""
        arguments = _without_gaps(asdict(self))
        if arguments.pop("no_dst", False) and arguments.setdefault("dst", False):
            raise LinkcastError("--dst and --no-dst contradict each other. Leave one out.")
        if "header_line" in arguments:
            arguments["header"] = arguments.pop("header_line")
        return arguments

    def read(self, log: Log, label: list[str] | None = None) -> "Events":
        from linkcast.data import read_events

        return read_events(log.source, label=label, **self.arguments())


@dataclass(frozen=True)
class Modelling(Flags):
    """`Forecaster`'s arguments, but for the model's name."""

    horizon: Annotated[
        str | None,
        flag("The window's length: 12h, 7d, 1mo, or a number of time units.", metavar="LENGTH"),
    ] = None
    encoder: Annotated[
        str | None,
        flag("A stream model's encoder: jodie, dysat, tgat, tgn, apan, tpnet.", metavar="NAME"),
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

        return Forecaster(model, **(self.arguments() | changes))

    def arguments(self) -> dict[str, Any]:
        """The flags that were given, as keywords of `Forecaster`."""
        arguments = _without_gaps(asdict(self))
        return dict(_setting(text) for text in arguments.pop("option", [])) | arguments


def _without_gaps(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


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
