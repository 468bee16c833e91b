"""Online Retail's next 30 days: new products for each customer, and customers for each launch.

python -m benchmarks.launches --data DIR [--models ...] [--period validation]

A launch is a product first sold in the window. Its description and price are those of that sale.
`plain` is `auto` without attributes. `columns` takes them from the log's columns, and is then told
of the launches, with the date. `catalogue` has one table of all products. `--tune` chooses the
peers' settings again, on validation.
"""

import argparse
import sys
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.logs import STREAMS
from benchmarks.measure import Table
from benchmarks.peers import PEERS, Peer, chosen_settings, tune
from linkcast import Forecaster, read_events
from linkcast.evaluation.outcomes import HeldOutWindow

CUTS = {"test": "2011-09-09", "validation": "2011-08-09"}
ABOUT, AUDIENCE = ["Description", "UnitPrice"], 50
OURS = ["plain", "columns", "catalogue"]
AUDIENCE_GRIDS = {
    "busiest": {"half_life": (0.5, 1, 2, 4, 8, 64), "novelty": (0, 1, 3, 10, 30)},
    "tfidf": {
        "half_life": (0.5, 1, 2, 4, 8, 64),
        "novelty": (0, 1, 3, 10, 30),
        "power": (0.5, 1, 1.5, 2, 3),
        "floor": (0, 0.003, 0.01, 0.03, 0.1),
    },
}
MODELS = [*OURS, *PEERS, *AUDIENCE_GRIDS]
_read = partial(read_events, **STREAMS["retail"].options)


class Purchases(Peer):
    """Decayed purchases. One of a product in its first 30 days counts `novelty` times more."""

    def fit(self, half_life: float, novelty: float) -> None:
        on_sale = pd.Series(self.age).groupby(self.column).transform("max").to_numpy()
        is_early = (on_sale - self.age < 1) & (on_sale < self.age.max() - 1)
        self.counts = self.summed(0.5 ** (self.age / half_life) * (1 + novelty * is_early))


@dataclass
class Shop:
    rows: pd.DataFrame
    cut: str

    def __post_init__(self) -> None:
        self.events = _read(self.rows)
        clock = self.events.schema.clock
        start, self.horizon = clock.instant(self.cut), clock.duration("30d")
        self.window = HeldOutWindow(self.events, start, start + self.horizon, new_only=True)
        self.past = self.events.until(start)
        self.launches = np.setdiff1d(self.window.events.until(self.window.end).dst, self.past.dst)

    @cached_property
    def catalogue(self) -> pd.DataFrame:
        """By node, for the products sold by the window's end."""
        first = self.rows.sort_values("InvoiceDate", kind="stable").drop_duplicates("StockCode")
        first.index = self.events.vocabulary.lookup(first["StockCode"], "dst")
        return first.loc[np.union1d(self.past.dst, self.launches), ["StockCode", *ABOUT]]

    def recall(self, top: pd.DataFrame) -> float:
        return self.window.judge(top.assign(probability=0.0), 10).recall()

    def hits(self, src: np.ndarray, dst: np.ndarray) -> int:
        return int(self.window.links.holds(src, dst).sum())

    def by_auto(self, way: str, seed: int) -> tuple[float, int]:
        past = self.rows[self.rows["InvoiceDate"].str[:10] <= self.cut]
        given = {"columns": {"dst_attributes": ABOUT}, "catalogue": {"nodes": self.catalogue}}
        model = Forecaster(horizon="30d", seed=seed).fit(_read(past, **given.get(way, {})))
        top = model.forecast(self.window.active_ids(), new_only=True, as_of=self.cut)
        launches, lookup = self.catalogue.loc[self.launches], self.events.vocabulary.lookup
        if way == "columns":
            model.update(nodes=launches.assign(since=self.cut)[["StockCode", "since", *ABOUT]])
        asked = {"destinations": launches["StockCode"], "per": "dst", "as_of": self.cut}
        found = model.forecast(k=AUDIENCE, **asked)
        print(f"{way} promised {found['probability'].sum():.0f} hits.", file=sys.stderr)
        return self.recall(top), self.hits(lookup(found["src"], "src"), lookup(found["dst"], "dst"))

    def by_peer(self, name: str, **settings: float) -> float:
        peer, labels = (
            PEERS[name](self.past, self.horizon, **settings),
            self.events.vocabulary.labels,
        )
        top = peer.top(np.unique(self.window.links.src), 10, new_only=True)
        return self.recall(top.assign(src=labels(top["src"]), dst=labels(top["dst"])))

    def by_hand(self, power: float = 0, floor: float = 0, **settings: float) -> int:
        """Each purchase counts by its TF-IDF cosine with the launch, to a power. 0 counts all."""
        bought = Purchases(self.past, self.horizon, **settings)
        texts = self.catalogue["Description"].fillna("")
        vectors, row = TfidfVectorizer().fit_transform(texts), texts.index.get_indexer
        cosines = (vectors[row(bought.items)] @ vectors[row(self.launches)].T).toarray()
        best = np.argsort(-(bought.counts @ (cosines**power + floor)), axis=0)[:AUDIENCE]
        return self.hits(best.ravel(), np.tile(self.launches, AUDIENCE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds streams/")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--period", choices=CUTS, default="test")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tune", action="store_true")
    args = parser.parse_args()
    rows = pd.read_csv(args.data / "streams" / STREAMS["retail"].file, dtype={"InvoiceNo": str})
    rows = rows.query("Quantity > 0").dropna(subset="CustomerID")
    shop = Shop(rows, CUTS[args.period])
    table = Table("Model", "Recall@10 of new pairs", f"Hits for {len(shop.launches)} launches")
    for name in args.models:
        if name in OURS:
            table.add(name, *shop.by_auto(name, args.seed))
            continue
        if args.tune:
            earlier = Shop(rows, CUTS["validation"])
            judged = partial(earlier.by_peer, name) if name in PEERS else earlier.by_hand
            tune("launches", name, AUDIENCE_GRIDS.get(name) or PEERS[name].grid_for(True), judged)
        settings = chosen_settings("launches", name)
        if name in PEERS:
            table.add(name, shop.by_peer(name, **settings), "")
        else:
            table.add(name, "", shop.by_hand(**settings))


if __name__ == "__main__":
    main()
