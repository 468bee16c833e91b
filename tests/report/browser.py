"""Headless Chromium, driven through its DevTools pipe."""

import json
import os
import subprocess
from contextlib import contextmanager
from itertools import count

_FLAGS = """--headless --disable-gpu --no-first-run --disable-background-networking --disable-sync
    --disable-component-update --disable-quic --remote-debugging-pipe"""


class Browser:
    def __init__(self, process):
        self._process, self._ids, self._session, self._unread = process, count(1), {}, b""
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        self.send("Page.enable")

    def send(self, method, *, until=None, **params):
        """The command's result, once one of the events `until` has come too."""
        message = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        reply = None
        while reply is None or until:
            heard = self._read()
            reply = heard if heard.get("id") == message["id"] else reply
            until = None if heard.get("method") in (until or ()) else until
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, path, width=1280):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)
        for url in ("about:blank", path.as_uri()):
            self.send("Page.navigate", url=url, until=["Page.loadEventFired"])

    def run(self, script):
        reply = self.send(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def type(self, text):
        self.run("document.getElementById('search').select()")
        self.send("Input.insertText", text=text)

    def _read(self):
        while b"\0" not in self._unread:
            more = self._process.stdout.read1()
            assert more, "Chromium has stopped"
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)


@contextmanager
def chromium(profile):
    flags = [*_FLAGS.split(), f"--user-data-dir={profile}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    # It reads commands from descriptor 3, and answers on 4.
    command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()
