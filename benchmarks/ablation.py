"""Which parts of `auto` earn their place: the evidence, the latent process and its ODE."""

from collections.abc import Iterator
from itertools import product

from benchmarks.grid import Case, mean_and_spread, parse_arguments, run_cases
from benchmarks.ranking import ranking_protocol
from linkcast.evaluation.compare import find_protocol

LOGS = ["collegemsg", "bitcoin", "wikipedia"]
VARIANTS = {
    "evidence alone": {"model": "plain", "evidence": True},
    "latent alone": {"model": "gsnop", "evidence": False},
    "both": {"model": "gsnop", "evidence": True},
    "both, no ODE": {"model": "snp", "evidence": True},
}
SHOWN = {
    "ranking": ["mrr", "mrr_new"],
    "window": ["recall@10", "brier_skill", "calibration_error", "coverage"],
}


def cases(logs: list[str], period: str, seeds: int) -> Iterator[Case]:
    for log, (variant, settings), seed in product(logs, VARIANTS.items(), range(seeds)):
        protocols = {
            "ranking": ranking_protocol(log, period, sample=2000),
            "window": find_protocol("window", period=period, cutoffs=6, sample=2000),
        }
        for name, protocol in protocols.items():
            yield Case(log, {"protocol": name, "variant": variant}, settings, protocol, seed)


def main() -> None:
    args = parse_arguments(__doc__, LOGS, seeds=3)
    results = run_cases(cases(args.logs, args.period, args.seeds), args)
    for protocol, runs in results.groupby("protocol"):
        variants = runs.groupby(["log", "variant"])
        table = variants[SHOWN[protocol]].agg(mean_and_spread)
        table["fastest fit, seconds"] = variants["fit_seconds"].min().round()
        print(f"\n{protocol}\n{table.to_string()}")


if __name__ == "__main__":
    main()
