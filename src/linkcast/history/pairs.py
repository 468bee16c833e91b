"""A hash table that numbers the distinct `(src, dst)` pairs in order of first appearance."""

from typing import NamedTuple, Self

import numpy as np

from linkcast.arrays import Ints, State, first_rows, require
from linkcast.history.compiled import kernel, subroutine
from linkcast.history.hashing import mix

_SRC, _DST, _NUMBER = range(3)
_MAX_LOAD = 0.6


class PairTable(NamedTuple):
    cells: Ints
    """`[a power of two, 3]`: source, destination and number; -1 where the cell is free."""
    size: int
    """The number of pairs. Cells with higher numbers are a later table's, and have no arcs here."""

    @classmethod
    def empty(cls, cells: int = 16) -> Self:
        return cls(np.full((cells, 3), -1, np.int32), 0)

    def numbered(self, src: Ints, dst: Ints) -> tuple[Self, Ints]:
        """A table that has these pairs too, and their numbers. Shares memory."""
        cells, needed = self.cells, int((self.size + len(src)) / _MAX_LOAD)
        if needed >= len(cells):
            cells = self.empty(1 << needed.bit_length()).cells
            _rehash(self.cells, cells)
        numbers = np.empty(len(src), np.int32)
        return type(self)(cells, _number(cells, self.size, src, dst, numbers)), numbers

    def copy(self) -> Self:
        """Clearing the cells that were filled last leaves every probe sequence as it once was."""
        cells = self.cells.copy()
        cells[cells[:, _NUMBER] >= self.size] = -1
        return type(self)(cells, self.size)

    @classmethod
    def from_state(cls, state: State) -> Self:
        """A table without a free cell would make a search go round for ever."""
        table = cls(state["cells"], int(state["size"]))
        numbers = first_rows(table.cells, len(table.cells), cls.empty().cells)[:, _NUMBER]
        require(len(numbers).bit_count() == 1 and numbers.max() < table.size, "pairs")
        require(np.count_nonzero(numbers >= 0) == table.size < len(numbers), "pairs")
        return table


@subroutine
def _cell(cells: Ints, src: int, dst: int) -> int:
    mask = len(cells) - 1
    at = np.int64(mix(np.uint64((np.int64(src) << 32) + dst))) & mask
    while cells[at, _NUMBER] >= 0 and (cells[at, _SRC] != src or cells[at, _DST] != dst):
        at = (at + 1) & mask
    return int(at)


@subroutine
def find_pair(table: PairTable, src: int, dst: int) -> int:
    """The pair's number, or -1."""
    return table.cells[_cell(table.cells, src, dst), _NUMBER]


@kernel
def _number(cells: Ints, size: int, src: Ints, dst: Ints, numbers: Ints) -> int:
    for i in range(len(src)):
        cell = cells[_cell(cells, src[i], dst[i])]
        if cell[_NUMBER] < 0:
            cell[_SRC], cell[_DST], cell[_NUMBER] = src[i], dst[i], size
            size += 1
        numbers[i] = cell[_NUMBER]
    return size


@kernel
def _rehash(old: Ints, new: Ints) -> None:
    for i in range(len(old)):
        if old[i, _NUMBER] >= 0:
            cell = new[_cell(new, old[i, _SRC], old[i, _DST])]
            for column in range(3):
                cell[column] = old[i, column]
