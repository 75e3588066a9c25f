"""The export page, without a browser."""

import pytest

from quadlab.charts.firmware import step_figures
from quadlab.firmware.convert import Conversion
from quadlab.firmware.reading import read_settings
from quadlab.model.gains import AXES
from quadlab.vehicles.registry import find_vehicle
from tests.support import SAMPLES, open_page

IMPORT = {"_export_section": "Import"}


def words(app):
    kinds = (app.markdown, app.caption, app.warning, app.error, app.success)
    return " ".join(one.value for kind in kinds for one in kind).replace("\\", "").replace("\u2060", "")


def run_on(app, section):
    """AppTest forgets which tab is open."""
    app.session_state["_export_section"] = section
    assert not app.run().exception
    return app


def paste(app, text):
    app.text_area(key="_import_paste").set_value(text)
    next(button for button in app.button if button.label == "Import").click()
    return run_on(app, "Import")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, "for Betaflight 2026.6"),
        ({"vehicle": "research-x500"}, "for PX4"),
        ({"vehicle": "research-x500", "firmware": "ardupilot", "firmware_version": "4.6"}, "PSC_POSXY_P,"),
        ({"vehicle": "freestyle-5in", "roll_kp": "100", "roll_kd": "1.2"}, "set p_roll = 35"),
        ({"firmware_version": "3.5"}, "for Betaflight 2026.6"),
    ],
)
def test_the_link_decides_what_is_exported(query, expected):
    app = open_page("export", {"_export_conversion": True}, **query)
    assert expected in app.code[0].value
    assert "G (rad/s²)" in words(app)
    assert ("3.5 is not supported" in words(app)) == ("3.5" in query.values())


def test_an_unstable_tune_has_no_file_until_the_visitor_insists():
    app = open_page("export", vehicle="freestyle-5in", roll_kd="12")
    assert not app.code
    assert "unstable on the nominal vehicle" in words(app)
    assert "DO NOT FLY" in app.checkbox[0].check().run().code[0].value


def test_an_import_becomes_the_current_column_and_sets_the_version():
    app = paste(open_page("export", IMPORT, vehicle="freestyle-5in"), (SAMPLES / "betaflight-diff-all.txt").read_text())
    assert "Betaflight 4.5.2, profile 1" in words(app)
    assert "| Roll | 41 | 72 | 26 | 60 |" in words(app)
    next(button for button in app.button if button.label == "Start from these gains").click()
    run_on(run_on(app, "Import"), "Export")
    assert "| p_roll | 45 | 41 | 41 |" in words(app)
    assert "not exported" not in words(app)
    assert "profile 1\n" in app.code[0].value


def test_a_bad_file_changes_nothing_and_a_partial_one_says_so():
    app = paste(open_page("export", IMPORT, vehicle="research-x500", pitch_kp="17"), "ATC_RAT_RLL_P,0,135")
    assert "can be read two ways" in app.error[0].value
    assert dict(app.query_params).keys() == {"vehicle", "pitch_kp"}
    assert "stay as they were" in words(paste(app, (SAMPLES / "ardupilot-roll.param").read_text()))


def test_the_gains_can_be_set_by_hand():
    app = open_page("export", {"_export_section": "Tune"}, vehicle="research-x500")
    app.slider(key="angle_kp").set_value(3.5)
    assert "MC_ROLL_P\t3.5\t" in run_on(run_on(app, "Tune"), "Export").code[0].value


def test_the_tuners_gains_are_the_ones_exported():
    app = open_page("export", {"_export_section": "Tune"}, vehicle="freestyle-5in")
    next(button for button in app.button if button.label == "Tune all gains").click()
    run_on(run_on(app, "Tune"), "Export")
    assert "roll_kp" in app.query_params
    assert "s defaults" not in words(app)
    assert "clamped" not in app.code[0].value


def test_a_partial_file_has_no_current_curve_where_it_has_no_gains():
    reading = read_settings((SAMPLES / "ardupilot-roll.param").read_bytes())
    conversion = Conversion(reading.release, reading.setup, find_vehicle("research-x500"))
    tunes = {"stock": reading.release.numbers(reading.release.stock), "current": reading.numbers}
    drawn = {axis: [line["name"] for line in step_figures(conversion, tunes, axis)[1]["data"]] for axis in AXES}
    assert drawn == {"roll": ["stock", "current"], "pitch": ["stock"], "yaw": ["stock"]}
