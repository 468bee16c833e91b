"""The two papers' experiments: grids of settings, and one runner for them all."""

from linkcast.evaluation.papers.catalogue import find_experiments, find_files, reports, write
from linkcast.evaluation.papers.experiment import Selection
from linkcast.evaluation.papers.results import Results
from linkcast.evaluation.papers.runner import Runner
from linkcast.evaluation.papers.tables import Report

__all__ = [
    "Report",
    "Results",
    "Runner",
    "Selection",
    "find_experiments",
    "find_files",
    "reports",
    "write",
]
