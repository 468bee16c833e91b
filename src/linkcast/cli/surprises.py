"""`linkcast surprises`: which new events are unusual."""

from typing import Annotated

from typer import Option

from linkcast.cli.options import Log, ModelFile, Out
from linkcast.cli.output import STDOUT, check_outputs
from linkcast.cli.terminal import say, show_table

_SHOWN_ALARMS = 20

FalseAlarms = Annotated[
    float, Option(metavar="SHARE", help="The share of ordinary events that may raise an alarm.")
]


def surprises(
    model: ModelFile, log: Log, false_alarms: FalseAlarms = 0.01, out: Out = None
) -> None:
    """Give each new event a p-value and a reason, and show the alarms. The model isn't changed."""
    check_outputs([model, *log.files], out=out)
    from linkcast.data import write_table
    from linkcast.forecaster import load
    from linkcast.report.wording import rounded

    table = load(model).surprises(log.source, false_alarms)
    if out:
        write_table(table, out)
    alarms = table[table["alarm"]].sort_values("p_value", kind="stable").drop(columns="alarm")
    ordinary = rounded(false_alarms * len(table))
    say(f"Alarms: {len(alarms):,} of {len(table):,} events. Chance alone gives about {ordinary}.")
    if len(alarms) and out != STDOUT:
        shown = alarms.head(_SHOWN_ALARMS)
        say()
        show_table(shown.assign(p_value=shown["p_value"].map("{:.1e}".format)))
        say()
    if out:
        say(f"Wrote {len(table):,} rows to {'stdout' if out == STDOUT else out}.")
    elif len(alarms) > _SHOWN_ALARMS:
        say("These are the most surprising. Write every event with --out FILE.")
