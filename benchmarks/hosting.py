"""What a small host needs: memory under many different long flights, and waking with no compiled kernels."""

import asyncio
import os
import statistics
import tempfile
import threading
import time
from contextlib import AsyncExitStack, contextmanager, suppress

import psutil

from benchmarks.report import report
from quadlab.flight.simulator import compile_kernel
from quadlab.labs import TITLES
from tests.scripted import visiting
from tests.serving import serve

VISITORS = 120
PAGES = ["", *TITLES, "kit", "export?vehicle=whoop-75", "log"]


@contextmanager
def peak_memory(server):
    """Yields a list that ends with the most megabytes that the server and its children have held at once."""
    peaks, done = [0.0], threading.Event()

    def watch():
        while not done.wait(0.02):
            with suppress(psutil.NoSuchProcess):
                held = sum(one.memory_info().rss for one in (server, *server.children())) / 1e6
                peaks.append(max(held, peaks[-1]))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peaks
    finally:
        done.set()


async def look(address, page, query=""):
    path, _, own_query = page.partition("?")
    async with visiting(address, path, query or own_query):
        pass


async def crowd(address, server, at_once):
    """Each visitor opens a different flight of about a minute, and every other one stays."""
    for page in PAGES:
        await look(address, page)
    async with AsyncExitStack() as staying:

        async def arrive(number):
            query = f"duration={60 - number % 4 / 2}&altitude_kp={5 + number / 100}"
            if number % 2:
                await staying.enter_async_context(visiting(address, "arena", query))
            else:
                await look(address, "arena", query)

        with peak_memory(server) as peaks:
            for first in range(0, VISITORS, at_once):
                await asyncio.gather(*map(arrive, range(first, first + at_once)))
        report(f"peak memory, {VISITORS} long flights, {at_once} at a time", peaks[-1], "MB", at_most=600)
        mpc = "controller=mpc&duration=60&path=figure-eight&mpc_horizon=3.2&worlds=6"
        with peak_memory(server) as peaks:
            await asyncio.gather(*(look(address, "arena", f"{mpc}&lap_time={7 + one}") for one in range(4)))
        report("    and then four long MPC flights at once", peaks[-1], "MB", at_most=690)


def first_page(page, cache):
    """The CPU seconds from a start until this page has been sent."""
    with serve(env=os.environ | {"NUMBA_CACHE_DIR": cache}) as (address, process):
        asyncio.run(look(address, page))
        server = psutil.Process(process.pid)
        return sum(sum(one.cpu_times()[:4]) for one in (server, *server.children()))


def wake_up(warm):
    """Every page just after a cold start. It leaves the folder `warm` with all the kernels in it."""
    with serve(env=os.environ | {"NUMBA_CACHE_DIR": warm}) as (address, process):
        server, waits = psutil.Process(process.pid), {}
        with peak_memory(server) as peaks:
            for page in PAGES:
                began = time.perf_counter()
                asyncio.run(look(address, page))
                waits[page] = time.perf_counter() - began
            began = time.perf_counter()
            while server.children():
                time.sleep(0.1)
        report("longest wait for a later page after a cold start", max(list(waits.values())[1:]), "s")
        report("    the arena's kernel is ready this much after the last page", time.perf_counter() - began, "s")
        report("    peak memory, with the compiling child", peaks[-1], "MB", at_most=690)


def main():
    compile_kernel()
    for at_once in (1, VISITORS):
        with serve() as (address, process):
            asyncio.run(crowd(address, psutil.Process(process.pid), at_once))
    with tempfile.TemporaryDirectory() as warm:
        wake_up(warm)
        for page in ["", *TITLES, "arena?vehicle=freestyle-5in"]:
            ratios = []
            for _ in range(3):
                with tempfile.TemporaryDirectory() as cold:
                    ratios.append(first_page(page, cold) / first_page(page, warm))
            report(f"first page's CPU, cold ÷ warm: /{page}", statistics.median(ratios), "×", at_most=2)
