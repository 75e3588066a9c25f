"""How the page follows a dragged slider, in headless Chromium over a round trip of 150 ms."""

import time

import psutil

from benchmarks.report import report
from quadlab.flight.simulator import compile_kernel
from tests.browser.visitor import Visitor
from tests.serving import chromium, serve

ROUND_TRIP_MS = 150
PHONE = {"viewport": {"width": 390, "height": 844}}
# A page, a tab of controls to open, and a slider.
DRAGS = (
    ("integrators", "", "dt_ms"),
    ("altitude", "", "kd"),
    ("cascade", "", "inner_bw"),
    ("mixer", "", "roll"),
    ("fusion", "", "gps_noise"),
    ("sim-to-real", "", "motor_lag_ms"),
    ("arena", "", "altitude_kd"),
    ("arena", "Attitude", "roll_kp"),
    ("arena?vehicle=freestyle-5in", "", "position_kd"),
)
COUNT = "Number(document.querySelector('.ql-player').dataset.previews ?? 0)"


def drag(visitor, server, name):
    """Previews drawn a second, there and back along most of the track, and the server's CPU seconds for the set."""
    visitor.page.wait_for_timeout(2000)
    before = sum(server.cpu_times()[:2])
    move = visitor.grab(name)
    cost = sum(server.cpu_times()[:2]) - before
    move(0.05)
    drawn, began = visitor.page.evaluate(COUNT), time.perf_counter()
    for share in (0.95, 0.05, 0.95, 0.05):
        move(share, steps=40)
    rate = (visitor.page.evaluate(COUNT) - drawn) / (time.perf_counter() - began)
    with visitor.new_run():
        visitor.page.mouse.up()
    return rate, cost


def main():
    compile_kernel()
    with serve() as (address, process), chromium() as browser:
        for path, tab, name, options in [*((*one, {}) for one in DRAGS), ("arena", "", "altitude_kd", PHONE)]:
            visitor = Visitor(browser, address, path, slow_link=ROUND_TRIP_MS, **options)
            if tab:
                with visitor.new_run():
                    visitor.page.get_by_role("tab", name=tab).click()
            rate, cost = drag(visitor, psutil.Process(process.pid), name)
            label = f"{path}, {name}{', at phone size' if options else ''}"
            report(f"{label}: updates", rate, "/s", at_least=30)
            report("    server CPU for its previews", 1000 * cost, "ms")
            assert not visitor.leave()
