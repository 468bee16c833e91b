"""The objective (Eq. 26), for the training loop."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from linkcast.data import Events
from linkcast.distributed import world
from linkcast.history import History
from linkcast.models.stream.loader import Batch, BatchLoader
from linkcast.models.stream.negatives import Negatives
from linkcast.models.stream.processes import Context, Ends, Transition
from linkcast.models.stream.reader import Reader
from linkcast.models.stream.validation import DrawnNegatives, GivenNegatives, Validation
from linkcast.nn.gather import LazyGather, Vectors, dense
from linkcast.nn.pytree import map_leaves, to_device
from linkcast.training import Loss, captured

_PEERS = 7
"""Earlier states that fill the batch norm's batch, where a step has one block."""


class StreamLearner:
    """The ELBO on the history's events in `rows`, with validation on those in `held_out`."""

    def __init__(
        self,
        reader: Reader,
        history: History,
        rows: range,
        held_out: range,
        seed: int,
        given: Events | None = None,
    ) -> None:
        """`given` are the user's own negatives for validation."""
        self.reader, self.history = reader, history
        self.network: torch.nn.Module = reader.network
        self.options, self.stats = reader.options, reader.stats
        self.negatives = Negatives(history, self.stats.pool, self.options.hard_negatives, rows.stop)
        counts = self.options.validation_events, self.options.negatives
        self._validation: Validation = (
            DrawnNegatives(self.negatives, held_out, *counts)
            if given is None
            else GivenNegatives(history, held_out, given)
        )
        self.metric = self._validation.metric
        self.loader = BatchLoader(reader, history, self.negatives, rows, seed)
        self.last_block = int(self.loader.blocks[-1])
        self.states = torch.zeros(self.last_block + 2, self.options.latent, device=reader.device)
        self._lags = torch.arange(_PEERS, device=reader.device)
        self.fixed_shapes = reader.network.encoder.fixed_shapes and self.options.solver == "rk4"
        self._events_per_step = self.loader.events / (self.loader.steps * world()[1])
        reader.past.follow(history)
        reader.end_context(rows.stop)
        if memory := reader.network.encoder.memory:
            size, blocks = self.stats.block, self.last_block
            recipients = memory.recipients(history, slice(0, blocks * size))
            mail = np.arange(blocks) * size, recipients.reshape(blocks, size, *recipients.shape[1:])
            self._first_events, self._recipients = to_device(mail, reader.device)
            self._write = captured(partial(memory.write, reader.past), reader.device)

    def batches(self, epoch: int) -> Iterator[Batch]:
        self._load_states()
        self.reader.forget()
        delivered = 0 if self.reader.network.encoder.memory else self.last_block
        for block, batch in self.loader.batches(epoch):
            for due in range(delivered, block):
                self._write(self._first_events[due], self._recipients[due])
            delivered = max(delivered, block)
            yield batch

    def loss(self, batch: Batch) -> Loss:
        asked, context = self._embed(batch)
        z, kl = self._infer(batch, self.reader.network.ends(context, 2))
        logits = self._decode(batch, asked, z)
        present = batch.weight[..., 0]
        nll = (self._nll(logits, batch.weight).mean(0) * present).sum()
        # The ELBO has one KL term a block, and each of its events bears a share.
        kl = self.options.kl_weight * kl.clamp_min(self.options.free_nats)
        kl = (kl * present.sum(1)).sum() / self.stats.block
        return Loss(nll / self._events_per_step, kl / self._events_per_step, present.sum())

    def validate(self) -> float:
        self.reader.forget()
        return self._validation.measure(self.reader)

    def _load_states(self) -> None:
        """The latent state before each block, as the last validation found it."""
        if self.reader.network.process.reads_context:
            self.network.eval()
            self.states[:-1] = self.reader.states_through(self.history, self.last_block)
            self.network.train()

    def _embed(self, batch: Batch) -> tuple[Vectors, Tensor]:
        """`[microbatches, sites, ...]`: the embeddings of the events, and those of the context."""
        network, (microbatches, events, candidates) = self.reader.network, batch.weight.shape
        sites = map_leaves(lambda leaf: leaf.flatten(0, 1), batch.sites)
        embedded, count = (
            network.embed(self.reader.past, sites),
            network.count_sites(events, candidates),
        )
        if isinstance(embedded, Tensor):
            return _cut(embedded.unflatten(0, (microbatches, -1)), count)
        asked, context = _cut(embedded.index[None], count)
        return embedded._replace(index=asked), dense(embedded._replace(index=context))

    def _decode(self, batch: Batch, asked: Vectors, z: Tensor) -> Tensor:
        """`[samples, microbatches, events, candidates]`"""
        network, candidates = self.reader.network, batch.weight.shape[2]
        decoder = network.decoder
        shift, layers = decoder.condition(z), (decoder.source, decoder.destination)
        if isinstance(asked, Tensor):
            sides = zip(layers, network.ends(asked, candidates), strict=True)
            src, dst = (layer(decoder.ends(end, shift[:, :, None, None])) for layer, end in sides)
        else:  # Stale embeddings share one block and its `z`, so each node is decoded once.
            distinct = decoder.ends(asked.table, shift).transpose(0, 1)
            sides = zip(layers, network.ends(asked.index, candidates), strict=True)
            src, dst = (dense(LazyGather(layer(distinct), x)).movedim(3, 0) for layer, x in sides)
        evidence = None if batch.evidence is None else batch.evidence.flatten(0, 2).float()
        return decoder(src + dst, evidence)

    def _infer(self, batch: Batch, context: Ends) -> tuple[Tensor, Tensor]:
        process, before = self.reader.network.process, self.states[batch.block]
        after = process.update(before, Context(context, batch.context_elapsed, batch.block))
        peers = after[:0]
        if self.options.mix == 1:
            self.states[batch.block + 1] = after.detach()
            peers = self.states[(batch.block - self._lags).clamp_min(0)]
        return process.infer(Transition(before, after, batch.elapsed, peers))

    def _nll(self, logits: Tensor, weight: Tensor) -> Tensor:
        """`[samples, microbatches, events]`. Either way a logit is odds against one random node."""
        if not self.options.hard_negatives:
            return _bernoulli(logits, weight / self.options.negatives)
        weighted = logits + weight.clamp_min(1e-30).log()
        softmax = weighted.logsumexp(-1) - logits[..., 0]
        return softmax + _bernoulli(logits - math.log(self.negatives.population), weight)


def _cut(values: Tensor, at: int) -> tuple[Tensor, Tensor]:
    """`values[:, :at]` and the rest. Its gradient is one copy, not two tensors of zeros."""
    if at == values.shape[1]:
        return values, values.detach()[:, at:]
    first, second = values.split([at, values.shape[1] - at], 1)
    return first, second


def _bernoulli(logits: Tensor, weight: Tensor) -> Tensor:
    return F.softplus(-logits[..., 0]) + (F.softplus(logits[..., 1:]) * weight[..., 1:]).sum(-1)
