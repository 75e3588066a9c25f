"""The kit model's errors against thrust stands and published vehicles: `python -m benchmarks.kit_accuracy`.

It prints the tables of docs/kit-accuracy.md.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from quadlab.kit import performance
from quadlab.kit.fitting import Misses, fit_table, misses
from quadlab.kit.inertia import CORRECTION, Lumps, lumped_inertia
from quadlab.kit.kit import Kit
from quadlab.kit.propulsion import (
    GENERAL,
    GRAM_FORCE,
    Drive,
    Pack,
    Pair,
    StandRun,
    general_fit,
    hover_power_w,
    stand_runs,
)
from quadlab.workflow.kit_report import assess

Model = Sequence[Sequence[float]]
MEASURES = {
    "top_thrust": "Top thrust",
    "top_current": "Top current",
    "power": "Power for a given thrust",
    "rpm": "Speed for a given thrust",
    "part_throttle_thrust": "Thrust at a throttle up to 60 %",
}


class Published(NamedTuple):
    """The mass, geometry and inertia are published. How the mass divides among the parts is estimated."""

    inertia_kg_m2: tuple[float, float, float]
    lumps: Lumps


def _vehicle(inertia, grams, battery_mm, arm_m=0.0, rotor_xy=None) -> Published:
    """`grams` are the whole, the frame, one motor with its prop, one ESC on an arm, and the battery."""
    size = tuple(mm / 1000 for mm in battery_mm)
    return Published(inertia, Lumps(*(g / 1000 for g in grams), size, rotor_xy or (arm_m / math.sqrt(2),) * 2))


# docs/kit-accuracy.md names the sources.
VEHICLES = {
    "Crazyflie 2.x": _vehicle((1.4e-5, 1.4e-5, 2.17e-5), (27, 4, 3, 0, 7.1), (30, 20, 7), 0.0397),
    "Crazyflie Brushless": _vehicle((3.3e-5, 3.6e-5, 5.9e-5), (44, 9, 3.6, 0, 9.1), (33, 20, 8), 0.05),
    "Agilicious": _vehicle((0.0025, 0.0021, 0.0043), (750, 120, 37, 0, 200), (100, 35, 30), rotor_xy=(0.0775, 0.1)),
    "Hummingbird": _vehicle((0.00365, 0.00368, 0.00703), (500, 110, 38, 8, 170), (105, 35, 22), 0.17),
    "460 mm quad": _vehicle((0.0176, 0.0176, 0.0362), (1480, 300, 65, 25, 400), (140, 45, 28), 0.228),
    "Delft 3-inch": _vehicle(
        (7.21e-4, 7.76e-4, 8.86e-4), (428, 90, 17, 0, 130), (72, 35, 28), rotor_xy=(0.0455, 0.0635)
    ),
}


def refit(runs: Sequence[StandRun]) -> Model:
    """The general model's twelve numbers, from these runs alone. The start owes nothing to the shipped values."""

    def model(numbers: np.ndarray) -> Model:
        rest = iter(numbers.tolist())
        return [(math.exp(next(rest)), *islice(rest, len(group) - 1)) for group in GENERAL]

    def residuals(numbers: np.ndarray) -> list[float]:
        fitted = model(numbers)
        return [one for run in runs for one in misses(run.pair, general_fit(run.pair, fitted), run.rows).residuals()]

    start = np.array([-2, 0.5, 0.5, -2.5, 1, 1, 0, 0, -1, -1, -1, 0.5], dtype=float)
    return model(least_squares(residuals, start, bounds=(start - 3, start + 3), ftol=1e-6).x)


def unseen_misses() -> list[Misses]:
    """Each run, predicted by a model that was fitted without any run of its motor, in any winding."""
    runs = list(stand_runs().values())
    motors = dict.fromkeys(run.motor for run in runs)
    models = {motor: refit([run for run in runs if run.motor != motor]) for motor in motors}
    return [misses(run.pair, general_fit(run.pair, models[run.motor]), run.rows) for run in runs]


def ratios(found: Iterable[Misses], measure: str) -> np.ndarray:
    return np.hstack([getattr(one, measure) for one in found])


