"""A large model's index file. Here every model counts as large."""

import itertools
import random
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.fitting import saving, state
from linkcast.history.index import Index
from linkcast.storage import IndexFile, index_file, saved_checksum
from tests.interrupts import SOURCE, interrupted
from tests.logs import habit_log
from tests.storage.forging import forgeries

LOG = habit_log(events=700).assign(weight=lambda log: log.index % 3)
LOG["time"] += pd.to_timedelta(LOG.index, "s")
LOG.loc[[5, 610], "src"] = "zq-erased", "newcomer"
PAST, FUTURE = LOG[:600], LOG[600:]
MODEL, INDEX = Path("shop.linkcast"), Path("shop.linkcast.lcindex")


@pytest.fixture(scope="module")
def fitted():
    return lc.Forecaster(horizon="5d").fit(PAST)


@pytest.fixture(autouse=True)
def saved(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(saving, "INDEXED_EVENTS", 1)
    fitted.save(MODEL)


def assert_same(left, right):
    for asked in ({}, {"per": "dst", "new_only": True}):
        pd.testing.assert_frame_equal(left.forecast(**asked), right.forecast(**asked))


def without_index(path):
    return lc.load(shutil.copy(path, "alone.linkcast"))


def test_a_small_model_has_none(fitted, monkeypatch):
    size = MODEL.stat().st_size
    monkeypatch.setattr(saving, "INDEXED_EVENTS", len(PAST) + 1)
    fitted.save(MODEL)
    assert not INDEX.exists()
    assert MODEL.stat().st_size == size


@pytest.mark.parametrize("maps", [True, False], ids=["mapped", "read"])
@pytest.mark.parametrize("rules", [{}, {"directed": False, "features": "weight"}])
def test_it_answers_as_a_rebuilt_index_does_and_builds_none(rules, maps, monkeypatch):
    monkeypatch.setattr(index_file, "_MAPS", maps)
    model = lc.Forecaster(horizon="5d").fit(lc.read_events(PAST, "src", "dst", "time", **rules))
    model.update(FUTURE[:20]).save(MODEL)
    rebuilt = without_index(MODEL)
    monkeypatch.delattr(Index, "appended")
    assert_same(loaded := lc.load(MODEL), rebuilt)
    nodes = np.arange(loaded.history.node_count)
    np.testing.assert_equal(*(x.history.first_events(nodes) for x in (loaded, rebuilt)))


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux")
def test_its_pages_are_the_files_own_even_after_a_small_update():
    sums = lc.load(MODEL).update(FUTURE[:20]).history.index.by_pair.sums
    (line,) = [x for x in Path("/proc/self/maps").read_text().splitlines() if str(Path.cwd()) in x]
    start, stop = (int(address, 16) for address in line.split()[0].split("-"))
    assert line.endswith(INDEX.name)
    assert start <= sums.ctypes.data < stop


@pytest.mark.parametrize("rows", [slice(600, 620), slice(600, None), slice(300, 305)])
def test_an_update_changes_neither_the_file_nor_another_reader(fitted, rows):
    before, other = INDEX.read_bytes(), lc.load(MODEL)
    updated = lc.load(MODEL).update(LOG[rows], "append")
    assert_same(updated, without_index(MODEL).update(LOG[rows], "append"))
    assert INDEX.read_bytes() == before
    updated.save(MODEL)
    assert_same(lc.load(MODEL), updated)
    MODEL.write_bytes(b"overwritten in place")
    assert_same(other, fitted)


def test_an_interrupted_update_leaves_the_model_whole(fitted):
    wanted = without_index(MODEL).update(FUTURE[:20])
    for step in itertools.count(0, 13):
        model = lc.load(MODEL)
        if not interrupted(lambda: model.update(FUTURE[:20]), step, f"{SOURCE}/history"):  # noqa: B023
            break
        pd.testing.assert_frame_equal(model.score(FUTURE), fitted.score(FUTURE))
        pd.testing.assert_frame_equal(model.update(FUTURE[:20]).score(PAST), wanted.score(PAST))
    assert step > 50


@pytest.mark.parametrize("stays_large", [True, False])
def test_a_forgotten_id_leaves_not_even_its_hash(stays_large, monkeypatch):
    model = lc.load(MODEL)
    vocabulary = model.history.vocabulary
    traces = b"zq-erased", vocabulary.hashes[vocabulary.lookup(["zq-erased"], "src")].tobytes()
    assert traces[1] in INDEX.read_bytes()
    shutil.copy(INDEX, ".shop.linkcast.0123abcd.tmp")  # As a killed writer leaves it.
    monkeypatch.setattr(saving, "INDEXED_EVENTS", 1 if stays_large else len(PAST))
    model.forget("zq-erased").save(MODEL)
    assert INDEX.exists() == stays_large
    assert not any(trace in path.read_bytes() for path in Path().iterdir() for trace in traces)


def test_it_has_the_model_files_permissions(fitted):
    MODEL.chmod(0o640)
    fitted.save(MODEL)
    assert INDEX.stat().st_mode == MODEL.stat().st_mode


def test_a_damaged_one_is_named_and_done_without(fitted, caplog):
    whole, dice = INDEX.read_bytes(), random.Random(0)
    for at in [0, 16, len(whole) - 1, *(dice.randrange(len(whole)) for _ in range(5))]:
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            INDEX.write_bytes(content)
            caplog.clear()
            pd.testing.assert_frame_equal(lc.load(MODEL).score(PAST), fitted.score(PAST))
            assert f"{INDEX} can't be used" in caplog.text


def test_that_of_another_model_or_of_other_code_is_not_used(fitted, caplog, monkeypatch):
    lc.Forecaster(horizon="3d").fit(PAST).save("other")
    shutil.copy("other.lcindex", INDEX)
    assert_same(lc.load(MODEL), fitted)
    assert "another version of the model" in caplog.text
    monkeypatch.setattr(state, "digest_of_kernels", lambda: "later")
    lc.load("other")
    assert "another version of linkcast" in caplog.text


def test_a_full_disk_costs_the_index_but_not_the_model(fitted, caplog, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(index_file, "_write_tree", fail)
    lc.load(MODEL).update(FUTURE).save(MODEL)
    assert "No space" in caplog.text
    assert not [*Path().glob("*.lcindex"), *Path().glob("*.tmp")]
    assert len(lc.load(MODEL).events) == len(LOG)


@pytest.mark.filterwarnings("ignore:invalid value")  # A wrong count is taken on trust.
def test_wrong_contents_under_a_good_checksum_reach_no_kernel(caplog):
    file, checksum = IndexFile(MODEL.resolve()), saved_checksum(MODEL)
    whole, refused = file.read(checksum), 0
    for forged in forgeries(whole, 100):
        file.replace(forged, checksum, MODEL)
        caplog.clear()
        lc.load(MODEL).update(FUTURE[:5]).forecast(["n1", "n2"])
        refused += "can't be used" in caplog.text
    assert refused > 60
