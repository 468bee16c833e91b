"""PyG's TGN, as in its own example: the yardstick for the stream models' speed."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.nn import TGNMemory, TransformerConv
from torch_geometric.nn.models.tgn import IdentityMessage, LastAggregator, LastNeighborLoader

from linkcast import Events


class PygTGN(nn.Module):
    def __init__(self, events: Events, width: int, neighbors: int, batch: int, device: str):
        super().__init__()
        nodes, features = len(events.vocabulary), events.features.shape[1]
        seconds = (events.time - events.time[0]) // (events.schema.clock.duration("1s"))
        self.src, self.dst, self.time = (
            torch.tensor(column, dtype=torch.long, device=device)
            for column in (events.src, events.dst, seconds)
        )
        self.features = torch.tensor(events.features, device=device)
        self.destinations, self.batch = self.dst.unique(), batch
        message = IdentityMessage(features, width, width)
        self.memory = TGNMemory(nodes, features, width, width, message, LastAggregator())
        self.attention = TransformerConv(
            width, width // 2, heads=2, dropout=0.1, edge_dim=features + width
        )
        self.source, self.destination = nn.Linear(width, width), nn.Linear(width, width)
        self.logit = nn.Linear(width, 1)
        self.neighbors = LastNeighborLoader(nodes, neighbors, device)
        self.position = torch.empty(nodes, dtype=torch.long, device=device)
        self.to(device)

    def train_epoch(self, count: int, optimizer: torch.optim.Optimizer) -> None:
        """Over the first `count` events, with one random destination as each one's negative."""
        self.train()
        self.memory.reset_state()
        self.neighbors.reset_state()
        for start in range(0, count, self.batch):
            rows = slice(start, min(start + self.batch, count))
            drawn = torch.randint_like(self.dst[rows], len(self.destinations))
            logits = self._logits(rows, torch.stack([self.dst[rows], self.destinations[drawn]], 1))
            loss = F.softplus(-logits[:, 0]).mean() + F.softplus(logits[:, 1]).mean()
            self._remember(rows)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            self.memory.detach()

    @torch.no_grad()
    def replay(self, first: int, candidates: np.ndarray) -> np.ndarray:
        """Scores the events from `first` on, which must be the next after the last ones seen."""
        self.eval()
        scores = []
        for part in torch.tensor(candidates, device=self.src.device).long().split(self.batch):
            rows = slice(first, first := first + len(part))
            scores.append(self._logits(rows, part))
            self._remember(rows)
        return torch.cat(scores).cpu().numpy()

    def _logits(self, rows: slice, candidates: Tensor) -> Tensor:
        src = self.src[rows]
        nodes, edges, events = self.neighbors(torch.cat([src, candidates.flatten()]).unique())
        self.position[nodes] = torch.arange(len(nodes), device=nodes.device)
        memory, last_update = self.memory(nodes)
        ages = self.memory.time_enc((last_update[edges[0]] - self.time[events]).float())
        embedded = self.attention(memory, edges, torch.cat([ages, self.features[events]], 1))
        hidden = self.destination(embedded[self.position[candidates]])
        hidden = hidden + self.source(embedded[self.position[src]]).unsqueeze(1)
        return self.logit(hidden.relu()).squeeze(-1)

    def _remember(self, rows: slice) -> None:
        self.memory.update_state(
            self.src[rows], self.dst[rows], self.time[rows], self.features[rows]
        )
        self.neighbors.insert(self.src[rows], self.dst[rows])
