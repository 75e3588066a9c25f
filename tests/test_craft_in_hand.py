"""The kit, the arena, Export and the log show one craft, and whatever belongs to it goes and comes back with it."""

import io

import pytest

from quadlab.craft.codec import read_craft
from tests.firmware.test_page import DIFF, paste, shown, type_in, written
from tests.logs import writers
from tests.logs.flights import good_log
from tests.logs.plant import RACER, fly
from tests.support import choose, go_to, open_page, press, query, words

PAGES = ("kit", "arena", "export", "log")
NEWER = "# Betaflight / STM32F405 (S405) 2025.12.2\nprofile 0\nset p_roll = 61\nset p_pitch = 63"
KIT = "kit:start=long-range-7in;payload_g=50"


def upload(app, firmware="betaflight"):
    app.session_state["_log_waiting"] = [("mine.bbl", io.BytesIO(good_log(firmware)))]
    return go_to(app, "log")


def in_hand(app):
    """The craft's name, and the menu's label with what is known of it."""
    menu = app.selectbox(key="vehicle")
    return menu.value and read_craft(menu.value).vehicle.name, menu.label.partition("[")[2].rstrip("]")


def measured_kit():
    return upload(open_page("kit", start="freestyle-5in", payload_g="50", name="Mine"))


@pytest.mark.parametrize("first", PAGES)
def test_a_craft_chosen_on_any_page_is_on_all_of_them(first):
    app = choose(open_page(first), "whoop-75")
    for page in PAGES:
        assert in_hand(go_to(go_to(app, "home"), page)) == (read_craft("whoop-75").vehicle.name, "estimated")
    assert query(go_to(app, "kit")) == {"start": "whoop-75"}


def test_a_look_at_the_kit_builder_takes_nothing_in_hand_and_a_change_does():
    app = go_to(open_page("arena", vehicle="crazyflie-2x", roll_kp="40"), "kit")
    assert query(go_to(app, "arena")) == {"vehicle": "crazyflie-2x", "roll_kp": "40"}
    type_in(go_to(app, "kit"), "kit-payload_g", "80")
    assert "The last one is in the Vehicle menu" in words(app)
    assert query(go_to(app, "arena")) == {"vehicle": "kit:start=freestyle-5in;payload_g=80"}
    assert query(choose(app, "crazyflie-2x")) == {"vehicle": "crazyflie-2x", "roll_kp": "40"}


def test_a_kit_that_cannot_fly_leaves_no_earlier_draft_for_export():
    app = type_in(open_page("kit", start="whoop-75"), "kit-payload_g", "900")
    assert (in_hand(go_to(app, "export"))[0], len(app.code)) == (None, 0)
    assert query(go_to(app, "kit")) == {"start": "whoop-75", "payload_g": "900"}


def test_a_measured_kit_is_that_kit_everywhere_until_its_parts_change():
    app = measured_kit()
    for page in PAGES:
        assert in_hand(go_to(app, page)) == ("Mine", "measured on all axes")
    go_to(app, "kit").checkbox(key="kit-owned-rp1").check().run()
    assert in_hand(app) == ("Mine", "measured on all axes")
    assert "the settings of your log" in words(go_to(app, "export"))
    type_in(go_to(app, "kit"), "kit-payload_g", "200")
    assert (in_hand(app), "The last one is in the Vehicle menu" in words(app)) == (("Mine", "estimated"), True)
    assert not go_to(app, "log").success
    type_in(go_to(app, "kit"), "kit-payload_g", "50")
    assert "Measured on roll" in go_to(app, "log").success[0].value


def test_a_log_after_an_import_gives_the_logs_file_and_undo():
    app = type_in(paste(open_page("export", vehicle="freestyle-5in"), NEWER), "_number_pitch_p", "70")
    go_to(app, "export", vehicle=upload(app).selectbox(key="vehicle").value)
    file, undo = (one.value for one in app.code)
    assert ("for Betaflight 4.5" in file, "set p_pitch = 70" in file) == (True, False)
    assert ("set p_roll = 45" in undo, "= 61" in undo, "pasted text" in words(app)) == (True, False, False)


def test_a_file_imported_after_the_log_takes_its_place_and_the_same_log_again_takes_that_back():
    app = paste(go_to(upload(open_page("log")), "export"), NEWER)
    assert shown(app, "roll")[0] == "61"
    assert "the settings of your log" in words(go_to(upload(app), "export"))


