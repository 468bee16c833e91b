"""Looking after a saved model: its events, its past forecasts, erasing, and fitting again."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from linkcast.cli import models
from linkcast.cli.options import Horizon, ModelFile, Modelling, ModelName, Out, flag
from linkcast.cli.output import STDOUT, check_outputs
from linkcast.cli.terminal import say

if TYPE_CHECKING:
    from linkcast import Forecaster
    from linkcast.data import Role
    from linkcast.fitting.checking import Check

_IDS = "An id, or a file with one a line. Repeatable."


def events(model: ModelFile, out: Out = STDOUT) -> None:
    """Export the events that a saved model holds."""
    check_outputs([model], out=out)
    from linkcast.data import write_table
    from linkcast.forecaster import load

    held = load(model).events
    table = held.to_frame()
    for name, column in zip(held.schema.feature_names, held.features.T, strict=True):
        table.insert(table.shape[1], f"{name}_" if name in table else name, column)
    say(f"Wrote {write_table(table, out or STDOUT):,} events.")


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
    """A sentence, and its style."""
    from linkcast.report.wording import rounded

    promised, low, high = map(rounded, result[:3])
    side = "within" if result.held else "below" if result.hits < result.low else "above"
    return (
        f"Its {result.rows:,} rows promised {promised} hits, and {result.hits:,} came true: "
        f"{side} the 90% range, {low} to {high}.",
        "" if result.held else "bold yellow",
    )


def forget(
    model: ModelFile,
    sources: Annotated[list[str] | None, flag(_IDS, "--sources", "--source", metavar="ID")] = None,
    destinations: Annotated[
        list[str] | None, flag(_IDS, "--destinations", "--destination", metavar="ID")
    ] = None,
    before: Annotated[str | None, flag("Events earlier than this.", metavar="TIME")] = None,
    after: Annotated[str | None, flag("Events later than this.", metavar="TIME")] = None,
    missing_ok: Annotated[
        bool, Option("--missing-ok", help="Succeed even if the model holds none of the ids.")
    ] = False,
) -> None:
    """Erase ids with all their events, or a span of time, from a saved model. It is final."""
    from linkcast.forecaster import load
    from linkcast.storage import locked

    with locked(model):
        forecaster = load(model)
        old, ids = forecaster.history, _ids(forecaster, sources, "src")
        others = _ids(forecaster, destinations, "dst")
        forecaster.forget(ids, others, before, after, missing_ok=missing_ok).save(model)
    new = forecaster.history
    say(f"Forgot {len(old) - len(new):,} events and {old.node_count - new.node_count:,} ids.\n")
    models.tell_model(forecaster, model)


def refit(
    file: ModelFile,
    modelling: Modelling,
    model: ModelName = None,
    backtest: Annotated[bool, Option(help="Back-test the new fit, and save the result.")] = True,
) -> None:
    """Fit a saved model again on the history that it holds. Flags change its settings."""
    from linkcast.forecaster import load
    from linkcast.report import add_backtest
    from linkcast.storage import locked

    with locked(file):
        forecaster = load(file, device=modelling.device or "auto")
        forecaster.refit(**modelling.arguments(), **({"model": model} if model else {}))
        has_lists = forecaster.history.schema.has_destinations and forecaster.fitted.calibrated
        tested = add_backtest(forecaster) if backtest and has_lists else None
        forecaster.save(file)
    if tested:
        say(f"{tested.verdict}\n")
    models.tell_model(forecaster, file)
    models.tell_notes(forecaster)


def _ids(forecaster: "Forecaster", given: list[str] | None, role: "Role") -> list[Any] | None:
    """Each text is an id, unless the model lacks it and a file has that name."""
    from os.path import isfile

    from linkcast.data import read_ids

    history, ids = forecaster.history, list[Any]()
    for text in given or ():
        is_file = history.vocabulary.lookup([text], role)[0] < 0 and isfile(text)  # noqa: PTH113
        ids.extend(read_ids(text, history.schema, role) if is_file else [text])
    return ids if given else None
