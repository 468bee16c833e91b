"""Normalising ids: which values are one id, and the hash that stands for it."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from linkcast.arrays import Ints
from linkcast.errors import LinkcastError

Labels = NDArray[Any]  # Ids as the user spells them.
Hashes = NDArray[np.uint64]

_SPREADSHEET_INTEGER = re.compile(r"(0|-?[1-9][0-9]*)\.0+")
_HASH_KEYS = ("linkcast sources", "linkcast targets")  # By kind. Saved models rely on them.


def canonical_text(label: object) -> str:
    """The text that all spellings of an id share: 17850, "17850" and "17850.0", but not "007"."""
    text = str(label if isinstance(label, str | int) else _spelled(label)).strip()
    text = unicodedata.normalize("NFC", text)  # An accent has two encodings.
    whole = "." in text and _SPREADSHEET_INTEGER.fullmatch(text)
    return whole[1] if whole else text


def _spelled(label: object) -> object:
    if isinstance(label, bytes):
        text = label.decode(errors="replace")
        return text if text.isprintable() and "\ufffd" not in text else label.hex()
    if isinstance(label, tuple):
        return tuple(part.item() if isinstance(part, np.generic) else part for part in label)
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return int(label)
    return f"{label:f}" if isinstance(label, Decimal) else label


def canonical_texts(labels: Labels) -> Labels:
    return np.array([canonical_text(label) for label in labels.tolist()], dtype=object)


def hash_texts(texts: Labels, kind: int) -> Hashes:
    return pd.util.hash_array(texts, hash_key=_HASH_KEYS[kind], categorize=False)


def narrowed(labels: Labels) -> Labels:
    """The labels as an array of numbers if that is all they are, and otherwise unchanged."""
    inferred = pd.api.types.infer_dtype(labels.ravel())
    dtype = {"integer": np.int64, "floating": np.float64}.get(inferred)
    with suppress(OverflowError):
        return labels.astype(dtype) if dtype else labels
    return labels


@dataclass(frozen=True)
class IdColumn:
    """A dictionary-encoded column of ids: row i is `labels[codes[i]]`, or blank if that is -1.

    `texts` has each label's `canonical_text`.
    """

    codes: Ints
    labels: Labels
    texts: Labels

    @classmethod
    def of(cls, ids: Iterable[Any], spell: Callable[[Any], str] | None = None) -> "IdColumn":
        """Encodes a column. `spell`, if given, makes the label of each distinct value."""
        try:
            if not isinstance(ids, np.ndarray | pd.Series | ExtensionArray):
                ids = np.fromiter([ids] if isinstance(ids, str) else ids, dtype=object)
            flat = ids.ravel() if isinstance(ids, np.ndarray) else getattr(ids, "array", ids)
            codes, distinct = pd.factorize(flat)
            labels = np.asarray(distinct, dtype=object)
            labels = np.array(list(map(spell, labels)), dtype=object) if spell else labels
            texts = canonical_texts(labels)
            "".join(texts).encode()  # Half a surrogate pair could be neither hashed nor saved.
        except (TypeError, NotImplementedError, UnicodeError) as error:
            raise LinkcastError(f"Ids must be valid text or numbers ({error}).") from error
        return cls(codes.astype(np.int32), labels, texts)._keeping(texts != "")

    def __getitem__(self, rows: Any) -> "IdColumn":
        """These rows, without the spellings that only other rows use."""
        codes = self.codes[rows]
        used = np.zeros(len(self.labels) + 1, dtype=bool)
        used[codes] = True
        return IdColumn(codes, self.labels, self.texts)._keeping(used[:-1])

    def spread(self, per_label: Ints) -> Ints:
        """Gives each row its label's number in `per_label`, and -1 to a blank row."""
        return np.append(per_label, -1).astype(np.int32)[self.codes]

    def _keeping(self, keep: NDArray[np.bool_]) -> "IdColumn":
        if keep.all():
            return self
        codes = self.spread(np.where(keep, np.cumsum(keep) - 1, -1))
        return IdColumn(codes, self.labels[keep], self.texts[keep])
