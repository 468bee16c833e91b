"""Detecting new ids that are known ones respelled: without leading zeros, or as mojibake."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from linkcast.data import Events, Role, Vocabulary
from linkcast.data.ids import canonical_texts
from linkcast.updating.refusal import refusal

_CODECS = ("cp1252", "latin-1", "cp1250", "cp1251", "cp932", "gbk", "mac-roman", "cp850")
_WIDEST = 20
_SAMPLE = 200
_FEWEST_PADDED = 3
_ZERO_PADDED = re.compile(r"0\d+")


def check_ids(known: Vocabulary, new: Events) -> None:
    """Refuses an update that would split nodes in two, whether or not it overlaps the history."""
    ends: dict[Role, np.ndarray] = {"src": new.src, "dst": new.dst}
    for role, nodes in ends.items():
        if nodes.max(initial=-1) < len(known):
            continue
        nodes = np.unique(nodes)
        texts = canonical_texts(new.vocabulary.labels(nodes)).tolist()
        novel = texts[nodes.searchsorted(len(known)) :]
        for cause, spellings, suspects, fewest in _hypotheses(texts, novel):
            pairs = [(text, other) for text in suspects[:_SAMPLE] for other in spellings(text)]
            if not pairs:
                continue
            found = known.lookup([other for _, other in pairs], role)
            # An export that has both spellings tells them apart.
            twins = np.flatnonzero((found >= 0) & ~np.isin(found, nodes))
            if len(twins) >= fewest:
                shown = ", ".join("{!r} for {!r}".format(*pairs[twin]) for twin in twins[:3])
                raise refusal(
                    f"The update has new ids that look like known ones {cause}: {shown}. "
                    "Each would become a second node.",
                    "Export the ids as text, in the first log's encoding or with encoding= "
                    "(--encoding)",
                )


def _hypotheses(
    texts: list[str], novel: list[str]
) -> Iterator[tuple[str, Callable[[str], set[str]], list[str], int]]:
    """The ways in which ids may have been respelled.

    Each has its cause in words, a function from an id to its possible originals, the ids that it
    could explain, and how many of them must have a known original.
    """
    if any(map(_ZERO_PADDED.fullmatch, texts)):
        padded = [text for text in novel if _ZERO_PADDED.fullmatch(text)]
        yield "with more or fewer leading zeros", _repadded, padded, _FEWEST_PADDED
    else:
        numbers = sorted(filter(str.isdigit, novel), key=len)
        yield "without their leading zeros", _repadded, numbers, 1
    yield "in another encoding", _recoded, [text for text in novel if not text.isascii()], 1


def _repadded(text: str) -> set[str]:
    digits = text.lstrip("0") or "0"
    return {digits.zfill(width) for width in range(len(digits), _WIDEST + 1)}


def _recoded(text: str) -> set[str]:
    """What the text may have been before it was decoded wrongly.

    One side is always UTF-8, since between two code pages one letter is just another.
    """
    found = set()
    for codec in _CODECS:
        for wrong, right in ((codec, "utf-8"), ("utf-8", codec)):
            with suppress(UnicodeError):
                found.add(text.encode(wrong).decode(right))
    return found
