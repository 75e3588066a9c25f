"""A tune knows its vehicle, and follows the visitor between pages."""

from tests.firmware.test_page import DIFF, paste, shown, type_in, words
from tests.support import open_page, press, query


def test_a_new_vehicle_gets_its_own_gains_and_one_click_brings_the_old_ones():
    app = open_page("arena", roll_kp="60", target_x="4")
    app.selectbox(key="vehicle").set_value("crazyflie-2x").run()
    app.selectbox(key="vehicle").set_value("research-x500").run()
    assert query(app) == {"vehicle": "research-x500", "target_x": "4"}
    assert "its own default gains, since yours were for the Arena quad" in words(app)
    press(app, "Keep my gains")
    assert query(app) == {"vehicle": "research-x500", "roll_kp": "60", "target_x": "4"}
    assert "may not suit it" in words(app)


def test_gains_from_a_craft_keep_their_numbers_when_the_vehicle_is_chosen_afterwards():
    app = type_in(paste(open_page("export", vehicle="whoop-75"), DIFF), "_number_roll_i", "70")
    for vehicle in ("micro-3in", "freestyle-5in"):
        app.selectbox(key="vehicle").set_value(vehicle).run()
        assert shown(app, "roll") == ["41", "70", "26"]
        assert "set p_roll" not in app.code[0].value
    assert "not exported" not in words(app)
    app.selectbox(key="_export_source").set_value("balanced").run()
    assert shown(app, "roll") != ["41", "70", "26"]


def test_undoing_a_tune_never_puts_one_vehicles_gains_on_another():
    tab = {"_arena_section": "Tuner"}
    app = open_page("arena", tab, roll_kp="60")
    press(app, "Tune all gains", **tab)
    app.selectbox(key="vehicle").set_value("research-x500").run()
    press(app, "Keep my gains")
    for _ in range(2):
        press(app, "Undo")
        assert "vehicle" not in query(app)
    assert query(app)["roll_kp"] == "60"
