import pytest

import quadlab
from quadlab.labs import find_lab
from quadlab.labs.assignment.grading import grade
from quadlab.labs.assignment.link import read_assignment
from tests.assignment.support import LINK, OF_EACH_LAB, SOLVED, keys_of
from tests.support import go_to, open_page, press, query, words


@pytest.mark.parametrize("lab", OF_EACH_LAB)
def test_a_student_sees_no_drawn_value_and_is_graded_on_the_run_that_they_see(lab):
    homework = quadlab.assign(lab, *OF_EACH_LAB[lab])
    task, (drawn,) = read_assignment(homework.link), homework.plant("ada").values()
    app = open_page("assignment", **keys_of(homework.link), student="Ada")
    assert not app.get("download_button") and not app.tabs
    shown = " ".join([words(app), app.code[0].value, *(one.value for one in app.metric)])
    assert f"{drawn:g}" not in shown and task.fly({}, "ada").verdict.text not in shown
    assert not app.session_state["_stage"].readouts and "Hidden is not secret" in shown
    (row,) = grade(task, f"student,link\nADA,{app.code[0].value}").rows
    ((name, value),) = row.metrics.items()
    assert [one.value.split(" :")[0] for one in app.metric] == [task.lab.metrics[name].show(value)]
    assert row.passed == ("Goal met" in shown)


def test_a_student_types_an_id_solves_it_and_can_hand_in_either_link():
    app = open_page("assignment", **keys_of(LINK))
    press(app, "Start")
    assert "the ID is empty" in words(app) and not app.slider
    app.text_input[0].set_value(" 0041207")
    press(app, "Start")
    assert [one.key for one in app.slider] == ["kp", "ki", "kd"] and "Still to reach" in words(app)
    for name, value in {"kp": 17.5, "ki": 11.5, "kd": 9.75}.items():
        app.slider(key=name).set_value(value).run()
    assert "This meets the goal" in words(app)
    assert keys_of(app.code[0].value) == query(app) == keys_of(SOLVED)
    press(app, "Reset")
    assert query(app) == keys_of(LINK) | {"student": "0041207"}


def test_an_edited_address_changes_nothing_that_is_not_free():
    app = open_page("assignment", **keys_of(SOLVED) | {"mass": "1", "kp": "100"})
    assert "100 is outside 0 to 40" in words(app) and "unknown parameter 'mass'" in words(app)
    assert keys_of(app.code[0].value) == keys_of(SOLVED) | {"kp": "10"}


def test_a_refusal_quotes_no_drawn_value():
    homework = quadlab.assign("arena", "margin over 45", "rate_hz", {"duration": (40, 60)})
    app = open_page("assignment", **keys_of(homework.link), student="ada", rate_hz="8000")
    assert [one.value for one in app.warning if "Left out" in one.value] == [
        "Left out of the link\\: these settings do not go together on your craft\\."
    ]


def test_two_assignments_keep_their_settings_apart():
    app = open_page("assignment", **keys_of(SOLVED))
    go_to(app, "assignment", **keys_of(quadlab.assign("altitude", "peak under 3", "kp", kp=4).link), student="0041207")
    assert [one.value for one in app.slider] == [4]


def test_a_damaged_link_says_so():
    assert "may have been cut short" in words(open_page("assignment", **keys_of(LINK[:-9])))


def test_the_form_starts_as_the_tours_assignment_and_gives_a_link_only_for_what_was_checked(monkeypatch):
    monkeypatch.setattr("quadlab.labs.assignment.survey.MOST_STUDENTS", 10)
    app = open_page("assignment")
    assert not app.code
    press(app, "Check it and make the link")
    assert app.code[0].value == LINK and "of 10" in words(app)
    app.text_input(key="_assignment_altitude_given").set_value("mass=1").run()
    assert not app.code and "cannot also be set" in words(app)


@pytest.mark.parametrize("lab", OF_EACH_LAB)
def test_the_form_offers_a_range_for_all_that_can_be_drawn(lab):
    app = open_page("assignment", {"_assignment_lab": lab})
    key = f"_assignment_{lab}_vary"
    labels = app.multiselect(key=key).options
    for first in range(0, len(labels), 4):
        names = [
            name for name, one in find_lab(lab).params.declared().items() if one.label in labels[first : first + 4]
        ]
        assert not app.multiselect(key=key).set_value(names).run().exception
        assert len(app.slider) == len(names)
