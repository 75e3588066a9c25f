"""Links and commands of the first release give what they gave then. The sample holds that release's own output."""

import json
from urllib.parse import parse_qsl

import pytest
from pytest import approx

import quadlab
from tests.support import SAMPLES, open_page

RELEASED = json.loads((SAMPLES / "release-e5b88ff.json").read_text(encoding="utf-8"))
# Prose may be reworded, and the catalogue's prices change.
MAY_CHANGE = {"verdict", "warnings", "basis", "notes", "message", "fix", "held_by", "lines", "unpriced"}


def assert_holds(now, then, path="", **tolerance):
    """All that was there is still there, with the same value. More may have been added."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{path}/{key}"
            if key not in MAY_CHANGE and not key.endswith("_usd"):
                assert_holds(now[key], value, f"{path}/{key}", **tolerance)
    elif isinstance(then, list):
        assert len(now) == len(then), path
        for index, value in enumerate(then):
            assert_holds(now[index], value, f"{path}/{index}", **tolerance)
    else:
        assert now == (approx(then, **tolerance) if isinstance(then, float) else then), path


@pytest.mark.parametrize("link", RELEASED["links"])
def test_a_link_gives_the_same_run(link):
    lab, _, query = link.partition("?")
    result, then = quadlab.run(lab, **dict(parse_qsl(query))), RELEASED["links"][link]
    if "payload_at" in query:  # That release counted the payload's transient, which was wrong.
        del then["metrics"]["steady_error"]
    now = {"params": result.params, "metrics": result.metrics, "last_row": result.frame.iloc[-1].to_dict()}
    assert_holds(now, then, rel=1e-5, abs=1e-6)
    assert list(result.frame)[: len(then["last_row"])] == list(then["last_row"])


@pytest.mark.parametrize("line", RELEASED["commands"])
def test_a_command_gives_the_same_output(command, monkeypatch, line):
    monkeypatch.chdir(SAMPLES)
    monkeypatch.delenv("QUADLAB_URL", raising=False)
    status, out, _ = command(*line.split())
    assert status == 0
    now = json.loads(out) if out.startswith("{") else [one for one in out.splitlines() if not one.startswith("#")]
    assert_holds(now, RELEASED["commands"][line], rel=1e-5)


def test_an_export_link_that_holds_a_flight_still_opens():
    app = open_page("export", vehicle="freestyle-5in", roll_kp="100", roll_kd="1.2", gust_at="3", path="circle")
    assert "set p_roll = 35" in app.code[0].value
