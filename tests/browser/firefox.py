"""A stock Firefox, driven over WebDriver BiDi. Playwright drives only a build of its own."""

import itertools
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from websockets.sync.client import connect

from tests.serving import free_port

# Everything but loopback goes to a proxy that does not exist, so Firefox calls no other host.
OFFLINE = {"type": 1, "http": "127.0.0.1", "http_port": 9, "ssl": "127.0.0.1", "ssl_port": 9, "failover_direct": False}


class Tab:
    def __init__(self, socket):
        self.socket, self.numbers, self.errors = socket, itertools.count(), []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.context = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(120))).get("id") != number:
            if message["params"].get("type") == "javascript":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def evaluate(self, expression):
        answer = self.call(
            "script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=True
        )
        return answer["result"].get("value")

    def open(self, address, ready):
        self.call("browsingContext.navigate", context=self.context, url=address, wait="complete")
        self.wait_for(ready)

    def wait_for(self, ready):
        for _ in range(450):
            if self.evaluate(f"document.querySelector({ready!r}) !== null"):
                return
            time.sleep(0.2)
        raise AssertionError(f"{self.evaluate('location.href')} never showed {ready}")


@contextmanager
def firefox():
    program = shutil.which("firefox") or shutil.which("firefox-esr")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this test needs Firefox on PATH")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        settings = [f'user_pref("network.proxy.{name}", {json.dumps(value)});' for name, value in OFFLINE.items()]
        Path(profile, "user.js").write_text("\n".join(settings))
        port = free_port()
        command = [program, "--headless", "--profile", profile, f"--remote-debugging-port={port}"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                with _connection(port) as socket:
                    yield Tab(socket)
            finally:
                process.terminate()


def _connection(port):
    for _ in range(300):
        try:
            return connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None)
        except OSError:
            time.sleep(0.2)
    raise RuntimeError("Firefox did not start")
