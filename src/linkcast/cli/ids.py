"""Flags whose values are ids, or files of ids."""

import os
from typing import TYPE_CHECKING, Any

from linkcast.errors import LinkcastError

if TYPE_CHECKING:
    from linkcast import Events
    from linkcast.data import Role


def ids_in(
    texts: list[str] | None, events: "Events", role: "Role", flag: str | None = None
) -> list[Any] | None:
    """Each text is an id if the log has it, and otherwise a file's name.

    One that is neither is refused in the name of `flag`. Without a flag, it is an unknown id.
    """
    from linkcast.data import read_ids

    ids: list[Any] = []
    for text in texts or ():
        is_known = events.vocabulary.lookup([text], role)[0] >= 0
        if not is_known and is_file(text):
            ids.extend(read_ids(text, events.schema, role))
        elif is_known or not flag:
            ids.append(text)
        else:
            raise LinkcastError(
                f"{flag} {text} is neither a {'source' if role == 'src' else 'destination'} in the "
                "log nor a file. Check its spelling, and give the flag once for each id."
            )
    return ids if texts else None


def is_file(text: str) -> bool:
    """Or a pipe, or a folder of parts. A `Path` would raise for a text too long to be a name."""
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111
