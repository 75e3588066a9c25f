"""The site as Community Cloud serves it: asleep, restarted, in a frame, and to other browsers."""

import asyncio
import os
import subprocess
import sys
from ipaddress import ip_address
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

import quadlab
from quadlab.labs import TITLES
from tests.browser.firefox import firefox
from tests.scripted import connected, visiting
from tests.serving import free_port, in_a_thread, serve, wait_for

LONG = "controller=mpc&path=figure-eight&lap_time=3&duration=60&mpc_horizon=3.2&compare=true&worlds=6"


def test_an_untouched_arena_page_works_on_after_a_restart(visit):
    with serve() as (address, _):
        visitor = visit("arena?position_kd=1.5", address=address)
        visitor.finish_loading()
    connected_page = "[data-testid=stApp][data-test-connection-state=CONNECTED]"
    visitor.page.wait_for_selector(connected_page, state="detached")
    with serve(port=urlsplit(address).port):
        visitor.page.wait_for_selector(f"{connected_page}[data-test-script-state=running]")
        visitor.settle()
        with visitor.new_run():
            visitor.nudge("position_kp", "End")
        assert set(visitor.query) == {"position_kd", "position_kp"}
        expected = quadlab.run("arena", **visitor.query).metrics["rms_error"]
        assert visitor.metric("RMS error") == f"{expected:.2f} m"


def test_charts_come_with_the_next_run_if_plotly_failed_to_load(visit, site):
    visitor = visit("log", ready="[data-testid=stFileUploader]")
    page = visitor.page
    page.route("**/plotly.min.js", lambda route: route.abort())
    with page.expect_event("pageerror", lambda error: "Plotly could not be loaded" in error.message):
        page.goto(f"{site}/arena")
    page.wait_for_selector(".ql-player[data-revision]")
    visitor.settle()
    page.unroute("**/plotly.min.js")
    visitor.nudge("position_kp", "End")
    expect(page.locator(".ql-curves .js-line").first).to_be_attached(timeout=60_000)
    visitor.problems = [problem for problem in visitor.problems if "Plotly could not be loaded" not in problem]


def test_it_works_in_a_sandboxed_frame_under_a_path_prefix(browser):
    with serve(prefix="~/+") as (address, _), browser.new_context(viewport={"width": 1280, "height": 1440}) as context:
        page, outer = context.new_page(), address.removesuffix("/~/+")
        sandbox = "allow-forms allow-modals allow-popups allow-same-origin allow-scripts allow-downloads"
        frame_tag = f'<iframe src="{address}/arena?target_z=4" sandbox="{sandbox}" width=1240 height=1400></iframe>'
        page.route(f"{outer}/arena", lambda route: route.fulfill(content_type="text/html", body=frame_tag))
        page.goto(f"{outer}/arena")
        frame = page.frames[1]
        frame.wait_for_selector(".ql-player[data-revision]", timeout=90_000)
        frame.locator(".ql-plot").first.scroll_into_view_if_needed()
        frame.wait_for_selector(".ql-plot .scatterlayer path")
        frame.locator(".st-key-tilt_max_deg").get_by_role("slider").press("End")
        frame.wait_for_url("**/~/+/arena?tilt_max_deg=60&target_z=4")
        frame.get_by_role("button", name="Download or open gains").click()
        with page.expect_download() as started:
            frame.get_by_role("button", name="pid-gains.json").first.click()
        assert f'"{outer}/arena?tilt_max_deg=60&target_z=4"' in started.value.path().read_text()
        frame.locator(".st-key-close-gains button").click()
        expect(frame.get_by_test_id("stPopoverBody")).to_be_hidden(timeout=30_000)
        frame.get_by_test_id("stTopNavLink").filter(has_text="Kit builder").locator("visible=true").first.click()
        expect(frame.locator("[data-figure=total]")).to_be_visible(timeout=60_000)


