"""The objective (Eq. 26) and the validation metric, for the training loop."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from linkcast.distributed import world
from linkcast.errors import LinkcastError
from linkcast.history import History, Queries
from linkcast.models.stream.examples import Batch, BatchLoader
from linkcast.models.stream.negatives import Candidates, Negatives
from linkcast.models.stream.processes import Context
from linkcast.models.stream.reader import Reader
from linkcast.models.stream.scoring import score
from linkcast.nn.pytree import map_leaves, to_device
from linkcast.training import DIVERGED, Loss, captured

_VALIDATION_CANDIDATES = 50
_VALIDATION_SALT = -1


class StreamLearner:
    """Trains on the history's events in `rows`, and validates on a fixed sample of `held_out`."""

    metric = "mrr"

    def __init__(
        self, reader: Reader, history: History, rows: range, held_out: range, seed: int
    ) -> None:
        self.reader, self.history, self.held_out = reader, history, held_out
        self.network: torch.nn.Module = reader.network
        self.options, self.stats = reader.options, reader.stats
        self.negatives = Negatives(history, self.stats.pool, self.options.hard_negatives, rows.stop)
        self.examples = BatchLoader(reader, history, self.negatives, rows, seed)
        self.last_block = int(self.examples.blocks[-1])
        self.states = torch.zeros(self.last_block + 2, self.options.latent, device=reader.device)
        self.fixed_shapes = reader.network.encoder.fixed_shapes and self.options.solver == "rk4"
        self._events_per_step = self.examples.events / (self.examples.steps * world()[1])
        reader.past.follow(history)
        if memory := reader.network.encoder.memory:
            size, blocks = self.stats.block, self.last_block
            recipients = memory.recipients(history, slice(0, blocks * size))
            mail = np.arange(blocks) * size, recipients.reshape(blocks, size, *recipients.shape[1:])
            self._first_events, self._recipients = to_device(mail, reader.device)
            self._write = captured(partial(memory.write, reader.past), reader.device)

    def batches(self, epoch: int) -> Iterator[Batch]:
        self._recall_states()
        self.reader.forget()
        delivered = 0 if self.reader.network.encoder.memory else self.last_block
        for block, batch in self.examples.batches(epoch):
            for due in range(delivered, block):
                self._write(self._first_events[due], self._recipients[due])
            delivered = max(delivered, block)
            yield batch

    def loss(self, batch: Batch) -> Loss:
        network, (microbatches, events, candidates) = self.reader.network, batch.weight.shape
        sites = map_leaves(lambda leaf: leaf.flatten(0, 1), batch.sites)
        embedded = network.embed(self.reader.past, sites).unflatten(0, (microbatches, -1))
        asked, context = _cut(embedded, events * (1 + candidates), 1)
        z, kl = self._infer(batch, context)
        logits = self._decode(batch, asked, z)
        present = batch.weight[..., 0]
        nll = (self._nll(logits, batch.weight).mean(0) * present).sum()
        # The ELBO has one KL term a block, and each of its events bears a share.
        kl = (kl * present.sum(1)).sum() / self.stats.block
        return Loss(nll / self._events_per_step, kl / self._events_per_step, present.sum())

    def validate(self) -> float:
        """The MRR among 50 candidates, or its estimate among all nodes if they are weighted."""
        self.reader.forget()
        queries, drawn = self._validation
        scores = score(self.reader, queries).mean(0).reshape(drawn.dst.shape)
        if not np.isfinite(scores).all():
            raise LinkcastError(DIVERGED)
        ahead = (1 + np.sign(scores[:, 1:] - scores[:, :1])) / 2
        return float(np.mean(1 / (1 + (ahead * drawn.weight[:, 1:]).sum(1))))

    @cached_property
    def _validation(self) -> tuple[Queries, Candidates]:
        spread = np.linspace(self.held_out[0], self.held_out[-1], self.options.validation_events)
        count = max(_VALIDATION_CANDIDATES - self.options.hard_negatives, self.options.negatives)
        drawn = self.negatives.draw(np.unique(spread.astype(int)), count, _VALIDATION_SALT)
        return Queries.of_rows(self.history, drawn.src, drawn.time, drawn.dst), drawn

    def _recall_states(self) -> None:
        """The latent state before each block, as the last validation found it."""
        if self.reader.network.process.reads_context:
            self.network.eval()
            self.states[:-1] = self.reader.states_through(self.history, self.last_block)
            self.network.train()

    def _decode(self, batch: Batch, asked: Tensor, z: Tensor) -> Tensor:
        """`[samples, microbatches, events, candidates]`"""
        decoder, events = self.reader.network.decoder, batch.weight.shape[1]
        src, dst = _cut(decoder.ends(asked, decoder.condition(z).unsqueeze(2)), events, 2)
        src, dst = decoder.source(src), decoder.destination(dst).unflatten(2, (events, -1))
        evidence = None if batch.evidence is None else batch.evidence.flatten(0, 2).float()
        return decoder(src.unsqueeze(3) + dst, evidence)

    def _infer(self, batch: Batch, context: Tensor) -> tuple[Tensor, Tensor]:
        process, before = self.reader.network.process, self.states[batch.block]
        ends = context.unflatten(1, (3, batch.context_elapsed.shape[1]))
        after = process.update(before, Context(ends, batch.context_elapsed, batch.block))
        if self.options.mix == 1:
            self.states[batch.block + 1] = after.detach()
        return process.infer(before, after, batch.elapsed)

    def _nll(self, logits: Tensor, weight: Tensor) -> Tensor:
        """`[samples, microbatches, events]`. Either way a logit is odds against one random node."""
        if not self.options.hard_negatives:
            return _bernoulli(logits, weight / self.options.negatives)
        weighted = logits + weight.clamp_min(1e-30).log()
        softmax = weighted.logsumexp(-1) - logits[..., 0]
        return softmax + _bernoulli(logits - math.log(self.negatives.population), weight)


def _cut(values: Tensor, at: int, axis: int) -> Sequence[Tensor]:
    """The gradient of `split` is one copy, where that of two slices is two tensors of zeros."""
    if at == values.shape[axis]:
        return values, values.detach().narrow(axis, at, 0)
    return values.split([at, values.shape[axis] - at], axis)


def _bernoulli(logits: Tensor, weight: Tensor) -> Tensor:
    return F.softplus(-logits[..., 0]) + (F.softplus(logits[..., 1:]) * weight[..., 1:]).sum(-1)
