"""Goals, maps, the ranking of parameters, and their tab in every lab."""

import io
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies
from pytest import approx

import quadlab
from quadlab.base.result import Metric
from quadlab.charts.explore import explore_figure
from quadlab.labs import TITLES, find_lab
from quadlab.labs.explore import axis_of, explorable, levels, what_matters
from quadlab.labs.goal import Limit, beside_limits, goal_key, goal_text, read_goal
from tests.support import open_page, press, query

ALTITUDE = find_lab("altitude")
GOAL = (Limit("overshoot_pct", "<", 5), Limit("settling_time", "<", 2), Limit("phase_margin_deg", ">", 45))


def explored(lab, settings, names, metrics):
    params = lab.params.build(settings)
    return [
        level.work_out() for level in levels(lab, settings, tuple(axis_of(params, name) for name in names), metrics)
    ]


@pytest.mark.parametrize("lab", ["altitude", "cascade", "arena"])
@pytest.mark.parametrize(
    "text",
    [
        "overshoot under 5 %, settling under 2 s, margin over 45°",
        "Overshoot < 5% and Settling time below 2s; phase margin above 45 deg.",
        "overshoot under 5,0 %, settling under 2,0 s, margin over 45,0.",
        "overshoot_pct<5,settling_time<2.0,phase_margin_deg>45",
    ],
)
def test_a_goal_reads_as_people_write_it(lab, text):
    assert read_goal(text, find_lab(lab).metrics) == (GOAL, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("settling under 2,500 s", "decimals with a point"),
        ("settling under 200 ms", "settling time is in s"),
        ("wobble under 3", "no metric here"),
        ("noise under 3", "could be thrust noise"),
        ("overshoot 5", "write a metric"),
        ("overshoot < 1e999", "write a metric"),
        ("x" * 501, "at most 500"),
    ],
)
def test_a_goal_that_cannot_be_read_says_why(text, cause):
    goal, (problem,) = read_goal(text, ALTITUDE.metrics)
    assert not goal
    assert cause in problem


@given(strategies.sampled_from(list(TITLES)), strategies.data())
def test_any_goal_survives_its_link_and_its_wording(name, data):
    metrics = find_lab(name).metrics
    numbers = strategies.sampled_from([one for one in metrics if metrics[one].kind == "number"])
    limit = strategies.builds(
        Limit,
        numbers,
        strategies.sampled_from(["<", "<=", ">", ">="]),
        strategies.integers(-99999, 99999).map(lambda n: n / 100),
    )
    drawn = data.draw(strategies.lists(limit, max_size=6, unique=True))
    goal = tuple(one._replace(of_size=metrics[one.metric].signed) for one in drawn)
    assert read_goal(goal_key(goal), metrics) == read_goal(goal_text(goal, metrics), metrics) == (goal, [])


def test_a_goal_on_an_error_limits_its_size():
    (limit,), _ = read_goal("steady error under 0.01", ALTITUDE.metrics)
    assert [limit.is_met({"steady_error": error}) for error in (-0.02, -0.005, 0.005, 0.02)] == [
        False,
        True,
        True,
        False,
    ]


def test_a_map_refines_and_marks_the_region_that_routh_predicts():
    maps = explored(ALTITUDE, {"ki": 10, "rate_hz": 1000, "duration": 2}, ["kp", "kd"], ["overshoot_pct"])
    assert [len(one.places[0]) for one in maps][:4] == [3, 5, 9, 17]
    kp, kd = np.meshgrid(*maps[-1].places)
    surplus, unstable = (kd + 0.15) * kp - 10, maps[-1].region(ALTITUDE.troubles[0])
    assert unstable[surplus < -1].all()
    assert not unstable[surplus > 1].any()
    row, column = 3, 8
    alone = ALTITUDE.run({"ki": 10, "rate_hz": 1000, "duration": 2, "kp": kp[row, column], "kd": kd[row, column]})
    assert maps[-1].values["overshoot_pct"][row, column] == alone.metrics["overshoot_pct"]


