"""The refusal of an update that may be right, but probably isn't."""

from linkcast.errors import LinkcastError


def refusal(cause: str, fix: str) -> LinkcastError:
    return LinkcastError(
        f"{cause} Nothing was changed. {fix}, or pass force=True (--force) to take it as it is."
    )
