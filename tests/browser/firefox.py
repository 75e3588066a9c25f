"""A stock Firefox, driven over WebDriver BiDi. Playwright drives only a build of its own."""

import itertools
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import pytest
from websockets.sync.client import connect

from tests.browser.visitor import LOADED
from tests.serving import free_port

# Everything but loopback goes to a proxy that does not exist, so Firefox calls no other host.
OFFLINE = {"type": 1, "http": "127.0.0.1", "http_port": 9, "ssl": "127.0.0.1", "ssl_port": 9, "failover_direct": False}


class Firefox:
    def __init__(self, socket):
        self.socket, self.numbers, self.errors = socket, itertools.count(), defaultdict(list)
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])

    def call(self, method, **params):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(120))).get("id") != number:
            if (entry := message["params"]).get("type") == "javascript":
                self.errors[entry["source"]["context"]].append(entry["text"])
        assert message["type"] == "success", message
        return message["result"]

    def problems(self, address, drawn):
        """The script errors and tracebacks of a page, once it has loaded whole and shows `drawn`.

        Each page has its own tab, because leaving a page aborts its downloads, which Firefox reports as errors.
        """
        tab = self.call("browsingContext.create", type="tab")["context"]
        self.call("browsingContext.navigate", context=tab, url=address, wait="complete")
        self._wait_until(tab, f"document.querySelector({drawn!r}) !== null")
        self._wait_until(tab, LOADED)
        traceback = self._evaluate(tab, "document.querySelector('[data-testid=stException]')?.textContent")
        found = self.errors[tab] + ([traceback] if traceback else [])
        self.call("browsingContext.close", context=tab)
        return found

    def _evaluate(self, tab, expression):
        answer = self.call("script.evaluate", expression=expression, target={"context": tab}, awaitPromise=True)
        return answer["result"].get("value")

    def _wait_until(self, tab, condition):
        for _ in range(450):
            if self._evaluate(tab, condition):
                return
            time.sleep(0.2)
        raise AssertionError(f"{self._evaluate(tab, 'location.href')} never met {condition}: {self.errors[tab]}")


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
                    yield Firefox(socket)
            finally:
                process.terminate()


def _connection(port):
    for _ in range(300):
        try:
            return connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None)
        except OSError:
            time.sleep(0.2)
    raise RuntimeError("Firefox did not start")
