import json

import numpy as np
import pytest

import quadlab
from quadlab.ui.arena.stage import CONTROLS
from tests.support import open_page


def metric(app, label):
    return next(one for one in app.metric if one.label == label)


def button(app, label):
    return next(one for one in app.button if one.label == label)


def played(app):
    packed = app.get("bidi_component")[0].proto.bytes
    end = 4 + int.from_bytes(packed[:4], "little")
    floats = np.frombuffer(packed[end:], "<f4").tolist()
    arrays = lambda found: floats[slice(*found["float32"])] if "float32" in found else found  # noqa: E731
    return json.loads(packed[4:end], object_hook=arrays)["content"]


def warnings(app):
    return " ".join(one.value for one in app.warning).replace("\\", "")


def test_a_bad_value_in_a_link_is_named_and_the_rest_are_kept():
    app = open_page("arena", altitude_kp="6", altitude_kd="nan", positon_kp="2", target_x="1e9", utm_source="mail")
    for cause in ("altitude_kd: 'nan' is not", "did you mean position_kp", "target_x: 1000000000 is outside"):
        assert cause in warnings(app)
    assert "utm_source" not in warnings(app)
    assert app.slider(key="altitude_kp").value == 6


@pytest.mark.parametrize(
    ("query", "cause"),
    [({"duration": "60", "rate_hz": "8000"}, "duration × rate_hz"), ({"worlds": "90000"}, "at most")],
)
def test_no_link_can_tie_up_the_server(query, cause):
    app = open_page("arena", altitude_kp="6", **query)
    assert cause in warnings(app)
    assert app.slider(key="altitude_kp").value == 6


def test_a_links_text_stays_text():
    app = open_page("arena", path="![a](b) **c**")
    assert r"\!\[a\]\(b\) \*\*c\*\*" in app.warning[0].value


def test_a_pinned_run_is_a_ghost_and_each_metric_shows_its_change():
    app = open_page("arena")
    button(app, "Pin this run").click().run()
    app.slider(key="position_kd").set_value(1.5).run()
    before, after = (quadlab.run("arena", **one).metrics["overshoot_pct"] for one in ({}, {"position_kd": 1.5}))
    assert metric(app, "Overshoot").delta == f"+{after - before:.1f} %"
    assert played(app)["pinned"]["flight"]["signals"]["x"] != played(app)["shot"]["flight"]["signals"]["x"]
    assert played(open_page("arena", **app.query_params)) | {"run": None} == played(app) | {"run": None}


def test_a_preset_and_reset():
    app = open_page("arena", target_x="4")
    app.selectbox(key="_preset:Presets").set_value("p-only").run()
    assert app.slider(key="altitude_kd").value == 0
    assert "target_x" in app.query_params
    button(app, "Reset").click().run()
    assert not app.query_params


def test_one_visitor_never_sees_anothers_settings():
    open_page("arena").slider(key="altitude_kp").set_value(20.0).run()
    assert open_page("arena").slider(key="altitude_kp").value == quadlab.run("arena").params["altitude_kp"]


@pytest.mark.parametrize(
    ("controls", "section", "expected"),
    [
        ("Attitude", "Margins and poles", "Roll rate"),
        ("LQR, MPC", "Tuner and robustness", "worlds are good"),
        ("Flight", "Charts", "RMS error"),
        ("World", "Vehicle", "Wheelbase"),
        ("Position", "Tuner and robustness", "hold attitude best"),
        ("Position", "Charts", "have not been flown"),
    ],
)
@pytest.mark.parametrize("query", [{}, {"roll_kp": "5000", "controller": "mpc", "world": "3", "altitude_kp": "0"}])
def test_every_tab_opens_for_a_calm_flight_and_a_wild_one(controls, section, expected, query):
    session = {"_arena_controls": controls, "_arena_section": section, "_arena_gains": "flown" in expected}
    app = open_page("arena", session, worlds="5", compare="true", duration="3", **query)
    assert any(expected in one.value for kind in (app.markdown, app.success, app.warning, app.error) for one in kind)


@pytest.mark.parametrize(
    ("query", "is_shown"),
    [({}, False), ({"controller": "lqr"}, True), ({"controller": "mpc", "mpc_authority": "0"}, False)],
)
def test_the_altitude_cost_is_shown_only_where_a_controller_minimises_it(query, is_shown):
    app = open_page("arena", {"_arena_controls": "LQR, MPC"}, duration="2", **query)
    in_charts = any(b"Altitude cost" in one.proto.bytes for one in app.get("bidi_component") if one.key == "charts")
    in_readouts = any("cost" in one["label"] for one in played(app)["readouts"])
    assert [any(one.label == "Altitude cost" for one in app.metric), in_charts, in_readouts] == [is_shown] * 3


@pytest.mark.parametrize("view", ["Bode plot", "Poles"])
def test_a_loop_around_an_unstable_one_is_drawn_and_given_no_margin(view):
    session = {"_arena_section": "Margins and poles", "_loop_view": view, "_loop:arena": "roll_angle"}
    app = open_page("arena", session, duration="2", roll_kp="5000", pin="duration=2")
    assert app.selectbox(key="_loop:arena").value == "roll_angle"
    assert not any(b"phase margin" in one.proto.bytes for one in app.get("bidi_component") if one.key == "bode-arena")
    assert not any("| Roll angle" in one.value for one in app.markdown)


def test_poles_and_files_cost_nothing_until_they_are_asked_for():
    def offered(**session):
        app = open_page("arena", {"_arena_section": "Margins and poles", **session}, duration="2")
        return {one.proto.label for one in app.get("download_button")}

    assert offered() == {"CSV"}
    assert offered(_loop_view="Poles") == {"CSV", "python-control script", "MATLAB script"}
    assert "pid-gains.json" in offered(_arena_gains=True)


def test_switching_to_the_mpc_lowers_the_count_of_worlds_and_says_so():
    app = open_page("arena", {"_arena_controls": "LQR, MPC"}, worlds="1000", duration="1")
    app.session_state["_arena_controls"] = "LQR, MPC"
    app.button_group(key="controller").set_value("mpc").run()
    assert app.query_params["controller"] in ("mpc", ["mpc"])
    assert "at most 995" in app.toast[0].value


def test_a_typed_decimal_comma_is_read_unless_it_may_mark_thousands():
    app = open_page("arena", {"_type_values": True}, altitude_kp="6")
    app.text_input(key="altitude_kp").set_value("6,5").run()
    assert (warnings(app), app.text_input(key="altitude_kp").value) == ("", "6.5")
    app.text_input(key="altitude_kp").set_value("6,500").run()
    assert "decimals with a point" in warnings(app)
    assert app.text_input(key="altitude_kp").value == "6.5"


def test_an_estimated_default_is_shown_to_three_digits():
    tab = {"_arena_controls": "World"}
    slider = open_page("arena", tab, vehicle="freestyle-5in").slider(key="motor_lag_ms")
    box = open_page("arena", tab | {"_type_values": True}, vehicle="freestyle-5in").text_input(key="motor_lag_ms")
    assert slider.proto.format % slider.value == box.value == f"{slider.value:.3g}" != f"{slider.value:g}"


@pytest.mark.parametrize("group", CONTROLS)
def test_the_heaviest_vehicle_fits_every_slider(group):
    app = open_page("arena", {"_arena_controls": group}, vehicle="custom:mass_kg=100;wheelbase_mm=3000")
    assert ("Left out" in warnings(app), len(app.error)) == (False, 0)
    assert all(slider.min <= np.min(slider.value) and np.max(slider.value) <= slider.max for slider in app.slider)
