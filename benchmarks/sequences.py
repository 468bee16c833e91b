"""The next item on Amazon's Beauty and Sports, and the next basket on Ta-Feng and Math tags.

python -m benchmarks.sequences --data DIR [--tasks ...] [--models ...] [--period validation]

`tags` is `auto` with the items' tags. `--tune` chooses the peers' settings again, on validation.
"""

import argparse
import time
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks.measure import Table
from benchmarks.peers import PEERS, chosen_settings, tune
from linkcast import Events, Forecaster, read_events
from linkcast.evaluation.sequences import NextBasket, NextItem, Split

TASKS = ["beauty", "sports", "beauty-dates", "sports-dates", "tafeng", "mathtags"]
MODELS = ["auto", "tags", *PEERS]
USERS, TUNING_USERS = 8000, 3000


@dataclass(frozen=True, kw_only=True)
class ByDate(NextItem):
    """One cut-off for all users, at 90% of the events, and the new items of the next 30 days.

    Validation is the 30 days before. Here the files' order within a day tells nothing.
    """

    def horizon(self, shown: Events) -> int:
        return shown.schema.clock.duration("30d")

    def divide(self, events: Events) -> Split:
        length = self.horizon(events)
        cut = int(events.time[int(0.9 * len(events))]) - length * (self.period == "validation")
        return self.held_out(events.until(cut), events.between(cut, cut + length))


def load(task: str, data: Path, tags: bool) -> tuple[Events, NextBasket]:
    name, _, dates = task.partition("-")
    if name in ("beauty", "sports"):
        path, items = (data / f"sequences/{name}{end}.csv.gz" for end in ("", "_items"))
        when = "date" if dates else "position"
        events = read_events(path, "user", "item", when, nodes=items if tags else None)
        return events, (ByDate if dates else NextItem)(sample=USERS)
    rows = pd.read_csv(data / f"baskets/{name}.csv.gz")
    tested = rows["user"][rows["split"] == "test"].unique()
    return read_events(rows, "user", "item", "position"), NextBasket(sources=tested)


def by_peer(name: str, protocol: NextBasket, split: Split, **settings) -> dict[str, float]:
    peer = PEERS[name](split.shown, protocol.horizon(split.shown), **settings)
    top = peer.top(split.sources, protocol.k, protocol.new_only)
    return protocol.judge(split, *(top[column].to_numpy() for column in ("src", "dst", "rank")))


def tune_peer(task: str, name: str, events: Events, protocol: NextBasket) -> None:
    protocol = replace(protocol, period="validation", sample=TUNING_USERS)
    judged = partial(by_peer, name, protocol, protocol.divide(events))
    grid = PEERS[name].grid_for(protocol.new_only)
    tune(task, name, grid, lambda **settings: judged(**settings)["ndcg@10"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds sequences/ and baskets/")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--period", choices=["test", "validation"], default="test")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tune", action="store_true")
    args = parser.parse_args()
    table = Table("Task", "Model", "NDCG@10", "Recall@10", "Retrieved", "Users", "CPU seconds")
    for task, name in product(args.tasks, args.models):
        events, protocol = load(task, args.data, tags=name == "tags")
        if name == "tags" and not len(events.nodes):
            continue
        if name in PEERS and (args.tune or not chosen_settings(task, name)):
            tune_peer(task, name, events, protocol)
        protocol, started = replace(protocol, period=args.period), time.process_time()
        if name in PEERS:
            found = by_peer(name, protocol, protocol.divide(events), **chosen_settings(task, name))
        else:
            found = protocol.measure(events, protocol.fit(events, Forecaster(seed=args.seed)))
        scores = (f"{found[metric]:.4f}" for metric in ("ndcg@10", "recall@10"))
        retrieved = f"{1 - found.get('retrieval_loss', 0):.0%}"
        table.add(task, name, *scores, retrieved, found["sources"], time.process_time() - started)


if __name__ == "__main__":
    main()
