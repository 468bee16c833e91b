"""Multi-head attention from one query over a few items."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Attention(nn.Module):
    """Keys and values are never formed: `q·(K x) = (Kᵀq)·x` and `Σ a V x = V Σ a x`.

    So the projections cost once a query, not once an item. One extra slot holds nothing and has
    logit 0, which lets the result reflect how many items there are, and be 0 for none.
    """

    def __init__(
        self, query: int, parts: Sequence[int], width: int, heads: int, dropout: float = 0.0
    ) -> None:
        """An item is the concatenation of vectors whose widths are `parts`."""
        super().__init__()
        head, item = math.ceil(width / heads), sum(parts)
        self.width, self.parts, self.dropout = heads * head, list(parts), dropout
        self.query = nn.Linear(query, heads * head)
        self.key = nn.Parameter(torch.randn(heads, head, item) / math.sqrt(item))
        self.value = nn.Parameter(torch.randn(heads, item, head) / math.sqrt(item))

    def forward(self, query: Tensor, items: Sequence[Tensor], present: Tensor) -> Tensor:
        """`[n, self.width]` from `query[n, _]`, the parts `[n, k, _]` and a mask `[n, k]`."""
        heads, head, _ = self.key.shape
        asked = self.query(query).view(-1, heads, head).transpose(0, 1) / math.sqrt(head)
        probes = (asked @ self.key).transpose(0, 1).split(self.parts, -1)
        logits = torch.where(present, 0.0, -math.inf).unsqueeze(1)
        for probe, part in zip(probes, items, strict=True):
            logits = logits + probe @ part.mT
        weights = F.pad(logits, (0, 1)).softmax(-1)[..., :-1]
        weights = F.dropout(weights, self.dropout, self.training)
        pooled = torch.cat([weights @ part for part in items], -1)
        return (pooled.transpose(0, 1) @ self.value).transpose(0, 1).flatten(1)
