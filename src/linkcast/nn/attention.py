"""Multi-head attention from one query over a few items."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from linkcast.nn import deduplication
from linkcast.nn.deduplication import deduplicated
from linkcast.nn.fused_attention import fused_attention
from linkcast.nn.gather import LazyGather, Vectors, dense


class Items(NamedTuple):
    """`k` items for each of `n` queries. An item is the concatenation of some parts."""

    parts: Sequence[Vectors]
    """Each holds `n * k` vectors."""
    present: Tensor
    """`[n, k]`: False for padding."""


class Attention(nn.Module):
    """Multi-head attention.

    Keys and values are never formed: `q·(K x) = (Kᵀq)·x` and `Σ a V x = V Σ a x`. So the
    projections cost once a query, not once an item. One extra slot holds nothing and has logit 0,
    which lets the result reflect how many items there are, and be 0 for none.
    """

    def __init__(self, query: int, item: int, width: int, heads: int, dropout: float = 0) -> None:
        super().__init__()
        head = math.ceil(width / heads)
        self.width, self.dropout = heads * head, dropout
        self.query = nn.Linear(query, heads * head)
        self.key = nn.Parameter(torch.randn(heads, head, item) / math.sqrt(item))
        self.value = nn.Parameter(torch.randn(heads, item, head) / math.sqrt(item))

    def forward(self, query: Tensor, items: Items, keys: Tensor | None = None) -> Tensor:
        """`[n, self.width]`, from `query[n, _]`. Queries with equal `keys` must be equal."""
        probes = self._probes(query) if keys is None else deduplicated(keys, self._probes, query)
        if isinstance(probes, LazyGather):  # Its rows lie along the second axis, after the heads.
            probes = probes.table.index_select(1, probes.index)
        ones = probes.new_ones(len(probes), *items.present.shape)
        kept = F.dropout(ones, self.dropout, self.training)
        attend = _batched_attention if deduplication.keeps_shapes(probes) else fused_attention
        return (attend(probes, kept, *items) @ self.value).transpose(0, 1).flatten(1)

    def _probes(self, query: Tensor) -> Tensor:
        """`Kᵀq / √head`, `[heads, n, item]`. For a narrow query, the weights are joined first."""
        heads, head, _ = self.key.shape
        key = self.key / math.sqrt(head)
        if self.query.in_features >= head:
            return self.query(query).view(-1, heads, head).transpose(0, 1) @ key
        weight = torch.cat([self.query.weight, self.query.bias[:, None]], 1).view(heads, head, -1)
        return F.pad(query, (0, 1), value=1).expand(heads, -1, -1) @ (weight.mT @ key)


def _batched_attention(
    probes: Tensor, kept: Tensor, parts: Sequence[Vectors], present: Tensor
) -> Tensor:
    """`fused_attention` as batched matrix products of fixed shapes, for a GPU."""
    shaped = (part.view(*present.shape, part.shape[-1]) for part in map(dense, parts))
    # Parts that need no gradient stay apart from those that do.
    groups = (list(group) for _, group in groupby(shaped, key=lambda part: part.requires_grad))
    items = [torch.cat(group, -1) if group[1:] else group[0] for group in groups]
    split = probes.transpose(0, 1).split([item.shape[-1] for item in items], -1)
    logits = reduce(torch.add, (probe @ item.mT for probe, item in zip(split, items, strict=True)))
    weights = F.pad(torch.where(present[:, None], logits, -math.inf), (0, 1)).softmax(-1)
    weights = weights[..., :-1] * kept.transpose(0, 1)
    return torch.cat([weights @ item for item in items], -1).transpose(0, 1)
