"""Reading the links that people hand back."""

import json
import shlex
import socket

import pytest

import quadlab
from quadlab.base.links import read_link
from quadlab.base.params import InputError
from quadlab.labs import TITLES, find_lab


@pytest.mark.parametrize(
    "text",
    [
        "altitude?kp=5&goal=overshoot_pct<5",
        "/altitude/?kp=5&goal=overshoot_pct%3C5#top",
        "localhost:8501/altitude?kp=5&goal=overshoot_pct%3C5",
        "https://example.org/course/quadlab/altitude?embed=true&kp=5&utm_source=mail&goal=overshoot_pct%3C5",
        "https://example.org/~/+/altitude?kp=5&embed_options=dark_theme&goal=overshoot_pct%3C5&fbclid=1",
        " <https://example.org/altitude?kp=5&amp;goal=overshoot_pct%3C5>\n",
    ],
)
def test_a_link_is_read_however_it_was_copied(text):
    assert read_link(text) == ("altitude", [("kp", "5"), ("goal", "overshoot_pct<5")])


def test_a_link_keeps_repeated_and_empty_values_and_may_name_no_page():
    assert read_link("https://example.org/?kp=1&kp=2&kd=") == ("", [("kp", "1"), ("kp", "2"), ("kd", "")])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("http://[oops/altitude", "not a link"), ("arena?" + "a=1&" * 201, "200 keys"), ("a" * 70_000, "characters")],
    ids=["broken", "keys", "long"],
)
def test_what_cannot_be_a_link_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_link(text)


@pytest.mark.filterwarnings("ignore:.* has no effect")
@pytest.mark.parametrize("name", TITLES)
def test_a_runs_own_link_flies_it_again_and_fetches_nothing(name, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    first = quadlab.run(name, **list(find_lab(name).experiments[0].setups.values())[-1])
    again = quadlab.run(first.link)
    assert (again.lab, again.params, again.metrics, again.goal_met) == (name, first.params, first.metrics, None)


def test_keys_that_are_no_settings_change_no_flight_and_a_goal_is_judged(command):
    extras = "pin=kp%3D9&embed=true&utm_source=mail&map=stable,kp,kd&goal=overshoot_pct%3C30"
    link = f"https://example.org/course/altitude?kp=5&{extras}"
    result = quadlab.run(link)
    assert (result.metrics, result.warnings) == (quadlab.run("altitude", kp=5).metrics, [])
    assert (result.goal_met, quadlab.run(link, kd=1).goal_met) == (True, False)
    printed = {"lab": "altitude", "params": result.params, "metrics": result.metrics, "goal_met": True}
    assert json.loads(command("run", link, "--json")[1]) == printed
    assert "Goal not met: overshoot under 30 %" in command("run", link, "--set", "kd=1")[1]


def test_presets_and_then_keywords_go_over_a_links_settings():
    params = quadlab.run("arena?altitude_kp=3&target_x=oops&noise=1", "p-only", target_x=1, altitude_ki=0.1).params
    assert [params[name] for name in ("altitude_kp", "altitude_ki", "target_x", "noise")] == [4, 0.1, 1, 1]


@pytest.mark.parametrize(
    ("query", "warning"),
    [("kpp=5", "did you mean kp"), ("kp=1&kp=2", "more than once"), ("goal=wobble<1", "goal"), ("map=x", "its map")],
)
def test_what_the_site_leaves_out_of_a_link_gets_a_warning(query, warning):
    with pytest.warns(UserWarning, match=warning):
        quadlab.run(f"altitude?{query}")


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ("/assignment?lab=altitude&student=7", "`grade` flies"),
        ("https://example.org/kit?start=whoop-75", "leads to 'kit', which is no lab"),
        ("https://example.org/?kp=5", "names no page"),
        ("altitude?kp=fast", "kp: 'fast' is not a number"),
        ("arena?vehicle=README.md", "unknown vehicle"),
    ],
)
def test_a_link_that_cannot_be_flown_says_why(link, cause, command):
    with pytest.raises(InputError, match=cause):
        quadlab.run(link)
    status, _, error = command("run", link)
    assert (status, cause in error) == (2, True)


def test_a_sweep_of_a_tunes_link_varies_one_gain_and_keeps_the_rest(command):
    tune = quadlab.Tune("whoop-75", position_kp=5, position_kd=3)
    swept = quadlab.sweep(tune.link, {"position_kp": [2, 4]}, "rms_error")["rms_error"].tolist()
    assert swept == pytest.approx([quadlab.fly(tune, position_kp=kp).metrics["rms_error"] for kp in (2, 4)])
    table = command("sweep", tune.link, "position_kp=2,4", "--metric", "rms_error")[1]
    assert [float(row.split(",")[1]) for row in table.splitlines()[1:]] == swept


def test_a_kits_link_opens_that_kit(command):
    kit = quadlab.build_kit("research-x500", payload_g=300)
    assert quadlab.build_kit(kit.link).as_json() == kit.as_json()
    assert quadlab.build_kit(kit.link, payload_g=0).vehicle == "research-x500"
    (line,) = (one for one in command("kit", kit.link)[1].splitlines() if one.startswith("For its first flight: "))
    assert "payload_g=300" in command(*shlex.split(line)[5:])[1]
    with pytest.raises(InputError, match="no link to the kit builder"):
        quadlab.build_kit("https://example.org/arena?altitude_kp=5")
