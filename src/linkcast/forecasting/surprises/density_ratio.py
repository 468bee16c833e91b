"""Noise-contrastive estimation: an MLP that tells real rows from corrupted ones.

Its log-odds estimate how much likelier a row is among the corrupted than among the real. It is in
NumPy because importing torch takes longer than this training does.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from linkcast.arrays import Floats

_WIDTHS = (64, 32)
_STEPS, _MOST_EPOCHS, _BATCH = 1200, 12, 256
_RATE, _DECAY, _INPUT_NOISE = 4e-3, 0.3, 0.1
_FARTHEST = 8
"""Inputs are clipped this many standard deviations out, as a drifting log may go anywhere."""


@dataclass(frozen=True)
class DensityRatio:
    center: Floats
    scale: Floats
    layers: list[Floats]
    """Each matrix's last row is its bias."""

    @classmethod
    def fit(cls, real: Floats, corrupted: Floats, random: Generator) -> Self:
        """By AdamW on balanced batches, with a rate that falls linearly."""
        both = np.vstack([real, corrupted])
        shapes = pairwise((real.shape[1], *_WIDTHS, 1))
        layers = [
            random.standard_normal((i + 1, o), np.float32) / (2 * i) ** 0.5 for i, o in shapes
        ]
        model = cls(both.mean(axis=0), both.std(axis=0) + 0.1, layers)
        moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
        inputs, labels = model._standardised(both), np.arange(2, dtype=np.float32).repeat(_BATCH)
        steps = min(_STEPS, _MOST_EPOCHS * len(real) // _BATCH + 50)
        noise = _INPUT_NOISE * random.standard_normal((8 * _BATCH, real.shape[1]), np.float32)
        for step in range(1, steps + 1):
            rows = random.integers([[0], [len(real)]], [[len(real)], [len(both)]], (2, _BATCH))
            batch = inputs[rows.ravel()] + noise[random.integers(6 * _BATCH) :][: 2 * _BATCH]
            rate = _RATE * (1 - step / steps)
            gradients = model._gradients(batch, labels)
            for layer, gradient, (mean, square) in zip(layers, gradients, moments, strict=True):
                mean += 0.1 * (gradient - mean)
                square += max(0.01, 1 / step) * (gradient**2 - square)
                layer -= rate * (mean / (np.sqrt(square) + 1e-6) + _DECAY * layer)
        return model

    def __call__(self, rows: Floats) -> Floats:
        """`[rows]`: the logarithm of the ratio."""
        return self._activations(self._standardised(rows))[-1][:, 0].astype(float)

    def _standardised(self, rows: Floats) -> Floats:
        return ((rows - self.center) / self.scale).clip(-_FARTHEST, _FARTHEST)

    def _activations(self, inputs: Floats) -> list[Floats]:
        found = [inputs]
        for layer in self.layers:
            outputs = found[-1] @ layer[:-1] + layer[-1]
            found.append(outputs if layer is self.layers[-1] else np.maximum(outputs, 0))
        return found

    def _gradients(self, inputs: Floats, labels: Floats) -> list[Floats]:
        """Of the mean log loss, for each layer."""
        *activations, logits = self._activations(inputs)
        error, gradients = (expit(logits) - labels[:, None]) / len(labels), []
        for layer, below in zip(self.layers[::-1], activations[::-1], strict=True):
            gradients.append(np.vstack([below.T @ error, error.sum(axis=0)]))
            if below is not inputs:
                error = error @ layer[:-1].T * (below > 0)
        return gradients[::-1]