def test_typed_numbers_go_with_their_file_and_undo_brings_both_back():
    app = type_in(paste(open_page("export", vehicle="freestyle-5in"), DIFF), "_number_pitch_p", "57")
    press(app, "Remove")
    assert query(app) == {"vehicle": "freestyle-5in", "firmware": "betaflight"}
    press(app, "Undo")
    assert (shown(app, "roll"), "set p_pitch = 57" in written(app)) == (["41", "72", "26"], True)
    press(app, "Remove")
    assert (shown(paste(app, NEWER), "pitch")[0], len(app.code)) == ("63", 0)
    assert "Undo" not in [one.label for one in app.button]


def test_imported_gains_that_were_changed_in_the_arena_go_with_their_file_too():
    app = go_to(paste(open_page("export", vehicle="freestyle-5in"), DIFF), "arena")
    app.slider(key="altitude_kp").set_value(5.0).run()
    press(go_to(app, "export"), "Remove")
    assert not query(app).keys() & {"roll_kp", "filters", "rate_hz", "imported"}


def test_to_fly_exports_numbers_changes_none_of_them_and_new_gains_replace_them():
    app = type_in(paste(open_page("export", vehicle="freestyle-5in"), DIFF), "_number_roll_p", "44")
    link, lines = query(app), written(app)
    assert "roll_kp" in query(go_to(app, "arena"))
    assert (query(go_to(app, "export")), written(app)) == (link, lines)
    go_to(app, "arena").slider(key="altitude_kp").set_value(5.0).run()
    assert ("numbers" in query(go_to(app, "export")), shown(app, "roll")[0]) == (False, "44")


def test_another_craft_gets_none_of_an_import_unless_asked():
    app = type_in(paste(open_page("export", vehicle="whoop-75"), DIFF), "_number_roll_i", "70")
    for vehicle in ("micro-3in", "freestyle-5in"):
        assert (query(choose(app, vehicle)), "pasted text" in words(app)) == ({"vehicle": vehicle}, False)
    press(app, "Keep my settings")
    assert (shown(app, "roll"), written(app)[-2:]) == (["41", "70", "26"], ["set i_roll = 70", "save"])
    assert "may not suit this craft" in words(app)
    press(app, "Undo")
    assert query(app) == {"vehicle": "freestyle-5in"}
    assert shown(choose(app, "whoop-75"), "roll") == ["41", "70", "26"]


def test_correcting_a_crafts_figures_keeps_its_import_and_its_log():
    app = type_in(paste(go_to(measured_kit(), "export"), DIFF), "_number_roll_i", "70")
    app.text_input(key="craft-mass_kg").set_value("0.7")
    press(app, "Use these figures")
    assert (shown(app, "roll"), in_hand(app)) == (["41", "70", "26"], ("Mine", "measured on all axes"))
    type_in(go_to(app, "log"), "_log_hover", "0.35")
    craft = read_craft(app.selectbox(key="vehicle").value)
    assert (craft.vehicle.mass_kg, craft.kit.payload_g) == (0.7, 50)


def test_a_realistic_worlds_figures_stay_with_their_craft():
    app = open_page("arena", vehicle="research-x500", target_x="4", controller="lqr")
    app.selectbox(key="_preset:Presets").set_value("realistic").run()
    realistic = query(app)
    assert realistic.keys() >= {"motor_lag_ms", "delay_ms", "turbulence"}
    any_craft = {"target_x": "4", "controller": "lqr", "noise": "1", "mass_error_pct": "10"}
    assert query(choose(app, "whoop-75")) == {"vehicle": "whoop-75", **any_craft}
    assert query(choose(app, "research-x500")) == realistic
    choose(go_to(app, "export"), "whoop-75")
    assert query(go_to(app, "arena")) == {"vehicle": "whoop-75", **any_craft}


def test_a_link_that_names_only_the_craft_keeps_its_tune_and_the_flight():
    link = {"vehicle": KIT, "roll_kp": "60", "gust_at": "3", "pin": "defaults"}
    app = go_to(open_page("arena", **link), "kit")
    assert query(go_to(app, "arena", vehicle=KIT)) == link


