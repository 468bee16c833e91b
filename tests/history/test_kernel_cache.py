"""Compiled kernels after an upgrade, and where they can't be kept."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.interrupts import SOURCE

# `_number` is in pairs.py, and calls `mix`, which is in hashing.py.
PROGRAM = """
import numpy as np
from linkcast.history.pairs import PairTable, _number
table, _ = PairTable.empty(4096).numbered(np.array([1], np.int32), np.array([2], np.int32))
print(table.cells[:, 0].argmax(), len(_number.stats.cache_hits))
"""


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(SOURCE, tmp_path / "linkcast", ignore=lambda *_: ["__pycache__"])


def cell_and_cache_hits(package, **variables):
    environment = os.environ | {"PYTHONPATH": str(package.parent), "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-c", PROGRAM]
    return subprocess.check_output(command, env=environment | variables, text=True).split()


def test_a_change_to_a_called_kernel_outdates_its_callers(package):
    cell, _ = cell_and_cache_hits(package)
    assert cell_and_cache_hits(package) == [cell, "1"]
    hashing = package / "history" / "hashing.py"
    hashing.write_text(hashing.read_text().replace("uint64(31)", "uint64(13)"))
    assert cell_and_cache_hits(package)[0] != cell


def test_kernels_run_where_no_cache_folder_can_be_made(package):
    for folder in list(package.glob("**/")):
        (folder / "__pycache__").touch()  # A file in the way stops root too.
    nowhere = str(package / "__pycache__" / "home")
    assert cell_and_cache_hits(package, HOME=nowhere, XDG_CACHE_HOME=nowhere)[1] == "0"
    assert not list(package.rglob("*.nbi"))
