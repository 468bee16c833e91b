"""Everything that a command prints. Results go to stdout; progress and errors go to stderr.

Text from a log is never read as markup, and its control characters never reach the terminal.
"""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from linkcast.progress import tracked_by
from linkcast.streams import printable

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

_UNLIMITED = 10_000


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """`| head` ends the messages but not the job, whose files are yet to be written."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


_results = _Console(highlight=False)
_status = _Console(stderr=True, highlight=False)


def say(text: str = "", style: str = "") -> None:
    """Prints a line of results."""
    _results.print(_literal(text, style), soft_wrap=True)


def heading(text: str) -> None:
    say(f"\n{text}", "bold")


def complain(text: str, style: str = "red") -> None:
    """Prints a line on stderr."""
    _status.print(_literal(text, style), soft_wrap=True)


def show_table(frame: "pd.DataFrame", title: str | None = None) -> None:
    """Prints `frame` without its index, numbers to the right. No cell is cut short."""
    if title:
        heading(title)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, kind in frame.dtypes.items():
        table.add_column(_literal(str(name)), justify="right" if kind.kind in "iuf" else "left")
    for row in frame.itertuples(index=False):
        table.add_row(*(_literal(_cell(value)) for value in row))
    options = _results.options.update_width(_UNLIMITED)
    table.width = _results.measure(table, options=options).maximum
    _results.print(table, crop=False)


def leave_stdout_to_data() -> None:
    """Sends the rest of this command's messages to stderr, so that a pipe gets only the table."""
    _results.stderr = True


def fall_silent() -> None:
    """Prints nothing more, as the processes of a distributed job other than the first must."""
    _results.quiet = _status.quiet = True


@contextmanager
def showing_progress() -> Iterator[None]:
    """Shows the library's progress and warnings while a command runs."""
    logger, handler = logging.getLogger("linkcast"), _Warnings()
    logger.addHandler(handler)
    try:
        with tracked_by(_bar):
            yield
    finally:
        _bars.live.stop()
        logger.removeHandler(handler)
        _results.stderr = _results.quiet = _status.quiet = False


class _Warnings(logging.Handler):
    """Shows each warning once."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._shown:
            self._shown.add(message)
            complain(f"Warning: {message}", "yellow")


_bars = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    MofNCompleteColumn(),
    TimeElapsedColumn(),
    console=_status,
    transient=True,
    redirect_stdout=False,
    refresh_per_second=4,
)


def _bar(steps: Iterable[T], description: str, total: int | None) -> Iterator[T]:
    """Shows progress: a bar on a terminal, and in a log file a line for each outermost phase."""
    if _status.is_terminal:
        _bars.start()
    elif not _bars.tasks:
        complain(f"{description}...", "")
    task = _bars.add_task(description, total=total)
    try:
        for step in steps:
            yield step
            _bars.advance(task)
    finally:
        _bars.remove_task(task)
        if not _bars.tasks:
            _bars.live.stop()


def _literal(text: str, style: str = "") -> Text:
    return Text(printable(text, _results.encoding).replace("\t", r"\t"), style)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if value != value:
        return "-"
    return "<0.001" if 0 < value < 0.0005 else f"{value:,.3f}"
