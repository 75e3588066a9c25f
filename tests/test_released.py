"""Links and commands of the first release give what they gave then. The sample holds that release's own output.

Some results have been corrected since: a real craft's default gains and uncertainty, the X500's lag, the tuner's gains,
the notches' delay and PX4's motor range. Links that depend on those are replayed with all of that release's values.
Commands that do must keep every key that they had. An export may write fewer settings, each in the same form.
"""

import json
import re
from dataclasses import replace
from urllib.parse import parse_qsl

import pytest
from pytest import approx

import quadlab
from quadlab.vehicles.own import OwnVehicle
from quadlab.vehicles.registry import find_vehicle, vehicle_text
from tests.support import SAMPLES, open_page

RELEASED = json.loads((SAMPLES / "release-e5b88ff.json").read_text(encoding="utf-8"))
_NUMBER = re.compile(r"(?<=[\t ,])\d+(\.\d+)?\b")
# Prose may be reworded, and the catalogue's prices change.
MAY_CHANGE = {"verdict", "warnings", "basis", "notes", "message", "fix", "held_by", "lines", "unpriced"}

# What the user set is still written. The imported 5-inch is told to keep its gains.
LEAST_LINES = {
    "export --vehicle freestyle-5in --to betaflight --current betaflight-diff-all.txt": 0,
    "export --vehicle research-x500 --to px4 --set angle_kp=5": 2,
    "export --vehicle vehicle-v1.json --to ardupilot --firmware-version 4.6": 3,
    "export --gains pid-gains-v1.json --to px4": 19,
}


def is_corrected(line):
    return not line.startswith("import pid-gains") and "crazyflie" not in line


def assert_same_form(now, then, path=""):
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{path}/{key}"
            assert_same_form(now[key], value, f"{path}/{key}")
    elif then is not None and now is not None:
        assert isinstance(now, int | float if isinstance(then, int | float) else type(then)), path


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
    settings, then = dict(parse_qsl(query)), RELEASED["links"][link]
    if settings.keys() & {"vehicle", "firmware"} and is_corrected(link):
        assert not quadlab.run(lab, **settings).metrics["crashed"]
        settings = then["params"] | settings
        settings["vehicle"] += ";motor_lag_ms=40" if "custom:" in link else ""
        if settings["vehicle"] == "research-x500":
            settings["vehicle"] = vehicle_text(
                replace(OwnVehicle.like(find_vehicle("research-x500")), motor_lag_ms=73.40266)
            )
        del then["params"]["vehicle"]
    result = quadlab.run(lab, **settings)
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
    then = RELEASED["commands"][line]
    if line.startswith("kit"):
        assert now["ranges"]["motor_tau_s"].pop("low") < then["ranges"]["motor_tau_s"].pop("low")
    if line.startswith("kit") or not is_corrected(line):
        assert_holds(now, then, rel=1e-5)
    elif isinstance(then, dict):
        assert_same_form(now, then)
        assert_holds(now.get("values"), then.get("values"))
    else:
        assert {_NUMBER.sub("", one) for one in now} <= {_NUMBER.sub("", one) for one in then}
        assert len(now) >= LEAST_LINES[line]


def test_the_readmes_export_of_a_stock_five_inch_still_imports(command, tmp_path):
    (tmp_path / "tune.txt").write_text(command("export", "--vehicle", "freestyle-5in", "--to", "betaflight")[1])
    report = json.loads(command("import", tmp_path / "tune.txt", "--vehicle", "freestyle-5in", "--json")[1])
    assert report["values"]["roll"] == {"p": 45, "i": 80, "d": 30}


def test_an_export_link_that_holds_a_flight_still_opens():
    app = open_page("export", vehicle="freestyle-5in", roll_kp="100", roll_kd="1.2", gust_at="3", path="circle")
    assert "set p_roll = 35" in app.code[0].value
