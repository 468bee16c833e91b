"""What every command shares: groups of options, progress bars and the way it fails."""

import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Any

import typer

from linkcast.cli.terminal import complain, fall_silent, showing_progress
from linkcast.distributed import go_alone, is_follower
from linkcast.errors import LinkcastError

MISTAKE = 2
"""The exit status for a user's mistake."""

_PASSWORD = re.compile(r"(\w:/+[^:/\s]*:)\S*@")  # Of a URL, given where a file belongs.


def as_command(function: Callable[..., None], shared: bool = False) -> Callable[..., None]:
    """`function` as typer takes it. A parameter typed as a dataclass becomes a flag a field.

    Under torchrun only the first process prints, and unless the work is `shared`, only it runs.
    """
    parameters = inspect.signature(function).parameters.values()
    groups = {p.name: p.annotation for p in parameters if is_dataclass(p.annotation)}

    @wraps(function)
    def command(**flags: Any) -> None:
        if is_follower():
            if not shared:
                return
            fall_silent()
        elif not shared:
            go_alone()
        grouped = {name: _gather(group, flags) for name, group in groups.items()}
        try:
            with showing_progress():
                function(**flags, **grouped)
        except LinkcastError as error:
            complain(_PASSWORD.sub(r"\1***@", f"Error: {error}"))
            raise typer.Exit(MISTAKE) from None

    flags = [flag for parameter in parameters for flag in _flags(parameter)]
    command.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
    command.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return command


def _flags(parameter: inspect.Parameter) -> Iterator[inspect.Parameter]:
    group = parameter.annotation
    is_group = isinstance(group, type) and is_dataclass(group)
    for flag in inspect.signature(group).parameters.values() if is_group else [parameter]:
        yield flag.replace(kind=inspect.Parameter.KEYWORD_ONLY)


def _gather(group: Any, flags: dict[str, Any]) -> Any:
    return group(**{field.name: flags.pop(field.name) for field in fields(group)})