@pytest.mark.parametrize("page", PAGES)
def test_a_craft_is_put_away_with_all_its_things_and_can_be_taken_back(page):
    app = type_in(paste(go_to(measured_kit(), "export"), DIFF), "_number_roll_i", "70")
    link = query(app)
    press(go_to(app, page), "Put away")
    assert not go_to(app, "log").success
    assert in_hand(go_to(app, "export"))[0] == ("Arena quad" if page == "arena" else None)
    assert "pasted text" not in words(app)
    press(go_to(app, page), "Take back")
    assert (query(go_to(app, "export")), shown(app, "roll")) == (link, ["41", "70", "26"])


def test_the_next_craft_of_the_same_build_does_not_get_the_settings_of_one_that_was_put_away():
    press(app := paste(open_page("export", vehicle="freestyle-5in"), DIFF), "Put away")
    assert (query(choose(app, "freestyle-5in")), shown(app, "roll")[0]) == ({"vehicle": "freestyle-5in"}, "45")


def test_a_craft_that_was_put_away_comes_back_whole_through_undo_and_after_another_craft():
    app = type_in(go_to(measured_kit(), "export"), "_number_roll_i", "70")
    files = [one.value for one in app.code]
    for label in ("Put away", "Undo"):
        press(app, label)
    assert [one.value for one in app.code] == files
    press(app, "Put away")
    menu = choose(app, "research-x500").selectbox(key="vehicle")
    menu.select_index(menu.options.index("Put away: Mine (mine.bbl)")).run()
    assert ([one.value for one in app.code], len(files)) == (files, 2)


def test_a_log_that_cannot_be_measured_replaces_nothing():
    app = measured_kit()
    short = writers.blackbox(fly(RACER, duration_s=15), header={"Craft name": "Another"})
    app.session_state["_log_waiting"] = [("short.bbl", io.BytesIO(short))]
    assert "No axis could be measured" in go_to(app, "log").error[0].value
    next(one for one in app.button if one.label.startswith("Back to mine")).click().run()
    assert ("Measured on roll" in app.success[0].value, in_hand(app)) == (True, ("Mine", "measured on all axes"))


def test_reset_keeps_the_craft_and_a_change_of_craft_elsewhere_is_called_no_loss():
    press(app := open_page("arena", vehicle=KIT, roll_kp="60", gust_at="3"), "Reset")
    assert query(app) == {"vehicle": KIT}
    app.slider(key="altitude_kp").set_value(5.0).run()
    choose(go_to(app, "log"), "whoop-75")
    assert (query(go_to(app, "arena")), len(app.toast)) == ({"vehicle": "whoop-75"}, 0)


def test_a_number_typed_in_the_same_instant_as_a_change_of_craft_never_reaches_the_next_craft():
    app = open_page("export", vehicle="whoop-75")
    app.text_input(key="_number_pitch_p").set_value("36")
    assert query(choose(app, "micro-3in")) == {"vehicle": "micro-3in"}
    is_refused = "typed for the craft before" in words(app)
    assert is_refused != (query(choose(app, "whoop-75")).get("numbers") == "pitch_p:36")


def test_a_file_that_was_imported_before_its_craft_was_named_outlasts_a_look_at_the_arena():
    app = go_to(go_to(paste(open_page("export"), DIFF), "arena"), "export")
    assert shown(choose(app, "freestyle-5in"), "roll") == ["41", "72", "26"]
    assert "pasted text" not in words(choose(app, "whoop-75"))


def test_a_new_vehicle_gets_its_own_gains_and_one_click_brings_the_old_ones():
    app = choose(choose(open_page("arena", roll_kp="60", target_x="4"), "crazyflie-2x"), "research-x500")
    assert query(app) == {"vehicle": "research-x500", "target_x": "4"}
    assert "its own default gains, since yours were for the Arena quad" in words(app)
    press(app, "Keep my gains")
    assert query(app) == {"vehicle": "research-x500", "roll_kp": "60", "target_x": "4"}
    assert "may not suit this craft" in words(app)


def test_undoing_a_tune_never_puts_one_vehicles_gains_on_another():
    tab = {"_arena_section": "Tuner and robustness"}
    app = open_page("arena", tab, roll_kp="60")
    press(app, "Tune all gains", **tab)
    tuned = query(app)
    press(choose(app, "research-x500"), "Keep my gains")
    press(app, "Undo")
    assert query(app).keys() == {"vehicle", "pin"}
    press(app, "Undo")
    assert query(app) == tuned
    press(app, "Undo")
    assert (query(app)["roll_kp"], "vehicle" in query(app)) == ("60", False)
