"""Events a second of the stream models and of PyG's TGN, on Wikipedia, on any device.

All have width 100, 10 neighbours and batches of 600. The log gets 172 random edge features, as
many as its original has. Evaluation ranks each event against 50 random destinations.
"""

import argparse
import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from benchmarks.logs import read_log
from linkcast import Events, Forecaster, metrics, read_events

WIDTH, NEIGHBORS, BATCH, NEGATIVES = 100, 10, 600, 50

MODELS: dict[str, dict[str, Any]] = {
    "stale-tgn": {"model": "plain", "encoder": "tgn", "stale": True},
    "tgn": {"model": "plain", "encoder": "tgn"},
    "tgn+gsnop": {"model": "gsnop", "encoder": "tgn"},
    **{name: {"model": "plain", "encoder": name} for name in ("jodie", "apan", "dysat", "tgat")},
}


class Task(NamedTuple):
    events: Events
    train: int
    """How many of the events are for training. The rest are evaluated."""
    candidates: np.ndarray
    epochs: int
    device: str


class Result(NamedTuple):
    training: float
    """Events a second in the fastest epoch."""
    evaluation: float
    """The same in the fastest of as many passes."""
    mrr: float


def make_task(arguments: argparse.Namespace) -> Task:
    events = read_log("wikipedia", arguments.data)[: arguments.train + arguments.evaluate].compact()
    random = np.random.default_rng(0)
    names = [f"feature{i}" for i in range(arguments.features)]
    features = pd.DataFrame(
        random.standard_normal((len(events), len(names)), np.float32), columns=names
    )
    events = read_events(events.to_frame().join(features), features=names, bipartite=True)
    true = events.dst[arguments.train :]
    negatives = random.choice(np.unique(events.dst), (len(true), NEGATIVES))
    candidates = np.column_stack([true, negatives])
    return Task(events, arguments.train, candidates, arguments.epochs, arguments.device)


def run_pyg(task: Task) -> Result:
    """Its MRR is that of its best epoch."""
    from benchmarks.pyg_tgn import PygTGN

    torch.manual_seed(0)
    model = PygTGN(task.events, WIDTH, NEIGHBORS, BATCH, task.device)
    optimizer = torch.optim.Adam(model.parameters(), 1e-3)
    epochs = []
    for _ in range(task.epochs):
        training, _ = _timed(partial(model.train_epoch, task.train, optimizer))
        evaluation, scores = _timed(partial(model.replay, task.train, task.candidates))
        epochs.append((task.train / training, len(scores) / evaluation, _mrr(task, scores)))
    return Result(*np.max(epochs, 0))


def run_linkcast(task: Task, settings: dict[str, Any]) -> Result:
    model = Forecaster(
        **settings, width=WIDTH, neighbors=NEIGHBORS, batch_size=BATCH, epochs=task.epochs,
        validation_events=BATCH, device=task.device,
    )  # fmt: skip
    train, later = task.events[: task.train], task.events[task.train :]
    log = model.fit(train, later[:0], calibrate=False).training_log

    def replay() -> np.ndarray:
        chunks = model.replay_indexed(later, task.candidates.__getitem__)
        return np.concatenate([scores for _, scores in chunks])

    evaluation, scores = min((_timed(replay) for _ in range(task.epochs)), key=lambda run: run[0])
    return Result(
        (log.events / log.train_seconds).max(), len(scores) / evaluation, _mrr(task, scores)
    )


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - started, result


def _mrr(task: Task, scores: np.ndarray) -> float:
    valid = task.candidates[:, 1:] != task.candidates[:, :1]
    return metrics.mean_reciprocal_rank(metrics.middle_ranks(scores[:, 0], scores[:, 1:], valid))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder that holds streams/")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--models", nargs="+", default=["pyg", *MODELS], choices=["pyg", *MODELS])
    parser.add_argument("--train", type=int, default=110_400, help="events to train on")
    parser.add_argument("--evaluate", type=int, default=23_400, help="events to evaluate")
    parser.add_argument("--features", type=int, default=172)
    parser.add_argument("--epochs", type=int, default=2)
    arguments = parser.parse_args()
    task, peer = make_task(arguments), Result(np.nan, np.nan, np.nan)
    print(f"{task.device}, {torch.get_num_threads()} threads, torch {torch.__version__}")
    print(
        f"{'model':10} {'training/s':>11} {'× PyG':>6} {'evaluation/s':>13} {'× PyG':>6} {'MRR':>6}"
    )
    for name in sorted(arguments.models, key=lambda name: name != "pyg"):
        try:
            result = run_pyg(task) if name == "pyg" else run_linkcast(task, MODELS[name])
        except Exception:  # One model's failure shouldn't cost the other rows.
            print(f"{name} failed:\n{traceback.format_exc()}", flush=True)
            continue
        peer = result if name == "pyg" else peer
        print(
            f"{name:10} {result.training:11,.0f} {result.training / peer.training:6.2f} "
            f"{result.evaluation:13,.0f} {result.evaluation / peer.evaluation:6.2f} "
            f"{result.mrr:6.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
