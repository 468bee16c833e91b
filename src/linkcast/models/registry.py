"""Every model by name."""

from collections.abc import Callable
from difflib import get_close_matches

from linkcast.errors import LinkcastError
from linkcast.models import snapshot, stream
from linkcast.models.protocol import Model, Setup
from linkcast.models.rules import RULES

MODELS: dict[str, Callable[[Setup], Model]] = {**stream.MODELS, **snapshot.MODELS, **RULES}
AUTO = "auto"


def build_model(name: str, setup: Setup, on_snapshots: bool) -> Model:
    """`auto` goes by the data: `on_snapshots` says that it is a few evenly spaced snapshots."""
    if name == AUTO:
        takes_snapshots = setup.task == "missing" or (on_snapshots and setup.encoder is None)
        return (snapshot if takes_snapshots else stream).auto(setup)
    if name not in MODELS:
        names = [AUTO, *MODELS]
        guess = "".join(f" Did you mean {n!r}?" for n in get_close_matches(name, names, 1))
        raise LinkcastError(f"Unknown model {name!r}.{guess} The models are {', '.join(names)}.")
    return MODELS[name](setup)
