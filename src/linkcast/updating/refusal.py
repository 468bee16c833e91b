"""The error for an update that is probably a mistake, and that `force` would take."""

from linkcast.errors import LinkcastError


def refusal(cause: str, fix: str) -> LinkcastError:
    return LinkcastError(
        f"{cause} Nothing was changed. {fix}, or pass force=True (--force) to take it as it is."
    )
