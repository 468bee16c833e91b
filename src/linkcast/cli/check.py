"""`linkcast check`: how an earlier forecast fared."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from linkcast.cli.options import Horizon, ModelFile, flag
from linkcast.cli.terminal import say

if TYPE_CHECKING:
    from linkcast.fitting.checking import Check


def check(
    model: ModelFile,
    forecast: Annotated[Path, Argument(metavar="FORECAST", help="What forecast or score wrote.")],
    as_of: Annotated[
        str | None, flag("Where its window starts, if the file doesn't say.", metavar="TIME")
    ] = None,
    horizon: Horizon = None,
    force: Annotated[
        bool, Option("--force", help="The window had no events after the history's end.")
    ] = False,
) -> None:
    """Say how an earlier forecast fared, once the model is updated past its window."""
    from linkcast.fitting import checking
    from linkcast.forecaster import load
    from linkcast.report.wording import window_text

    fitted = load(model).fitted
    result, window = checking.check(fitted, forecast, as_of, horizon, force)
    clock, last = fitted.history.schema.clock, fitted.history.time[-1]
    say(f"Window: {window_text(clock, *window)}.")
    if last < window[1]:
        say(f"It is taken to have had no events after {clock.format_instant(last)}.")
    say(*outcome(result))


def outcome(result: "Check") -> tuple[str, str]:
    """A check's result as a sentence, and the style to print it in."""
    from linkcast.report.wording import rounded

    promised, low, high = map(rounded, result[:3])
    side = "within" if result.held else "below" if result.hits < result.low else "above"
    return (
        f"Its {result.rows:,} rows promised {promised} hits, and {result.hits:,} came true: "
        f"{side} the 90% range, {low} to {high}.",
        "" if result.held else "bold yellow",
    )
