"""A check that a semi-implicit posterior is more than a Gaussian."""

import numpy as np
import torch

from linkcast.models.snapshot.networks import Network
from linkcast.models.snapshot.networks.parts import Encoder
from linkcast.models.snapshot.sequences import GraphSequence, spans
from linkcast.models.snapshot.series import Series
from linkcast.training import seeded

_DRAWS = 8


@torch.no_grad()
def noise_share(network: Network, series: Series) -> float:
    """The share of the posterior's variance that comes from Eq. 16's noise, or NaN without any."""
    encoder = getattr(network, "encoder", None)
    if not isinstance(encoder, Encoder) or not encoder.noise:
        return np.nan
    memory, steps = network.blank_memory(series.rows), next(spans(range(len(series)), series.rows))
    device, stds = memory[0].device, []
    sequence = GraphSequence(series, steps, network.blueprint.features, network.layer, device)
    with seeded(0, device), encoder.register_forward_hook(lambda *call: stds.append(call[2].std)):
        encoder.train()  # It draws its noise, while the other parts pass on their means.
        means = torch.stack([network(sequence, memory).latents for _ in range(_DRAWS)])
        encoder.eval()
    mixing = means.var(0).mean()
    return float(mixing / (mixing + torch.stack(stds).square().mean()))
