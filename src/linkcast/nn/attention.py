"""Multi-head attention from one query over a few items."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from linkcast.nn.deduplication import LazyGather, deduplicated
from linkcast.nn.items import Items


class Attention(nn.Module):
    """Multi-head attention.

    Keys and values are never formed: `q·(K x) = (Kᵀq)·x` and `Σ a V x = V Σ a x`.

    So the projections cost once a query, not once an item. One extra slot holds nothing and has
    logit 0, which lets the result reflect how many items there are, and be 0 for none.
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
        logits = torch.where(items.present, items.match(probes), -math.inf)
        weights = F.pad(logits / math.sqrt(self.key.shape[1]), (0, 1)).softmax(-1)[..., :-1]
        pooled = items.pool(F.dropout(weights, self.dropout, self.training))
        return (pooled @ self.value).transpose(0, 1).flatten(1)

    def _probes(self, query: Tensor) -> Tensor:
        """`Kᵀq`, `[heads, n, item]`. For a narrow query it is cheaper to join the weights first."""
        heads, head, _ = self.key.shape
        if self.query.in_features >= head:
            return self.query(query).view(-1, heads, head).transpose(0, 1) @ self.key
        weight = torch.cat([self.query.weight, self.query.bias[:, None]], 1).view(heads, head, -1)
        return F.pad(query, (0, 1), value=1).expand(heads, -1, -1) @ (weight.mT @ self.key)
