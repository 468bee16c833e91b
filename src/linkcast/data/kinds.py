"""Whether sources and destinations are one kind of node or two, and which a listed node is."""

import re

import numpy as np
import pandas as pd

from linkcast.arrays import Bools
from linkcast.data.ids import IdColumn, Labels
from linkcast.data.names import (
    ACTOR,
    DESTINATION,
    ITEM,
    NODE,
    RELATIVE,
    SOURCE,
    mentions,
    stem,
    words,
)
from linkcast.data.schema import Schema
from linkcast.errors import LinkcastError


def infer_bipartite(
    names: tuple[str, str], src: IdColumn, dst: IdColumn, directed: bool
) -> tuple[bool, str]:
    """The decision, and its reason as a clause."""
    if _name_two_kinds(*names):
        return True, "as the header says"
    if not directed:
        return False, "as links are undirected"
    if shared := len(set(dst.texts).intersection(src.texts)):
        if _numbered_apart(names, src, dst, shared):
            return True, "as the header names two things, whose numbers overlap"
        return False, "as some ids are on both sides"
    if set(words(names[0])) & set(words(names[1])) & (ACTOR | ITEM):  # from_user, to_user
        return False, "as the header says"
    return True, "as no id is on both sides"


def _numbered_apart(names: tuple[str, str], src: IdColumn, dst: IdColumn, shared: int) -> bool:
    """`person_id, org_id`, each counted from 1. Not `winner, loser`, who never meet themselves."""
    first, second = (set(stem(name).split()) for name in names)
    if first & second or (first | second) & (SOURCE | DESTINATION | RELATIVE | NODE):
        return False
    if any(len(re.sub(r"[\W\d_]|node|id", "", name.lower())) < 2 for name in names):
        return False
    rows = slice(None, None, len(src.codes) // 10**6 + 1)
    loops = (src.texts[src.codes[rows]] == dst.texts[dst.codes[rows]]).any()
    mixed = 2 * shared > max(len(src.texts), len(dst.texts)) and not loops
    return not mixed and all(map(str.isdigit, [*src.texts[:1000], *dst.texts[:1000]]))


def _name_two_kinds(first: str, second: str) -> bool:
    """`user, item` or `shop, product`, but not `item, similar_item` or `user, target`."""
    items = [mentions(name, ITEM) for name in (first, second)]
    other = second if items[0] else first
    if items[0] == items[1]:
        return False
    return mentions(other, ACTOR) or not mentions(other, SOURCE | DESTINATION | RELATIVE)


def named_kind(name: str, schema: Schema) -> bool | None:
    """Whether a name stands for the destinations of a log of two kinds. None if it doesn't say."""
    own = stem(name).removesuffix("s")
    sides = [
        own in (stem(column).removesuffix("s"), role)
        or any(own in k and mentions(column, k) for k in (ACTOR, ITEM))
        for column, role in zip(schema.columns, ("src", "dst"), strict=False)
    ]
    return (
        sides[1]
        if schema.bipartite and sides[0] != sides[1] and not name.isdigit() and own not in NODE
        else None
    )


def is_destination(
    ids: IdColumn, name: str, kinds: pd.Series | None, schema: Schema, src: Labels, dst: Labels
) -> Bools:
    """`[rows]` of a node table: by its id column's name, its `kinds`, or the log's ids."""
    if (side := named_kind(name, schema)) is not None or not schema.bipartite:
        return np.full(len(ids.codes), bool(side))
    texts, sides = pd.Index(ids.texts, dtype=object), np.zeros(len(ids.codes), dtype=bool)
    is_src, is_dst = texts.isin(src)[ids.codes], texts.isin(dst)[ids.codes]
    groups = np.full(len(sides), "") if kinds is None else kinds.map(str).to_numpy(dtype=str)
    for kind in np.unique(groups):
        rows = groups == kind
        if (side := named_kind(kind, schema)) is None and is_src[rows].any() != is_dst[rows].any():
            side = is_dst[rows].any()
        if side is None and (unclear := rows & (is_src == is_dst)).any():
            raise LinkcastError(
                f"The log has two kinds of node, and the node table doesn't say which "
                f"{ids.texts[ids.codes[unclear][0]]!r} is. Name its id column "
                f"{schema.columns[0]!r} or {schema.columns[1]!r}, or put those names in a "
                "column 'kind'. Give bipartite=False if there is one kind."
            )
        sides[rows] = is_dst[rows] if side is None else side
    return sides
