"""The export page, without a browser."""

import pytest
from pytest import approx

import quadlab
from quadlab.craft.codec import read_craft
from quadlab.craft.main_figures import SIZES, main_figures, with_main_figures
from quadlab.firmware.files.reading import read_settings
from tests.support import SAMPLES, choose, go_to, open_page, press, query, words

DIFF = (SAMPLES / "betaflight-diff-all.txt").read_text()


def run_on(app, section):
    """AppTest forgets which tab is open."""
    app.session_state["_export_section"] = section
    assert not app.run().exception
    return app


def paste(app, text):
    app.text_area(key="_import_paste").set_value(text)
    press(app, "Import")
    return app


def type_in(app, key, text):
    assert not app.text_input(key=key).set_value(text).run().exception
    return app


def written(app):
    return [line for line in app.code[0].value.splitlines() if not line.startswith("#")]


def shown(app, axis):
    return [app.text_input(key=f"_number_{axis}_{term}").value for term in "pid"]


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ({"vehicle": "arena"}, "for Betaflight 2026.6"),
        ({"vehicle": "research-x500"}, "for PX4"),
        ({"vehicle": "research-x500", "firmware": "ardupilot", "firmware_version": "4.6"}, "for ArduPilot 4.6"),
        ({"vehicle": "freestyle-5in", "roll_kp": "100", "roll_kd": "1.2"}, "set p_roll = 35"),
        ({"vehicle": "whoop-75", "firmware_version": "3.5"}, "for Betaflight 2026.6"),
    ],
)
def test_the_link_decides_what_is_exported(link, expected):
    app = open_page("export", {"_export_section": "The conversion"}, **link)
    assert expected in app.code[0].value
    assert "G (rad/s²)" in words(app)
    assert ("3.5 is not supported" in words(app)) == ("3.5" in link.values())


def test_an_unstable_tune_has_no_file_until_the_visitor_insists():
    app = open_page("export", vehicle="freestyle-5in", roll_kd="12")
    assert not app.code
    assert "Held back, because it is unstable in hover" in words(app)
    assert "DO NOT FLY" in app.checkbox[0].check().run().code[0].value


def test_it_opens_on_the_tuned_gains_with_one_verdict_and_each_caveat_once():
    app = open_page("export", vehicle="research-x500")
    tuned = quadlab.export(quadlab.tune("research-x500"), "px4").text
    assert written(app) == [line for line in tuned.splitlines() if not line.startswith("#")]
    assert query(app) == {"vehicle": "research-x500"}
    assert "▲ better" in words(app)
    plain = open_page("export", vehicle="arena")
    assert len([*plain.success, *plain.warning, *plain.info, *plain.error]) == 1
    assert [words(plain).count(caveat) for caveat in ("teaching vehicle", "not been flown", "no undo file")] == [1] * 3


def test_a_number_is_edited_in_the_firmwares_units_and_the_rest_of_the_tune_stays():
    app = open_page("export", vehicle="whoop-75")
    before = written(app)
    type_in(app, "_number_roll_p", "31")
    assert {*written(app)} - {*before} == {"set p_roll = 31"}
    assert query(app) == {"vehicle": "whoop-75", "numbers": "roll_p:31"}
    assert written(open_page("export", **query(app))) == written(app)
    assert "p_roll: 251 is outside 0 to 250" in words(type_in(app, "_number_roll_p", "251"))
    assert shown(app, "roll")[0] == "31"
    press(app, "Reset")
    assert written(app) == before
    press(app, "Undo")
    assert shown(app, "roll")[0] == "31"


def test_an_import_becomes_the_tune_and_only_an_edit_is_written():
    app = paste(open_page("export", vehicle="freestyle-5in"), DIFF)
    assert "Betaflight 4.5.2, profile 1" in words(app)
    assert (shown(app, "roll"), len(app.code)) == (["41", "72", "26"], 0)
    type_in(app, "_number_roll_angle", "90")
    assert written(app) == ["batch start", "profile 1", "set angle_p_gain = 90", "save"]
    assert "| Roll | 41 | 72 | 26 | 60 |" in words(run_on(app, "Your settings"))
    app.selectbox(key="_export_source").set_value("balanced").run()
    assert "set angle_p_gain = 90" not in "".join(one.value for one in app.code)
    assert "not exported" not in words(app)


