"""Later input, checked against a history and merged into it."""

from linkcast.updating.update import Update, updated

__all__ = ["Update", "updated"]
