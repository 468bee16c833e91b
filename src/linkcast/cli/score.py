"""`linkcast score`, `explain` and `replay-pairs`: questions to a saved model about given pairs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from linkcast.cli.options import AsOf, Horizon, Label, ModelFile, Out, PairsFile
from linkcast.cli.output import STDOUT, Delivery, check_outputs
from linkcast.cli.terminal import say


def score(
    model: ModelFile,
    pairs: PairsFile,
    out: Out = STDOUT,
    as_of: AsOf = None,
    horizon: Horizon = None,
    label: Label = None,
) -> None:
    """Give each pair's chance of linking in the next window, and how many of them will."""
    check_outputs([model, pairs], out=out)
    from linkcast.data import read_pairs
    from linkcast.forecaster import load
    from linkcast.report.wording import rounded, window_text

    forecaster = load(model)
    schema = forecaster.history.schema
    asked = read_pairs(pairs, schema)
    say(f"Window: {window_text(schema.clock, *forecaster.window(as_of, horizon))}.")
    Delivery.of([forecaster.score(asked, as_of, horizon, label=label)], out).show()
    mean, low, high = map(rounded, forecaster.expected_hits(asked, as_of, horizon))
    say(f"Expect {mean} of these pairs to link; 9 times in 10, from {low} to {high}.")


def explain(
    model: ModelFile,
    pairs: PairsFile,
    out: Out = STDOUT,
    as_of: AsOf = None,
    horizon: Horizon = None,
    label: Label = None,
) -> None:
    """Give what each group of features adds to each pair's log-odds."""
    check_outputs([model, pairs], out=out)
    from linkcast.forecaster import load

    table = load(model).explain(pairs, as_of, horizon, label=label)
    Delivery.of([table], out).show()
    say(
        f"A pair's log-odds are the sum of its contributions and of the base, "
        f"{table.attrs['base']:.6f}, which is what two unknown ids get."
    )


def replay_pairs(
    model: ModelFile,
    pairs: Annotated[
        Path, Argument(metavar="PAIRS", help="A table of sources, destinations and times.")
    ],
    events: Annotated[
        Path | None, Option(metavar="LOG", help="Events that follow the model's history.")
    ] = None,
    out: Out = STDOUT,
) -> None:
    """Score pairs at times of their own, each from the events strictly before it."""
    check_outputs([model, pairs, *filter(None, [events])], out=out)
    from linkcast.data import read_every_row, write_table
    from linkcast.forecaster import load

    forecaster = load(model)
    history = forecaster.history
    rows = read_every_row(pairs, history.schema, history.vocabulary.copy())
    write_table(rows.to_frame().assign(score=forecaster.replay_pairs(events, rows)), out or STDOUT)
    say(f"Wrote the scores of {len(rows):,} rows.")
