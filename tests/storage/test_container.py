import json
import pickle
import struct

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from linkcast import LinkcastError
from linkcast.storage import is_model_file, read_state, write_state

STATE = {
    "ids": ["007", "Zoë", 2**70],
    "nothing": None,
    "parts": [{"weights": np.arange(6, dtype=np.float32).reshape(2, 3).T}],
    "steps": np.array(7),
    "empty": np.zeros((4, 0), np.float32),
    "hashes": np.array([2**64 - 1], np.uint64),
    "mask": np.array([True, False]),
    "count": np.int64(3),
}


@pytest.fixture
def path(tmp_path):
    write_state(tmp_path / "shop.linkcast", STATE)
    return tmp_path / "shop.linkcast"


def test_state_comes_back_as_it_was(path):
    state = read_state(path)
    np.testing.assert_equal(state, STATE)
    for name in ["steps", "empty", "hashes", "mask"]:
        assert (state[name].dtype, state[name].shape) == (STATE[name].dtype, STATE[name].shape)
        assert state[name].flags.writeable


def test_the_header_does_not_grow_with_the_ids(path):
    write_state(path, {"ids": [f"customer {i}" for i in range(100_000)]})
    (header_size,) = struct.unpack("<Q", path.read_bytes()[:8])
    assert header_size < 300


def test_a_truncation_anywhere_is_refused_by_name(path):
    whole = path.read_bytes()
    for size in [*range(0, len(whole), 7), len(whole) - 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(LinkcastError, match="truncated" if size > 200 else "shop.linkcast"):
            read_state(path)


def test_no_changed_bit_goes_unnoticed(path):
    whole = path.read_bytes()
    for position in range(len(whole)):
        changed = bytearray(whole)
        changed[position] ^= 1
        path.write_bytes(changed)
        with pytest.raises(LinkcastError, match=r"shop\.linkcast"):
            read_state(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    with safe_open(path, "numpy") as file:
        header = file.metadata()
    save_file(load_file(path), path, header | {"version": "99"})
    with pytest.raises(LinkcastError, match=r"shop\.linkcast has format version 99.*Upgrade"):
        read_state(path)


def test_foreign_files_are_refused_by_name(path):
    save_file({"weight": np.zeros(3)}, path)
    for content in [path.read_bytes(), b"src,dst,time\n", json.dumps({"version": 1}).encode()]:
        path.write_bytes(content)
        assert not is_model_file(path)
        with pytest.raises(LinkcastError, match=r"shop\.linkcast is not a linkcast model"):
            read_state(path)


def test_loading_runs_no_code(path):
    witness = path.with_name("witness")

    class Toucher:
        def __reduce__(self):
            return witness.touch, ()

    path.write_bytes(pickle.dumps(Toucher()))
    with pytest.raises(LinkcastError, match="not a linkcast model"):
        read_state(path)
    assert not witness.exists()


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    for path in [tmp_path / "absent.linkcast", tmp_path]:
        with pytest.raises(LinkcastError, match=f"no model file .*{path.name}"):
            read_state(path)
