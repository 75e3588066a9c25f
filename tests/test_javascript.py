"""The arithmetic of the browser's modules, run in Node.js and held to NumPy, SciPy and the server's own."""

import json
import math
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from quadlab.base.result import Metric
from quadlab.ui.browser import _packed
from quadlab.ui.site import STATIC

RNG = np.random.default_rng(5)


@pytest.fixture(scope="module")
def js(tmp_path_factory):
    """Evaluates an expression with a module as `m` and any data as `x`."""
    if not shutil.which("node"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("these tests need Node.js")
    folder = shutil.copytree(STATIC, tmp_path_factory.mktemp("js") / "static")
    (folder / "package.json").write_text('{"type": "module"}')

    def evaluate(module, expression, data=None):
        script = f"""import * as m from "./{module}.js"; import {{ Flight }} from "./flight.js";
        const x = {json.dumps(data)};
        console.log(JSON.stringify({expression}, (_, one) => (ArrayBuffer.isView(one) ? [...one] : one)));"""
        done = subprocess.run(["node", "--input-type=module"], input=script.encode(), cwd=folder, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return json.loads(done.stdout)

    return evaluate


def test_a_preview_shows_a_number_as_the_server_would(js):
    values = (RNG.choice([-1, 1], 400) * 10 ** RNG.uniform(-6, 8, 400)).tolist()
    values += [0.0, -1e-9, 1.0, 999.96, 1000.0, 99_999.0, 1e5, None, True, False]
    metrics = [Metric("", "m", 3), Metric("", "°", 0), Metric("", "%", 1), Metric("", "×", 6, about=1)]
    cases = [(value, metric) for value in values for metric in metrics]
    shown = js("numbers", "x.map((one) => m.show(...one))", [(value, one._asdict()) for value, one in cases])
    assert shown == [metric.show(value) for value, metric in cases]


def test_a_goals_tick_needs_a_value_within_every_limit(js):
    metric = {"unit": "m", "decimals": 1, "limits": [["<", 2, True], [">=", -1, False]]}
    shown = js("numbers", "[1.5, -1, -1.5, 2, null].map((value) => m.withTick(value, x))", metric)
    assert [text[-1] for text in shown] == [*"✓✓✗✗✗"]


def test_a_flight_is_read_between_its_samples_and_held_beyond_its_ends(js):
    values, times = RNG.normal(size=30), RNG.uniform(-1, 4, 100)
    read = "x.times.map((time) => new Flight({ dt: 0.1, signals: { z: x.values } }).at('z', time))"
    found = js("flight", read, {"values": values.tolist(), "times": times.tolist()})
    assert found == approx(np.interp(times, 0.1 * np.arange(30), values))


def test_a_blend_resamples_the_other_run_and_takes_counts_whole(js):
    near, far = RNG.normal(size=11), RNG.normal(size=27)
    runs = "...[0, 1].map((n) => ({ dt: n + 1, size: 4 * n, z: Float32Array.from(x[n]) }))"
    found = js("blend", f"m.blend({runs}, 0.25)", [near.tolist(), far.tolist()])
    between = 0.75 * near + 0.25 * np.interp(np.linspace(0, 26, 11), np.arange(27), far)
    assert found == {"dt": 1, "size": 1, "z": approx(between, abs=1e-6)}


@pytest.mark.parametrize(
    ("is_bad", "expected"), [(False, {"error": 1.5, "settles": 3}), (True, {"error": 1, "settles": 3})]
)
def test_a_preview_makes_up_no_value_that_jumps_and_none_beside_a_bad_run(js, is_bad, expected):
    runs = [
        {
            "place": place,
            "bad": bad,
            "shot": {"flight": {"duration": 10}},
            "values": {"error": error, "settles": 3 * error},
        }
        for place, bad, error in ((0, False, 1), (8, is_bad, 3))
    ]
    metrics = "[{ name: 'error' }, { name: 'settles', jumps: true }]"
    assert js("blend", f"m.previewAt({{ runs: x, blends: true }}, 2, {metrics}).values", runs) == expected


def test_the_picture_turns_the_craft_as_its_quaternion_says(js):
    quaternions, point = RNG.normal(size=(20, 4)), [0.3, -1.2, 0.7]  # Interpolated ones are not of unit length either.
    signals = dict(zip(("qw", "qx", "qy", "qz"), quaternions.T.tolist(), strict=True))
    turn = f"x.qw.map((_, time) => m.rotationAt(new Flight({{ dt: 1, signals: x }}), time)({point}))"
    expected = Rotation.from_quat(quaternions, scalar_first=True).apply(point)
    assert np.array(js("scenes/arena/space", turn, signals)) == approx(expected)


@pytest.mark.parametrize(("rough", "kind"), [(False, np.float32), (True, np.float16)])
def test_arrays_arrive_as_they_were_packed(js, rough, kind):
    values = np.concatenate([RNG.normal(size=51) * 10 ** RNG.uniform(-7, 4, 51), [0, math.nan]])
    sent = list(_packed({"name": "é", "a": values[:7], "b": [values[7:]]}, rough))
    found = js("loader", "m.unpack(x)", sent)
    assert found["name"] == "é"
    assert found["a"] + found["b"][0] == [*values[:-1].astype(kind).tolist(), None]


def test_a_second_press_is_one_that_comes_soon_and_on_the_same_spot(js):
    presses = [[1100, 50], [1590, 55], [1700, 50], [1100, 70]]
    release = "{ timeStamp: 1000, clientX: 50, clientY: 0 }"
    found = js(
        "presses",
        f"x.map(([timeStamp, clientX]) => m.repeats({{ timeStamp, clientX, clientY: 0 }}, {release}))",
        presses,
    )
    assert found == [True, True, False, False]


def test_damaged_stars_are_left_out_and_the_rest_kept(js):
    good = {"score": 1.5, "stars": 2, "answer": "kp=5"}
    damaged = {"dive": good | {"stars": 9}, "storm": None, "gates": good | {"score": "1"}}
    texts = [json.dumps({"bests": {"bounce": good, **damaged}}), "{", "7", None]
    assert js("stars", "x.map(m.readBests)", texts) == [{"bounce": good}, {}, {}, {}]


def test_no_style_rule_restyles_every_element_after_a_has():
    """Chromium then restyles the whole page whenever any element comes or goes, which takes longer than a frame."""
    sheets = sorted(STATIC.parent.rglob("*.css"))
    assert sheets
    for sheet in sheets:
        assert not re.findall(r":has\([^{,]*\) \*", sheet.read_text(encoding="utf-8")), sheet.name
