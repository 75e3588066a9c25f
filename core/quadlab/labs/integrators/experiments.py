"""The integrators lab's questions, with answers worked out from the runs that they set up."""

from quadlab.labs.integrators import theory
from quadlab.labs.integrators.simulate import IntegratorRun
from quadlab.labs.lab import Experiment


def _halved_step(coarse: IntegratorRun, fine: IntegratorRun) -> str:
    first, second = coarse.metrics, fine.metrics
    return (
        f"No, it only slows the growth. Explicit Euler follows the tangent of the circle, so it always lands a little "
        f"outside. At {coarse.params.dt_ms:g} ms there are {first['steps_per_period']:.0f} steps a period, and each "
        f"multiplies the energy by 1 + ω²Δt² = **{first['energy_factor']:.8f}**. After "
        f"{len(coarse.signals['time']) - 1} steps that makes **{first['energy_ratio']:.2f} times** the energy. Half "
        f"the step adds a quarter as much, but twice as often. You still end with **{second['energy_ratio']:.2f} "
        f"times**."
    )


def _swapped_lines(semi: IntegratorRun, rk4: IntegratorRun) -> str:
    energy = semi.signals["energy_ratio"]
    least, most = theory.wobble(semi.params.dt)
    return (
        f"The drift goes. The energy wobbles between **{energy.min():.4f}** and **{energy.max():.4f}** for ever. "
        f"Theory says {least:.4f} to {most:.4f}. The state now runs round a slightly tilted ellipse, which closes on "
        f"itself. That costs no extra work, so many physics engines do it. RK4 ends at "
        f"**{rk4.metrics['energy_ratio']:.8f}**, but it works out the force four times a step."
    )


def _too_long(fine: IntegratorRun, explicit: IntegratorRun, semi: IntegratorRun, rk4: IntegratorRun) -> str:
    first, second, third = (run.metrics["step_limit_ms"] for run in (explicit, semi, rk4))
    growth = theory.error_growth("explicit", explicit.params.dt)
    return (
        f"At **{first:.1f} ms** with explicit Euler, **{second:.1f} ms** with semi-implicit and **{third:.1f} ms** "
        f"with RK4. Past that, each correction overshoots by more than the error that it was meant to remove. With "
        f"explicit Euler at {explicit.params.dt_ms:g} ms, the error grows {100 * (growth - 1):.0f} % a step. The gains "
        f"are not to blame: at {fine.params.dt_ms:g} ms the same loop settles at once. A long step also slows the "
        f"controller, which is why even RK4 fails. So when a simulation blows up, shorten the step before you retune."
    )


def _slow_frames(slow: IntegratorRun, headless: IntegratorRun) -> str:
    params = slow.params
    physics, _ = theory.loads(params)
    return (
        f"Anything over **{theory.affordable_frame_ms(params):.1f} ms** a frame. Physics takes {physics:.2f} s of each "
        f"second, which leaves {1 - physics:.2f} s for {params.render_hz:g} frames. At {params.render_ms:g} ms a frame "
        f"the real-time factor is **{slow.metrics['real_time_factor']:.2f}**. Headless, it is "
        f"**{headless.metrics['real_time_factor']:.1f}**. The spring and the drone move exactly as before: a slow "
        f"computer changes how long you wait, not the answer."
    )


EXPERIMENTS = (
    Experiment(
        "Nothing pushes this spring, yet it swings ever wider. Does half the time step cure it?",
        {"10 ms": {}, "5 ms": {"dt_ms": 5}},
        _halved_step,
    ),
    Experiment(
        "Semi-implicit Euler updates the speed first, then moves with the new speed. What happens to the energy?",
        {"Semi-implicit": {"method": "semi-implicit"}, "RK4": {"method": "rk4"}},
        _swapped_lines,
    ),
    Experiment(
        "Raise Δt and watch the drone. Where does its attitude loop blow up, and are the gains to blame?",
        {
            "4 ms": {"dt_ms": 4},
            "Explicit, 42 ms": {"dt_ms": 42},
            "Semi-implicit, 50 ms": {"method": "semi-implicit", "dt_ms": 50},
            "RK4, 80.5 ms": {"method": "rk4", "dt_ms": 80.5},
        },
        _too_long,
    ),
    Experiment(
        "How costly may a frame be before the simulator falls behind the clock? What does going headless win?",
        {"20 ms a frame": {"render_ms": 20}, "Headless": {"render_ms": 20, "headless": True}},
        _slow_frames,
    ),
)