@pytest.mark.parametrize("name", TITLES)
@pytest.mark.slow
def test_each_lab_opens_on_a_map_that_varies_and_on_which_its_example_goal_can_be_met(name):
    lab = find_lab(name)
    metric, across, up, example = lab.opening
    goal, problems = read_goal(example, lab.metrics)
    found = explored(lab, {}, [across, up], [metric, *(limit.metric for limit in goal)])[-1]
    assert not problems
    assert len(np.unique(found.values[metric][~found.void(lab.troubles)])) > 20
    assert 0 < found.meets(goal, lab.troubles).mean() < 0.6


@pytest.mark.parametrize("name", TITLES)
def test_any_parameter_can_be_drawn_against_any_metric(name):
    lab = find_lab(name)
    run, metrics = lab.run({}), [one for one in lab.metrics if lab.metrics[one].kind != "other"]
    names = list(explorable(run.params))
    for index in range(max(len(names), len(metrics))):
        metric, chosen = metrics[index % len(metrics)], [names[index % len(names)], names[index % len(names) - 1]]
        for count in (1, 2):
            axes = tuple(axis_of(run.params, one) for one in chosen[:count])
            found = next(levels(lab, {}, axes, [metric])).work_out()
            figure = explore_figure(lab, found, metric, (), run.params, run.metrics)
            assert figure["layout"]["xaxis"]["title"]["text"] == axes[0].title


def test_what_matters_finds_the_closed_forms():
    """The steady offset is wind / ωo², and nothing else moves it."""
    outer, wind = what_matters(find_lab("cascade"), {"wind": 2}, "expected_offset")
    assert (outer.name, wind.name) == ("outer_bw", "wind")
    assert (outer.lower.change, outer.higher.change) == approx((2 / 1.6**2 - 0.5, 2 / 2.4**2 - 0.5))
    assert (wind.lower.change, wind.higher.change) == approx((-0.1, 0.1))


def test_a_craft_that_never_takes_off_is_no_cure_for_overshoot():
    first = what_matters(ALTITUDE, {"thrust_max": 12}, "overshoot_pct")[0]
    assert (first.name, first.lower) == ("thrust_max", (9.6, None, "stays on the ground"))


def test_what_makes_it_unstable_matters_most():
    first = what_matters(find_lab("cascade"), {"inner_bw": 4.6}, "phase_margin_deg")[0]
    assert "unstable" in (first.lower.trouble, first.higher.trouble)


@pytest.mark.parametrize("name", TITLES)
@pytest.mark.slow
def test_every_lab_has_the_tab_and_opens_on_numbers_that_are_not_zero(name):
    page = open_page(name, {f"_{name.replace('-', '_')}_section": "Explore"})
    assert [box.label for box in page.selectbox][-3:] == ["Show", "Across", "Up"]
    zeros = [metric for metric in page.metric if metric.value[0] == "0" and not metric.value.split()[0].strip("0.°")]
    assert len(page.metric) >= 4
    assert len(zeros) <= 1


def test_a_goal_lives_in_the_link_ticks_the_metrics_and_survives_reset():
    page = open_page("altitude", kp="20", goal="overshoot_pct<50,delay_margin_ms>9999,wobble<3")
    assert "wobble" in page.warning[0].value
    shown = {metric.label: metric.value for metric in page.metric}
    assert ("✓" in shown["Overshoot"], "✗" in shown["Spare delay"], "[" in shown["Peak"]) == (True, True, False)
    press(page, "Reset")
    assert query(page) == {"goal": "overshoot_pct<50,delay_margin_ms>9999"}


