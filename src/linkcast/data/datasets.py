"""The papers' public logs: downloaded once into a cache, and checked by their published counts."""

import os
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from linkcast.data.events import Events
from linkcast.data.reading import read_events
from linkcast.errors import LinkcastError
from linkcast.files import atomic_write
from linkcast.progress import track

MAX_DOWNLOAD = 4 * 2**30
_BLOCK = 2**20
_TIMEOUT_SECONDS = 60
_JODIE = "Kumar, Zhang and Leskovec 2019"
_JODIE_OPTIONS = {"time_unit": "s", "bipartite": True}


@dataclass(frozen=True)
class Dataset:
    """A public log: where to get it, and the published counts that it is checked against."""

    name: str
    url: str
    events: int
    nodes: int
    about: str
    credit: str
    options: dict[str, Any] = field(default_factory=dict)
    """How `read_events` reads it."""

    def path(self, cache: str | os.PathLike[str] | None = None) -> Path:
        """Where it is kept, or will be."""
        return Path(cache or cache_folder()) / self.url.rpartition("/")[2]


def _jodie(name: str, events: int, nodes: int, about: str) -> Dataset:
    url = f"https://snap.stanford.edu/jodie/{name}.csv"
    return Dataset(name, url, events, nodes, about, _JODIE, _JODIE_OPTIONS)


DATASETS = {
    dataset.name: dataset
    for dataset in (
        _jodie("wikipedia", 157_474, 9_227, "editors and pages, with 172 edge features"),
        _jodie("reddit", 672_447, 10_984, "users and subreddits, with 172 edge features"),
        _jodie("mooc", 411_749, 7_144, "students and course items, with 4 edge features"),
        _jodie("lastfm", 1_293_103, 1_980, "listeners and songs"),
        Dataset(
            "collegemsg",
            "https://snap.stanford.edu/data/CollegeMsg.txt.gz",
            59_835,
            1_899,
            "messages between students, also called UCI",
            "Panzarasa, Opsahl and Carley 2009",
        ),
    )
}


def cache_folder() -> Path:
    """`$LINKCAST_CACHE`, or `linkcast` in the user's cache folder."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "linkcast"
    return Path(os.environ.get("LINKCAST_CACHE") or default)


def download(name: str, cache: str | os.PathLike[str] | None = None) -> Path:
    """The path of a data set's file, which is downloaded and checked unless it is in the cache."""
    dataset = _named(name)
    path = dataset.path(cache)
    if not path.exists():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise LinkcastError(f"Cannot make the cache ({error}). Set LINKCAST_CACHE.") from error
        with atomic_write(path) as draft:
            _fetch(dataset, draft, path)
            _checked(dataset, draft, f"The download from {dataset.url}", "Try again later.")
    return path


def load(name: str, cache: str | os.PathLike[str] | None = None) -> Events:
    """A public data set's events, downloaded if need be.

    Args:
        name: "wikipedia", "reddit", "mooc", "lastfm" or "collegemsg".
        cache: The folder to keep it in. By default `$LINKCAST_CACHE`, or ~/.cache/linkcast.
    """
    path = download(name, cache)
    return _checked(_named(name), path, str(path), "Delete it, and it is downloaded again.")


def _named(name: str) -> Dataset:
    if name.lower() not in DATASETS:
        raise LinkcastError(f"There is no data set {name!r}. Choose from {', '.join(DATASETS)}.")
    return DATASETS[name.lower()]


def _fetch(dataset: Dataset, draft: Path, destination: Path) -> None:
    try:
        with urlopen(dataset.url, timeout=_TIMEOUT_SECONDS) as reply, draft.open("wb") as file:
            blocks = iter(partial(reply.read, _BLOCK), b"")
            total = -(-reply.length // _BLOCK) if reply.length else None
            for block in track(blocks, f"Downloading {dataset.name}", total):
                file.write(block)
                if file.tell() > MAX_DOWNLOAD:
                    raise OSError("it is far larger than the published file")
            if reply.length:
                raise OSError("the connection closed early")
    except (OSError, HTTPException) as error:
        raise LinkcastError(
            f"Cannot download {dataset.url}: {error}. Try again, or fetch it yourself and save it "
            f"as {destination}."
        ) from error


def _checked(dataset: Dataset, path: Path, what: str, advice: str) -> Events:
    try:
        events = read_events(path, **dataset.options)
    except LinkcastError as error:
        raise LinkcastError(f"{what} is not a readable log. {advice}") from error
    if (len(events), len(events.vocabulary)) != (dataset.events, dataset.nodes):
        raise LinkcastError(
            f"{what} has {len(events):,} events among {len(events.vocabulary):,} nodes, but "
            f"{dataset.name} has {dataset.events:,} among {dataset.nodes:,}. {advice}"
        )
    return events
