"""`lc.load` on the kept files of each format version, whole and mangled."""

import copy
import random
from contextlib import suppress
from datetime import date
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.storage import FORMAT_VERSION, read_state, write_state
from tests.logs import habit_log

KEPT = sorted((Path(__file__).parent / "formats").glob("*.linkcast"))
each_file = pytest.mark.parametrize("path", KEPT, ids=lambda path: path.stem)


def test_every_format_version_has_a_kept_file():
    assert {int(path.stem.split("-")[0]) for path in KEPT} == set(range(1, FORMAT_VERSION + 1))


@each_file
def test_a_kept_file_gives_the_forecast_that_it_gave(path):
    forecast = lc.load(path, device="cpu").forecast(k=3)
    expected = pd.read_csv(path.with_suffix(".csv"))
    pd.testing.assert_frame_equal(forecast, expected, check_dtype=False, rtol=1e-3, atol=1e-5)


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


def slots(tree):
    for key in tree if isinstance(tree, dict) else range(min(len(tree), 2)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from slots(tree[key])


def impostors(value):
    yield from [None, "text", -1, 0, 2.5, [], {}, np.zeros((2, 2), np.float32)]
    if isinstance(value, np.ndarray) and value.ndim:
        yield from [value[1:], value[::-1], value.astype(np.float64), value + 100] * 3


@each_file
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_wrong_contents_under_a_good_checksum_raise_only_linkcast_errors(path, tmp_path):
    whole, dice, mangled = read_state(path), random.Random(0), tmp_path / "mangled.linkcast"
    refused = 0
    for _ in range(120):
        state = copy.deepcopy(whole)
        parent, key = dice.choice(list(slots(state)))
        parent[key] = dice.choice(list(impostors(parent[key])))
        write_state(mangled, state)
        refused += 1
        with suppress(lc.LinkcastError):
            lc.load(mangled)
            refused -= 1
    assert refused > 30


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
