"""How immutable values share append-only buffers."""


class Claim:
    """The right to write past the end of shared buffers, which one taker gets, once.

    A value reads its buffers only up to its own size, so the taker's writes are invisible to it.
    Whoever comes second, or retries after an interrupt, appends to a copy.
    """

    def __init__(self) -> None:
        self._unused = {"claim": True}

    def take(self) -> bool:
        """Whether the caller is the first to ask."""
        return self._unused.pop("claim", False)  # One step, so two threads can't both succeed.
