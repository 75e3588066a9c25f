"""The cascade lab's presets and questions, with answers worked out from the flights that they set up."""

import numpy as np

from quadlab.labs.cascade.simulate import CascadeRun
from quadlab.labs.lab import Experiment, Preset

_TUNE = ("outer_bw", "inner_bw", "fully_actuated")

PRESETS = {
    "fast-tilt": Preset("Fast tilt", {}, _TUNE),
    "slow-tilt": Preset("Slow tilt", {"inner_bw": 5}, _TUNE),
    "too-slow": Preset("Too slow", {"inner_bw": 3.5}, _TUNE),
    "windy": Preset("Windy", {"wind": 3}, ()),
}


def _first(run: CascadeRun, signal: str, size: float) -> float:
    """When a signal first reaches this size, in s."""
    return float(run.signals["time"][np.argmax(np.abs(run.signals[signal]) >= size)])


def _far_target(run: CascadeRun) -> str:
    wanted = float(np.abs(run.signals["wanted_tilt"]).max())
    start = _first(run, "wanted_tilt", wanted)
    return (
        f"The wanted tilt. It jumps to its limit of **{wanted:.0f}°** at once. The rotors then turn the craft, and the "
        f"real tilt is half way there after **{_first(run, 'tilt', wanted / 2) - start:.2f} s**. Only tilted thrust "
        f"pushes sideways, so x comes last: it has moved 10 cm after **{_first(run, 'x', 0.1) - start:.2f} s**. To "
        f"stop, the craft must tilt the other way. Click in the picture to try a target of your own."
    )


def _separation(*runs: CascadeRun) -> str:
    *stable, edge, unstable = runs
    rows = "".join(
        f"| {run.metrics['bandwidth_ratio']:g} | {round(run.metrics['phase_margin_deg'], 1) + 0:.1f}° "
        f"| {run.metrics['overshoot_pct']:.1f} % |\n"
        for run in (*stable, edge)
    )
    late = unstable.signals["x"][unstable.signals["time"] >= unstable.params.duration - 5]
    return (
        f"The position loop assumes that it gets its tilt at once. A slow tilt loop delivers it late, and a late "
        f"push feeds the swing.\n\n| ωi / ωo | Phase margin | Overshoot |\n|---|---|---|\n{rows}\n"
        f"At a ratio of **{edge.metrics['bandwidth_ratio']:g}** no margin is left. At "
        f"{unstable.metrics['bandwidth_ratio']:g} the craft swings by **±{np.ptp(late) / 2:.1f} m** for good: only "
        f"the tilt limit stops the swing from growing."
    )


def _wind(run: CascadeRun) -> str:
    metrics = run.metrics
    return (
        f"No. To cancel {run.params.wind:g} N it must lean into the wind by atan(F/mg) = "
        f"{metrics['expected_tilt_deg']:.1f}°, and it does: **{metrics['final_tilt_deg']:.1f}°**. But this controller "
        f"asks for tilt only when there is an error. So it rests F/(mωo²) = {metrics['expected_offset']:.2f} m "
        f"downwind, and the flight gives **{metrics['final_offset']:.2f} m**. It is the payload's sag from lab 2, "
        f"turned on its side. An integral term would remove it."
    )


def _fully_actuated(real: CascadeRun, direct: CascadeRun) -> str:
    moved = [100 * float(np.interp(0.1, run.signals["time"], run.signals["x"])) for run in (direct, real)]
    return (
        f"It would need no tilt loop. The tilt stays at **{np.abs(direct.signals['tilt']).max():.0f}°** and x starts "
        f"at once: **{moved[0]:.1f} cm** in the first 0.1 s, against **{moved[1]:.1f} cm**. The phase margin rises "
        f"from {real.metrics['phase_margin_deg']:.0f}° to **{direct.metrics['phase_margin_deg']:.0f}°**. The real "
        f"craft has two rotors here for three motions: x, z and θ. It is *underactuated*, so it spends θ to get x."
    )


EXPERIMENTS = (
    Experiment(
        "The target jumps far away. What moves first: x, the tilt or the wanted tilt?",
        {"Far target": {"target_x": 0, "moves": "1:4:1.5", "duration": 7}},
        _far_target,
    ),
    Experiment(
        "How slow can the tilt loop be before the position loop fails?",
        {f"ωi = {inner:g}": {"inner_bw": inner} for inner in (12, 6, 5, 4, 3.5)},
        _separation,
    ),
    Experiment("A steady wind blows. Does the craft still reach the target?", {"3 N of wind": {"wind": 3}}, _wind),
    Experiment(
        "What if the craft could push sideways without tilting?",
        {"Quadrotor": {"duration": 6}, "Fully actuated": {"fully_actuated": True, "duration": 6}},
        _fully_actuated,
    ),
)
