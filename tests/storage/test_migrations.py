"""A file of format 1 reads later input by the rules that it was saved with."""

from pathlib import Path

import numpy as np
import pytest

from linkcast.data import Events, Schema, read_with_schema
from linkcast.storage import read_state
from linkcast.storage.migrations import _fit_from_format_1, _schema_from_format_1


def test_format_1_keeps_its_code_page_and_splits_no_cell(tmp_path):
    events = Events.from_state(
        read_state(Path(__file__).parent / "formats/1-stream.linkcast")["events"]
    )
    (path := tmp_path / "later.csv").write_bytes("Hélène,a@x;b@x,2024-03-01\n".encode("cp1252"))
    later = read_with_schema(path, events.schema, events.vocabulary).to_frame()
    assert (later.src[0], later.dst[0]) == ("Hélène", "a@x;b@x")


def test_format_1_keeps_its_columns_and_categories():
    saved = {
        "clock": {"dated": True, "scale": 10**6, "unit": "s", "unit_stated": False},
        "columns": ["u", "v", "date"],
        "time_of_day": "hour",
        "features": [["how", ["app", "web"]], ["price", None]],
        "attributes": [],
    }
    _schema_from_format_1({"schema": saved, "time": np.array([2024030410 * 10**6])})
    schema = Schema.from_state(saved)
    assert schema.column_groups == [("u",), ("v",), ("date", "hour")]
    assert schema.feature_names == ("how=app", "how=web", "price")
    assert schema.clock.unit_stated


@pytest.mark.parametrize(
    ("model", "encoder", "attributes", "is_kept"),
    [
        *[("gsnop", name, 0, False) for name in ("apan", "dysat", "tgat", "tgn")],
        *[(name, None, 0, False) for name in ("vgae", "si-sgrnn", "si-vgrnn")],
        *[("gsnop", "jodie", 0, True), ("sgrnn", None, 0, True), ("vgae", None, 3, True)],
        *[("auto", "tgn", 0, False), ("auto", "jodie", 0, True)],
    ],
)
def test_format_1_keeps_only_the_weights_of_unchanged_networks(model, encoder, attributes, is_kept):
    settings = {"model": model, "encoder": encoder, "task": "forecast", "evidence": model == "auto"}
    weights = {"features": {"low": np.zeros(attributes)}}
    state = {
        "settings": settings,
        "model": weights,
        "scales": [],
        "on_snapshots": False,
        "head": {},
    }
    _fit_from_format_1(state)
    assert ((state["ranker"] or state)["model"] is weights) == is_kept
    assert is_kept or state["model"] is state["ranker"] is None
