"""Next-event ranking: scoring events that follow the history, each from all that came before it."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.data import Events, read_every_row, read_with_schema
from linkcast.errors import LinkcastError
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.models import lock_of
from linkcast.history import History, Queries
from linkcast.progress import track

_FIRST_CHUNK = 16
_PAIRS_PER_CHUNK = 1 << 19
"""A block of events that straddles two chunks is embedded twice, so they are long."""


class Replay:
    """Scores events that follow the history. It works on copies, so the model stays as it was."""

    def __init__(self, fitted: Fitted) -> None:
        model, self._history = fitted.model, fitted.history
        if model is None:
            model, self._history = fitted.ranker.of(fitted.settings, fitted.history, fitted.plan)
        with lock_of(model):
            self._model = deepcopy(model)

    def disclose(self, events: Events) -> None:
        """Adds events of any time, which a protocol kept from training."""
        history = self._history
        self._history = history.copy().merged(
            read_with_schema(events, history.schema, history.vocabulary.copy())
        )

    def in_ids(self, source: Any, candidates: Any) -> Floats | list[Floats]:
        """Scores in the shape of `candidates`: a matrix of ids, or ragged lists of them."""
        history = self._history
        rows = read_every_row(source, history.schema, history.vocabulary.copy())
        history, src, time = self._continued(rows.canonical()), rows.src, rows.time
        ids, lengths = _flattened(candidates, len(src))
        order = np.argsort(time, kind="stable")
        offsets = np.append(0, lengths[order].cumsum())
        starts = (lengths.cumsum() - lengths)[order]
        positions = np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths[order])
        dst = history.vocabulary.lookup(ids, "dst")[positions]
        scores = np.empty(len(dst))
        scores[positions] = self._score_all(Queries(history, src[order], time[order], offsets, dst))
        if getattr(candidates, "ndim", 1) == 2:
            return scores.reshape(candidates.shape)
        if len(set(lengths.tolist())) > 1:
            return np.split(scores, lengths.cumsum()[:-1])
        return scores.reshape(len(src), lengths.max(initial=0))

    def of_pairs(self, source: Any, pairs: Any) -> Floats:
        """A score for each `src, dst, time` row, in the order given. `source` may be None."""
        history, known = self._history, self._history.vocabulary
        if source is not None:
            history = self._continued(
                read_every_row(source, history.schema, known.copy()).canonical()
            )
        rows = read_every_row(pairs, history.schema, history.vocabulary.copy())
        src, dst = (np.where(x < history.node_count, x, -1) for x in (rows.src, rows.dst))
        order, scores = np.lexsort((src, rows.time)), np.empty(len(rows))
        scores[order] = self._score_all(
            Queries.of_pairs(history, src[order], rows.time[order], dst[order])
        )
        return scores

    def in_indices(
        self, events: Events, candidates: Callable[[slice], Ints], rows: Ints | None
    ) -> Iterator[tuple[slice, Floats]]:
        """Scores in chunks, for candidates too many to hold. They are nodes of `events`."""
        history, vocabulary = self._history, events.vocabulary
        history = self._continued(
            read_with_schema(events, history.schema, history.vocabulary.copy())
        )
        asked = events if rows is None else events[rows]
        as_src, as_dst = (
            np.append(history.vocabulary.translate(vocabulary, role), -1) for role in ("src", "dst")
        )
        start, step = 0, _FIRST_CHUNK
        while start < len(asked):
            chunk = slice(start, min(start + step, len(asked)))
            dst = as_dst[candidates(chunk)]
            queries = Queries.of_rows(history, as_src[asked.src[chunk]], asked.time[chunk], dst)
            yield chunk, self._score(queries).reshape(dst.shape)
            start, step = chunk.stop, max(_PAIRS_PER_CHUNK // max(dst.shape[1], 1), 1)

    def _continued(self, events: Events) -> History:
        history = self._history
        if len(events) and events.time[0] < history.time[-1]:
            show = history.schema.clock.format_instant
            raise LinkcastError(
                f"The events to replay start at {show(events.time[0])}, before the history's end, "
                f"{show(history.time[-1])}. Fit on earlier events, or replay later ones."
            )
        return history.copy().merged(events)

    def _score_all(self, queries: Queries) -> Floats:
        chunks = list(queries.chunks(_PAIRS_PER_CHUNK))
        return np.concatenate([[], *map(self._score, track(chunks, "Replaying", len(chunks)))])

    def _score(self, queries: Queries) -> Floats:
        return self._model.score(queries).mean(axis=0) if len(queries.dst) else np.zeros(0)


def _flattened(candidates: Any, events: int) -> tuple[np.ndarray, Ints]:
    """All ids in one array, and how many each row has."""
    rows = candidates.to_numpy() if hasattr(candidates, "to_numpy") else candidates
    if isinstance(rows, np.ndarray) and rows.ndim == 2 and len(rows) == events:
        return rows.ravel(), np.full(events, rows.shape[1])
    ids = [np.asarray(row, dtype=object) for row in rows] if np.iterable(rows) else None
    if ids is None or len(ids) != events or any(row.ndim != 1 for row in ids):
        raise LinkcastError(f"candidates needs one list of ids for each of the {events} events.")
    return np.concatenate([np.zeros(0, object), *ids]), np.array([len(row) for row in ids], int)
