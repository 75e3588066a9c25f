"""One person at one browser tab."""

from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

PATIENCE_MS = 90_000  # The first run of a kernel waits for the compiler.
# Each message takes DELAY ms to reach the server. `unsent` counts those that are on their way.
SLOW_LINK = """
window.unsent = 0;
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) {
  const copy = data.slice();
  unsent++;
  setTimeout(() => (send.call(this, copy), setTimeout(() => unsent--, DELAY)), DELAY);
};
"""
# Whether the script has ended and each component has its module. The modules arrive in any order.
LOADED = """(async () => {
  const views = [...document.querySelectorAll("[data-testid^=stBidiComponent]")].map((one) => one.quadlab?.view);
  if (!document.querySelector(".ql-guarded [data-test-script-state=notRunning]") || !views.every(Boolean)) return false;
  await Promise.allSettled(views);
  return true;
})()"""


class Visitor:
    def __init__(self, browser, address, path, ready=".ql-player[data-revision]", slow_link=False, **options):
        self.problems = []
        self.page = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options}).new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("pageerror", lambda error: self.problems.append(error.stack or str(error)))
        self.page.on("request", lambda request: self._check_host(request.url, address))
        if slow_link:
            self.page.add_init_script(SLOW_LINK.replace("DELAY", str(500 if slow_link is True else slow_link)))
        self.page.goto(f"{address}/{path}")
        self.page.wait_for_selector(f"{ready}, [data-testid=stException]")

    def _check_host(self, url, address):
        if url.startswith("http") and not url.startswith(address):
            self.problems.append(f"asked another host for {url}")

    def leave(self):
        self.problems += self.page.get_by_test_id("stException").all_inner_texts()
        self.page.context.close()
        return self.problems

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).query))

    @contextmanager
    def new_run(self):
        """Waits until what is done inside has brought a new run to the screen."""
        before = self.page.locator(".ql-player").get_attribute("data-revision")
        yield
        self.page.wait_for_selector(f".ql-player[data-revision]:not([data-revision='{before}'])")
        self.settle()

    def settle(self):
        self.page.wait_for_function("!window.unsent")
        self.page.wait_for_selector("[data-testid=stApp][data-test-script-state=notRunning]")

    def finish_loading(self):
        """Waits for all of the arena's scripts. A server that stops sooner makes the page report errors."""
        self.page.wait_for_selector(".ql-curves .js-line", state="attached")
        for _ in range(PATIENCE_MS // 100):
            if self.page.evaluate(LOADED):
                return
            self.page.wait_for_timeout(100)
        raise AssertionError("the page keeps loading")

    def pause(self):
        if self.page.get_by_label("Pause", exact=True).count():
            self.page.get_by_label("Pause", exact=True).click()

    def pause_at(self, time):
        self.pause()
        seek = "(bar, time) => { bar.value = time; bar.dispatchEvent(new Event('input')); }"
        self.page.get_by_label("Playhead").evaluate(seek, time)
        self.page.wait_for_function(f"document.querySelector('.ql-time').textContent === '{time:.1f} s'")

    def picture(self):
        """The scene's pixels, once they have stopped changing."""
        scene, previous = self.page.locator(".ql-scene"), None
        for _ in range(40):
            if (now := scene.screenshot()) == previous:
                return now
            previous = now
            self.page.wait_for_timeout(150)
        raise AssertionError("the picture keeps moving")

    def experiment(self, number):
        """Turns to an experiment. Returns the row of its buttons."""
        self.page.locator(".st-key-ql-experiment").get_by_role("radio", name=str(number)).click()
        self.page.wait_for_selector(f".st-key-try-{number}-0")
        self.settle()
        return self.page.locator(".st-key-ql-setups")

    def nudge(self, name, key="ArrowRight"):
        """Moves a parameter's slider from the keyboard."""
        self.page.locator(f".st-key-{name}").get_by_role("slider").first.press(key)

    def grab(self, name):
        """Presses a thumb once its previews have come. Returns the function that drags it to a share of the track."""
        slider, mouse = self.page.locator(f".st-key-{name}"), self.page.mouse
        thumb = slider.locator("[data-rac]:has(> div > input)")
        thumb.hover()
        self.page.wait_for_selector(f"body[data-previews='{name} ready']", state="attached")
        self.settle()
        track, place = slider.locator("[role=group] > [data-orientation]").bounding_box(), thumb.bounding_box()
        mouse.down()
        return lambda share, steps=4: mouse.move(
            track["x"] + share * track["width"], place["y"] + place["height"] / 2, steps=steps
        )

    def previewed(self, label):
        """A metric's text during a preview, or None."""
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        metric = self.page.get_by_test_id("stMetric").filter(has_text=label).first
        return metric.get_by_test_id("stMetricValue").get_attribute("data-preview")

    def metric(self, label):
        return self.page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue").inner_text()

    def download(self, button):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=button).click()
        return Path(started.value.path()).read_bytes()
