"""Adding events to a model file."""

from typing import Annotated, Literal

from typer import Argument, Option

from linkcast.cli.models import tell_events, tell_model
from linkcast.cli.options import Log, ModelFile, Reading
from linkcast.cli.terminal import say

NewLog = Annotated[
    list[str] | None, Argument(metavar="LOG", help="The new events. Optional with --nodes.")
]
Overlap = Annotated[
    Literal["skip", "append", "replace"],
    Option(
        help="Skip or append the copies of rows already held, or let the log replace its whole "
        "span, with its corrections and deletions."
    ),
]
Force = Annotated[bool, Option("--force", help="Take a log that would be refused as doubtful.")]


def update(
    model: ModelFile,
    reading: Reading,
    log: NewLog = None,
    overlap: Overlap = "skip",
    force: Force = False,
) -> None:
    """Add a log's events to a saved model, without training. It is read as the first log was."""
    from linkcast.forecaster import load
    from linkcast.storage import locked
    from linkcast.updating import Export

    with locked(model):
        forecaster = load(model)
        export = Export.read(
            forecaster.history, Log(log).source if log else None, **reading.arguments()
        )
        forecaster.update(export, overlap, force=force).save(model)
    tell_events(export.events)
    if counts := forecaster.last_update:
        added, skipped, late, new_ids = counts
        say(f"  Added {added:,} events: {late:,} late, with {new_ids:,} new ids.")
        if overlap == "replace":
            say(f"  Removed {counts.removed:,} that the log has corrected or deleted.")
        say(f"  Skipped {skipped:,} that the model already held.\n")
    tell_model(forecaster, model)