def test_a_typed_number_changes_alone_even_in_an_outer_loop_or_past_its_documented_range():
    mine = "ATC_ANG_RLL_P,7\nATC_ANG_PIT_P,14\nPSC_POSXY_P,1\nPSC_VELXY_P,2\nPSC_VELXY_I,1\nPSC_VELXY_D,0.25"
    app = paste(open_page("export", vehicle="research-x500"), mine)
    type_in(app, "_number_pitch_angle", "12.5")
    app.session_state["_export_outer"] = True
    app.run()
    app.session_state["_export_outer"] = True
    type_in(app, "_number_position_p", "1.2")
    assert written(app) == ["ATC_ANG_PIT_P,12.5", "PSC_POSXY_P,1.2"]
    assert "ATC_ANG_PIT_P is 12.5, outside its documented range" in words(app)
    app.button_group("_export_firmware").set_value("px4").run()
    assert "numbers" not in query(app)
    assert ("Your settings are from ArduPilot" in words(app), len(app.code)) == (True, 0)
    press(app, "Go on without them")
    assert "for PX4" in app.code[0].value


def test_a_stock_five_inch_is_told_to_keep_stock_and_gets_no_file():
    app = open_page("export", vehicle="freestyle-5in", firmware_version="4.5")
    assert ("There is nothing to load. Keep stock." in words(app), len(app.code)) == (True, 0)


def test_the_page_begins_with_the_visitors_craft():
    app = open_page("export", firmware="px4")
    assert (len(app.code), len(app.get("download_button")), "choose the craft in step 1" in words(app)) == (0, 0, True)
    assert not any(app.text_input(key=f"craft-{name}").value for name in SIZES)
    assert (app.selectbox(key="vehicle").value, "Arena quad" in app.selectbox(key="vehicle").options) == (None, False)
    paste(app, DIFF)
    assert ("| Roll | 41 | 72 | 26 | 60 |" in words(app), "Stable" in words(app)) == (True, False)
    choose(app, "freestyle-5in")
    assert (shown(app, "roll"), "Stable" in words(app)) == (["41", "72", "26"], True)
    assert "Arena quad" not in app.selectbox(key="vehicle").options


def test_the_teaching_quads_file_is_for_those_who_bring_it_and_is_named_beside_the_button():
    for app in (go_to(open_page("arena"), "export"), open_page("export", roll_kp="60")):
        beside = next(one for one in app.main if getattr(one, "key", None) == "ql-download-file")
        assert "teaching vehicle" in beside.markdown[0].value
        assert len(beside.get("download_button")) == 1


def test_a_box_bears_the_name_that_is_written_and_changes_that_setting_alone():
    app = paste(open_page("export", vehicle="freestyle-5in"), DIFF)
    boxes = [app.text_input(key=f"_number_roll_{slot}") for slot in ("d", "peak_d")]
    mine = read_settings(DIFF).values
    assert [(box.label, box.value) for box in boxes] == [(name, str(mine[name])) for name in ("d_min_roll", "d_roll")]
    type_in(app, "_number_roll_d", "28")
    assert written(app)[2:] == ["set simplified_pids_mode = OFF", "set d_min_roll = 28", "save"]
    assert "Also written: simplified_pids_mode\xa0OFF." in words(app)
    assert app.code[1].value.endswith("set simplified_pids_mode = RPY\nset d_min_roll = 26\nsave")


def test_typed_numbers_that_leave_no_margin_are_held_back():
    app = paste(open_page("export", vehicle="freestyle-5in"), "# Betaflight / STM32F405 (S405) 2025.12.2\nprofile 0")
    type_in(type_in(app, "_number_roll_d", "38"), "_number_roll_p", "250")
    assert (len(app.code), len(app.checkbox), "Held back" in app.error[0].value) == (0, 1, True)


def test_the_notes_speak_only_of_loops_in_which_nothing_was_typed():
    app = type_in(open_page("export", vehicle="freestyle-5in"), "_number_roll_p", "40")
    assert "Keep stock for pitch rate and yaw rate:" in app.code[0].value


def test_the_arena_offers_the_file_of_the_firmware_that_it_flies():
    app = open_page("arena", {"_arena_gains": True}, vehicle="research-x500", roll_kp="30")
    assert "for PX4" in app.code[0].value
    same = quadlab.export(quadlab.Tune("research-x500", roll_kp=30), "px4").text
    assert written(app) == [line for line in same.splitlines() if not line.startswith("#")]


FORGED = "custom:mass_kg=0.6;wheelbase_mm=226;{}flown_settings=betaflight/{}"


def test_a_links_settings_give_no_undo_file_and_are_not_called_the_visitors():
    vehicle = FORGED.format("measured_axes=roll,pitch,yaw;", "4.5/4.5.1/p_roll:0/i_roll:0")
    app = open_page("export", vehicle=vehicle, numbers="roll_p:45,roll_i:80", tune="imported")
    assert (len(app.code), len(app.success)) == (1, 0)
    assert ("the link's settings" in words(app), "your log" in words(app)) == (True, False)
    assert "p_roll=0" not in app.code[0].value


