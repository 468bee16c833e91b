"""The inner-product decoder's likelihood (Eq. 5), without ever holding nodes × nodes logits."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from linkcast.models.snapshot.pair_sums import ExactSum, SampledSum
from linkcast.models.snapshot.series import Series
from linkcast.nn.graph_sparse import SparseMatrix

EXACT_PAIRS = 400**2
"""A snapshot with more pairs than this has its non-links sampled."""


class Likelihood:
    """A class-balanced Bernoulli likelihood: a snapshot's links weigh as much as its non-links."""

    def __init__(
        self,
        series: Series,
        steps: range,
        present_only: bool,
        device: torch.device,
        exact_pairs: int = EXACT_PAIRS,
    ) -> None:
        arcs, rows = series.arcs.during(steps), series.rows
        ends = [series.ends(step, present_only) for step in steps]
        pairs = np.array([len(sources) * len(destinations) for sources, destinations in ends])
        links = np.bincount(arcs.step, minlength=len(steps))
        link_weight = 0.5 / len(steps) / np.maximum(links, 1)
        other_weight = 0.5 / len(steps) / np.maximum(pairs - links, 1)

        self.links = len(series.links.during(steps))
        self._sum_over_pairs = (
            ExactSum(ends, rows, series.history.symmetric, device)
            if pairs.max() <= exact_pairs
            else SampledSum(ends, rows, device)
        )
        self._arc_ends = [
            SparseMatrix.selecting(arcs.step * rows + end, len(steps) * rows, device)
            for end in (arcs.src, arcs.dst)
        ]
        self._other_weight, self._arc_as_link, self._arc_as_other = (
            torch.tensor(weight, dtype=torch.float32, device=device)
            for weight in (other_weight, link_weight[arcs.step], other_weight[arcs.step])
        )

    def __call__(self, source: Tensor, destination: Tensor) -> Tensor:
        """The mean negative log-likelihood, from the two sides' `[steps, rows, latent]`."""
        pick_source, pick_destination = self._arc_ends
        logits = torch.linalg.vecdot(
            pick_source @ source.flatten(0, 1), pick_destination @ destination.flatten(0, 1)
        )
        # Every pair is first counted as a non-link; then the links' terms are exchanged.
        exchange = self._arc_as_link @ softplus(-logits) - self._arc_as_other @ softplus(logits)
        return self._other_weight @ self._sum_over_pairs(source, destination) + exchange
