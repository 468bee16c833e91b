"""SGRNN and its baselines: models that read a log as snapshots, each one horizon wide."""

from collections.abc import Callable
from functools import partial

from linkcast.models.protocol import Model, Setup
from linkcast.models.snapshot.evidence_model import EvidenceModel
from linkcast.models.snapshot.model import SnapshotModel
from linkcast.models.snapshot.networks import NETWORKS


def _build(name: str, setup: Setup) -> Model:
    return (EvidenceModel if setup.evidence else SnapshotModel)(name, NETWORKS[name], setup)


MODELS: dict[str, Callable[[Setup], Model]] = {name: partial(_build, name) for name in NETWORKS}


def auto(setup: Setup) -> Model:
    return MODELS["sgrnn"](setup)
