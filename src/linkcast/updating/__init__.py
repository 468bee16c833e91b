"""Changing a history safely: checked updates, erasure, and saves that lose no events."""

from linkcast.updating.erasing import Erasure
from linkcast.updating.overwriting import LoadedFiles, check_nothing_lost
from linkcast.updating.update import Export, Overlap, Update, updated

__all__ = ["Erasure", "Export", "LoadedFiles", "Overlap", "Update", "check_nothing_lost", "updated"]
