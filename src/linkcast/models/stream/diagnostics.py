"""Two checks for posterior collapse: the KL term, and scoring without the latent."""

import numpy as np
import torch

from linkcast.history import History
from linkcast.models.stream.processes import NP, Transition
from linkcast.models.stream.reader import Reader


@torch.no_grad()
def kl_per_block(reader: Reader, history: History) -> float:
    """The mean KL in nats from a block's posterior to its prior, or NaN where there is none.

    The first block is left out: its prior has read nothing.
    """
    process, stats = reader.network.process, reader.stats
    blocks = np.arange(1, reader.in_context(len(history) // stats.block))
    if not isinstance(process, NP) or not len(blocks):
        return np.nan
    states = reader.states_through(history, int(blocks[-1]) + 1)
    middles = history.time[blocks * stats.block + stats.block // 2]
    elapsed = torch.from_numpy(stats.elapsed(history, blocks, middles)).to(reader.device)
    prior, posterior = process.compare(Transition(states[1:-1], states[2:], elapsed, states[:0]))
    return float(posterior.kl(prior).mean())


@torch.no_grad()
def zero_latent(reader: Reader) -> None:
    """From now on the decoder scores as if `z` were 0."""
    reader.network.decoder.condition.weight.zero_()
