"""`linkcast datasets`: listing and downloading the papers' public logs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from linkcast.cli.terminal import say, show_table


def datasets(
    names: Annotated[
        list[str] | None, Argument(metavar="NAME", help="Download these, and print their paths.")
    ] = None,
    cache: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Where they are kept.", show_default="~/.cache/linkcast"),
    ] = None,
) -> None:
    """List the papers' public logs, or download some into a cache."""
    import pandas as pd

    from linkcast.data.datasets import DATASETS, download

    for name in names or []:
        say(str(download(name, cache)))
    if not names:
        rows = [
            (x.name, f"{x.events:,}", f"{x.nodes:,}", x.path(cache).exists(), x.about, x.credit)
            for x in DATASETS.values()
        ]
        show_table(pd.DataFrame(rows, columns=["name", "events", "nodes", "cached", "about", "by"]))
