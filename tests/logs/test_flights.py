"""Several flights: compared, pooled, and handed on as a report."""

import io
import json
from html.parser import HTMLParser

import pytest
from pytest import approx

import quadlab
from tests.logs import writers
from tests.logs.flights import good_log, settings_in, upload
from tests.logs.plant import RACER, fly, scaled, true_margins
from tests.support import open_page, press, words

MORE_D = {"rollPID": "45,80,60", "pitchPID": "47,84,69", "d_min": "45,51,0"}


def short(seed, truth=RACER, **header):
    return writers.blackbox(fly(truth, seed, duration_s=14), header=header)


@pytest.fixture
def saved(tmp_path):
    def save(*logs):
        paths = [tmp_path / f"flight-{number}.bbl" for number in range(1, len(logs) + 1)]
        for path, data in zip(paths, logs, strict=True):
            path.write_bytes(data)
        return paths

    return save


def usable(log):
    return [axis for axis, one in log.axes.items() if one["usable"]]


@pytest.mark.parametrize("seed", [0, 3, 6])
def test_three_short_flights_are_measured_together_as_files_or_as_recordings(saved, seed):
    pieces = [short(seed + one) for one in range(3)]
    *paths, whole = saved(*pieces, b"".join(pieces))
    together = quadlab.read_logs(paths)
    assert [usable(one) for one in (*together.flights, quadlab.read_log(whole, recording=2))] == [[]] * 4
    for log in (together, quadlab.read_log(whole)):
        assert (log.axes["roll"]["pooled"], usable(log)[:2]) == (3, ["roll", "pitch"])
        assert log.axes["roll"]["margins"]["phase_margin_deg"] == approx(true_margins(RACER)[0], abs=4)


@pytest.mark.parametrize(
    "others",
    [
        lambda: [short(0), short(0)],
        lambda: [short(one, gyro_lpf2_static_hz="900") for one in (1, 2)],
        lambda: [short(one, **{"Craft name": "Another"}) for one in (1, 2)],
        lambda: [short(one, scaled(RACER, gain=0.55)) for one in (1, 2)],
        lambda: [short(one, RACER._replace(delay_steps=1, lag_s=0.012, gains=(1150, 950, 300))) for one in (1, 2)],
    ],
    ids=["the same file", "other filters", "another name", "less gain", "less lag"],
)
def test_flights_that_are_not_more_of_the_same_are_not_pooled(saved, others):
    logs = others()
    roll = quadlab.read_logs(saved(*logs, short(0))).axes["roll"]
    assert (roll["usable"], "do not help" in roll["reason"]) == (False, logs[0] != short(0))


def test_flights_at_another_throttle_are_scaled_before_they_are_pooled(saved):
    higher = RACER._replace(hover=0.54, gains=(1700 * 1.8**0.5, 1400 * 1.8**0.5, 300))
    log = quadlab.read_logs(saved(short(1, higher), short(2, higher), short(0)))
    assert (log.axes["roll"]["pooled"], log.axes["roll"]["gain_per_s2"]) == (3, approx(1700, rel=0.2))


def test_flights_are_compared_and_the_step_starts_from_the_latest(command, saved, tmp_path):
    paths = saved(
        good_log("betaflight"),
        writers.blackbox(fly(RACER, 1)),
        writers.blackbox(fly(scaled(RACER, d=1.5), 2), header=MORE_D),
    )
    status, out, _ = command("log", *paths, "--json")
    found = json.loads(out)
    assert (status, found) == (0, quadlab.read_logs(paths).as_json())
    assert found["flights"] == [quadlab.read_log(one).as_json() for one in paths]
    settings, noise = found["comparison"]["settings"], found["comparison"]["figures"]["motor_noise_pct"]
    assert (settings["d_min_roll"], "p_roll" in settings) == ([30, 30, 45], False)
    assert sorted([noise["best"], *noise["within_scatter"]]) == [1, 2]
    assert (found["latest"], found["axes"]["roll"]["pooled"], found["flown"]["settings"]["d_min_roll"]) == (3, 3, 45)
    noise, roll = (found["comparison"]["prediction"][one] for one in ("motor_noise_pct", "roll_phase_margin_deg"))
    assert noise["predicted"] == approx(noise["measured"], rel=0.05)
    assert roll["predicted"] == approx(true_margins(scaled(RACER, d=1.5))[0], abs=3)
    undo = tmp_path / "undo.txt"
    command("export", "--log", *paths, "--to", "betaflight", "--style", "smooth", "--undo", undo)
    assert settings_in(undo.read_text())["d_min_roll"] == 45
    assert "within the scatter of each other on every figure" in command("log", *paths[:2])[1]


