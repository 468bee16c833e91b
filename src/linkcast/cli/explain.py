"""What moved each pair's probability."""

from linkcast.cli.options import AsOf, Horizon, Label, ModelFile, Out, PairsFile
from linkcast.cli.output import STDOUT, Delivery, check_outputs
from linkcast.cli.terminal import say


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
