"""The papers' data sets, as files in a folder of the user's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import pandas as pd

from linkcast.data import Events, read_events
from linkcast.reproduce.regimes import regime_log

_MONTHS_A_SNAPSHOT = 3


def _read_stream(path: Path) -> Events:
    return read_events(path, bipartite=True)


def _read_messages(path: Path) -> Events:
    return read_events(path, bipartite=False)


def _read_snapshots(path: Path) -> Events:
    nodes = _find(path.parent, f"{path.name.partition('.')[0]}_nodes.csv")
    return read_events(path, "src", "dst", "snapshot", directed=False, bipartite=False, nodes=nodes)


def _read_citations(path: Path) -> Events:
    """Cumulative snapshots, as the paper's HEP-TH: each holds all the citations made so far."""
    cited = read_events(path, "from", "to", "date_x", directed=False, bipartite=False).to_frame()
    months = cited["time"].dt.year * 12 + cited["time"].dt.month
    cited["snapshot"] = (months - months.min()) // _MONTHS_A_SNAPSHOT
    links = cited[cited["src"] != cited["dst"]].drop_duplicates(["src", "dst"])
    copies = [
        links[links["snapshot"] <= snapshot].assign(snapshot=snapshot)
        for snapshot in range(cited["snapshot"].max() + 1)
    ]
    return read_events(pd.concat(copies), "src", "dst", "snapshot", directed=False, bipartite=False)


@dataclass(frozen=True)
class Dataset:
    """A data set's name in tables, its file, and how to read it."""

    title: str
    """As the paper's tables have it."""
    file: str
    """Its name, less any `.gz`. A generated data set has none."""
    reader: Callable[[Path], Events]


_stream = partial(Dataset, reader=_read_stream)
_snapshots = partial(Dataset, reader=_read_snapshots)

DATASETS = {
    "wiki": _stream("WIKI", "wikipedia.csv"),
    "reddit": _stream("REDDIT", "reddit.csv"),
    "mooc": _stream("MOOC", "mooc.csv"),
    "mooc-subset": _stream("MOOC-subset", "mooc_subset.csv"),
    "regimes": Dataset("Regimes of equal length", "", lambda folder: regime_log(1 / 2)),
    "uneven-regimes": Dataset("One regime twice as long", "", lambda folder: regime_log(1 / 3)),
    "collegemsg": Dataset("CollegeMsg", "CollegeMsg.txt", _read_messages),
    "enron-stream": Dataset("Enron", "ml_enron.csv", _read_messages),
    "enron": _snapshots("Enron", "enron.csv"),
    "colab": _snapshots("Colab", "colab.csv"),
    "facebook": _snapshots("Facebook", "facebook.csv"),
    "cora": _snapshots("Cora", "cora.csv"),
    "hep-th": _snapshots("HEP-TH", "hepth.csv"),
    "hep-th-subset": Dataset("HEP-TH subset", "hepth_2000_2002.csv", _read_citations),
    "social-evolution": _snapshots("Social Evolution", "social_evolution.csv"),
}


def locate(dataset: str, folder: Path) -> Path | None:
    """The data set's file in `folder` or one level below it."""
    name = DATASETS[dataset].file
    return _find(folder, name) if name else folder


@cache
def read_dataset(dataset: str, path: Path) -> Events:
    return DATASETS[dataset].reader(path)


def _find(folder: Path, name: str) -> Path | None:
    patterns = [f"{level}{name}{suffix}" for level in ("", "*/") for suffix in ("", ".gz")]
    return next((path for pattern in patterns for path in sorted(folder.glob(pattern))), None)
