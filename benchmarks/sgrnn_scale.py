"""Time and memory of fitting a snapshot model on a large graph, and forecasting every node."""

import argparse
import resource
import time

import numpy as np
import pandas as pd

import linkcast as lc
from linkcast.metrics import roc_auc

COMMUNITY = 50


def community_links(nodes: int, links: int, rng: np.random.Generator) -> pd.DataFrame:
    """Nine links in ten stay within a community of `COMMUNITY` nodes."""
    src, anyone = rng.integers(nodes, size=(2, links))
    nearby = src - src % COMMUNITY + rng.integers(COMMUNITY, size=links)
    return pd.DataFrame({"src": src, "dst": np.where(rng.random(links) < 0.9, nearby, anyone)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="sgrnn")
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--snapshots", type=int, default=20)
    parser.add_argument("--links", type=int, default=2_000_000)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--directed", action="store_true")
    parser.add_argument("--sources", type=int, help="forecast for this many, not for all")
    parser.add_argument("--device", default="cpu")
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    log = community_links(arguments.nodes, arguments.links, rng)
    log["time"] = rng.integers(arguments.snapshots, size=len(log))
    model = lc.Forecaster(arguments.model, epochs=arguments.epochs, device=arguments.device)

    started = time.perf_counter()
    model.fit(lc.read_events(log, directed=arguments.directed, bipartite=False))
    print(model)
    epoch = model.training_log["train_seconds"].median()
    print(f"fit: {time.perf_counter() - started:.0f} s, {epoch:.1f} s an epoch", flush=True)
    sources = log["src"].unique()[: arguments.sources] if arguments.sources else None
    started = time.perf_counter()
    rows = sum(map(len, model.forecast_chunks(sources, k=10)))
    print(f"forecast: {time.perf_counter() - started:.0f} s, {rows:,} rows")

    coming = community_links(arguments.nodes, 5000, rng)
    strangers = coming.assign(dst=rng.permutation(coming["dst"]))
    auc = roc_auc(model.raw_scores(coming), model.raw_scores(strangers))
    print(f"next snapshot's AUC: {auc:.3f}, where 0.95 is the most possible")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")


if __name__ == "__main__":
    main()
