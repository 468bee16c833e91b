"""Training statistics, which a fit freezes: the block size, units and the pool of negatives."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history import History
from linkcast.models.stream.options import Options

_PAPER_BLOCK = 600
_FEWEST_BLOCKS = 20
_MOST_BLOCKS = 1024
_BLOCKS_PER_UNIT = 4
_MOST_PERIODS = 50
"""Bounds the solver's work for a question about the far future."""
_COLD_SHARE = 0.25
_DESTINATIONS_PER_OTHER = 3
_STATISTICS_ROWS = 100_000


@dataclass(frozen=True)
class TrainingStatistics:
    """The training set's constants. Block j is events `[j * block, (j + 1) * block)`.

    A query sees the blocks whose events all come strictly before it. So what it sees follows from
    its past alone, and never includes an event of its own time.
    """

    block: int
    origin: int
    """The first training event's time."""
    span: int
    """The training period in ticks: the unit of ages."""
    gap: float
    """Mean ticks from one training event to the next."""
    window: int
    """Ticks in each of DySAT's windows."""
    pool: Ints
    """Random negatives are drawn from these nodes, which may repeat. -1 is a cold one."""
    feature_scale: Floats
    """`[2, features]`: mean and standard deviation of the edge features' arcsinh."""
    attribute_scale: Floats
    extrapolates: bool = False

    @classmethod
    def of(cls, history: History, count: int, options: Options) -> Self:
        """From the first `count` events."""
        origin, end = int(history.time[0]), int(history.time[count - 1])
        span = max(end - origin, 1)
        window = -(-span * min(_PAPER_BLOCK, max(count // 6, 1)) // count)
        return cls(
            block=block_size(count, options),
            origin=origin,
            span=span,
            gap=span / count,
            window=int(history.schema.clock.duration(options.window) if options.window else window),
            pool=_negative_pool(history, end + 1),
            feature_scale=_scale(history.features[:count]),
            attribute_scale=_scale(history.nodes.values[history.nodes.since <= end]),
            extrapolates=options.extrapolate,
        )

    def blocks_before(self, history: History, times: Ints) -> Ints:
        return history.count_before(times) // self.block

    def block_start(self, history: History, blocks: Ints) -> Ints:
        """The first time at which a query sees all the blocks before each of these."""
        return history.time[np.maximum(blocks * self.block - 1, 0)] + (blocks > 0)

    def elapsed(self, history: History, blocks: Ints, times: Ints) -> Floats:
        """The latent process's time since these blocks started.

        It stops at 1, four blocks' mean duration: training says nothing about longer silences.
        An extrapolation counts in training periods instead, and goes on.
        """
        unit, most = _BLOCKS_PER_UNIT * self.block * self.gap, 1
        if self.extrapolates:
            unit, most = self.span, _MOST_PERIODS
        ticks = times - self.block_start(history, blocks)
        return np.clip(ticks / unit, 0, most).astype(np.float32)


def batch_size(count: int, options: Options) -> int:
    """Events in a training step. A short history still gets a useful number of steps."""
    chosen = options.batch_size or int(np.clip(count // _FEWEST_BLOCKS, 4, options.largest_batch))
    return min(chosen, count)


def block_size(count: int, options: Options) -> int:
    """A step's worth, if steps take the blocks one by one. Otherwise their number is bounded."""
    if options.mix == 1:
        return batch_size(count, options)
    return max(int(np.clip(count // _FEWEST_BLOCKS, 4, _PAPER_BLOCK)), count // _MOST_BLOCKS)


def _negative_pool(history: History, time: int) -> Ints:
    """All known nodes, with destinations repeated until they are the majority, and cold ones.

    Without those, a node with no past would only ever be a true link late in training.
    """
    known, destinations = history.known_before(time), history.known_before(time, "dst")
    others = len(known) - len(destinations)
    repeats = np.tile(destinations, _DESTINATIONS_PER_OTHER * others // len(destinations))
    cold = np.full(int(_COLD_SHARE * len(known)) + 1, -1)
    return np.concatenate([known, repeats, cold]).astype(np.int32)


def _scale(values: Floats) -> Floats:
    if not len(values):
        values = np.zeros((1, values.shape[1]))
    sample = np.arcsinh(values[:: len(values) // _STATISTICS_ROWS + 1], dtype=np.float64)
    spread = sample.std(0)
    return np.stack([sample.mean(0), np.where(spread > 1e-6, spread, 1)]).astype(np.float32)
