"""Our own experiments on GSNOP: what its ODE and its latent contribute, and the paper's preset."""

from collections.abc import Iterator, Mapping
from typing import Any

from linkcast.reproduce.datasets import DATASETS
from linkcast.reproduce.experiment import Entry, Run, across
from linkcast.reproduce.gsnop import SEEDS, Split, experiment

REMEDIES: dict[str, Mapping[str, Any]] = {
    "": {},
    ", KL weight 0.1": {"kl_weight": 0.1},
    ", 4 free nats": {"free_nats": 4},
    ", fixed BN": {"posterior": "fixed_bn"},
}

_SPARSEST = Split("wiki", 0.1)
_CHECKS = {"MRR": "mrr", "MRR with z = 0": "mrr_z0", "KL, nats a block": "kl_nats"}


def _remedies() -> Iterator[Entry]:
    for title in ("Light", "APAN", "TGN", "JODIE"):
        encoder = title.lower()
        yield from across(title, _SPARSEST.run("plain", encoder=encoder), _CHECKS, seeds=SEEDS)
        for wait, (remedy, settings) in enumerate(REMEDIES.items()):
            run = _SPARSEST.run("gsnop", encoder=encoder, **settings)
            yield from across(f"{title}+GSNOP{remedy}", run, _CHECKS, seeds=SEEDS, priority=wait)


def _regimes() -> Iterator[Entry]:
    """Every row gets the same twenty epochs: the pattern is found late, if at all."""
    settings = {"learning_rate": 0.003, "epochs": 20, "patience": 20, "validation_events": 300}
    options = {"split": (0.5, 0.25, 0.25), "negatives": "random", "draws": 10, "sample": 5000}
    columns = {"AUC": "auc", "AUC with z = 0": "auc_z0", "KL, nats a block": "kl_nats"}
    rows = {f"GSNOP{name}": ("gsnop", remedy) for name, remedy in REMEDIES.items()}
    for dataset in ("uneven-regimes", "regimes"):
        panel = DATASETS[dataset].title
        for row, (process, remedy) in ({"Plain": ("plain", {})} | rows).items():
            run = Run(dataset, "ranking", process, {**settings, **remedy}, options)
            yield from across(row, run, columns, panel=panel, seeds=SEEDS, priority=-1)


def _ode() -> Iterator[Entry]:
    columns = {**_CHECKS, "Loss, first quarter": "loss_q1", "Loss, last quarter": "loss_q4"}
    for title in ("Light", "JODIE", "APAN", "DySAT"):
        for process in ("snp", "gsnop"):
            run = _SPARSEST.run(process, encoder=title.lower(), extrapolate=True)
            yield from across(f"{title}+{process.upper()}", run, columns, seeds=SEEDS)


def _preset() -> Iterator[Entry]:
    columns = {"AP": "ap", **_CHECKS, "Epochs": "epochs"}
    for row, process in (("JODIE", "plain"), ("JODIE+GSNOP", "gsnop")):
        run = _SPARSEST.run(process, encoder="jodie", preset="paper")
        yield from across(row, run, columns, seeds=SEEDS, priority=1)


EXPERIMENTS = [
    experiment("table-latent", "What the latent does on WIKI_0.1", [*_remedies()]),
    experiment("table-ode", "The ODE, extrapolating over WIKI_0.1's test period", [*_ode()]),
    experiment("table-preset", "The published settings on WIKI_0.1", [*_preset()]),
    experiment("table-regimes", "A hidden regime", [*_regimes()], caption="Mean ± sd over seeds."),
]
