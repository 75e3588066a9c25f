"""The sim-to-real lab's presets and questions, with answers worked out from the flights that they set up."""

from statistics import fmean

from quadlab.base.cache import cached
from quadlab.labs.lab import Experiment, Preset
from quadlab.labs.sim_to_real.episode import BAND, fly_episode
from quadlab.labs.sim_to_real.params import EFFECTS, SimToRealParams
from quadlab.labs.sim_to_real.simulate import METRICS, SimToRealRun
from quadlab.sim.planar import MASS

WEATHERS = 50  # One gusty flight proves little.

_AGGRESSIVE = {"outer_bw": 3, "inner_bw": 35, "inner_damping": 0.7}
_ROBUST = {"outer_bw": 1.8, "inner_bw": 12, "inner_damping": 0.9}
_REALISTIC = {"motor_lag_ms": 25, "delay_ms": 10, "noise": 1, "mass_error_pct": 10, "gust": 0.3}

PRESETS = {
    "aggressive": Preset("Aggressive", _AGGRESSIVE, ()),
    "robust": Preset("Robust", _ROBUST, ()),
    "ideal": Preset("Ideal", {}, (*EFFECTS, "weather")),
    "realistic": Preset("Realistic", _REALISTIC, (*EFFECTS, "weather")),
}

_ALONE = dict(zip(("Lag", "Delay", "Noise", "Mass", "Gusts"), EFFECTS, strict=True))
_STEPS_TO_REALITY = {
    "Ideal": {},
    **{label: {effect: _REALISTIC[effect]} for label, effect in _ALONE.items()},
    "Lag + delay": {effect: _REALISTIC[effect] for effect in ("motor_lag_ms", "delay_ms")},
    "All five": _REALISTIC,
}


def _outcome(run: SimToRealRun) -> str:
    return "good" if run.metrics["good"] else "bad"


def _margin(run: SimToRealRun) -> str:
    return METRICS["phase_margin_deg"].show(run.metrics["phase_margin_deg"])


def _one_at_a_time(*runs: SimToRealRun) -> str:
    by_label = dict(zip(_STEPS_TO_REALITY, runs, strict=True))
    rows = "".join(f"| {label} | {_outcome(run)} | {_margin(run)} |\n" for label, run in by_label.items())
    return (
        f"None does alone. Lag and delay do together, because both spend the same phase margin. Lag leaves "
        f"**{_margin(by_label['Lag'])}**, which is only {by_label['Lag'].metrics['delay_margin_ms']:.1f} ms of spare "
        f"delay. The real delay is {_REALISTIC['delay_ms']} ms. Testing one effect at a time would have missed it."
        f"\n\n| World | Flight | Phase margin |\n|---|---|---|\n{rows}"
    )


def _random_worlds(aggressive: SimToRealRun, robust: SimToRealRun) -> str:
    return (
        f"The robust gains: **{robust.metrics['good_worlds']} of {robust.params.worlds}** worlds are good, against "
        f"**{aggressive.metrics['good_worlds']}**. A slower loop loses less phase to the same lag and delay. The price "
        f"is speed. In the ideal world the robust craft enters the band at **{robust.metrics['enters_band_s']:.2f} s** "
        f"and the aggressive one at **{aggressive.metrics['enters_band_s']:.2f} s**. Tuning for many random worlds is "
        f"called *domain randomisation*."
    )


def _outside_the_ranges(slow: SimToRealRun, late: SimToRealRun) -> str:
    params = slow.params
    return (
        f"No. They were tested with up to {params.range_motor_lag_ms[1]:g} ms of lag and "
        f"{params.range_delay_ms[1]:g} ms of delay. With {params.motor_lag_ms:g} ms of lag the flight is still "
        f"**{_outcome(slow)}**, but the phase margin is down to **{_margin(slow)}**. With {late.params.delay_ms:g} ms "
        f"of delay too, it is **{_outcome(late)}**, at **{_margin(late)}**. Random worlds protect you only inside "
        f"their ranges. So measure your own craft, and make the ranges cover it."
    )


@cached(megabytes=0.01)
def _mean_in_band_pct(params: SimToRealParams) -> float:
    worlds = (params.world._replace(weather=weather) for weather in range(WEATHERS))
    return fmean(fly_episode(params.tune, world, params.seed).in_band_pct for world in worlds)


def _gusts(aggressive: SimToRealRun, robust: SimToRealRun) -> str:
    stiff, soft = (run.params.gust / (MASS * run.params.outer_bw**2) for run in (aggressive, robust))
    return (
        f"No. A force F moves the craft by F/(mωo²). For {robust.params.gust:g} N that is {stiff:.2f} m with the "
        f"aggressive gains and {soft:.2f} m with the robust ones. The band allows {BAND:g} m. In this flight they are "
        f"in it **{aggressive.metrics['in_band_pct']:.0f} %** and **{robust.metrics['in_band_pct']:.0f} %** of the "
        f"time. Over {WEATHERS} flights with other gusts, the means are **{_mean_in_band_pct(aggressive.params):.0f} "
        f"%** and **{_mean_in_band_pct(robust.params):.0f} %**. Low gains bear delay, and high gains resist wind."
    )


_SLOW_MOTORS = {**_ROBUST, **_REALISTIC, "motor_lag_ms": 80}

EXPERIMENTS = (
    Experiment(
        "The aggressive gains fly well in an ideal world. Which part of reality breaks them?",
        _STEPS_TO_REALITY,
        _one_at_a_time,
    ),
    Experiment(
        "Fly both sets of gains in the same 20 random worlds. Which survives, and at what price?",
        {"Aggressive": {"worlds": 20}, "Robust": {**_ROBUST, "worlds": 20}},
        _random_worlds,
    ),
    Experiment(
        "The robust gains pass in random worlds. Are they safe on any craft?",
        {"80 ms lag": _SLOW_MOTORS, "And 30 ms delay": {**_SLOW_MOTORS, "delay_ms": 30}},
        _outside_the_ranges,
    ),
    Experiment(
        "Strong gusts blow in an otherwise ideal world. Are the robust gains still the better ones?",
        {"Aggressive": {"gust": 1.5}, "Robust": {**_ROBUST, "gust": 1.5}},
        _gusts,
    ),
)
