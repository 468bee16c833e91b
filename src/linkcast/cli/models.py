"""Loading and saving a model for a command, and describing it on the terminal."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from linkcast.cli.options import Modelling, Reading
from linkcast.cli.terminal import heading, say, show_table
from linkcast.distributed import is_follower, on_first
from linkcast.errors import LinkcastError

if TYPE_CHECKING:
    from linkcast import Events, Forecaster
    from linkcast.backtesting import Backtest
    from linkcast.data import Clock

Force = Annotated[
    bool, Option("--force", help="Let --save replace a model that has events which this one lacks.")
]


def load_as_saved(
    path: Path, reading: Reading, modelling: Modelling, **flags: object
) -> "Forecaster":
    """Loads a model, and refuses the flags that only a fit could honour."""
    from linkcast.forecaster import load

    forecaster = load(path, device=modelling.device or "auto")
    clock, settings = forecaster.history.schema.clock, forecaster.settings
    agreed = {
        "--device": True,
        "--seed": modelling.seed == settings.seed,
        "--model": flags.get("model") == settings.model,
        "--horizon": modelling.horizon and clock.duration(modelling.horizon) == forecaster.horizon,
    }
    given = reading.given() + modelling.given() + [f"--{name}" for name in flags if flags[name]]
    if refused := [flag for flag in given if not agreed.get(flag)]:
        raise LinkcastError(
            f"{refused[0]} can't change the saved model {path} ({forecaster.label}, horizon "
            f"{clock.format_duration(forecaster.horizon)}). Leave it out, or fit again from a log."
        )
    return forecaster


def check_save(path: Path | None, events: "Events", force: bool) -> None:
    """Refuses a `--save` that would lose a model file's events. Call it before a fit, too."""
    from linkcast.updating import check_nothing_lost

    if path and not force and not is_follower():
        check_nothing_lost(path, events)


def save_model(forecaster: "Forecaster", path: Path, force: bool) -> None:
    """Saves, unless events would be lost. Under torchrun every process must call this."""
    from linkcast.storage import locked

    def save() -> None:
        with locked(path):
            check_save(path, forecaster.history.events, force)  # An update may have run meanwhile.
            forecaster.save(path)

    on_first(save)


def tell_events(events: "Events") -> None:
    say("The log", "bold")
    for line in events.summary.read:
        say(f"  {line}")


def tell_model(forecaster: "Forecaster", path: Path) -> None:
    history = forecaster.history
    clock = history.schema.clock
    horizon = clock.format_duration(forecaster.horizon)
    say("The model", "bold")
    say(f"  {path} is a saved {forecaster.label} model: horizon {horizon}.")
    say(f"  It holds {len(history):,} events, up to {clock.format_instant(history.time[-1])}.")


def tell_notes(forecaster: "Forecaster") -> None:
    for note in forecaster.notes:
        say(f"  {note}")


def tell_backtest(tested: "Backtest", clock: "Clock") -> None:
    heading(f"Back-test, up to {clock.format_instant(tested.windows[-1].end)}")
    if tested.beats_rules and tested.probabilities_held:
        say(f"  {tested.verdict}\n")
    titles = {
        "label": "model",
        "recall": f"recall@{tested.k}",
        "recall_new": "on new pairs",
        "recall_repeat": "on repeats",
    }
    show_table(tested.table().rename(columns=titles))
