"""`linkcast serve` under load: top-10 questions and single events, arriving at random moments.

The load is open: a request is sent when it is due, however late the others are, and its latency
runs from then. In the end the service is killed, and its file must hold every acknowledged event.

python -m benchmarks.serving                        # a log with times, and one with dates alone
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd

import linkcast as lc
from benchmarks.generated import HORIZON, generated_log
from benchmarks.measure import Table
from linkcast.data import shop_log

_WARM_UP_SECONDS = 2
_LOGS = {
    "seconds": lambda: generated_log(100_000, 10_000),
    "dates": lambda: shop_log(customers=2000).set_axis(["src", "dst", "time"], axis=1),
}


class Client:
    """HTTP/1.1 on kept-alive connections. A library's would take a good share of the two cores."""

    def __init__(self, port: int) -> None:
        self.port, self.idle = port, []

    async def timed(self, due: float, request: bytes) -> tuple[float, bytes]:
        """The milliseconds from `due` to the whole answer, and its body."""
        connection = (
            self.idle.pop() if self.idle else await asyncio.open_connection("127.0.0.1", self.port)
        )
        reader, writer = connection
        if reader.at_eof():  # The service closes those that are idle for long.
            return await self.timed(due, request)
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"{head!r} {body!r}")
        self.idle.append(connection)
        return 1000 * (time.perf_counter() - due), body

    async def stream(self, requests: list[bytes], rate: int) -> list[tuple[float, bytes]]:
        """Poisson arrivals, at exactly `rate` a second in all."""
        offsets = np.sort(np.random.default_rng(rate).random(len(requests))) * len(requests) / rate
        sent = []
        for due, request in zip((time.perf_counter() + offsets).tolist(), requests, strict=True):
            await asyncio.sleep(due - time.perf_counter())
            sent.append(asyncio.create_task(self.timed(due, request)))
        return await asyncio.gather(*sent)


def question(source: object) -> bytes:
    path = f"/forecast?source={quote(str(source))}&k=10"
    return f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


def posting(event: dict) -> bytes:
    body = json.dumps([event], default=str)
    head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"POST /events HTTP/1.1\r\n{head}\r\n\r\n{body}".encode()


def live_events(log: pd.DataFrame, count: int, rate: int) -> list[dict]:
    """Pairs like the log's, in real time after its end. With dates, all fall on the next day."""
    pairs, last = log[["src", "dst"]].sample(count, random_state=1), log["time"].max()
    dated = isinstance(last, pd.Timestamp)
    times = last + pd.Timedelta(days=1) if dated else last + 1 + np.arange(count) // rate
    return pairs.assign(time=times).to_dict("records")


def cpu_seconds(process: subprocess.Popen) -> float:
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / 100


def measure(table: Table, name: str, path: Path, seconds: int, rates: tuple[int, int]) -> None:
    log, total = _LOGS[name](), seconds + _WARM_UP_SECONDS
    lc.Forecaster(horizon=HORIZON).fit(log).save(path)
    questions = list(map(question, log["src"].sample(rates[0] * total, random_state=0)))
    postings = list(map(posting, live_events(log, rates[1] * total, rates[1])))

    async def load(client: Client) -> list:
        return await asyncio.gather(*map(client.stream, (questions, postings), rates))

    command = [sys.executable, "-m", "linkcast", "serve", str(path), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            port = int(re.search(r"127\.0\.0\.1:(\d+)", service.stdout.readline())[1])
            started, cpu = time.perf_counter(), cpu_seconds(service)
            answers, receipts = asyncio.run(load(Client(port)))
            elapsed, cpu = time.perf_counter() - started, cpu_seconds(service) - cpu
        finally:
            service.kill()
    added = sum(json.loads(body)["added"] for _, body in receipts)
    lost = len(log) + added - len(lc.load(path).events)
    asked, acked = (
        np.percentile([ms for ms, _ in timed[rate * _WARM_UP_SECONDS :]], [50, 99]).tolist()
        for timed, rate in zip((answers, receipts), rates, strict=True)
    )
    table.add(name, len(log), len(answers) / elapsed, *asked, *acked, cpu / elapsed, lost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", nargs="+", choices=list(_LOGS), default=list(_LOGS))
    parser.add_argument("--seconds", type=int, default=70, help="70 includes a save of the file")
    parser.add_argument("--questions", type=int, default=300, help="a second")
    parser.add_argument("--events", type=int, default=50, help="a second")
    parser.add_argument("--json", type=Path, help="also write the rows to this file")
    arguments = parser.parse_args()
    columns = "times", "history", "answers a second", "p50 ms", "p99 ms", "event p50 ms"
    table = Table(*columns, "event p99 ms", "cores used", "events lost", record=arguments.json)
    rates = arguments.questions, arguments.events
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.logs:
            measure(table, name, Path(folder) / name, arguments.seconds, rates)


if __name__ == "__main__":
    main()
