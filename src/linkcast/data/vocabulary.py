"""The vocabulary: the mapping between a log's ids and node numbers."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from typing import Any, Literal
from uuid import UUID

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linkcast.arrays import Ints, State
from linkcast.claims import Claim
from linkcast.data.ids import Hashes, IdColumn, Labels, canonical_texts, hash_texts, narrowed

Role = Literal["src", "dst"]

_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "UUID": UUID,
    "Decimal": Decimal,
    "Timestamp": pd.Timestamp,
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "Period": pd.Period,
    "bytes": bytes.fromhex,
}
"""The types of id that a database gives and JSON lacks. Any other is saved as its text."""


class Vocabulary:
    """An append-only numbering of ids, from 0. An id that it doesn't hold is node -1.

    It starts in order of hash, which no order of rows can change and a binary search can use.
    Ids that arrive later go on the end, and into a dict.
    """

    def __init__(self, labels: Labels, kinds: Ints, hashes: Hashes, bipartite: bool) -> None:
        self.bipartite = bipartite
        self._labels, self._kinds, self._hashes = labels, kinds.astype(np.int8), hashes
        self._size = len(labels)
        descents = np.flatnonzero(hashes[1:] < hashes[:-1])
        self._sorted = int(descents[0]) + 1 if len(descents) else self._size
        self._later, self._claim = self._later_nodes(), Claim()
        self._spellings = {
            kind: type(labels[np.argmax(kinds == kind)]) for kind in (0, 1) if kind in kinds
        }

    @classmethod
    def of(cls, columns: Sequence[tuple[IdColumn, Role]], bipartite: bool) -> "Vocabulary":
        """The vocabulary of these columns. Of several spellings of one id, the shortest is kept."""
        spellings: dict[int, type] = {}
        labels, kinds, hashes = [], [], []
        for ids, role in columns:
            kind = _kind(role, bipartite)
            labels.append(_conformed(ids.labels, ids.texts, kind, spellings))
            kinds.append(np.full(len(ids.labels), kind))
            hashes.append(hash_texts(ids.texts, kind))
        label, kind_of, key = map(np.concatenate, (labels, kinds, hashes))
        chosen = _first_of_each(key, label)
        return cls(label[chosen], kind_of[chosen], key[chosen], bipartite)

    def __len__(self) -> int:
        return self._size

    @property
    def hashes(self) -> Hashes:
        """Each node's hash of its id and kind, for wherever the numbering must not matter."""
        return self._hashes[: self._size]

    @property
    def kinds(self) -> NDArray[np.int8]:
        """Each node's kind: 1 for the destinations of a bipartite log, and otherwise 0."""
        return self._kinds[: self._size]

    def labels(self, indices: Ints | slice) -> Labels:
        """These nodes' ids, as they went in."""
        return narrowed(self._labels[: self._size][indices])

    def lookup(self, ids: Iterable[Any] | IdColumn, role: Role) -> Ints:
        """The node of each id; -1 for an unknown id, or one that only the other kind has."""
        column = ids if isinstance(ids, IdColumn) else IdColumn.of(ids)
        nodes = column.spread(self._find(hash_texts(column.texts, _kind(role, self.bipartite))))
        return nodes.reshape(ids.shape) if isinstance(ids, np.ndarray) else nodes

    def translate(self, other: "Vocabulary", role: Role) -> Ints:
        """Each node of `other` as a node of this one. `role` decides if only one is bipartite."""
        if other.bipartite == self.bipartite:
            return self._find(other.hashes)
        return self.lookup(other.labels(slice(None)), role)

    def extend(self, ids: IdColumn, role: Role) -> Ints:
        """The node of each id, after appending those that are new."""
        kind = _kind(role, self.bipartite)
        hashes = hash_texts(ids.texts, kind)
        nodes = self._find(hashes)
        if len(new := np.flatnonzero(nodes < 0)):
            new = new[_first_of_each(hashes[new], ids.labels[new])]
            labels = _conformed(ids.labels[new], ids.texts[new], kind, self._spellings)
            self._append(labels, kind, hashes[new])
            nodes = self._find(hashes)
        return ids.spread(nodes)

    def subset(self, nodes: Ints) -> "Vocabulary":
        """A vocabulary in which `nodes[i]` is node i."""
        labels, kinds, hashes = self._labels[nodes], self._kinds[nodes], self._hashes[nodes]
        return Vocabulary(labels, kinds, hashes, self.bipartite)

    def copy(self) -> "Vocabulary":
        """A vocabulary to extend without changing this one. It is O(1): they share buffers."""
        twin = copy(self)
        twin._spellings = self._spellings.copy()
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> "Vocabulary":
        return self.copy()

    def to_state(self) -> State:
        labels = self.labels(slice(None))
        saved = [_as_json(label) for label in labels] if labels.dtype == object else labels
        return {"labels": saved, "kinds": self.kinds, "bipartite": self.bipartite}

    @classmethod
    def from_state(cls, state: State) -> "Vocabulary":
        saved, kinds = state["labels"], np.asarray(state["kinds"])
        listed = isinstance(saved, list)
        labels = np.fromiter(map(_from_json, saved), object) if listed else np.array(saved, object)
        if "hashes" in state:  # A large model's index file has them.
            return cls(labels, kinds, state["hashes"], state["bipartite"])
        texts, hashes = canonical_texts(labels), np.zeros(len(labels), dtype=np.uint64)
        for kind in (0, 1):
            hashes[kinds == kind] = hash_texts(texts[kinds == kind], kind)
        return cls(labels, kinds, hashes, state["bipartite"])

    def _find(self, hashes: Hashes) -> Ints:
        nodes = np.full(len(hashes), -1, dtype=np.int32)
        if self._sorted:
            place = np.searchsorted(self._hashes[: self._sorted - 1], hashes)
            nodes = np.where(self._hashes[place] == hashes, place, -1).astype(np.int32)
        if self._later:
            missed = np.flatnonzero(nodes < 0)
            nodes[missed] = [self._later.get(key, -1) for key in hashes[missed].tolist()]
            nodes[nodes >= self._size] = -1  # A copy has appended these.
        return nodes

    def _later_nodes(self) -> dict[int, int]:
        later = self._hashes[self._sorted : self._size].tolist()
        return {key: node for node, key in enumerate(later, self._sorted)}

    def _append(self, labels: Labels, kind: int, hashes: Hashes) -> None:
        start, end = self._size, self._size + len(labels)
        taken = not self._claim.take()
        if taken:
            self._later = self._later_nodes()
        if taken or end > len(self._labels):
            self._labels = _doubled(self._labels[:start], end)
            self._kinds = _doubled(self._kinds[:start], end)
            self._hashes = _doubled(self._hashes[:start], end)
        self._labels[start:end], self._hashes[start:end] = labels, hashes
        self._kinds[start:end] = kind
        self._later.update(zip(hashes.tolist(), range(start, end), strict=True))
        self._size, self._claim = end, Claim()


