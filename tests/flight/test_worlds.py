import tracemalloc

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import quadlab
from quadlab.flight.sampling import confidence_interval
from quadlab.flight.simulator import Simulator
from quadlab.flight.worlds import draws_for, varied
from quadlab.labs.arena import LAB


@pytest.mark.parametrize("controller", ["pid", "mpc"])
def test_a_batch_equals_the_same_worlds_flown_one_by_one(controller):
    params = LAB.params.build({"controller": controller, "duration": 2, "turbulence": 0.3, "gust_at": 1, "target_x": 8})
    flights, draws = Simulator(params.config, params.mission), draws_for(params.ranges, 11, 5)
    batch = flights.fly(varied(params.nominal_vehicle, params.base_world, draws, slice(0, 11)))
    for index in range(11):
        alone = flights.fly(varied(params.nominal_vehicle, params.base_world, draws, index))
        assert np.array_equal(alone.trace[..., 0], batch.trace[..., index])


def test_the_worlds_stay_the_same_when_the_gains_the_count_or_another_range_change():
    first = LAB.run({"worlds": 40}).detail.survey.draws
    second = LAB.run({"worlds": 70, "roll_kp": 20, "range_mass": (0.5, 0.6)}).detail.survey.draws
    assert np.array_equal(first["lag"], second["lag"][:40])
    assert 0.5 <= second["mass"].min() < second["mass"].max() <= 0.6
    assert not np.array_equal(first["lag"], LAB.run({"worlds": 40, "seed": 1}).detail.survey.draws["lag"])


def test_failures_are_traced_to_their_cause_and_the_worst_world_replays():
    settings = {"delay_ms": 10, "range_delay": (0.5, 4)}  # from well under the spare delay to well over it
    run = LAB.run(settings | {"worlds": 300})
    survey = run.detail.survey
    assert 60 < run.metrics["good_worlds"] < 240
    cause = survey.causes()[0]
    assert (cause.effect, cause.significant) == ("delay", True)
    assert cause.failing_high > 0.9 > 0.2 > cause.failing_low
    assert LAB.run(settings | {"world": run.metrics["worst_world"]}).verdict.level == "bad"


def test_a_world_is_good_when_the_linear_model_finds_it_stable_and_bad_when_not():
    settings = {"delay_ms": 14, "range_delay": (0.5, 4), "duration": 20}
    outcome = LAB.run(settings | {"worlds": 40}).detail.survey.outcome
    margins = [LAB.run(settings | {"world": number}).metrics["delay_margin_ms"] for number in range(1, 41)]
    assert {bool(kind) for kind, spare in zip(outcome, margins, strict=True) if spare and spare > 5} == {False}
    assert {bool(kind) for kind, spare in zip(outcome, margins, strict=True) if spare is None} == {True}


@pytest.mark.parametrize(("good", "count"), [(0, 20), (7, 20), (20, 20), (951, 1000)])
def test_the_interval_is_wilsons(good, count):
    assert confidence_interval(good, count) == approx(
        stats.binomtest(good, count).proportion_ci(method="wilson"), abs=1e-6
    )


def test_memory_does_not_grow_with_worlds_times_steps():
    def peak(worlds):
        tracemalloc.start()
        quadlab.run("arena", worlds=worlds, duration=2)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    quadlab.run("arena", worlds=1)
    one_trace = 150 * 4 * 8  # bytes: what keeping even the thinned record of every world would add
    assert (peak(4000) - peak(1000)) / 3000 < one_trace / 10


def test_work_is_capped_and_lower_for_the_mpc():
    with pytest.raises(quadlab.InputError, match="worlds: at most"):
        quadlab.run("arena", worlds=5000, controller="mpc")
    with pytest.raises(quadlab.InputError, match="worlds: at most"):
        quadlab.run("arena", worlds=100_000, duration=60)
