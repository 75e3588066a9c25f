"""Whatever replaces a visitor's work says so, and can be undone."""

import json

import pytest

from quadlab.kit.kit import Kit
from quadlab.kit.own_parts import own_part
from quadlab.labs.sim_to_real import LAB as SIM_TO_REAL
from tests.support import open_page, press, query


def set_up(app, experiment, label):
    app.button_group(key="_experiment:altitude").set_value(experiment).run()
    press(app, label)


def test_one_undo_comes_back_from_several_experiments():
    app = open_page("altitude", kp="22")
    set_up(app, 3, "Weak motors")
    assert "The experiment replaced one of your settings" in app.toast[0].value
    set_up(app, 4, "20 Hz")
    set_up(app, 4, "1000 Hz")
    press(app, "Undo")
    assert query(app) == {"kp": "22"}


def test_undo_keeps_what_was_set_after_the_experiment():
    app = open_page("altitude", kp="22")
    set_up(app, 3, "Weak motors")
    app.slider(key="kd").set_value(9.0).run()
    press(app, "Undo")
    assert query(app) == {"kp": "22", "kd": "9"}


def test_nothing_is_said_when_nothing_of_the_visitors_is_replaced():
    app = open_page("altitude")
    for number, label in ((3, "Weak motors"), (4, "20 Hz"), (4, "Reset")):
        set_up(app, number, label)
        assert not app.toast


def test_another_build_can_be_undone():
    app = open_page("kit", motor="xing2-2207-1855", payload_g="50")
    app.button_group("kit-start").set_value("micro-3in").run()
    assert "replaced 2 of your settings" in app.toast[0].value
    press(app, "Undo")
    assert query(app) == {"motor": "xing2-2207-1855", "payload_g": "50"}


def test_the_tuner_keeps_the_visitors_pin_and_undo_reaches_their_gains_after_two_tunes():
    own, tuner = {"altitude_kp": "5", "pin": "position_kd=2"}, {"_arena_section": "Tuner and robustness"}
    app = open_page("arena", tuner, **own)
    tuned = []
    for style in ("balanced", "smooth"):
        app.button_group("_tuner_style").set_value(style)
        press(app, "Tune all gains", **tuner)
        tuned.append(query(app))
    assert tuned[0] != tuned[1]
    assert tuned[1]["pin"] == own["pin"]
    press(app, "Undo", **tuner)
    assert query(app) == own


@pytest.mark.parametrize("own", [{}, {"gust_at": "5"}])
def test_to_stop_comparing_takes_away_only_the_comparisons_gust(own):
    tab = {"_arena_section": "Charts"}
    app = open_page("arena", tab, **own)
    press(app, "Compare PID, LQR and MPC", **tab)
    assert query(app) == {"compare": "true", "gust_at": "5"}
    press(app, "Stop comparing", **tab)
    assert query(app) == own


def test_a_reloaded_comparison_takes_its_gust_away_too():
    tab = {"_arena_section": "Charts"}
    app = open_page("arena", tab, compare="true", gust_at="2,5")
    press(app, "Stop comparing", **tab)
    assert query(app) == {"gust_at": "2"}


def test_a_visited_world_is_announced_and_does_not_outlast_the_visit():
    world = SIM_TO_REAL.run({"worlds": 3}).detail.survey.worlds[2]
    app = open_page("sim-to-real", **{name: str(value) for name, value in world._asdict().items()})
    assert any("You are in random world 3" in one.value for one in app.markdown)
    press(app, "Randomise 20 worlds")
    assert query(app) == {"worlds": "20"}


def test_a_page_warns_of_a_repeated_key_and_of_a_gust_after_the_end():
    app = open_page("arena", altitude_kp=["5", "6"], gust_at="12")
    shown = " ".join(one.value for one in app.warning).replace("\\", "")
    assert "'altitude_kp' is given more than once" in shown
    assert "“Gusts at” has no effect at 12 s" in shown
    assert query(app) == {"altitude_kp": "6", "gust_at": "12"}


def with_part(kit, slot, **typed):
    return Kit.build(vars(kit) | {"own_parts": (*kit.own_parts, own_part(kit, slot, typed))})


def test_names_that_differ_only_in_their_signs_are_two_parts():
    kit = with_part(with_part(Kit.build({}), "accessory", name="Wire (+)"), "accessory", name="Wire (-)")
    assert [part.name for part in kit.own_parts] == ["Wire (+)", "Wire (-)"]


def test_a_part_entered_again_keeps_the_specs_that_were_left_empty():
    kit = with_part(Kit.build({}), "motor", name="Mine", kv="1900", mass_g="30")
    (part,) = with_part(kit, "motor", name="mine", kv="1750").own_parts
    assert (part["kv"], part["mass_g"]) == (1750, 30)


def test_an_own_part_is_edited_in_a_form_that_holds_its_specs():
    part = {"id": "mine", "slot": "stack", "name": "Mine", "mass_g": 12, "firmware": ["px4"], "logging": "card"}
    tab = {"_kit_section": "Your own"}
    app = open_page("kit", tab, stack="mine", own_parts=json.dumps([part | {"uarts": 3}]))
    press(app, "Edit", **tab)
    app.text_input("ql-kit-form-stack-name").set_value("Renamed")
    app.text_input("ql-kit-form-stack-uarts").set_value("")
    press(app, "Save the changes", **tab)
    assert json.loads(query(app)["own_parts"]) == [part | {"name": "Renamed"}]
    assert query(app)["stack"] == "mine"


@pytest.mark.parametrize(
    ("link", "tab", "key"),
    [
        ({"start": "whoop-75"}, {"_kit_section": "Find the best"}, "kit-use"),
        ({"start": "whoop-75", "vtx": "o4-pro"}, {"_kit_checks": True}, "kit-mend"),
        ({"start": "research-x500"}, {"_kit_gear_list": True}, "kit-gear"),
        ({"start": "micro-3in"}, {}, "kit-season"),
    ],
)
def test_every_button_that_changes_a_kits_parts_can_be_undone(link, tab, key):
    def buttons(app):
        return [one for one in app.button if (one.key or "").startswith(key) and not one.disabled]

    app = open_page("kit", tab, **link)
    assert buttons(app)
    for place in range(len(buttons(app)[:3])):
        for name, value in tab.items():
            app.session_state[name] = value
        assert query(buttons(app)[place].click().run()) != link
        press(app, "Undo", **tab)
        assert query(app) == link