def test_every_value_that_a_link_has_written_is_on_the_page():
    app = open_page("export", vehicle=FORGED.format("", "2025.12/2025.12.1/d_max_roll:250"), numbers="roll_p:44")
    assert app.text_input(key="_number_roll_peak_d").value == "250"
    assert "set p_roll = 44" in written(app)
    boxes = {box.label: box.value for box in app.text_input}
    for name, value in (line[4:].split(" = ") for line in written(app)[1:-1]):
        assert boxes.get(name) == value or f"{name}\xa0{value}" in words(app)


def test_a_loop_that_only_a_link_calls_already_unstable_is_held_back():
    flown = "flown_settings=px4/1.16/1.16.0/MC_ROLLRATE_P:5/MC_PITCHRATE_P:5"
    vehicle = f"custom:mass_kg=1.5;wheelbase_mm=500;firmware=px4;{flown}"
    app = open_page("export", vehicle=vehicle, tune="imported", numbers="roll_p:5,yaw_p:0.2")
    assert (len(app.code), len(app.checkbox)) == (0, 1)


def test_a_softer_tune_says_what_it_gains():
    assert "give up stiffness for margin" in words(open_page("export", vehicle="long-range-7in"))
    assert "give up stiffness" not in words(open_page("export", vehicle="freestyle-5in"))


def test_a_reload_says_that_the_import_is_gone_and_holds_the_file_back():
    link = query(type_in(paste(open_page("export", vehicle="freestyle-5in"), DIFF), "_number_roll_p", "44"))
    app = open_page("export", **link)
    assert ("imported are gone" in words(app), len(app.code)) == (True, 0)
    assert written(paste(app, DIFF))[2:] == ["set simplified_pids_mode = OFF", "set p_roll = 44", "save"]
    press(app := open_page("export", **link), "Go on without them")
    assert (len(app.code), "imported" in query(app)) == (1, False)


def test_a_bad_file_or_another_crafts_changes_nothing_and_a_partial_one_says_what_cannot_be_undone():
    app = paste(open_page("export", vehicle="research-x500", pitch_kp="17"), "ATC_RAT_RLL_P,0,135")
    assert "can be read two ways" in app.error[0].value
    assert "settings of a helicopter" in words(paste(app, "FRAME_CLASS,6\nATC_RAT_RLL_P,0.05"))
    assert ("Stable" in words(app), len(app.code)) == (False, 0)
    press(app, "Remove")
    assert query(app).keys() == {"vehicle", "pitch_kp"}
    paste(app, (SAMPLES / "ardupilot-roll.param").read_text())
    assert "cannot put these back, since your settings file lacks them: ATC_RAT_PIT_P." in words(app)
    assert len(app.code) == 1
    type_in(app, "_number_roll_p", "0.12")
    assert app.code[1].value.endswith("\nATC_RAT_RLL_P,0.115")


def test_the_craft_is_described_on_the_page_and_gets_its_first_flight_file():
    app = open_page("export", firmware="ardupilot")
    app.toggle(key="first_flight").set_value(True).run()
    for name, text in {"mass_kg": "0.9", "wheelbase_mm": "327", "prop_diameter_in": "7", "cells": "6"}.items():
        app.text_input(key=f"craft-{name}").set_value(text)
    press(app, "Use these figures")
    assert {"INS_GYRO_FILTER,57", "MOT_BAT_VOLT_MAX,25.2"} <= {*written(app)}
    assert "teaching" not in app.code[0].value
    app.text_input(key="craft-mass_kg").set_value("heavy")
    press(app, "Use these figures")
    assert ("'heavy' is not a number" in words(app), app.text_input(key="craft-cells").value) == (True, "6")


def test_a_known_craft_with_another_mass_keeps_its_motors_and_one_of_another_size_does_not():
    stock = read_craft("freestyle-5in")
    sizes = {name: main_figures(stock)[name] for name in SIZES[:3]}
    assert with_main_figures(stock, sizes, SIZES) == stock
    heavier = with_main_figures(stock, sizes | {"mass_kg": 0.75}, SIZES)
    assert heavier.vehicle.thrust_max_n == approx(stock.vehicle.thrust_max_n, rel=1e-3)
    assert (heavier.vehicle.mass_kg, heavier.vehicle.battery, heavier.kit) == (0.75, stock.vehicle.battery, stock.kit)
    larger = with_main_figures(heavier, {"mass_kg": 3, "wheelbase_mm": 650, "prop_diameter_in": 15}, SIZES)
    assert (larger.vehicle.thrust_to_weight, larger.vehicle.battery, larger.kit) == (approx(4, rel=0.01), None, None)


