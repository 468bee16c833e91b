"""Choosing the columns of a link's two ends: its source and its destination."""

from linkcast.data.dates import is_date
from linkcast.data.names import (
    ACTOR,
    AMOUNT,
    DESTINATION,
    ITEM,
    MEASURE,
    SOURCE,
    mentions,
    stem,
    words,
)
from linkcast.data.tables.table import HEAD_ROWS, LEADING_COLUMNS, Table
from linkcast.errors import LinkcastError


def meaningful_columns(table: Table, fewest: int = 3) -> list[int]:
    """The positions of the leading columns, less any that is empty or just numbers the rows."""

    def idle(position: int, name: str) -> bool:
        if table.named and name not in ("", "#", "index") and not name.startswith("Unnamed:"):
            return False
        sample, rows = list(table.sample(position)), max(min(len(table.head), HEAD_ROWS), 10)
        counts = any(sample == [str(n + first) for n in range(rows)] for first in (0, 1))
        spare = position == 0 and len(table.names) > fewest
        return not sample or (spare and (table.named or (counts and fewest >= 3)))

    return [p for p, name in enumerate(table.names[:LEADING_COLUMNS]) if not idle(p, name)]


def choose_source(table: Table, free: list[int]) -> int:
    """The id column of a log without destinations: by its name, or by being all that is left."""
    rest = [p for p in free if not mentions(table.names[p], MEASURE | AMOUNT)]
    found = [p for p in free if stem(table.names[p]) in ACTOR | SOURCE] or rest
    if len(found) != 1:
        raise undecided(table, "src")
    return found[0]


def choose_ends(table: Table, src: list[int], dst: list[int], free: list[int]) -> list[int]:
    """The two id columns: as given, by their names, or else by being all that is left."""

    def called(meanings: frozenset[str], loosely: bool = False) -> list[int]:
        found = [position for position in free if stem(table.names[position]) in meanings]
        if not found and loosely:
            found = [p for p in free if mentions(table.names[p], meanings - {"u", "v", "i"})]
        return [p for p in found if "name" not in words(table.names[p])] or found

    directions = [src or called(SOURCE, True), dst or called(DESTINATION, True)]
    kinds = [src or called(ACTOR), dst or called(ITEM)]
    alike = sum(mentions(table.names[p], ITEM) for p in free) > 1  # item, next_item
    fuller = sum(map(len, kinds)) > sum(map(len, directions)) and not alike
    readings = list(filter(all, [directions, kinds])) or [kinds if fuller else directions]
    ends = [sorted({p for reading in readings for p in reading[end]}) for end in (0, 1)]
    if doubtful := [role for role, end in zip(("src", "dst"), ends, strict=True) if end[1:]]:
        raise undecided(table, *doubtful)
    ends = [src, dst] if ends[0] == ends[1] else ends
    missing = [role for role, end in zip(("src", "dst"), ends, strict=True) if not end]
    rest = [position for position in free if [position] not in ends]
    if table.named and len(rest) > len(missing) > 0:
        rest = [p for p in rest if not mentions(table.names[p], MEASURE)]
        rest = [p for p in rest if not table.mostly(p, is_date)]
    if missing and not 0 <= len(rest) - len(missing) <= (not table.named):
        raise undecided(table, *missing)
    return [end[0] if end else rest.pop(0) for end in ends]


def undecided(table: Table, *roles: str) -> LinkcastError:
    """The error for a table whose columns for these roles can't be inferred."""
    doubt = f"Cannot tell which column of {table.origin} is {' and which is '.join(roles)}."
    advice = " and ".join(f"{role}= (--{role})" for role in roles)
    none = " If it has no destinations, give dst=False (--no-dst)." * ("dst" in roles)
    return LinkcastError(f"{doubt} {table.listing()} Give {advice}.{none}")
