"""Which columns hold the source and the destination."""

from linkcast.data.names import ACTOR, DESTINATION, ITEM, MEASURE, SOURCE, mentions, stem, words
from linkcast.data.tables import Table
from linkcast.errors import LinkcastError


def choose_ends(table: Table, src: int | None, dst: int | None, free: list[int]) -> tuple[int, int]:
    """The two id columns: by their names, or else by being all that is left."""
    if src is None or dst is None:
        src, dst = _named_ends(table, src, dst, free)
    rest = [position for position in free if position not in (src, dst)]
    missing = [role for role, position in (("src", src), ("dst", dst)) if position is None]
    if table.named and len(rest) > len(missing):
        rest = [p for p in rest if not mentions(table.names[p], MEASURE) and not table.dated(p)]
    if missing and not 0 <= len(rest) - len(missing) <= (not table.named):
        raise undecided(table, *missing)
    unnamed = iter(rest)
    return next(unnamed) if src is None else src, next(unnamed) if dst is None else dst


def undecided(table: Table, *roles: str) -> LinkcastError:
    return LinkcastError(
        f"Cannot tell which column of {table.origin} is {' and which is '.join(roles)}. "
        f"{table.listing()} Give {' and '.join(f'{role}= (--{role})' for role in roles)}."
    )


def _named_ends(
    table: Table, src: int | None, dst: int | None, free: list[int]
) -> tuple[int | None, int | None]:
    """From and to, or user and item. A table that has both pairs is ambiguous."""

    def called(given: int | None, meanings: frozenset[str], loosely: bool = False) -> list[int]:
        found = [position for position in free if stem(table.names[position]) in meanings]
        if not found and loosely:
            found = [p for p in free if mentions(table.names[p], meanings - {"u", "v", "i"})]
        ids = [p for p in found if "name" not in words(table.names[p])]  # Before customer_name.
        return ids or found if given is None else [given]

    directions = called(src, SOURCE, True), called(dst, DESTINATION, True)
    kinds = called(src, ACTOR), called(dst, ITEM)
    if not (readings := [reading for reading in (directions, kinds) if all(reading)]):
        alike = sum(mentions(table.names[p], ITEM) for p in free) > 1  # item, next_item
        fuller = sum(map(len, kinds)) > sum(map(len, directions))
        readings = [kinds if fuller and not alike else directions]
    found = [{p for reading in readings for p in reading[end]} for end in (0, 1)]
    if doubtful := [role for role, ps in zip(("src", "dst"), found, strict=True) if len(ps) > 1]:
        raise undecided(table, *doubtful)
    first, second = (min(positions, default=None) for positions in found)
    return (src, dst) if first == second else (first, second)
