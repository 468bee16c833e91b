"""Which code made a result, and whether today's would still give it."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

from linkcast.reproduce.experiment import Run

CHANGES = {
    **{"apan": 1, "dysat": 1, "tgat": 1, "tgn": 1},
    **{"auto": 2, "vgae": 1, "si-sgrnn": 1, "si-vgrnn": 1},
}
"""How often the results of each model, encoder or protocol have changed. Add 1 when they do."""


def revision(run: Run) -> int:
    """It rises with each change to any part of the run."""
    parts = run.protocol, run.model, run.settings.get("encoder", "light")
    return sum(CHANGES.get(part, 0) for part in parts)


@cache
def code_version() -> str:
    """The release, and a digest of the source, which tells its commits apart."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return f"{version('linkcast')}+{digest.hexdigest()[:8]}"
