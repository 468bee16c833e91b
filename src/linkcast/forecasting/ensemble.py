"""A few small networks from evidence to log-odds, on top of a plain logistic regression.

Each member holds out its own part of the sources and stops early on it. On a short history the
networks learn little or nothing, and the regression is what remains.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad, silu

from linkcast.arrays import Floats, Ints, State
from linkcast.forecasting.examples import Rows
from linkcast.forecasting.logistic import fit_correction, fit_logistic
from linkcast.forecasting.saved import require
from linkcast.nn.weights import load_weights, weights_of
from linkcast.training import Loss, Schedule, train

_MEMBERS = 4
_WIDTHS = (48, 24, 1)
_SCHEDULE = Schedule(4, 7e-3, patience=2, weight_decay=0.1, rate_decay=0.4)
_BLUR = 0.1
"""Noise on the inputs in training. Exact values would let a network recognise single nodes."""
_STEPS_PER_EPOCH = 200
_SAMPLE_ROWS = 60_000
"""Enough for the regression, and to stop early on."""
_BLOCK_ROWS, _ROW_MULTIPLE = 4096, 64


class Ensemble(nn.Module):
    center: Tensor
    spread: Tensor
    slopes: Tensor
    intercept: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        for name in ("center", "spread", "slopes"):
            self.register_buffer(name, torch.zeros(features))
        self.register_buffer("intercept", torch.zeros(()))
        shapes = list(itertools.pairwise((features, *_WIDTHS)))
        self.weights = nn.ParameterList(torch.randn(_MEMBERS, i, o) / i**0.5 for i, o in shapes)
        self.biases = nn.ParameterList(torch.zeros(_MEMBERS, 1, o) for _, o in shapes)
        nn.init.zeros_(self.weights[-1])

    @classmethod
    def fit(
        cls,
        windows: Sequence[Rows],
        names: Sequence[str],
        prior: Mapping[str, float],
        device: torch.device,
    ) -> Self:
        """`prior` names the regression's features, with the slopes to expect before any data."""
        rows, ensemble = Rows.joined(windows), cls(len(names))
        ensemble._regress(rows, [names.index(name) for name in prior], np.array([*prior.values()]))
        # With each window's own level taken out, the networks gain nothing from telling windows
        # apart by the age of the log. Forecasting the level is the drift model's job.
        levels = [np.full(len(window.labels), ensemble._level(window)) for window in windows]
        ensemble.to(device)
        if len(rows.labels):
            learner = _Learner(ensemble, rows, np.concatenate(levels), device)
            train(learner, _SCHEDULE, "Learning probabilities")
        return ensemble.eval()

    def forward(self, features: Tensor, noise: Tensor | None = None) -> Tensor:
        """`[members, rows]` from `[rows, features]`. The regression is spared the noise."""
        features = (features - self.center) / self.spread
        hidden = (features if noise is None else features + noise).expand(_MEMBERS, -1, -1)
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            hidden = torch.baddbmm(bias, silu(hidden) if layer else hidden, weight)
        return hidden.squeeze(-1) + features @ self.slopes + self.intercept

    @torch.no_grad()
    def logits(self, features: Floats) -> Floats:
        # Matrix kernels round ragged last rows differently, and a batch mustn't change an answer.
        *blocks, last = torch.from_numpy(features).to(self.center.device).split(_BLOCK_ROWS)
        blocks.append(pad(last, (0, 0, 0, -len(last) % _ROW_MULTIPLE)))
        logits = torch.cat([self(block) for block in blocks], 1)
        return logits[:, : len(features)].cpu().double().numpy()

    def correction(self, rows: Rows, pivot: float) -> Floats:
        logits = self.logits(rows.features).mean(axis=0)
        return fit_correction(logits, rows.labels, pivot, _offset(rows), 1.0)

    def sensitivity(self, column: int) -> float:
        """The regression's change of log-odds for a unit of one feature."""
        return float(self.slopes[column] / self.spread[column])

    def to_state(self) -> State:
        return weights_of(self)

    @classmethod
    def from_state(cls, state: State, features: int, device: torch.device) -> Self:
        with torch.random.fork_rng(devices=[]):
            ensemble = cls(features)
        load_weights(ensemble, state)
        finite = all(np.isfinite(value).all() for value in state.values())
        require(finite and (ensemble.spread > 0).all(), "weights")
        return ensemble.to(device)

    def _level(self, rows: Rows) -> float:
        """The shift that one window asks of the regression."""
        center, spread, slopes = (part.numpy() for part in (self.center, self.spread, self.slopes))
        logits = (rows.features - center) / spread @ slopes + float(self.intercept) + _offset(rows)
        constant = np.ones((len(logits), 1))
        return fit_logistic(constant, rows.labels, np.zeros(1), np.ones(1), logits)[0]

    def _regress(self, rows: Rows, columns: list[int], prior: Floats) -> None:
        sample = rows.where(_spread_sample(len(rows.labels)))
        features = sample.features if len(sample.labels) else np.zeros((1, len(self.center)))
        center, spread = features.mean(axis=0), features.std(axis=0) + 0.1
        design = np.column_stack(
            [np.ones(len(sample.labels)), ((sample.features - center) / spread)[:, columns]]
        )
        mean, std = np.append(-2.0, prior), np.append(5.0, np.full(len(prior), 0.3))
        coefficients = fit_logistic(design, sample.labels, mean, std, _offset(sample))
        fitted = torch.tensor(coefficients).float()
        self.center, self.spread = torch.tensor(center).float(), torch.tensor(spread).float()
        self.intercept, self.slopes[columns] = fitted[0], fitted[1:]


def _spread_sample(count: int) -> Ints:
    return np.arange(0, count, count // _SAMPLE_ROWS + 1)


def _offset(rows: Rows) -> Floats:
    """Keeping one non-link in n multiplies a row's odds of being a link by n."""
    return -np.log(rows.inclusion)


class _Learner:
    metric = "held_out_log_likelihood"

    def __init__(
        self, ensemble: Ensemble, rows: Rows, levels: Floats, device: torch.device
    ) -> None:
        self.network = ensemble
        held_out = rows.src % np.uint64(_MEMBERS) == np.arange(_MEMBERS, dtype=np.uint64)[:, None]
        self._features, self._labels, self._offset, self._held_out = (
            torch.as_tensor(column, dtype=torch.float32, device=device)
            for column in (rows.features, rows.labels, _offset(rows) + levels, held_out)
        )

    def batches(self, epoch: int) -> Iterator[Tensor]:
        count = len(self._labels)
        size = min(max(count // _STEPS_PER_EPOCH, 256), 1024)
        # Rows meet it in a new order each epoch, so one draw serves all the batches.
        self._noise = _BLUR * torch.randn_like(self._features[:size])
        return iter(torch.randperm(count).to(self._labels.device).split(size))

    def loss(self, batch: Tensor) -> Loss:
        losses = self._losses(batch, self._noise[: len(batch)])
        nll = (losses * (1 - self._held_out[:, batch])).mean()
        return Loss(nll, torch.zeros_like(nll), len(batch))

    def validate(self) -> float:
        sample = _spread_sample(len(self._labels))
        batches = torch.as_tensor(sample, device=self._labels.device).split(_BLOCK_ROWS)
        return -float(sum((self._losses(rows) * self._held_out[:, rows]).sum() for rows in batches))

    def _losses(self, rows: Tensor, noise: Tensor | None = None) -> Tensor:
        logits = self.network(self._features.index_select(0, rows), noise) + self._offset[rows]
        labels = self._labels[rows].expand_as(logits)
        return binary_cross_entropy_with_logits(logits, labels, reduction="none")
