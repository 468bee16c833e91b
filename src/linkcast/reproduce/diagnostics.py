"""What is kept with a run beside its protocol's metrics: its training, and what its latent does."""

from linkcast.data import Events
from linkcast.evaluation.protocol import Metrics, Protocol
from linkcast.forecaster import Forecaster
from linkcast.models.snapshot.diagnostics import noise_share
from linkcast.models.snapshot.model import SnapshotModel
from linkcast.models.stream import StreamModel
from linkcast.models.stream.diagnostics import kl_per_block, zero_latent
from linkcast.reproduce.experiment import VALIDATION

KL_EPOCHS = (1, 3, 10, 30, 60, 100, 200)
"""The epochs whose KL term is kept with a run."""


def training_metrics(forecaster: Forecaster) -> Metrics:
    if (log := forecaster.training_log).empty:
        return {}
    kl = log.groupby("epoch")["kl"].first()
    return {
        VALIDATION: log.iloc[:, -1].max(),
        "epochs": len(log),
        **{f"kl_{epoch}": kl[epoch] for epoch in KL_EPOCHS if epoch in kl.index},
    }


def latent_metrics(forecaster: Forecaster, events: Events, protocol: Protocol) -> Metrics:
    """The last use of `forecaster`: a stream model is measured once more, and left, with z = 0."""
    model = forecaster.fitted.model
    if isinstance(model, SnapshotModel):
        return {"noise_share": noise_share(model.network, model.series(forecaster.history))}
    if not isinstance(model, StreamModel) or model.process == "plain" or model.setup.evidence:
        return {}
    kl = kl_per_block(model.reader, forecaster.history)
    zero_latent(model.reader)
    without = protocol.measure(events, forecaster)
    return {"kl_nats": kl, **{f"{x}_z0": without[x] for x in ("mrr", "auc") if x in without}}