HEXA_DIFF = "# Betaflight / STM32F405 (S405) 4.5.1\nmixer HEX6X\nprofile 0\nset p_roll = 50\nprofile 0\nsave"


def test_an_import_puts_the_craft_on_its_frame_and_another_frame_holds_the_file_back():
    app = paste(open_page("export", vehicle="custom:mass_kg=1.2;wheelbase_mm=350"), HEXA_DIFF)
    assert (app.selectbox(key="craft-frame").value, "frame=hexa-x" in query(app)["vehicle"]) == ("hexa-x", True)
    assert "that of a hexacopter, but My quad is a quad X" in words(app)
    type_in(app, "_number_roll_p", "48")
    assert "# Frame: hexa-x" in app.code[0].value
    app.selectbox(key="craft-frame").set_value("x8")
    press(app, "Use these figures")
    assert (len(app.code), "those of a hexacopter and these numbers are for an X8" in words(app)) == (0, True)
    press(app, "Make it a hexacopter, as in the settings")
    assert ("# Frame: hexa-x" in app.code[0].value, written(app)[-2]) == (True, "set p_roll = 48")


def test_the_form_starts_on_the_frame_of_settings_that_came_first():
    app = paste(open_page("export"), HEXA_DIFF)
    for name, text in {"mass_kg": "1.2", "wheelbase_mm": "350"}.items():
        app.text_input(key=f"craft-{name}").set_value(text)
    press(app, "Use these figures")
    assert ("frame=hexa-x" in query(app)["vehicle"], shown(app, "roll")[0]) == (True, "50")


def test_settings_whose_frame_the_typed_motors_could_not_lift_are_refused_in_words():
    octo = "custom:mass_kg=3;wheelbase_mm=700;frame=octo-x;max_thrust_per_motor_n=5"
    assert "do not suit a hexacopter: it cannot hover" in words(paste(open_page("export", vehicle=octo), HEXA_DIFF))
    app = paste(open_page("export", vehicle="custom:mass_kg=3;wheelbase_mm=700;frame=hexa-x"), HEXA_DIFF)
    app.selectbox(key="craft-frame").set_value("octo-x")
    app.text_input(key="craft-max_thrust_per_motor_n").set_value("5")
    press(app, "Use these figures")
    assert "cannot be checked, since the craft's figures" in words(run_on(app, "Your settings"))


HEXA_PARAM = "FRAME_CLASS,2\nFRAME_TYPE,1\nATC_RAT_RLL_P,0.12\nATC_RAT_PIT_P,0.12"


def test_remove_gives_back_the_craft_that_the_import_replaced_and_can_be_undone():
    app = type_in(open_page("export", vehicle="research-x500"), "_number_roll_p", "0.14")
    before, file = query(app), written(app)
    for _ in range(2):
        imported = query(paste(app, HEXA_PARAM))
        assert "hexa-x" in imported["vehicle"]
        press(app, "Remove")
        assert (query(app), written(app)) == (before, file)
        press(app, "Undo")
        assert (query(app), shown(app, "roll")[0], "is a quad X" in words(app)) == (imported, "0.12", True)
        press(app, "Remove")
        assert query(app) == before


def test_remove_keeps_a_craft_whose_figures_were_typed_since_the_import():
    app = paste(open_page("export", vehicle="research-x500"), HEXA_PARAM)
    app.text_input(key="craft-mass_kg").set_value("2.6")
    press(app, "Use these figures")
    typed = query(app)["vehicle"]
    press(app, "Remove")
    assert (query(app)["vehicle"], "imported" in query(app), "hexa-x" in typed) == (typed, False, True)


def test_going_on_without_the_settings_gives_back_a_craft_that_was_made_to_suit_them():
    app = paste(open_page("export"), HEXA_PARAM)
    choose(app, "research-x500")
    press(app, "Make it a hexacopter, as in the settings")
    app.button_group("_export_firmware").set_value("betaflight").run()
    press(app, "Go on without them")
    assert query(app) == {"vehicle": "research-x500", "firmware": "betaflight"}


def test_nothing_to_load_is_no_approval_of_gains_that_the_model_finds_unstable():
    text = words(paste(open_page("export", vehicle="research-x500"), "ATC_RAT_RLL_P,3\nATC_RAT_PIT_P,0.135"))
    assert ("nothing here mends roll rate" in text, "Keep your settings" in text) == (True, False)