def test_every_page_opens_in_firefox(site):
    drawn = {
        "kit": ".ql-kit-figures",
        "export": ".st-key-ql-steps",
        "export?vehicle=whoop-75": ".ql-plot",
        "log": "[data-testid=stFileUploader]",
        "arena": ".ql-curves .js-line",
        "challenges": ".ql-stars",
        "challenges?play=gates": ".ql-scoreboard b",
        "assignment": "[data-testid=stSlider]",
    }
    with firefox() as browser:
        for path in dict.fromkeys(("", *TITLES, *drawn)):
            problems = browser.problems(f"{site}/{path}", drawn.get(path, ".ql-player[data-revision]"))
            assert not problems, f"/{path}: {problems}"


def test_after_a_cold_start_no_page_waits_for_the_arenas_compiler(tmp_path):
    async def look(address, page):
        async with visiting(address, *page.split("?")):
            pass

    async def arrive(address):
        await asyncio.gather(*(look(address, page) for page in ("kit", "", "export?vehicle=whoop-75")))

    with serve(env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}) as (address, process):
        in_a_thread(arrive(address))
        (child,) = psutil.Process(process.pid).children()
        child.suspend()  # Whatever needs it would now wait for ever.
        for page in ("altitude", "arena"):
            in_a_thread(look(address, page))
        assert not list(tmp_path.rglob("flight.advance*"))

        async def many_worlds():
            async with connected(address, "arena", "worlds=100") as session:
                await session.ask()
                await session.listen(until=lambda one: one.bars)
                assert "Warming up" in session.bars[0][1]
                child.resume()
                assert await session.listen()

        in_a_thread(many_worlds())
        assert len(list(tmp_path.rglob("flight.advance*.nbc"))) == 1


def test_long_work_queues_in_sight_and_stops_when_its_visitor_leaves(site):
    async def crowd():
        async with connected(site, "arena", f"{LONG}&seed=3") as third:
            async with connected(site, "arena", f"{LONG}&seed=1") as one, connected(site, "arena", LONG) as other:
                for session in (one, other, third):
                    await session.ask()
                    await session.listen(until=lambda one: one.bars)
                assert "number 1 in the queue" in third.bars[0][1]
            # Had the others run on, hundreds of redraws of the queue's bar would come first.
            await third.listen(until=lambda one: "Flying" in one.bars[-1][1] or len(one.bars) > 100)
            assert "Flying" in third.bars[-1][1]

    in_a_thread(crowd())


def test_a_third_visitor_takes_a_turn_between_two_long_runs(site):
    async def crowd():
        async with (
            connected(site, "arena", f"{LONG}&seed=11") as one,
            connected(site, "arena", f"{LONG}&seed=12") as other,
        ):
            for session in (one, other):
                await session.ask()
                await session.listen(until=lambda one: one.bars)
            async with visiting(site, "arena", "worlds=5000&seed=13"):
                pass
            # One of the two has stood aside in mid-flight, and goes on from where it was.
            waits = [asyncio.create_task(each.listen(until=has_resumed)) for each in (one, other)]
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            assert has_resumed(one) or has_resumed(other)

    def has_resumed(session):
        paused = [percent for percent, text in session.bars if "in the queue" in text]
        return bool(paused) and "Flying" in session.bars[-1][1] and session.bars[-1][0] >= paused[-1] > 0

    in_a_thread(crowd())


def test_the_command_listens_on_loopback_unless_told_otherwise():
    port = free_port()
    server = subprocess.Popen([sys.executable, "-m", "quadlab", f"--server.port={port}", "--server.headless=true"])
    try:
        wait_for(f"http://localhost:{port}", server)
        listening = [one.laddr.ip for one in psutil.Process(server.pid).net_connections() if one.status == "LISTEN"]
    finally:
        server.kill()
        server.wait()
    assert {ip_address(one).is_loopback for one in listening} == {True}


def test_a_slider_stops_the_long_work_of_the_move_before(site):
    async def impatient():
        async with visiting(site, "arena", "worlds=20000&duration=10&tolerance=1") as session:
            session.bars.clear()
            await session.ask("altitude_kp", 6.0)
            await session.listen(until=lambda one: one.bars)
            await session.ask("altitude_kp", 7.0)
            await session.listen(until=lambda one: one.query.startswith("altitude_kp=7"))
            assert max(percent for percent, _ in session.bars) < 60

    in_a_thread(impatient())
