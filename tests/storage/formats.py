"""Makes the model file of the current format version that the tests keep, with its forecast.

Run `python -m tests.storage.formats` once for each new version. Never remake a released one.
"""

from pathlib import Path

import linkcast as lc
from linkcast.data import shop_log
from linkcast.storage import FORMAT_VERSION

FOLDER = Path(__file__).parent / "formats"


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    log = shop_log(customers=15, days=56)
    weekly = log.assign(date=log["date"].dt.to_period("W").dt.start_time)
    for kind, events in {"stream": log, "snapshots": weekly}.items():
        path = FOLDER / f"{FORMAT_VERSION}-{kind}.linkcast"
        model = lc.Forecaster(horizon="7d").fit(events)
        path.unlink(missing_ok=True)  # Replacing it would leave a lock file.
        model.save(path)
        model.forecast(k=3).to_csv(path.with_suffix(".csv"), index=False)


if __name__ == "__main__":
    main()
