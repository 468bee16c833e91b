"""`lc.load` on the kept files of each format version, whole and mangled."""

import json
import random
from contextlib import suppress
from datetime import date
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open

import linkcast as lc
from linkcast.report import add_backtest, saved_backtest
from linkcast.storage import FORMAT_VERSION, read_state, write_state
from tests.logs import habit_log
from tests.storage.forging import forgeries

KEPT = sorted((Path(__file__).parent / "formats").glob("*.linkcast"))
each_file = pytest.mark.parametrize("path", KEPT, ids=lambda path: path.stem)


def test_every_format_version_has_a_kept_file():
    assert {int(path.stem.split("-")[0]) for path in KEPT} == set(range(1, FORMAT_VERSION + 1))


@each_file
def test_a_kept_file_forecasts_as_a_fit_on_its_events_does(path):
    model = lc.load(path, device="cpu")
    fresh = lc.Forecaster(horizon="7d").fit(model.history.events)
    pd.testing.assert_frame_equal(model.forecast(k=3), fresh.forecast(k=3), rtol=1e-3)
    then = pd.read_csv(path.with_suffix(".csv"))
    assert set(model.forecast().src) == set(then.src)
    assert len(then.merge(model.forecast(k=10), on=["src", "dst"])) > 0.7 * len(then)


def test_format_1_keeps_its_next_event_weights_and_says_what_it_learns_again(tmp_path, caplog):
    path, again = KEPT[0].with_name("1-stream.linkcast"), tmp_path / "again.linkcast"
    with safe_open(path, "numpy") as file:
        saved = json.loads(file.get_tensor("state.json").tobytes())
        weights = {k: file.get_tensor(v["$array"]) for k, v in saved["model"]["weights"].items()}
    model = lc.load(path)
    assert "learned again" in caplog.text
    assert model.settings.options == saved["settings"]["options"]
    model.replay(model.history.events[-1:], [["miso"]])
    model.save(again)
    np.testing.assert_equal(read_state(again)["ranker"]["model"]["weights"], weights)
    caplog.clear()
    lc.load(again)
    assert not caplog.text


@each_file
def test_mangled_bytes_are_refused_by_name(path, tmp_path):
    whole, dice, mangled = path.read_bytes(), random.Random(0), tmp_path / "mangled.linkcast"
    header_end = 8 + int.from_bytes(whole[:8], "little")
    for _ in range(200):
        start = dice.randrange(dice.choice([header_end, len(whole)]))
        end = start + dice.choice([0, 1, 8, 1000])
        content = whole[:start] + dice.randbytes(dice.choice([0, 1, 8])) + whole[end:]
        if content != whole:
            mangled.write_bytes(content)
            with pytest.raises(lc.LinkcastError, match=r"mangled\.linkcast"):
                lc.load(mangled)


@pytest.fixture(
    scope="module", params=[*KEPT, "auto", "gsnop", "sgrnn"], ids=lambda x: Path(x).stem
)
def state(request, tmp_path_factory):
    """Of each kept file, and of models with features, attributes, a filter and a back-test."""
    if request.param in KEPT:
        return read_state(request.param)
    log = habit_log(events=200, nodes=10, two_kinds=True).assign(quantity=1, name=lambda x: x.dst)
    rules = {"features": "quantity", "dst_attributes": "name", "where": "quantity > 0"}
    model = lc.Forecaster(request.param, horizon="7d", epochs=1)
    add_backtest(model.fit(lc.read_events(log, "src", "dst", "time", **rules)))
    model.save(path := tmp_path_factory.mktemp("whole") / "model")
    return read_state(path)


def use(model, path):
    last = model.events[-3:].to_frame()
    if tested := saved_backtest(model):
        assert tested.verdict
    model.forecast(last.src, k=1), model.score(last), model.update(last, "append").save(path)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
def test_wrong_contents_under_a_good_checksum_raise_only_linkcast_errors(state, tmp_path):
    mangled, loaded = tmp_path / "mangled.linkcast", 0
    for forged in forgeries(state, 40):
        write_state(mangled, forged)
        with suppress(lc.LinkcastError):
            model = lc.load(mangled)
            loaded += 1
            use(model, mangled)
    assert 0 < loaded < 35


def test_a_damaged_ranker_is_trained_again(tmp_path, caplog):
    state = read_state(KEPT[0].with_name("1-stream.linkcast"))
    state["ranker"]["model"]["weights"] = {}
    write_state(tmp_path / "model", state)
    model = lc.load(tmp_path / "model")
    assert np.isfinite(model.replay(model.events[-1:], [["miso"]])).all()
    assert "ranker is damaged" in caplog.text


@pytest.mark.parametrize(
    "spell",
    [
        lambda n: UUID(int=n),
        lambda n: Decimal(n) / 4,
        lambda n: date(2020, 1, n + 1),
        lambda n: pd.Timestamp("2020-01-01", tz="UTC") + pd.Timedelta(hours=n),
    ],
)
def test_ids_of_a_databases_types_come_back_as_they_went_in(spell, tmp_path):
    log = habit_log(two_kinds=True)
    log["src"] = [spell(int(name[1:])) for name in log["src"]]
    model = lc.Forecaster("counts", horizon="7d").fit(lc.read_events(log, "src", "dst", "time"))
    model.save(tmp_path / "model.linkcast")
    assert set(lc.load(tmp_path / "model.linkcast").forecast(k=1)["src"]) == set(log["src"])
