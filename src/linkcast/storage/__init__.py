"""The model file: one safetensors container that holds arrays and JSON, and no code."""

from linkcast.files import is_model_file
from linkcast.storage.container import FORMAT_VERSION, read_state, saved_checksum, write_state
from linkcast.storage.journal import Journal, Revision, read_with_journal
from linkcast.storage.lock import locked

__all__ = [
    "FORMAT_VERSION",
    "Journal",
    "Revision",
    "is_model_file",
    "locked",
    "read_state",
    "read_with_journal",
    "saved_checksum",
    "write_state",
]
