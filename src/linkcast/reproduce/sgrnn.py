"""The experiments of "Stochastic Graph Recurrent Neural Network". `sgrnn.csv` holds its figures."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

from linkcast.models import RULES
from linkcast.reproduce.datasets import DATASETS
from linkcast.reproduce.diagnostics import KL_EPOCHS
from linkcast.reproduce.experiment import Entry, Experiment, Run

DETECT, PREDICT = "snapshot-detect", "snapshot-predict"
SMALL = ("enron", "colab", "facebook")
LARGE = ("hep-th", "hep-th-subset", "cora")
STATIC = ("VGAE", "GRNN")
"""The paper tries these two on detection alone."""
METHODS = (
    *("VGAE", "DynAE", "DynRNN", "DynAERNN", "GRNN"),
    *("VGRNN", "SGRNN", "SI-VGRNN", "SI-SGRNN"),
)
GAMMAS = (0.6, 0.7, 0.8, 0.9, 1.0)

Variants = Mapping[str, Mapping[str, Any]]

KL_VARIANTS: Variants = {"γ = 1": {"gamma": 1.0}, "γ = 0.8": {}, "No BN": {"posterior": "plain"}}
POSTERIORS: Variants = {
    "Fixed BN": {},
    "RES": {"posterior": "res"},
    "NO_STD": {"posterior": "no_std"},
    "No BN": {"posterior": "plain"},
}
CONVOLUTIONS: Variants = {"GCN": {}, "GraphSAGE": {"layer": "sage"}, "GIN": {"layer": "gin"}}

_TEST_SNAPSHOTS = {"hep-th": {"split": 10}}
_LINKS = {"AUC": "auc", "AP": "ap"}
_NEW_LINKS = {"AUC": "new_auc", "AP": "new_ap"}
_TASKS = {"Detection": (DETECT, "auc"), "Prediction": (PREDICT, "auc"), "New": (PREDICT, "new_auc")}


def _run(dataset: str, protocol: str, method: str, **settings: Any) -> Run:
    """VGRNN gets SGRNN's KL weight of 1. VGAE is fitted on each snapshot, as in the paper."""
    options: dict[str, Any] = _TEST_SNAPSHOTS.get(dataset, {})
    if method.endswith("VGRNN"):
        settings = {"kl_weight": 1.0, **settings}
    if method == "VGAE":
        settings, options = {"node_weights": True, **settings}, {"separately": True, **options}
    return Run(dataset, protocol, method.lower(), settings, options)


def _table(protocol: str, datasets: Sequence[str], metrics: Mapping[str, str]) -> Iterator[Entry]:
    """The rule is chosen on the test snapshots, which can only flatter it."""
    methods = [name for name in METHODS if protocol == DETECT or name not in STATIC]
    for dataset in datasets:
        entry = partial(Entry, column=DATASETS[dataset].title, metrics=metrics)
        wait = 1.2 if dataset in LARGE else 0
        for row in [*methods, "auto"]:
            seeds = range(10 if row == "SGRNN" else 3)
            yield entry(row, choices=[_run(dataset, protocol, row)], seeds=seeds, priority=wait)
        rules = [_run(dataset, protocol, rule) for rule in RULES]
        yield entry("Best rule", choices=rules, chosen_by=metrics["AUC"], priority=wait)


def _figure_4() -> Iterator[Entry]:
    for dataset, (row, settings), epoch in product(SMALL, KL_VARIANTS.items(), KL_EPOCHS):
        run = _run(dataset, PREDICT, "SGRNN", **settings)
        yield Entry(row, str(epoch), [run], {"KL": f"kl_{epoch}"}, DATASETS[dataset].title)


def _figure_5() -> Iterator[Entry]:
    for dataset, row, gamma in product(SMALL, ("SGRNN", "SI-SGRNN"), GAMMAS):
        run = _run(dataset, PREDICT, row, **({} if gamma == 0.8 else {"gamma": gamma}))
        panel = DATASETS[dataset].title
        yield Entry(row, str(gamma), [run], {"test NLL": "nll"}, panel, range(3), priority=1.5)


