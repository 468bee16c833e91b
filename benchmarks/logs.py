"""The public logs that the benchmarks read, with the horizon that each is forecast at."""

from pathlib import Path
from typing import Any, NamedTuple

from linkcast import Events, read_events


class Log(NamedTuple):
    file: str
    options: dict[str, Any]
    horizon: str


_SECONDS = {"time_unit": "s"}

STREAMS = {
    "wikipedia": Log("wikipedia.csv.gz", _SECONDS, "3d"),
    "collegemsg": Log("CollegeMsg.txt.gz", {}, "7d"),
    "bitcoin": Log("soc-sign-bitcoinotc.csv.gz", {}, "90d"),
    "enron": Log("ml_enron.csv.gz", _SECONDS, "30d"),
    "retail": Log(
        "online_retail.csv.gz",
        {"src": "CustomerID", "dst": "StockCode", "time": "InvoiceDate"},
        "30d",
    ),
    "mooc": Log("mooc_subset.csv.gz", _SECONDS, "2d"),
    "radoslaw": Log("out.radoslaw_email.gz", {}, "7d"),
    "mathoverflow": Log("sx-mathoverflow.txt.gz", {}, "90d"),
}


def read_log(name: str, data: Path | str) -> Events:
    """`data` is the folder that holds `streams/`."""
    log = STREAMS[name]
    return read_events(Path(data) / "streams" / log.file, **log.options)
