"""`linkcast forget`: erasing ids or a span of time from a saved model."""

from typing import Annotated

from typer import Option

from linkcast.cli import models
from linkcast.cli.ids import ids_in
from linkcast.cli.options import ModelFile, flag
from linkcast.cli.terminal import say

_IDS = "An id, or a file with one a line. Repeatable."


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
        old = forecaster.history
        ids = ids_in(sources, old.events, "src"), ids_in(destinations, old.events, "dst")
        forecaster.forget(*ids, before, after, missing_ok=missing_ok).save(model)
    new = forecaster.history
    say(f"Forgot {len(old) - len(new):,} events and {old.node_count - new.node_count:,} ids.\n")
    models.tell_model(forecaster, model)