def _beside_vgrnn(variants: Variants) -> Iterator[Entry]:
    rows = {row: ("SGRNN", settings) for row, settings in variants.items()}
    for (task, (protocol, metric)), dataset in product(_TASKS.items(), SMALL):
        column, priority = DATASETS[dataset].title, 0.5 if protocol == PREDICT else 1.5
        for row, (method, settings) in (rows | {"VGRNN": ("VGRNN", {})}).items():
            run = _run(dataset, protocol, method, **settings)
            yield Entry(row, column, [run], {"AUC": metric}, task, range(3), priority=priority)


def _kl_weights() -> Iterator[Entry]:
    for dataset, weight, method in product(SMALL, (1.0, 0.1), ("SGRNN", "VGRNN")):
        settings = {} if weight == 1 else {"kl_weight": weight}
        run, row = _run(dataset, PREDICT, method, **settings), f"{method}, KL weight {weight:g}"
        yield Entry(row, DATASETS[dataset].title, [run], {"AUC": "auc"}, seeds=range(3))


def _noise() -> Iterator[Entry]:
    """A `mixture` of 1 is Eq. 18 as it stands."""
    rows: Variants = {
        "SI-SGRNN": {},
        "SI-SGRNN, Eq. 18": {"mixture": 1},
        "SI-VGRNN": {},
        "SI-VGRNN, KL weight 0.1, 16 draws": {"kl_weight": 0.1, "mixture": 16},
    }
    metrics = {"AUC": "auc", "The noise's share of the variance, %": "noise_share"}
    for dataset, (row, settings) in product(SMALL, rows.items()):
        run = _run(dataset, PREDICT, row.partition(",")[0], **settings)
        yield Entry(row, DATASETS[dataset].title, [run], metrics, seeds=range(3))


def _vgae() -> Iterator[Entry]:
    for dataset in SMALL:
        runs = {
            "A fit for each snapshot": _run(dataset, DETECT, "VGAE"),
            "One fit, random inputs": Run(dataset, DETECT, "vgae"),
        }
        for row, run in runs.items():
            yield Entry(row, DATASETS[dataset].title, [run], {"AUC": "auc"}, seeds=range(3))


def _preset() -> Iterator[Entry]:
    rows: Variants = {"Defaults": {}, "Published settings": {"preset": "paper"}}
    for dataset, (row, settings) in product(SMALL, rows.items()):
        run, metrics = _run(dataset, PREDICT, "SGRNN", **settings), {"AUC": "auc"}
        yield Entry(row, DATASETS[dataset].title, [run], metrics, seeds=range(3), priority=1)


_experiment = partial(Experiment, "sgrnn", caption="Mean ± sd over seeds.")
_in_percent = partial(_experiment, scale=100, digits=2)
_FORECAST = (*SMALL, "social-evolution")

EXPERIMENTS = [
    _in_percent("table-2", "Link detection", [*_table(DETECT, (*_FORECAST, *LARGE), _LINKS)]),
    _in_percent("table-3", "Link prediction", [*_table(PREDICT, _FORECAST, _LINKS)]),
    _in_percent("table-4", "New link prediction", [*_table(PREDICT, _FORECAST, _NEW_LINKS)]),
    _in_percent("table-kl", "Link prediction at equal KL weights", [*_kl_weights()]),
    _in_percent("table-noise", "The semi-implicit noise, in link prediction", [*_noise()]),
    _in_percent("table-vgae", "VGAE, in link detection", [*_vgae()]),
    _in_percent("table-preset", "SGRNN's settings, in link prediction", [*_preset()]),
    _experiment("figure-4", "SGRNN's KL term in training", [*_figure_4()], axis="epoch"),
    _experiment("figure-5", "The test snapshots' likelihood", [*_figure_5()], axis="γ"),
    _in_percent("figure-6", "SGRNN's posterior mean", [*_beside_vgrnn(POSTERIORS)]),
    _in_percent("figure-7", "SGRNN's graph convolution", [*_beside_vgrnn(CONVOLUTIONS)]),
]
