"""Read, fit and forecast every source of a large generated log: time and peak memory.

python -m benchmarks.scale                          # 1 and 10 million events, then with a hub
python -m benchmarks.scale --events 1000000 --hub no
"""

import argparse
import tempfile
from pathlib import Path

import linkcast as lc
from benchmarks.generated import HORIZON, generated_log, warm_up
from benchmarks.measure import Table
from linkcast.data import write_table

_EVENTS_PER_NODE = 10
_HUB_SHARES = {"no": [0.0], "yes": [0.1], "both": [0.0, 0.1]}


def measure(table: Table, events: int, hub_share: float, device: str, folder: Path) -> None:
    nodes = events // _EVENTS_PER_NODE
    name = f"{events:,} events, {nodes:,} nodes{', a hub' if hub_share else ''}"
    generated_log(events, nodes, hub_share).to_csv(folder / "log.csv", index=False)
    with table.step(name, "read"):
        log = lc.read_events(folder / "log.csv")
    with table.step(name, "fit"):
        model = lc.Forecaster(horizon=HORIZON, device=device).fit(log)
    with table.step(name, "forecast every source, to CSV"):
        write_table(model.forecast_chunks(), folder / "forecast.csv")
    steps = table.rows[-3:]
    table.add(name, "all three", sum(x["seconds"] for x in steps), max(x["peak MB"] for x in steps))
    with table.step(name, "save"):
        model.save(folder / "model.linkcast")
    del model, log
    with table.step(name, "load"):
        lc.load(folder / "model.linkcast", device=device)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--hub", choices=_HUB_SHARES, default="both", help="on a tenth of events")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--json", type=Path, help="also write the rows to this file")
    arguments = parser.parse_args()
    warm_up(epochs=1, device=arguments.device)
    table = Table("log", "step", "seconds", "peak MB", record=arguments.json)
    for events in arguments.events:
        for hub_share in _HUB_SHARES[arguments.hub]:
            with tempfile.TemporaryDirectory() as folder:
                measure(table, events, hub_share, arguments.device, Path(folder))


if __name__ == "__main__":
    main()
