"""What a model remembers of its own changes. No answer depends on it."""

from typing import NamedTuple, Self

_MOST_ENDS = 64


class Lineage(NamedTuple):
    """A record of a model's updates and erasures."""

    ends: tuple[int, ...] = ()
    """Where the history ended before each of the latest updates: where forecasts' windows open."""
    erasures: int = 0
    """How often events were forgotten. A copy from before that must not replace the file."""

    def after_update(self, old_end: int, new_end: int) -> Self:
        earlier = [end for end in (*self.ends, old_end) if end < new_end]
        return self._replace(ends=tuple(sorted(set(earlier)))[-_MOST_ENDS:])

    def after_erasure(self) -> Self:
        return self._replace(erasures=self.erasures + 1)