def _kind(role: Role, bipartite: bool) -> int:
    return int(bipartite and role == "dst")


def _doubled(held: NDArray[Any], needed: int) -> NDArray[Any]:
    return np.concatenate([held, np.zeros(2 * needed - len(held), dtype=held.dtype)])


def _first_of_each(hashes: Hashes, labels: Labels) -> Ints:
    """The position of each distinct hash's shortest spelling, in order of hash."""
    lengths = np.fromiter(map(len, map(str, labels)), dtype=np.int32, count=len(labels))
    by_length = np.argsort(lengths, kind="stable")
    return by_length[np.unique(hashes[by_length], return_index=True)[1]]


def _conformed(labels: Labels, texts: Labels, kind: int, spellings: dict[int, type]) -> Labels:
    """Ids in the type of their kind's first one, so that a result's column holds one type."""
    if not len(labels) or spellings.setdefault(kind, type(labels[0])) is type(labels[0]):
        return labels
    return np.fromiter(map(partial(_spelled_as, spellings[kind]), labels, texts), dtype=object)


def _spelled_as(spelling: type, label: Any, text: str) -> Any:
    if issubclass(spelling, str):
        return label if isinstance(label, str) else text
    with suppress(ValueError, OverflowError):
        number = float(text) if issubclass(spelling, float) else int(text)
        if issubclass(spelling, int | float | np.integer) and str(int(number)) == text:
            return number
    return label


def _as_json(label: Any) -> Any:
    label = label.item() if isinstance(label, np.number | np.bool_) else label
    if isinstance(label, str | int | float | None):
        return label
    if isinstance(label, tuple):
        return ["tuple", list(map(_as_json, label))]
    kind, text = type(label).__name__, label.hex() if isinstance(label, bytes) else str(label)
    return [kind, text] if kind in _FROM_TEXT else text


def _from_json(saved: Any) -> Any:
    if isinstance(saved, list) and saved[0] == "tuple":
        return tuple(map(_from_json, saved[1]))
    return _FROM_TEXT[saved[0]](saved[1]) if isinstance(saved, list) else saved
