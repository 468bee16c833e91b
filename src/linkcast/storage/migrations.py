"""The state of an older model file, in the shape of the current format."""

from collections.abc import Callable

import numpy as np

from linkcast.arrays import State

_FIRST_COMPACT_HOUR = 1_900_010_100
_CHANGED_MODELS = ("si-sgrnn", "si-vgrnn")
_CHANGED_ENCODERS = ("apan", "dysat", "tgat", "tgn")


def migrated(state: State, version: int) -> State:
    for older in range(version, max(_STEPS) + 1):
        _STEPS[older](state)
    return state


def _from_format_1(state: State) -> None:
    _schema_from_format_1(state["events"])
    _texts_from_format_1(state["events"])
    _fit_from_format_1(state)


def _texts_from_format_1(events: State) -> None:
    """Format 1 kept a category only as its indicator."""
    nodes, start, texts = events["nodes"], 0, [""]
    codes = [np.zeros((len(nodes["node"]), 0), np.int64)]
    for categories in (attribute["categories"] for attribute in events["schema"]["attributes"]):
        width = 1 if categories is None else len(categories)
        if categories is not None:
            indicators = nodes["values"][:, start : start + width].astype(np.int64)
            codes.append(indicators @ np.arange(len(texts), len(texts) + width)[:, None])
            texts += categories
        start += width
    nodes |= {"texts": texts, "codes": np.hstack(codes)}


def _fit_from_format_1(state: State) -> None:
    """Its window head is dropped. What is None, or not among the contexts, is learned again."""
    settings, on_snapshots = state["settings"], state.pop("on_snapshots")
    state["calibrated"] = state.pop("head") is not None
    state |= {"refits": True, "step": None, "stacking": None, "ranker": None, "contexts": {}}
    if _has_changed(settings, state["model"]):
        state["model"] = None
    if settings["model"] != "auto":
        return
    was_sgrnn = settings["task"] == "missing" or (on_snapshots and settings["encoder"] is None)
    if settings["evidence"]:
        ranker = {"model": state["model"], "scales": state["scales"]}
        state |= {
            "model": None,
            "log": {},
            "ranker": None if was_sgrnn or not state["model"] else ranker,
        }
    elif was_sgrnn and settings["task"] == "forecast":
        settings["model"] = "sgrnn"


def _has_changed(settings: State, model: State) -> bool:
    """Whether format 1's weights belong to another network than today's of that name."""
    if settings["model"] == "vgae":  # It had weights for each node, unless given attributes.
        return not len(model["features"]["low"])
    return settings["model"] in _CHANGED_MODELS or settings["encoder"] in _CHANGED_ENCODERS


def _schema_from_format_1(events: State) -> None:
    """Format 1 took all text but Unicode for Windows-1252, and any cell for one id."""
    schema = events["schema"]
    hour = schema.pop("time_of_day")
    schema["more_columns"] = [[], [], [] if hour is None else [hour]]
    schema["layout"], schema["split"] = {"encoding": "cp1252"}, ""
    for name in ("features", "attributes"):
        schema[name] = [{"column": column, "categories": kinds} for column, kinds in schema[name]]
    clock = schema["clock"]
    if clock["unit"] == "s" and events["time"][0] >= _FIRST_COMPACT_HOUR * clock["scale"]:
        clock["unit_stated"] = True  # It read YYYYMMDDHH as Unix seconds.


_STEPS: dict[int, Callable[[State], None]] = {1: _from_format_1}
"""What changes the state of each format, in place, to that of the next."""
