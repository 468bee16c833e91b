"""`linkcast serve` as a real process on loopback."""

import json
import re
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from itertools import count
from pathlib import Path
from threading import Thread
from urllib.parse import quote

import pandas as pd
import pytest
from typer.testing import CliRunner

import linkcast as lc
from linkcast.cli import app
from tests.cli.processes import exit_status, start
from tests.logs import habit_log

LOG = habit_log(two_kinds=True).assign(quantity=1, name=lambda log: "The " + log.dst)
TOKEN = "0123456789abcdef"
resource = pytest.importorskip("resource")


class Client:
    def __init__(self, process, port):
        self.process, self.port = process, port

    def __call__(self, path, body=None, status=200, **headers):
        """A GET, or with a body a POST. Returns the answer's JSON."""
        headers = {"content-type": "application/json"} | {
            name.replace("_", "-"): value for name, value in headers.items()
        }
        data = json.dumps(body) if isinstance(body, list | dict) else body
        connection = HTTPConnection("127.0.0.1", self.port, timeout=240)
        try:
            connection.request("GET" if body is None else "POST", path, data, headers)
            response = connection.getresponse()
            answer = json.loads(response.read())
        finally:
            connection.close()
        assert response.status == status, answer
        return answer


def until(condition):
    deadline = time.monotonic() + 240
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@contextmanager
def serving(flags="", prepare=(int,)):
    (told := Path(".stdout")).write_text("")
    process = start(f"serve shop.linkcast --port 0 {flags}", *prepare)
    try:
        until(lambda: "Ctrl-C" in told.read_text() or not process.is_alive())
        assert process.is_alive(), Path(".stderr").read_text()
        yield Client(process, int(re.search(r"127\.0\.0\.1:(\d+)", told.read_text())[1]))
    finally:
        process.kill()
        process.join()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    rules = {"features": ["quantity"], "where": "quantity > 0", "dst_attributes": ["name"]}
    events = lc.read_events(LOG, "src", "dst", "time", **rules)
    path = tmp_path_factory.mktemp("saved") / "shop.linkcast"
    lc.Forecaster(horizon="5d").fit(events).save(path)
    path.chmod(0o640)
    return path


@pytest.fixture(autouse=True)
def folder(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(saved, tmp_path)


def event(number, src="n1", **fields):
    when = LOG.time.max() + pd.Timedelta(seconds=number + 1)
    return {"src": src, "dst": "m2", "time": when.isoformat(), "quantity": 1} | fields


def run(line, status=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def assert_same(records, frame):
    pd.testing.assert_frame_equal(pd.DataFrame(records), frame, rtol=1e-4, check_dtype=False)


def test_it_answers_as_the_library_does_alone_together_and_after_events():
    model = lc.load("shop.linkcast")
    with serving() as ask:
        asked = [(source, k) for source in ["n1", "n2", "<b>?&ü", "n1"] for k in (3, 10)] * 3
        with ThreadPoolExecutor(len(asked)) as pool:
            paths = [f"/forecast?source={quote(source)}&k={k}" for source, k in asked]
            for (source, k), answer in zip(asked, pool.map(ask, paths), strict=True):
                assert_same(answer, model.forecast([source], k))
        news = [event(0, "newcomer", dst="yuzu", name="Sour"), event(1), event(2, quantity=-1)]
        assert ask("/events", news) == {"added": 2, "skipped": 0, "filtered": 1, "warnings": []}
        model.update(pd.DataFrame(news))
        assert ask("/health")["events"] == len(LOG) + 2
        wanted = model.forecast(["newcomer"], new_only=True, horizon="2d")
        assert_same(ask("/forecast?source=newcomer&new_only=true&horizon=2d"), wanted)
        pairs = [{"src": "n2", "dst": "yuzu"}, {"src": 7, "dst": "m2"}]
        assert_same(ask("/score", pairs), model.score(pd.DataFrame(pairs)))
        assert lc.load("shop.linkcast").events.digest() == model.events.digest()
        assert ask("/score", []) == []
        assert ask("/events", [])["added"] == 0
        assert set(ask("/openapi.json")["paths"]) == {"/health", "/forecast", "/score", "/events"}


def test_acknowledged_events_survive_kill_9_and_retries_add_nothing():
    acknowledged = []

    def post(ask):
        with suppress(OSError, HTTPException):
            for number in count():
                ask("/events", [event(number, f"u{number}")])
                acknowledged.append(f"u{number}")

    with serving() as ask:
        (poster := Thread(target=post, args=[ask])).start()
        until(lambda: len(acknowledged) > 20)
    poster.join()
    journal = Path(".shop.linkcast.journal")
    assert journal.stat().st_mode == Path("shop.linkcast").stat().st_mode
    with journal.open("ab") as file:
        file.write(b'12345678 {"src": ["half a li')
    assert set(acknowledged) <= set(re.findall(r"u\d+", run("events shop.linkcast")))
    LOG.to_csv("log.csv", index=False)
    assert "would destroy" in run("forecast log.csv --horizon 5d --save shop.linkcast", 2)

    sent = [[event(number, f"u{number}")] for number in range(len(acknowledged) + 3)]
    with serving() as ask, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda body: ask("/events", body), [x for x in sent for _ in range(2)]))
        assert len(lc.load("shop.linkcast").events) == len(LOG) + len(sent)
        stale = journal.read_bytes()
        ask.process.terminate()
        assert exit_status(ask.process) == 128 + signal.SIGTERM
    assert not journal.exists()
    journal.write_bytes(stale)  # As after a crash between the save and the journal's removal.
    assert len(lc.load("shop.linkcast").events) == len(LOG) + len(sent)


