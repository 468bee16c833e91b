"""The papers' experiments: grids of settings, and one runner for them all."""

from linkcast.reproduce.catalogue import find_experiments, find_files, reports, write
from linkcast.reproduce.results import Results
from linkcast.reproduce.runner import Runner
from linkcast.reproduce.selection import Selection
from linkcast.reproduce.tables import Report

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
