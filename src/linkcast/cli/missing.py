"""`linkcast missing`: the links that the latest snapshot lacks."""

from typing import Annotated

from typer import Option

from linkcast.cli import models
from linkcast.cli.options import LogOrModel, Modelling, ModelName, Out, Reading, Save
from linkcast.cli.output import Delivery, check_outputs
from linkcast.cli.terminal import heading, say


def missing(
    source: LogOrModel,
    reading: Reading,
    modelling: Modelling,
    k: Annotated[int, Option("-k", "--k", min=1, help="How many links to list.")] = 10,
    model: ModelName = None,
    out: Out = None,
    save: Save = None,
    force: models.Force = False,
) -> None:
    """List the likeliest links that the log's latest snapshot lacks."""
    check_outputs([*source.files, *(reading.nodes or [])], out=out, save=save)
    from linkcast.report.wording import window_text

    if saved := source.model:
        forecaster = models.load_as_saved(saved, reading, modelling, model=model)
        models.tell_model(forecaster, saved)
    else:
        forecaster = modelling.build(model or "auto", task="missing")
        events = reading.read(source)
        models.check_save(save, events, force)
        models.tell_events(events)
        forecaster.fit(events)
    heading(f"Missing links by {forecaster.label}")
    clock = forecaster.history.schema.clock
    snapshot = window_text(clock, *forecaster.window())
    say(f"  Snapshot: {snapshot}.")
    models.tell_notes(forecaster)
    Delivery.of([forecaster.missing(k)], out).show()
    if save:
        models.save_model(forecaster, save, force)
        say(f"Saved the model to {save}.")