def _percent(ratio: float) -> str:
    return f"{round(100 * (ratio - 1)):+d} %".replace("-", "−")


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def stand_tables() -> list[str]:
    runs, unseen = stand_runs().values(), unseen_misses()
    cases = {
        "General model, motor unseen": unseen,
        "General model, fitted": [misses(run.pair, general_fit(run.pair), run.rows) for run in runs],
        "Own table, fitted": [misses(run.pair, run.fit, run.rows) for run in runs],
        "Uploaded table, fitted": [misses(run.pair, fit_table(run.pair, run.rows), run.rows) for run in runs],
    }

    def spread(found: list[Misses], measure: str) -> str:
        return "{:.1f} / {:.0f} / {:.0f}".format(*np.percentile(100 * abs(ratios(found, measure) - 1), [50, 90, 100]))

    errors = [
        (label, len(ratios(unseen, measure)), *(spread(found, measure) for found in cases.values()))
        for measure, label in MEASURES.items()
    ]
    spans = {"top_thrust": performance.MODEL_THRUST, "top_current": performance.MODEL_CURRENT}
    covered = []
    for measure, (low, high) in (spans | {"power": performance.MODEL_POWER}).items():
        truth = 1 / ratios(unseen, measure)
        covered.append(
            (MEASURES[measure], f"{low:g} to {high:g}", f"{sum((low <= truth) & (truth <= high))} of {len(truth)}")
        )
    return [
        _table(["Error, %", "Points", *cases], errors),
        _table(["Figure", "Range, times", "Unseen points inside"], covered),
    ]


def hover_table() -> str:
    rows = []
    air65 = {"frame": "air65-ii", "motor": "0702-25000", "propeller": "gemfan-1207", "battery": "lava-1s-320"}
    for name, claimed, settings in (
        ("Holybro X500 V2, 4S 5000 mAh", 18, {"start": "research-x500", "battery": "gensace-4s-5000"}),
        ("BETAFPV Air75 II, 480 mAh", 7.5, {"start": "whoop-75", "weighed_g": 33.9}),
        ("BETAFPV Air65 II, 320 mAh", 5, {"start": "whoop-75", **air65, "weighed_g": 26}),
    ):
        minutes = assess(Kit.build(settings)).figure("hover_min")
        shown = f"{minutes.value:.1f} ({minutes.low:.1f} to {minutes.high:.1f})"
        rows.append((name, "its own table", claimed, shown, _percent(minutes.value / claimed)))
    pair = Pair("2207", 1900, 5.1, 3.5, 3)  # assumed: a typical 6S racer's
    general = Pack(6, 1550, "lipo").minutes_at(hover_power_w(Drive(pair, general_fit(pair)), 517, 4))
    rows.append(
        ("iFlight Mach R5 Ultra Trainer, 6S 1550 mAh", "general model", 14, f"{general:.1f}", _percent(general / 14))
    )
    return _table(["Vehicle", "Rests on", "Claimed, min", "Model, min", "Error"], rows)


def inertia_ratios() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Model ÷ published for each axis: with the shipped correction, and with one found from the other vehicles."""
    raw = {name: np.divide(lumped_inertia(one.lumps), one.inertia_kg_m2) for name, one in VEHICLES.items()}
    return {
        name: (CORRECTION * ours, ours / np.median([theirs for other, theirs in raw.items() if other != name]))
        for name, ours in raw.items()
    }


def inertia_table() -> str:
    found = inertia_ratios()
    rows = [(name, *(", ".join(map(_percent, case)) for case in cases)) for name, cases in found.items()]
    medians = (f"{100 * np.median(abs(np.array(case) - 1)):.0f} %" for case in zip(*found.values(), strict=True))
    return _table(["Roll, pitch, yaw", "Fitted", "Vehicle unseen"], [*rows, ("Median size", *medians)])


def lag_table() -> str:
    rows = []
    for name, published, pair, mass_g, motor_kg, prop_kg in (
        ("Agilicious", "33 to 39", Pair("2306", 2400, 5.1, 4.8, 3), 750, 0.033, 0.0045),
        ("Delft 3-inch", "25", Pair("1407", 3600, 3, 3, 3), 428, 0.015, 0.002),
    ):
        drive = Drive(pair, general_fit(pair))
        lag = drive.lag_s(drive.speed_for(mass_g * GRAM_FORCE / 4), pair.rotor_inertia(motor_kg, prop_kg))
        rows.append((name, published, f"{1000 * lag:.0f}"))
    return _table(["Vehicle", "Published, ms", "Model, ms"], rows)


if __name__ == "__main__":
    print(*stand_tables(), hover_table(), inertia_table(), lag_table(), sep="\n\n")
