"""A rewrite keeps the file's readers, and never costs a model or a finished result."""

import io
import itertools
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest

import linkcast as lc
from linkcast.data import write_table
from linkcast.files import atomic_write
from linkcast.storage import locked
from tests.interrupts import SOURCE, interrupted
from tests.logs import habit_log

as_root = pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="changes user")


def write(path, text):
    with atomic_write(path) as draft:
        draft.write_text(text)


def succeeds_as(user, work):
    """Runs `work` as a user whose main group is 100, and who is in group 2000 too."""
    if not (child := os.fork()):
        status = 1
        try:
            os.setgroups([2000]), os.setgid(100), os.setuid(user), os.umask(0o077)
            work()
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0


@pytest.fixture
def shared():
    """A file in a folder that every user can reach."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        write(Path(folder, "f"), "the old text")
        with locked(Path(folder, "other")):  # Imports what locking needs while that is allowed.
            pass
        yield Path(folder, "f")


@as_root
@pytest.mark.parametrize(
    ("user", "group", "mode"),
    [(1234, 2000, 0o640), (1235, 2000, 0o660), (1234, 3000, 0o640), (0, 2000, 0o600)],
    ids=["owner", "colleague", "owner outside the group", "root"],
)
def test_a_rewrite_keeps_owner_group_and_mode(shared, user, group, mode):
    os.chown(shared, 1234, group), shared.chmod(mode)
    assert succeeds_as(user, lambda: write(shared, "new"))
    found = shared.stat()
    assert (found.st_uid, found.st_gid, found.st_mode & 0o777) == (1234, group, mode)
    assert shared.read_text() == "new"
    assert not list(shared.parent.glob("*.tmp"))


@as_root
def test_a_file_that_one_may_not_change_is_not_replaced(shared):
    os.chown(shared, 1234, 2000), shared.chmod(0o640)
    assert not succeeds_as(1235, lambda: write(shared, "new"))
    assert shared.read_text() == "the old text"


@as_root
def test_a_lock_left_by_one_user_admits_another(shared):
    def take():
        with locked(shared):
            pass

    assert succeeds_as(1234, take)
    assert succeeds_as(1235, take)


def test_a_failed_rename_keeps_the_finished_file(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    write(tmp_path / "f.csv", "old")
    monkeypatch.setattr(os, "replace", refuse)
    with pytest.raises(lc.LinkcastError, match="Close any program") as refusal:
        write(tmp_path / "f.csv", "new")
    (kept,) = tmp_path.glob("*.tmp")
    assert str(kept) in str(refusal.value)
    assert (kept.read_text(), (tmp_path / "f.csv").read_text()) == ("new", "old")


def test_an_interrupt_at_any_step_leaves_one_whole_version(tmp_path):
    path = tmp_path / "f"
    for step in itertools.count():
        path.write_text("old")
        if not interrupted(lambda: write(path, "new"), step, f"{SOURCE}/files.py"):
            break
        assert path.read_text() in ("old", "new")
    assert step > 20


def test_only_a_model_replaces_a_model(tmp_path):
    model = lc.Forecaster("counts", horizon="3d").fit(habit_log(), calibrate=False)
    model.save(tmp_path / "shop")
    (tmp_path / "link.csv").symlink_to(tmp_path / "shop")
    with pytest.raises(lc.LinkcastError, match="is a model file"):
        write_table(habit_log(), tmp_path / "link.csv")
    with pytest.raises(lc.LinkcastError, match="is a model file"):
        model.report(tmp_path / "shop", backtest=False)
    assert len(lc.load(tmp_path / "shop").history) == 400


@pytest.mark.parametrize("use", [lambda p: locked(p).__enter__(), lc.load, lambda p: write(p, "")])
def test_a_loop_of_links_is_named(tmp_path, use):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(lc.LinkcastError, match="symbolic links"):
        use(tmp_path / "loop")


@pytest.mark.parametrize(
    ("terminal", "shown"), [(False, "佐藤\x1b[2J".encode()), (True, rb"\u4f50\u85e4\x1b[2J")]
)
def test_a_pipe_gets_ids_whole_and_a_terminal_gets_text(monkeypatch, terminal, shown):
    class Device(io.BytesIO):
        def isatty(self):
            return terminal

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Device(), "cp1252", newline=""))
    write_table(pd.DataFrame({"id": ["佐藤\x1b[2J"]}), "-")
    sys.stdout.flush()
    assert sys.stdout.buffer.getvalue() == b"id\n" + shown + b"\n"