def test_a_goals_link_holds_the_teachers_map_and_opens_on_it():
    teacher = open_page("altitude", {"_altitude_section": "Explore"})
    for widget, value in (("metric", "settling_time"), ("across", "ki"), ("up", "")):
        teacher.session_state["_altitude_section"] = "Explore"
        teacher.selectbox(key=f"_explore:altitude:{widget}").set_value(value).run()
    teacher.session_state["_altitude_section"] = "Explore"
    teacher.text_input[-1].set_value("settling under 2 s").run()
    assert query(teacher) == {"goal": "settling_time<2", "map": "settling_time,ki"}
    student = open_page("altitude", **query(teacher))
    assert [box.value for box in student.selectbox][-3:] == ["settling_time", "ki", ""]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("peak", "metric,across"), ("wobble,kp", "unknown metric 'wobble'"), ("stable,kp,kdd", "did you mean kd")],
)
def test_a_map_that_cannot_be_read_is_named_and_the_rest_is_kept(text, cause):
    page = open_page("altitude", kp="5", goal="overshoot_pct<5", map=text)
    assert cause in page.warning[0].value.replace("\\", "")
    assert query(page) == {"kp": "5", "goal": "overshoot_pct<5"}


def test_a_maps_table_names_its_goal_and_says_where_it_is_met():
    axes = tuple(axis_of(ALTITUDE.params.build({}), name) for name in ("kp", "kd"))
    _, _, finer = islice(levels(ALTITUDE, {}, axes, [limit.metric for limit in GOAL]), 3)
    table = pd.read_csv(io.StringIO(finer.work_out().as_sweep(ALTITUDE, GOAL).csv()))
    met = table["goal met: overshoot under 5 %, settling time under 2 s, phase margin over 45°"]
    link = f"altitude?goal={goal_key(GOAL)}"
    assert met.tolist() == [quadlab.run(link, kp=row.kp, kd=row.kd).goal_met for row in table.itertuples()]
    assert 0 < met.sum() < len(met)


def test_a_mistyped_goal_keeps_the_old_one_and_the_text():
    tab = {"_altitude_section": "Explore"}
    page = open_page("altitude", tab, goal="overshoot_pct<5")
    page.session_state["_altitude_section"] = "Explore"
    page.text_input[-1].set_value("overshoot under five").run()
    assert query(page) == {"goal": "overshoot_pct<5"}
    assert page.text_input[-1].value == "overshoot under five"
    assert "write a metric" in page.error[0].value


def test_a_change_shows_how_each_metric_moved_and_a_pin_holds_the_comparison():
    def change(page):
        return next(metric.delta for metric in page.metric if metric.label == "Overshoot")

    def overshoot(kd):
        return ALTITUDE.run({"kd": kd}).metrics["overshoot_pct"]

    page = open_page("altitude")
    assert not change(page)
    page.slider(key="kd").set_value(3.0).run()
    assert change(page) == f"+{overshoot(3) - overshoot(5):.1f} %"
    press(page, "Pin this run")
    for kd in (2.0, 1.0):
        page.slider(key="kd").set_value(kd).run()
    assert change(page) == f"+{overshoot(1) - overshoot(3):.1f} %"


@pytest.mark.parametrize(
    ("metric", "value", "shown"),
    [
        (Metric("", "×", 5, about=1), 9_089_715.99565, "9.09·10⁶×"),
        (Metric("", "×", 5, about=1), 51.42217, "51.42×"),
        (Metric("", "×", 8, about=1), 1.00394784, "1.003948×"),
        (Metric("", "%", 1), -12345.67, "−12,346 %"),
        (Metric("", "", 0), 100_000, "100,000"),
    ],
)
def test_a_number_shows_the_digits_that_matter(metric, value, shown):
    assert metric.show(value) == shown


@pytest.mark.parametrize("name", TITLES)
def test_the_solvers_source_is_the_packages_own(name):
    page = open_page(name, {f"_fold:{name}:The solver's source": True})
    assert f"def {find_lab(name).solver[0].__name__}(" in page.code[0].value


@pytest.mark.parametrize(
    ("value", "shown"), [(45.3, "45.3°"), (44.96, "44.96°"), (45.0, "45°"), (46.2, "46°"), (None, "–")]
)
def test_a_metric_is_never_rounded_onto_its_limit(value, shown):
    goal = (Limit("margin", ">", 45), Limit("other", "<", 46))
    assert beside_limits(Metric("Margin", "°", 0), "margin", value, goal).show(value) == shown
