import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import quadlab
from quadlab.base.params import Span, Switch
from quadlab.labs import TITLES, find_lab


@pytest.mark.parametrize("lab", TITLES)
def test_the_library_and_the_command_give_the_same_run(command, lab):
    result = quadlab.run(lab)
    status, out, err = command("run", lab, "--json")
    assert (status, err) == (0, "")
    assert json.loads(out) == {"lab": lab, "params": result.params, "metrics": result.metrics}
    assert quadlab.run(lab, **result.params).metrics == result.metrics
    assert list(result.frame) == list(result.units)
    assert result.figure.data


@pytest.mark.parametrize("lab", TITLES)
def test_help_and_the_table_name_every_parameter_and_metric(command, lab):
    _, out, _ = command("run", lab, "--help")
    for name, param in find_lab(lab).params.declared().items():
        line = next(line for line in out.splitlines() if line.startswith(f"  {name} = "))
        assert param.allowed in line
        assert param.unit in line
    _, out, _ = command("run", lab)
    assert all(name in out for name in quadlab.run(lab).metrics)


def test_set_overrides_a_preset_and_the_csv_is_the_frame(command, tmp_path):
    status, _, _ = command("run", "arena", "--preset", "p-only", "--set", "altitude_kp=6", "--csv", tmp_path / "a.csv")
    expected = quadlab.run("arena", altitude_kp=6, altitude_ki=0, altitude_kd=0).frame
    assert status == 0
    assert pd.read_csv(tmp_path / "a.csv").to_numpy() == approx(expected.to_numpy(), rel=1e-6, abs=1e-12)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run arena --set altitude_pk=1", "did you mean altitude_k"),
        ("run arena --set altitude_kp=fast", "altitude_kp: 'fast' is not a number"),
        ("run arena --set altitude_kp=nan", "altitude_kp: 'nan' is not a number"),
        ("run arena --set altitude_kp=1e999", "altitude_kp: inf is outside 0 to 200"),
        ("run arena --set altitude_kp=-1", "altitude_kp: -1 is outside 0 to 200"),
        ("run arena --set altitude_kp=1,5", "write decimals with a point"),
        ("run arena --set altitude_kp", "name=value"),
        ("run arena --set seed=1.5", "seed: 1.5 is not a whole number"),
        ("run arena --set path=square", "path: 'square' is not one of"),
        ("run arena --set compare=maybe", "compare"),
        ("run arena --set range_mass=2,1", "range_mass"),
        ("run arena --set filters=gyro:fast", "filters"),
        ("run arena --set duration=60 --set rate_hz=8000", "duration × rate_hz"),
        ("run arena --preset dve", "did you mean dive"),
        ("run arena --csv no/such/folder/a.csv", "cannot write"),
        ("run arena --json --csv a.csv", "not allowed with"),
        ("run arnea", "did you mean arena"),
        ("run", "name a lab"),
        ("rum", "did you mean run"),
    ],
)
def test_a_mistake_gets_one_line_and_a_failing_status(command, arguments, cause):
    status, out, err = command(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_numpy_values_are_taken_and_a_result_is_the_callers_own():
    result = quadlab.run("arena", altitude_kp=np.float32(6), seed=np.int64(1), compare=np.False_, gust_at=np.array([2]))
    result.metrics["lqr_gain"].clear()
    result.frame.loc[:, "z"] = 0.0
    again = quadlab.run("arena", altitude_kp=6, seed=1, gust_at=2)
    assert again.metrics["lqr_gain"]
    assert again.frame.z.min() == 1


def test_importing_and_help_load_neither_streamlit_nor_numba():
    script = (
        "import sys, quadlab, quadlab.cli\n"
        "quadlab.cli.main(['--help']); quadlab.cli.main(['run', '--help'])\n"
        "sys.exit('streamlit' in sys.modules or 'numba' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("lab", "preset", "cause"),
    [("mixer", 5, "preset '5'"), ("mixer", [["hover"]], "preset"), ("mixer", b"hover", "preset"), ([], None, "lab")],
)
def test_a_name_of_the_wrong_type_is_an_input_error(lab, preset, cause):
    with pytest.raises(quadlab.InputError, match=f"unknown {cause}"):
        quadlab.run(lab, preset=preset)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a POSIX shell and /dev/full")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run mixer >/dev/full", "No space left"),
        ("run --help >/dev/full", "No space left"),
        ("kit --help >/dev/full", "No space left"),
        ("run mixer --json >&-", "standard output: it is closed"),
        ("import - --vehicle arena <&-", "standard input: it is closed"),
    ],
)
def test_a_full_or_closed_stream_gets_one_line(line, cause):
    done = subprocess.run(
        f"{shlex.quote(sys.executable)} -m quadlab {line}", shell=True, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr


@pytest.mark.parametrize("lab", TITLES)
def test_every_parameter_refuses_an_overlong_value_before_it_reads_it(lab):
    for name in find_lab(lab).params.declared():
        with pytest.raises(quadlab.InputError, match=f"{name}: it is longer than 8,000 characters"):
            quadlab.run(lab, **{name: "1" * 12_000 + "x"})


@pytest.mark.parametrize(
    ("arguments", "warning"),
    [
        ("run mixer --set roll=1 --set roll=2", "'roll' is given more than once, and only the last"),
        ("run arena --set vehicle=custom:mass_kg=1;mass_kg=2;wheelbase_mm=300", "'mass_kg' is given more than once in"),
        ("kit whoop-75 --set price=rp1:1,rp1:2", "'rp1' is given more than once in price"),
        ("run arena --set gust_at=3,12", "gust_at has no effect at 12 s, since the flight ends at 10 s"),
        ("run altitude --set payload_at=30", "payload_at has no effect at 30 s"),
        ("run cascade --set moves=20:1:1", "moves has no effect at 20 s"),
        ("run fusion --set dropout_at=70", "dropout_at has no effect at 70 s"),
        ("run arena --set mpc_horizon=1", "mpc_horizon has no effect unless the MPC flies"),
    ],
)
def test_a_setting_with_no_effect_gets_a_warning(command, arguments, warning):
    status, out, err = command(*arguments.split())
    assert (status, err.count("\n")) == (0, 1)
    assert out
    assert warning in err


def test_the_library_warns_of_what_the_caller_set_and_not_of_a_preset():
    with pytest.warns(UserWarning, match="gust_at has no effect"):
        assert len(quadlab.run("arena", gust_at=12).warnings) == 1
    assert quadlab.run("cascade", preset="slow-tilt", fully_actuated=True).warnings == []


@pytest.mark.parametrize(
    ("lab", "settings"),
    [
        ("arena", {}),
        ("arena", {"controller": "lqr", "path": "circle"}),
        ("arena", {"controller": "mpc"}),
        ("altitude", {"ki": 0}),
        ("cascade", {"fully_actuated": True}),
        ("fusion", {"gps_latency_ms": 0}),
        ("integrators", {"headless": True}),
        ("mixer", {"roll": 3, "thrust": 2}),
        ("sim-to-real", {}),
    ],
)
def test_what_is_called_idle_really_changes_no_signal(lab, settings):
    lab = find_lab(lab)
    run = lab.run(settings)
    assert run.params.idle()
    for name in run.params.idle():
        param = lab.params.declared()[name]
        other = not param.default if isinstance(param, Switch) else getattr(param, "high", 4) // 2 or 0.5
        other = "none" if name == "waypoints" else other
        changed = lab.run(settings | {name: (other, other) if isinstance(param, Span) else other})
        assert changed.params != run.params
        assert all(np.array_equal(changed.signals[one], run.signals[one]) for one in run.signals), name


def test_a_kits_report_leads_on_to_the_tuner(command, tmp_path):
    kit = ("kit", "research-x500", "--set", "payload_g=200", "--set", "altitude_m=900")
    (line,) = (one for one in command(*kit)[1].splitlines() if one.startswith("To tune it: quadlab "))
    status, out, _ = command(*shlex.split(line)[4:], "--json")
    assert (status, "payload_g=200" in out) == (0, True)
    (report := tmp_path / "kit.json").write_text(command(*kit, "--json")[1])
    status, _, err = command("tune", "--vehicle", report)
    assert (status, 'give its "vehicle" text' in err) == (2, True)
