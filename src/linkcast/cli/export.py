"""`linkcast events` and `linkcast embeddings`: what a saved model holds, as tables."""

from linkcast.cli.options import AsOf, ModelFile, Out
from linkcast.cli.output import STDOUT, check_outputs
from linkcast.cli.terminal import say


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


def embeddings(model: ModelFile, out: Out = STDOUT, as_of: AsOf = None) -> None:
    """Export every node's embedding, with its standard deviations."""
    check_outputs([model], out=out)
    from linkcast.data import write_table
    from linkcast.forecaster import load

    table = load(model).embeddings(as_of)
    write_table(table, out or STDOUT)
    say(f"Wrote the embeddings of {len(table):,} nodes.")
