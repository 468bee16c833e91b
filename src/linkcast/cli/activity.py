"""`linkcast activity`: who will be active at all, and how much."""

from dataclasses import replace
from typing import Annotated, Literal

from typer import Option

from linkcast.cli import models
from linkcast.cli.options import AsOf, LogOrModel, Modelling, Out, Reading, Save
from linkcast.cli.output import Delivery, check_outputs
from linkcast.cli.terminal import heading, say

Per = Annotated[Literal["src", "dst"], Option(help="A row for each source, or each destination.")]
Value = Annotated[
    str | None, Option(metavar="COLUMN", help="Sum this column in place of counting events.")
]


def activity(
    source: LogOrModel,
    reading: Reading,
    modelling: Modelling,
    per: Per = "src",
    value: Value = None,
    as_of: AsOf = None,
    out: Out = None,
    save: Save = None,
    force: models.Force = False,
) -> None:
    """Give each node's chance of any event in the next window, and how many events to expect."""
    check_outputs([*source.files, *(reading.nodes or [])], out=out, save=save)
    from linkcast.report.wording import rounded, window_text

    horizon = None
    if source.model:
        horizon = modelling.horizon
        forecaster = models.load_as_saved(source.model, reading, replace(modelling, horizon=None))
        models.tell_model(forecaster, source.model)
    else:
        if value:
            reading = replace(reading, features=[*(reading.features or []), value.split("=")[0]])
        forecaster, events = modelling.build(), reading.read(source)
        models.check_save(save, events, force)
        models.tell_events(events)
        forecaster.fit(events)
    table = forecaster.activity(per, horizon, value, as_of)
    if save:
        models.save_model(forecaster, save, force)
    window = window_text(forecaster.history.schema.clock, *forecaster.window(as_of, horizon))
    nodes = "sources" if per == "src" else "destinations"
    active = f"{rounded(table['probability'].sum())} of these {len(table):,} {nodes}"
    total = rounded(table["expected"].sum())
    total = f"a total {value} of {total}" if value else f"{total} events"
    heading("Activity")
    say(f"  Window: {window}.")
    say(f"  Expect {active} to be active, with {total}.")
    Delivery.of([table.sort_values("expected", ascending=False, kind="stable")], out).show()
    if save:
        say(f"Saved the model to {save}.")
