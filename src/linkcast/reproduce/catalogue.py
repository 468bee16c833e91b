"""Finding experiments and their data, and writing out what they found."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path

from linkcast.errors import LinkcastError
from linkcast.files import atomic_write
from linkcast.reproduce import dyglib, gsnop, latent, sgrnn
from linkcast.reproduce.datasets import DATASETS, locate
from linkcast.reproduce.experiment import Entry, Experiment
from linkcast.reproduce.figures import draw
from linkcast.reproduce.results import Results
from linkcast.reproduce.tables import Report

logger = logging.getLogger(__name__)

PAPERS = {
    "gsnop": [*gsnop.EXPERIMENTS, *latent.EXPERIMENTS],
    "sgrnn": sgrnn.EXPERIMENTS,
    "dyglib": dyglib.EXPERIMENTS,
}


def find_experiments(paper: str, names: Sequence[str] = ()) -> list[Experiment]:
    """The named ones, such as `table-2`, or with no names all of the paper's."""
    if paper not in PAPERS:
        raise LinkcastError(f"There is no paper {paper!r}. Choose {', '.join(PAPERS)}.")
    known = {experiment.name: experiment for experiment in PAPERS[paper]}
    if unknown := [name for name in names if name not in known]:
        raise LinkcastError(f"{paper} has no {unknown[0]}. It has {', '.join(known)}.")
    return [known[name] for name in names or known]


def find_files(entries: Sequence[Entry], folder: Path, results: Results) -> dict[str, Path]:
    """The entries' data sets that `folder` holds. With none, there must be results to show."""
    wanted = {entry.dataset: locate(entry.dataset, folder) for entry in entries}
    files = {dataset: path for dataset, path in wanted.items() if path}
    absent = ", ".join(DATASETS[x].file for x in wanted if x not in files)
    found = any(DATASETS[x].file for x in files)
    if absent and not found and not results.datasets & wanted.keys():
        raise LinkcastError(
            f"{folder} holds none of {absent}. Name the folder that does with --data; "
            "`linkcast datasets` downloads the public sets."
        )
    if absent:
        logger.warning("Not in %s, so not run: %s.", folder, absent)
    return files


def reports(
    experiments: Sequence[Experiment], results: Results, at_hand: Collection[str] = ()
) -> list[Report]:
    """Data sets that are neither at hand nor among the results are left out."""
    shown = results.datasets | set(at_hand)
    narrowed = (x.only(lambda entry: entry.dataset in shown) for x in experiments)
    return [Report(experiment, results) for experiment in narrowed if experiment.entries]


def write(report: Report, folder: Path) -> list[Path]:
    """The tables as Markdown and, for a figure, the picture."""
    text = folder / f"{report.experiment.paper}-{report.experiment.name}.md"
    with atomic_write(text) as temporary:
        temporary.write_text(report.markdown(), encoding="utf-8")
    return [text, write_figure(report, folder)] if report.experiment.is_figure else [text]


def write_figure(report: Report, folder: Path) -> Path:
    picture = folder / f"{report.experiment.paper}-{report.experiment.name}.png"
    with atomic_write(picture) as temporary:
        draw(report).savefig(temporary, format="png", dpi=90)
    return picture