def test_commands_may_change_the_model_while_it_is_served():
    with serving() as ask:
        stale = lc.load("shop.linkcast")
        ask("/events", [event(0, "zq-erased"), event(1, "stays")])
        with pytest.raises(lc.LinkcastError, match="would destroy"):
            stale.save("shop.linkcast")
        run("forget shop.linkcast --sources zq-erased")
        until(lambda: ask("/health")["events"] == len(LOG) + 1)
        pd.DataFrame([event(2, "exported")]).to_csv("new.csv", index=False)
        run("update shop.linkcast new.csv")
        assert ask("/events", [event(2, "exported"), event(3, "later")])["added"] == 1
        ask.process.terminate()
        exit_status(ask.process)
    assert not any(b"zq-erased" in path.read_bytes() for path in Path().iterdir())
    assert list(lc.load("shop.linkcast").events.to_frame().src[-3:]) == [
        "stays",
        "exported",
        "later",
    ]


def test_the_journal_is_folded_into_the_file_as_the_service_runs():
    soon = "from linkcast.server import live; live._SAVE_SECONDS = 0"
    with serving(prepare=(exec, soon, {})) as ask:
        for number in range(2):
            ask("/events", [event(number)])
            until(lambda: not Path(".shop.linkcast.journal").exists())
    assert len(lc.load("shop.linkcast").events) == len(LOG) + 2


def test_a_full_disk_acknowledges_nothing_and_the_service_goes_on():
    with serving(prepare=(resource.setrlimit, resource.RLIMIT_FSIZE, (4000, 4000))) as ask:
        ask("/events", [event(0)])
        assert "space" in ask("/events", list(map(event, range(1, 300))), 503)["detail"]
        assert ask("/events", [event(300)])["added"] == 1
        assert ask("/health")["events"] == len(LOG) + 2
    assert len(lc.load("shop.linkcast").events) == len(LOG) + 2


def test_bad_and_forged_requests_are_refused_and_change_nothing():
    good = [event(0)]
    with serving() as ask:
        ask("/events", good, 403, origin="https://shop.example")
        ask("/events", good, 403, origin="null")
        ask("/forecast?source=n1", None, 403, sec_fetch_site="cross-site")
        ask("/forecast?source=n1", None, 403, host=f"shop.example:{ask.port}")
        ask("/events", good, 415, content_type="text/plain")
        ask("/events", iter([b" " * (1 << 20), b"[]"]), 413)
        ask("/score", [{"src": 1, "dst": 2}] * 10_001, 422)
        for query in ("", "source=+", "source=n1&k=0", "source=n1&k=1001", "source=n1&horizon=9y"):
            ask(f"/forecast?{query}", None, 422)
        faults = [{"time": "soon"}, {"time": "2042-01-01"}, {"time": None}, {"dst": None}]
        faults += [{"src": ["n1"]}, {"src": "\ud800"}, {"src": float("nan")}, {"quantity": 1e300}]
        for body in ["[", good[0], *([*good, event(1, **fault)] for fault in faults)]:
            assert isinstance(ask("/events", body, 422)["detail"], str)
        assert ask("/health", origin=f"http://127.0.0.1:{ask.port}")["events"] == len(LOG)
        assert "--port" in run(f"serve shop.linkcast --port {ask.port}", 2)
    assert not Path(".shop.linkcast.journal").exists()


def test_a_token_is_needed_beyond_loopback_and_is_checked():
    # These name a file that doesn't exist, so a fault here could still open no port.
    assert "LINKCAST_TOKEN" in run("serve absent.linkcast --host 0.0.0.0", 2)
    assert "16 or more" in run("serve absent.linkcast --token secret", 2)
    with serving(f"--token {TOKEN}") as ask:
        ask("/health", None, 401)
        ask("/events", [event(0)], 401, authorization=f"Bearer {TOKEN[:-1]}é")
        assert ask("/forecast?source=n1", authorization=f"Bearer {TOKEN}", host="shop.example")
