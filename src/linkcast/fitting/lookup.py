"""From the ids in a user's question to the history's nodes. An unknown id is node -1."""

import logging
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Ints
from linkcast.data import Role, read_ids, read_pairs
from linkcast.data.ids import IdColumn, Labels, narrowed
from linkcast.data.tables.windows import WINDOW
from linkcast.errors import LinkcastError
from linkcast.forecasting.prediction import Prediction
from linkcast.history import History
from linkcast.history.features.cutoff import Cutoff

log = logging.getLogger(__name__)


class Named(NamedTuple):
    """Nodes with their ids."""

    nodes: Ints
    labels: Labels
    """The nodes' ids, which for cold nodes the vocabulary can't give."""


class Pairs(NamedTuple):
    """A user's pairs with their nodes."""

    frame: pd.DataFrame
    """`src, dst` as the user gave them."""
    src: Ints
    dst: Ints


def named_pairs(history: History, pairs: Any) -> Pairs:
    frame = read_pairs(pairs, history.schema)
    return Pairs(frame, _nodes(history, frame["src"], "src"), _nodes(history, frame["dst"], "dst"))


def named_nodes(history: History, ids: Any, role: Role) -> Named:
    """The nodes of these ids, each once. By default, all that were seen in `role`."""
    if ids is None:
        nodes = history.seen_as(role)
        return Named(nodes, history.vocabulary.labels(nodes))
    given = IdColumn.of(_listed(history, ids, role))
    distinct = ~pd.Index(given.texts, object).duplicated() if len(given.texts) > 1 else slice(None)
    labels = given.labels[distinct]
    nodes = _nodes(history, IdColumn(np.arange(len(labels)), labels, given.texts[distinct]), role)
    labels[nodes >= 0] = history.vocabulary.labels(nodes[nodes >= 0])
    return Named(nodes, narrowed(labels))


def allowed_nodes(cutoff: Cutoff, ids: Any, role: Role) -> Bools:
    """`[nodes]`: which are among `ids`. By default, all that could take `role` at the cut-off."""
    if ids is None:
        return cutoff.is_known(role)
    history = cutoff.history
    nodes, allowed = named_nodes(history, ids, role).nodes, np.zeros(history.node_count, bool)
    allowed[nodes[nodes >= 0]] = True
    return allowed


def with_window(frame: pd.DataFrame, prediction: Prediction) -> pd.DataFrame:
    """The frame, which now knows the window that its probabilities are for."""
    show, window = prediction.history.schema.clock.format_instant, prediction.window
    if not window.labels.finds_missing:
        frame.attrs[WINDOW] = [show(window.cutoff.time), show(window.end)]
    return frame


def _listed(history: History, ids: Any, role: Role) -> Any:
    """A lone text is an id if the history has it, and otherwise a path."""
    if not isinstance(ids, str):
        return read_ids(ids, history.schema, role)
    if history.vocabulary.lookup([ids], role)[0] >= 0:
        return [ids]
    try:
        return read_ids(ids, history.schema, role)
    except LinkcastError as error:
        raise LinkcastError(f"{error} To ask about a new id, list it: [{ids!r}].") from error


def _nodes(history: History, ids: Any, role: Role) -> Ints:
    nodes = history.vocabulary.lookup(ids, role)
    if unknown := np.count_nonzero(nodes < 0):
        share, end = unknown / len(nodes), "source" if role == "src" else "destination"
        log.warning(
            f"{unknown:,} of {len(nodes):,} {end} ids ({share:.0%}) are unknown to the model."
        )
    return nodes
