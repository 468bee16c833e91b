"""Filtering: the distribution of the nodes' latents, given the snapshots that are complete."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from linkcast.arrays import Floats, Ints
from linkcast.history import History
from linkcast.models.snapshot.grid import Grid
from linkcast.models.snapshot.networks import Memory, Network, Pass
from linkcast.models.snapshot.sequences import GraphSequence
from linkcast.models.snapshot.series import Series
from linkcast.nn.gaussian import Gaussian

DRAWS = 8
_NOISE_ROWS = 4099
_PAIRS_AT_ONCE = 4096


class Posterior(NamedTuple):
    """The nodes' latents, with fixed draws. Rows are nodes, and the last is the cold node."""

    latent: Gaussian
    sources: Tensor
    """`[rows, 1 + DRAWS / 2, width]`: a factor of the inner product at the mean, then at draws."""
    destinations: Tensor

    def logits(self, src: Ints, dst: Ints) -> Floats:
        """`[DRAWS, pairs]`. Each draw is mirrored about the mean, so they average to it."""
        ends = (
            torch.tensor(end, device=self.sources.device).split(_PAIRS_AT_ONCE)
            for end in (src, dst)
        )
        parts = zip(*ends, strict=True)
        products = torch.cat([(self.sources[i] * self.destinations[j]).sum(-1) for i, j in parts]).T
        # In float32 the mean of the draws would depend, by rounding, on the size of the batch.
        at_mean, drawn = products[:1].double(), products[1:].double()
        return torch.cat([drawn, 2 * at_mean - drawn]).cpu().numpy()


class _Progress(NamedTuple):
    """The network's state once it has read the snapshots `numbers`."""

    numbers: Ints
    fingerprint: int
    output: Pass


class PosteriorFilter:
    """Forward filtering: reads a history one snapshot at a time, and caches how far it got."""

    def __init__(self, network: Network, grid: Grid, seed: int) -> None:
        self._network, self._grid, self._seed = network, grid, seed
        self._progress: _Progress | None = None
        self._latest: tuple[tuple[int, int, int], Posterior] | None = None

    @torch.no_grad()
    def posterior(self, history: History, complete: int) -> Posterior:
        """About the snapshot `complete` in detection, and otherwise about the one after it."""
        key = complete, self._fingerprint(history, complete), history.node_count
        if self._latest is None or self._latest[0] != key:
            known = history.is_known_before(self._grid.after(complete))
            hashes = np.append(np.where(known, history.vocabulary.hashes, 0), np.uint64(0))
            self._latest = key, self._with_draws(self._latent(history, complete), hashes)
        return self._latest[1]

    def _latent(self, history: History, complete: int) -> Gaussian:
        output = self._catch_up(history, complete)
        if output is None or not self._network.blueprint.detects:
            # A forecast doesn't read its own snapshot, so one from before the log can stand in.
            empty = self._grid.complete_before(history.time[0])
            output = self._read(history, empty, output)
        mean, std = _with_new_nodes((output.predictive.mean[0], output.predictive.std[0]), history)
        return Gaussian(mean, std)

    def _catch_up(self, history: History, complete: int) -> Pass | None:
        past = history.time[: history.count_before(self._grid.after(complete))]
        numbers, done = self._grid.numbers(past, complete), self._progress
        if done is None or not self._leads_to(done, history, numbers):
            done = None
        for count in range(len(done.numbers) if done else 0, len(numbers)):
            output = self._read(history, numbers[count], done.output if done else None)
            fingerprint = self._fingerprint(history, numbers[count])
            done = self._progress = _Progress(numbers[: count + 1], fingerprint, output)
        return done.output if done else None

    def _leads_to(self, done: _Progress, history: History, numbers: Ints) -> bool:
        return (
            np.array_equal(done.numbers, numbers[: len(done.numbers)])
            and done.fingerprint == self._fingerprint(history, done.numbers[-1])
            and len(done.output.memory[0]) <= history.node_count + 1
        )

    def _read(self, history: History, number: int, previous: Pass | None) -> Pass:
        network, series = self._network, Series(history, self._grid, np.array([number]))
        memory = (
            _with_new_nodes(previous.memory, history)
            if previous
            else network.blank_memory(series.rows)
        )
        features = network.blueprint.features
        return network(
            GraphSequence(series, range(1), features, network.layer, memory[0].device), memory
        )

    def _fingerprint(self, history: History, number: int) -> int:
        return history.fingerprint(history.count_before(self._grid.after(number)))

    def _with_draws(self, latent: Gaussian, hashes: Ints) -> Posterior:
        """A node's noise follows from its id, so it is the same in any batch and any numbering."""
        shape = _NOISE_ROWS, 1 + DRAWS // 2, latent.mean.shape[-1]
        noise = np.random.default_rng(self._seed).standard_normal(shape, np.float32)
        noise[:, 0] = 0
        own = torch.from_numpy(noise[hashes % _NOISE_ROWS]).to(latent.mean.device)
        drawn = torch.addcmul(latent.mean[:, None], latent.std[:, None], own)
        return Posterior(latent, *self._network.sides(drawn))


def _with_new_nodes(parts: Memory, history: History) -> Memory:
    """With rows for the nodes that have arrived since. Until now they were the cold node."""
    rows = torch.arange(history.node_count + 1).clamp_max(len(parts[0]) - 1)
    return tuple(part[rows] for part in parts)
