"""SGRNN's training step beside the obvious version's, on every snapshot of Facebook and Cora.

Both have the paper's sizes. The obvious one sums its likelihood over all pairs. linkcast is timed
as it runs by default, which samples the non-links of graphs this large, and with the whole sum.
"""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np
import torch

from benchmarks.sgrnn_obvious import ObviousSGRNN, Snapshot
from linkcast.fitting.horizon import choose_horizon
from linkcast.history import History
from linkcast.models.snapshot.features import Features
from linkcast.models.snapshot.grid import Grid
from linkcast.models.snapshot.learner import NetworkLearner
from linkcast.models.snapshot.likelihood import EXACT_PAIRS
from linkcast.models.snapshot.networks import NETWORKS, Blueprint
from linkcast.models.snapshot.options import Options
from linkcast.models.snapshot.series import Series
from linkcast.models.snapshot.splits import Split
from linkcast.reproduce.datasets import locate, read_dataset
from linkcast.training import Schedule, resolve_device

WARM_UP = 5
OPTIONS = Options.of({"preset": "paper"}, "sgrnn")


def time_linkcast(series: Series, device: torch.device, steps: int, exact_pairs: int) -> float:
    history = series.history
    features = Features.of(history.nodes, history.node_count, int(history.time[-1]))
    network = NETWORKS["sgrnn"](Blueprint(OPTIONS, features, two_sided=False, detects=True))
    split = Split.of_everything(series, detects=True)
    learner = NetworkLearner(network.to(device), split, device, exact_pairs)
    epochs = WARM_UP + steps
    log = learner.train(Schedule(epochs, OPTIONS.learning_rate, epochs, validate_every=epochs), "")
    return statistics.median(epoch["train_seconds"] for epoch in log[WARM_UP:])


def time_obvious(series: Series, device: torch.device, steps: int) -> float:
    snapshots = [_dense_snapshot(series, step, device) for step in range(len(series))]
    network = ObviousSGRNN(snapshots[0].x.shape[1], OPTIONS.width, OPTIONS.latent, OPTIONS.gamma)
    optimizer, seconds = (
        torch.optim.Adam(network.to(device).parameters(), OPTIONS.learning_rate),
        [],
    )
    for _ in range(WARM_UP + steps):
        started = time.perf_counter()
        optimizer.zero_grad()
        loss = network(snapshots)
        loss.backward()
        optimizer.step()
        loss.item()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[WARM_UP:])


def _dense_snapshot(series: Series, step: int, device: torch.device) -> Snapshot:
    nodes, arcs = series.history.node_count, series.arcs.during(range(step, step + 1))
    x = series.history.nodes.at(np.arange(nodes), series.grid.end(series.numbers[step]))
    present = np.flatnonzero(series.present(step))
    target = np.zeros((nodes, nodes), np.float32)
    target[arcs.src, arcs.dst] = 1
    parts = (
        x if x.size else np.eye(nodes, dtype=np.float32),
        np.stack([arcs.src, arcs.dst]).astype(np.int64),
        present,
        target[np.ix_(present, present)],
        np.float32(len(present) ** 2 / len(arcs) - 1),
    )
    return Snapshot(*(torch.tensor(part, device=device) for part in parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", type=int, default=15)
    arguments = parser.parse_args()
    device = resolve_device(arguments.device)
    print(f"{device}, {torch.get_num_threads()} threads; median milliseconds a step")
    for name in ("facebook", "cora"):
        events = read_dataset(name, locate(name, arguments.data))
        series = Series.whole(
            History(events), Grid(int(events.time[-1]), choose_horizon(events), events.schema.clock)
        )
        obvious = time_obvious(series, device, arguments.steps)
        print(f"{name}, obvious: {1e3 * obvious:.1f}")
        for label, exact_pairs in (("default", EXACT_PAIRS), ("all pairs", series.rows**2)):
            ours = time_linkcast(series, device, arguments.steps, exact_pairs)
            print(f"{name}, linkcast, {label}: {1e3 * ours:.1f} ({obvious / ours:.1f}×)")


if __name__ == "__main__":
    main()
