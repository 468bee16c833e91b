"""Next-event ranking: `auto` beside `recency`, under `ranking` and GSNOP's two protocols."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.grid import Case, mean_and_spread, parse_arguments, run_cases
from linkcast.evaluation import Protocol
from linkcast.evaluation.compare import find_protocol

LOGS = ["wikipedia", "collegemsg", "mooc", "enron", "bitcoin"]
_DRAWN = {"bitcoin", "retail", "mathoverflow"}
"""These have thousands of destinations, so each event is ranked among 100 drawn ones."""


def ranking_protocol(log: str, period: str, sample: int | None = None) -> Protocol:
    negatives = "random" if log in _DRAWN else "all"
    return find_protocol("ranking", negatives=negatives, period=period, sample=sample)


def cases(logs: list[str], period: str, seeds: int) -> Iterator[Case]:
    for log in logs:
        protocols = {"ranking": ranking_protocol(log, period)}
        if log == "wikipedia":
            protocols |= {name: find_protocol(name) for name in ("gsnop-0.3", "gsnop-0.1")}
        for name, protocol in protocols.items():
            for model, seed in [*(("auto", seed) for seed in range(seeds)), ("recency", 0)]:
                tags = {"protocol": name, "model": model}
                yield Case(log, tags, {"model": model}, replace(protocol, period=period), seed)


def main() -> None:
    args = parse_arguments(__doc__, LOGS, seeds=1)
    results = run_cases(cases(args.logs, args.period, args.seeds), args)
    shown = ["mrr", "hits@10", "ap", "mrr_new", "mrr_repeat", "fit_seconds", "test_seconds"]
    runs = results.groupby(["protocol", "log", "model"])
    print(runs[results.columns.intersection(shown)].agg(mean_and_spread).to_string())


if __name__ == "__main__":
    main()