def test_dates_decide_which_flight_is_the_latest(saved):
    logs = [short(day, **{"Log start datetime": f"2026-05-0{day}T10:00:00.000+00:00"}) for day in (2, 1)]
    assert [quadlab.read_logs(saved(*one)).as_json()["latest"] for one in (logs, [logs[0], short(1)])] == [1, 2]


def test_a_latest_flight_that_gives_no_plant_still_gives_the_settings(saved):
    hop = writers.blackbox(fly(RACER, duration_s=3), header=MORE_D)
    log = quadlab.read_logs(saved(good_log("betaflight"), hop))
    assert quadlab.Tune(log.vehicle).gains["roll_kd"] == approx(
        1.5 * quadlab.Tune(log.flights[0].vehicle).gains["roll_kd"], rel=1e-3
    )


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (lambda paths: ["--recording", "1"], "for a single log"),
        (lambda paths: ["--report", paths[1]], "would overwrite"),
        (lambda paths: ["--report", paths[1].with_name("other.bbl")], "ends in .html"),
        (lambda paths: ["--style", "smooth"], "for a --report"),
        (lambda paths: [__file__], "test_flights.py: this is"),
    ],
)
def test_a_mistake_with_several_logs_is_named(command, saved, more, cause):
    paths = saved(short(0), short(1))
    status, out, err = command("log", *paths, *more(paths))
    assert (status, out, cause in err) == (2, "", True)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_a_report_stands_alone_and_a_logs_text_stays_text(command, saved, tmp_path, monkeypatch):
    name, report = "<img src=x onerror=alert(1)>", tmp_path / "report.html"

    def written():
        paths = saved(*(writers.blackbox(fly(RACER, seed), header={"Craft name": name}) for seed in (0, 1)))
        assert command("log", *paths, "--report", report, "--style", "smooth")[0] == 0
        return report.read_text(encoding="utf-8")

    page = Page(text := written())
    assert not {"script", "img", "link", "iframe", "a"} & {*page.tags}
    assert not {"src", "href", "onerror"} & page.attributes
    assert all(
        one in page.text for one in (name, "flight-2.bbl", "dterm_lpf1_static_hz", "less motor noise", "scatter")
    )
    assert (page.tags.count("svg") > 30, "nan" in text, str(tmp_path) in text) == (True, False, False)
    monkeypatch.setattr(writers, "LATITUDE", -338688200)
    assert written() == text


def test_the_page_adds_a_crafts_logs_up_and_starts_afresh_for_another():
    def give(page, **logs):
        page.session_state["_log_waiting"] = [(f"{name}.bbl", io.BytesIO(data)) for name, data in logs.items()]
        return page.run()

    page = open_page("log", upload(short(0), "a.bbl"))
    assert "No axis" in page.error[0].value
    give(page, d=short(2), c=b"hello", b=short(1))
    assert "not a flight log" in page.error[0].value
    assert all(one in words(page) for one in ("d.bbl**, the latest of 3", "gyro filters: roll (3)"))
    assert "the latest of 3" in words(give(page, again=short(2)))
    page.selectbox(key="_log_latest").select_index(0).run()
    assert "a.bbl**, the latest of 3" in words(page)
    for label in ("Leave flight 3 out", "Leave flight 1 out"):
        press(page, label)
    assert "the latest of" not in words(page)
    assert "the latest of" not in words(give(page, e=short(3, **{"Craft name": "Another"})))
    give(page, **{f"f{one}": short(one) for one in range(7)})
    assert ("f0.bbl was not read" in page.error[0].value.replace("\\", ""), "the latest of 6" in words(page)) == (
        True,
        True,
    )
