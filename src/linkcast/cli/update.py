"""Adding events to a model file."""

from typing import Annotated, Literal

from typer import Option

from linkcast.cli.models import tell_events, tell_model
from linkcast.cli.options import Log, ModelFile, Reading
from linkcast.cli.terminal import say


def update(
    model: ModelFile,
    log: Log,
    reading: Reading,
    overlap: Annotated[
        Literal["skip", "append"],
        Option(help="What to do with copies of rows that the model already holds."),
    ] = "skip",
) -> None:
    """Add a log's events to a saved model, without training. It is read as the first log was."""
    from linkcast.data import adopt
    from linkcast.forecaster import load
    from linkcast.storage import locked

    with locked(model):
        forecaster = load(model)
        history = forecaster.history
        if reading.given():
            events = reading.completed_by(history.schema).read(log)
        else:
            events = adopt(log, history.schema, history.vocabulary.copy())
        forecaster.update(events, overlap).save(model)
    added, skipped, late, new_ids = forecaster.last_update or (0, 0, 0, 0)
    tell_events(events)
    say(f"  Added {added:,} events: {late:,} late, with {new_ids:,} new ids.")
    say(f"  Skipped {skipped:,} that the model already held.\n")
    tell_model(forecaster, model)
