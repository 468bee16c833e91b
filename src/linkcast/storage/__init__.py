"""The model file: one safetensors container that holds arrays and JSON, and no code."""

from linkcast.storage.container import FORMAT_VERSION, is_model_file, read_state, write_state
from linkcast.storage.lock import locked

__all__ = ["FORMAT_VERSION", "is_model_file", "locked", "read_state", "write_state"]
