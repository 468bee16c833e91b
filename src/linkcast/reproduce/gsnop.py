"""The experiments of Luo, Haffari and Pan (WSDM 2023). `gsnop.csv` holds their figures."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from linkcast.evaluation.gsnop_protocol import QUARTERS
from linkcast.models import RULES
from linkcast.reproduce.datasets import DATASETS
from linkcast.reproduce.experiment import Entry, Experiment, Run

TEST_SAMPLE = 10_000
ENCODERS = {"JODIE": "jodie", "DySAT": "dysat", "TGAT": "tgat", "TGN": "tgn", "APAN": "apan"}
PROCESSES = {"Plain": "plain", "NP": "np", "CNP": "cnp", "SNP": "snp", "GSNOP": "gsnop"}
SEEDS = range(3)
RATIOS = (1.0, 0.8, 0.5, 0.2, 0.1)
TUNING = {"learning_rate": (3e-4, 1e-3, 3e-3), "dropout": (0.1, 0.3)}
SENSITIVITY = {"learning_rate": (1e-5, 1e-4, 1e-3, 1e-2), "latent": (16, 64, 256, 512)}

_METRICS = {"MRR": "mrr", "AP": "ap"}
_LATER = 4
"""The priority of entries that complete a table but change none of its findings."""


class Split(NamedTuple):
    """A data set with its share for training, and the share of that which is kept."""

    dataset: str
    share: float
    ratio: float = 1.0

    @property
    def title(self) -> str:
        return f"{DATASETS[self.dataset].title}_{self.share}"

    def run(self, model: str, **settings: Any) -> Run:
        options = {"sample": TEST_SAMPLE, "ratio": self.ratio}
        return Run(self.dataset, f"gsnop-{self.share}", model, settings, options)


def _splits(*datasets: str) -> list[Split]:
    return [Split(dataset, share) for share in (0.3, 0.1) for dataset in datasets]


def _with_and_without(split: Split, title: str) -> Iterator[tuple[str, Run]]:
    yield title, split.run("plain", encoder=ENCODERS[title])
    yield f"{title}+GSNOP", split.run("gsnop", encoder=ENCODERS[title])


def _baselines(split: Split, column: str, **place: Any) -> Iterator[Entry]:
    """The rule is chosen on the test period, which can only flatter it."""
    yield Entry("auto", column, [split.run("auto")], _METRICS, **place)
    rules = [split.run(rule) for rule in RULES]
    yield Entry("Best rule", column, rules, _METRICS, chosen_by="mrr", **place)


def _table_2() -> Iterator[Entry]:
    for split in _splits("wiki", "reddit", "mooc"):
        for encoder in ENCODERS:
            for row, run in _with_and_without(split, encoder):
                yield Entry(row, split.title, [run], _METRICS, seeds=SEEDS)
        yield from _baselines(split, split.title)


def _table_3() -> Iterator[Entry]:
    for whole, ratio in product(_splits("wiki", "reddit"), RATIOS):
        split, column = whole._replace(ratio=ratio), f"{ratio:.0%}"
        priority = 0.5 if split.share == 0.1 else 2
        for encoder in ENCODERS:
            wait = 0 if encoder in ("TGN", "JODIE") else _LATER
            for row, run in _with_and_without(split, encoder):
                yield Entry(
                    row, column, [run], _METRICS, split.title, SEEDS, priority=priority + wait
                )
        yield from _baselines(split, column, panel=split.title, priority=priority)


def _table_4() -> Iterator[Entry]:
    for split in _splits("wiki"):
        priority = 0 if split.share == 0.1 else _LATER
        for (row, encoder), (column, process) in product(ENCODERS.items(), PROCESSES.items()):
            run = split.run(process, encoder=encoder)
            yield Entry(row, column, [run], _METRICS, split.title, SEEDS, priority=priority)
        yield from _baselines(split, "Plain", panel=split.title)


def _table_tuned() -> Iterator[Entry]:
    grid = [dict(zip(TUNING, values, strict=True)) for values in product(*TUNING.values())]
    for split in _splits("wiki", "mooc-subset", "reddit", "mooc"):
        priority = -0.5 if split.share == 0.1 else 0.8
        for row, run in _with_and_without(split, "TGN"):
            choices = [run.using(**settings) for settings in grid]
            yield Entry(row, split.title, choices, _METRICS, seeds=SEEDS, priority=priority)
        yield from _baselines(split, split.title)


def _figure_5() -> Iterator[Entry]:
    """As in the paper, no process reads the test period."""
    run = partial(Split("wiki", 0.1).run, encoder="dysat")
    runs = {row: run(name, extrapolate=True) for row, name in PROCESSES.items()}
    runs["Plain"] = run("plain")
    for quarter in QUARTERS:
        column = f"{(quarter - 1) / 4:g}–{quarter / 4:g}"
        for row in runs:
            loss = {"prediction loss": f"loss_q{quarter}"}
            yield Entry(row, column, [runs[row]], loss, "(a)", SEEDS)
        arriving = {"arriving links": f"links_q{quarter}"}
        yield Entry("Test period", column, [runs["Plain"]], arriving, "(b)")


def _figure_6() -> Iterator[Entry]:
    run = Split("wiki", 0.1).run("gsnop", encoder="tgn")
    for option, values in SENSITIVITY.items():
        for value in values:
            choices = [run.using(**{option: value})]
            yield Entry("TGN+GSNOP", f"{value:g}", choices, _METRICS, option, SEEDS, priority=0.6)


experiment = partial(
    Experiment,
    "gsnop",
    caption=f"Mean ± sd over seeds, on a fixed sample of {TEST_SAMPLE:,} test events.",
)

EXPERIMENTS = [
    experiment("table-2", "Each encoder with and without GSNOP", [*_table_2()]),
    experiment("table-3", "The share of training events kept", [*_table_3()]),
    experiment("table-4", "The neural processes", [*_table_4()]),
    experiment("table-tuned", "TGN with and without GSNOP, both tuned", [*_table_tuned()]),
    experiment("figure-5", "DySAT on WIKI_0.1", [*_figure_5()], axis="share of the test period"),
    experiment("figure-6", "TGN+GSNOP on WIKI_0.1", [*_figure_6()], axis="value"),
]
