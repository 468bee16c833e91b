"""Every model by name. A paper's model, and with it torch, is imported when it is built."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import partial

from linkcast.errors import LinkcastError
from linkcast.models.protocol import Model, Setup
from linkcast.models.rules import RULES

AUTO = "auto"
STREAM_MODELS = ("plain", "cnp", "np", "snp", "gsnop")
SNAPSHOT_MODELS = (
    *("sgrnn", "si-sgrnn", "vgrnn", "si-vgrnn", "grnn", "vgae"),
    *("dynae", "dynrnn", "dynaernn"),
)


def _stream_model(name: str, setup: Setup) -> Model:
    from linkcast.models.stream import StreamModel

    return StreamModel(name, setup)


def _snapshot_model(name: str, setup: Setup) -> Model:
    from linkcast.models.snapshot.evidence_model import EvidenceModel
    from linkcast.models.snapshot.model import SnapshotModel
    from linkcast.models.snapshot.networks import NETWORKS

    return (EvidenceModel if setup.evidence else SnapshotModel)(name, NETWORKS[name], setup)


MODELS: dict[str, Callable[[Setup], Model]] = {
    **{name: partial(_stream_model, name) for name in STREAM_MODELS},
    **{name: partial(_snapshot_model, name) for name in SNAPSHOT_MODELS},
    **RULES,
}


def build_model(name: str, setup: Setup) -> Model:
    if name not in MODELS:
        names = [AUTO, *MODELS]
        guess = "".join(f" Did you mean {n!r}?" for n in get_close_matches(name, names, 1))
        raise LinkcastError(f"Unknown model {name!r}.{guess} The models are {', '.join(names)}.")
    return MODELS[name](setup)
