"""DyGLib's benchmark. `dyglib.csv` holds the figures of Yu et al. 2023 and Lu et al. 2024."""

from collections.abc import Iterator
from functools import partial

from linkcast.reproduce.datasets import DATASETS
from linkcast.reproduce.experiment import Entry, Experiment, Run

LOGS = ("collegemsg", "wiki", "enron-stream")
HARDER = ("historical", "inductive")

_METRICS = {"transductive AP": "ap", "inductive AP": "inductive_ap"}


def _entries(**options: str) -> Iterator[Entry]:
    for wait, dataset in enumerate(LOGS):
        run = partial(Run, dataset, "dyglib", options=options)
        panel = options.get("negatives", "")
        entry = partial(Entry, column=DATASETS[dataset].title, metrics=_METRICS, panel=panel)
        yield entry("EdgeBank, lagged", choices=[run("edgebank", options=options | _LAGGED)])
        yield entry("EdgeBank", choices=[run("edgebank")])
        yield entry("auto", choices=[run("auto")], seeds=range(3))
        for row, (process, encoder) in _NETWORKS.items():
            choices = [run(process, {"encoder": encoder})]
            yield entry(row, choices=choices, seeds=range(3), priority=2 * wait)


_LAGGED = {"lagged": True}
_NETWORKS = {
    "TPNet": ("plain", "tpnet"),
    "TPNet+GSNOP": ("gsnop", "tpnet"),
    "TGN": ("plain", "tgn"),
}
_experiment = partial(
    Experiment,
    "dyglib",
    caption="Mean ± sd over seeds.",
    scale=100,
    digits=2,
)

EXPERIMENTS = [
    _experiment("table-random", "One random negative", [*_entries()]),
    _experiment(
        "table-harder", "Harder negatives", [x for n in HARDER for x in _entries(negatives=n)]
    ),
]
