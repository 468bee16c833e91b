"""The model file: a safetensors container of arrays and JSON, with its lock, journal and index."""

from linkcast.files import is_model_file
from linkcast.storage.container import FORMAT_VERSION, read_state, saved_checksum, write_state
from linkcast.storage.index_file import IndexFile
from linkcast.storage.journal import Journal, Revision, read_with_journal
from linkcast.storage.lock import locked

__all__ = [
    "FORMAT_VERSION",
    "IndexFile",
    "Journal",
    "Revision",
    "is_model_file",
    "locked",
    "read_state",
    "read_with_journal",
    "saved_checksum",
    "write_state",
]
