"""A hash table that numbers the distinct `(src, dst)` pairs in order of first appearance."""

from typing import NamedTuple, Self

import numpy as np

from linkcast.arrays import Ints
from linkcast.history.compiled import kernel
from linkcast.history.hashing import mix

_SRC, _DST, _NUMBER = range(3)
_MAX_LOAD = 0.6


class PairTable(NamedTuple):
    cells: Ints
    """`[a power of two, 3]`: source, destination and number; -1 where the cell is free."""
    size: Ints
    """`[1]`: the number of pairs."""

    @classmethod
    def empty(cls, cells: int = 16) -> Self:
        return cls(np.full((cells, 3), -1, np.int32), np.zeros(1, np.int64))

    def with_room_for(self, extra: int) -> Self:
        needed = int((self.size[0] + extra) / _MAX_LOAD)
        if needed < len(self.cells):
            return self
        larger = self.empty(1 << needed.bit_length())._replace(size=self.size)
        _rehash(self.cells, larger.cells)
        return larger

    def number(self, src: Ints, dst: Ints) -> Ints:
        """The pairs' numbers, adding those that are new. There must be room for them."""
        numbers = np.empty(len(src), np.int32)
        _number(self, src, dst, numbers)
        return numbers


@kernel
def _cell(cells: Ints, src: int, dst: int) -> int:
    mask = len(cells) - 1
    at = np.int64(mix(np.uint64((np.int64(src) << 32) + dst))) & mask
    while cells[at, _NUMBER] >= 0 and (cells[at, _SRC] != src or cells[at, _DST] != dst):
        at = (at + 1) & mask
    return int(at)


@kernel
def find_pair(table: PairTable, src: int, dst: int) -> int:
    """The pair's number, or -1."""
    return table.cells[_cell(table.cells, src, dst), _NUMBER]


@kernel
def _number(table: PairTable, src: Ints, dst: Ints, numbers: Ints) -> None:
    for i in range(len(src)):
        cell = table.cells[_cell(table.cells, src[i], dst[i])]
        if cell[_NUMBER] < 0:
            cell[_SRC], cell[_DST], cell[_NUMBER] = src[i], dst[i], table.size[0]
            table.size[0] += 1
        numbers[i] = cell[_NUMBER]


@kernel
def _rehash(old: Ints, new: Ints) -> None:
    for i in range(len(old)):
        if old[i, _NUMBER] >= 0:
            cell = new[_cell(new, old[i, _SRC], old[i, _DST])]
            for column in range(3):
                cell[column] = old[i, column]
