"""What a small host needs: memory under many different long flights, and waking with no compiled kernels."""

import asyncio
import itertools
import os
import random
import statistics
import tempfile
import threading
import time
from contextlib import AsyncExitStack, contextmanager, suppress

import psutil

from benchmarks.report import report
from quadlab.craft.designs import VEHICLE_NAMES
from quadlab.firmware import FIRMWARES
from quadlab.kit.catalogue import builds
from quadlab.labs import TITLES
from quadlab.sim.precompile import compile_kernel
from tests.logs.flights import good_log
from tests.scripted import visiting
from tests.serving import serve

VISITORS, CLASS, SOAK = 120, 30, 750
PAGES = ["", *TITLES, "kit", "export?vehicle=whoop-75", "log", "challenges?play=storm", "assignment"]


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


def any_visit(rng):
    """A page with settings that no cache has seen."""
    vehicle, build = rng.choice(list(VEHICLE_NAMES)), rng.choice(list(builds()))
    typed = f"custom:mass_kg={rng.uniform(0.4, 3):.3f};wheelbase_mm={rng.randrange(250, 600)}"
    gain = f"{rng.uniform(2, 9):.4f}"
    return rng.choice(
        [
            *("", "log", f"altitude?kp={gain}", f"cascade?inner_bw=1{gain}", f"mixer?thrust={gain}"),
            *(f"integrators?dt_ms=1{gain}", f"fusion?gps_noise={gain}", f"sim-to-real?inner_bw=1{gain}&worlds=20"),
            *(f"arena?vehicle={one}&altitude_kp={gain}" for one in ("arena", vehicle, typed)),
            *(f"arena?altitude_kp={gain}&{more}" for more in ("worlds=100", "controller=mpc", "compare=true")),
            f"challenges?play=storm&position_kp={rng.randrange(1, 42)}&angle_kp={rng.randrange(2, 23)}",
            f"assignment?student={gain}&lab=altitude&goal=overshoot_pct<{gain}&free=kp,kd&vary=mass:0.6:1.5&v=1",
            *(f"kit?start={build}&payload_g={gain}", f"export?vehicle={vehicle}", f"export?vehicle={typed}"),
        ]
    )


async def soak(address, server):
    """Mixed visits, five at a time, with moves of a slider and uploads. The memory is the median over each fifth."""

    async def visit(link, seed):
        rng, (page, _, query) = random.Random(seed), link.partition("?")
        async with visiting(address, page, query) as session:
            if page == "log":
                await session.upload(good_log(rng.choice(list(FIRMWARES))))
            for _ in range(2 * ("altitude_kp" in session.sliders)):
                await session.rerun("altitude_kp", round(rng.uniform(2, 9), 3))

    rng, held = random.Random(0), []
    with peak_memory(server) as peaks:
        for _ in range(SOAK // 5):
            await asyncio.gather(*(visit(any_visit(rng), rng.random()) for _ in range(5)))
            held.append(server.memory_info().rss / 1e6)
    fifths = [statistics.median(held[len(held) * part // 5 : len(held) * (part + 1) // 5]) for part in range(5)]
    report(f"peak memory over {SOAK} mixed visits", peaks[-1], "MB", at_most=690)
    for part, megabytes in enumerate(fifths, 1):
        report(f"    memory in fifth {part}", megabytes, "MB")
    report("    growth from the fourth fifth to the last", fifths[4] - fifths[3], "MB", at_most=10)


async def a_class(address, server):
    """All arrive at once, go through the pages, and stay. They move a slider until the kernel has been compiled."""

    async def student(number):
        rng = random.Random(number)
        for page in ("", *rng.sample(PAGES[1:], 3)):
            await look(address, page)
        async with visiting(address, "arena") as session:
            for move in itertools.count():
                await session.rerun("altitude_kp", round(rng.uniform(2, 20), 3))
                if move > 3 and not server.children():
                    break
                await asyncio.sleep(1)

    with peak_memory(server) as peaks:
        await asyncio.gather(*map(student, range(CLASS)))
    report(f"peak memory, a class of {CLASS} just after a cold start", peaks[-1], "MB", at_most=690)


async def beside_long_runs(address):
    """How long a tune waits while two visitors fly all the worlds that the site allows, again and again."""

    async def hog(first_seed):
        for seed in itertools.count(first_seed, 2):
            await look(address, "arena", f"worlds=20000&seed={seed}")

    async def tune(mass_kg):
        began = time.perf_counter()
        await look(address, "export", f"vehicle=custom:mass_kg={mass_kg};wheelbase_mm=450;firmware=px4")
        return time.perf_counter() - began

    alone = [await tune(mass_kg) for mass_kg in (1.1, 1.2, 1.3)]
    hogs = [asyncio.create_task(hog(seed)) for seed in (1, 2)]
    await asyncio.sleep(1)
    crowded = [await tune(mass_kg) for mass_kg in (1.11, 1.21, 1.31)]
    for one in hogs:
        one.cancel()
    report("a tune beside two visitors' long runs", statistics.median(crowded), "s")
    report("    ÷ one alone", statistics.median(crowded) / statistics.median(alone), "×", at_most=8)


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
    with serve() as (address, process):
        asyncio.run(soak(address, psutil.Process(process.pid)))
        asyncio.run(beside_long_runs(address))
    with tempfile.TemporaryDirectory() as cold, serve(env=os.environ | {"NUMBA_CACHE_DIR": cold}) as (address, process):
        asyncio.run(a_class(address, psutil.Process(process.pid)))
    with tempfile.TemporaryDirectory() as warm:
        wake_up(warm)
        for page in ["", *TITLES, "arena?vehicle=freestyle-5in"]:
            ratios = []
            for _ in range(3):
                with tempfile.TemporaryDirectory() as cold:
                    ratios.append(first_page(page, cold) / first_page(page, warm))
            report(f"first page's CPU, cold ÷ warm: /{page}", statistics.median(ratios), "×", at_most=2)
