"""What a step should change on a measured craft, so that the next log can check it."""

from quadlab.base.result import Finding, listed
from quadlab.firmware.changes import Changes
from quadlab.firmware.codes import Code
from quadlab.firmware.convert import Conversion
from quadlab.firmware.files.reading import ParsedConfig
from quadlab.firmware.loops import margins_of, motor_noise
from quadlab.firmware.releases.release import ANGLE_SLOTS
from quadlab.firmware.responses import half_step_s
from quadlab.model.gains import AXES
from quadlab.model.measured import FILTER_ADVICE_HZ
from quadlab.model.names import RATE_LOOPS
from quadlab.tuning.styles import NOISY_STYLE, QUIET_STYLE, STYLES
from quadlab.workflow.tune import Tune

OF_A_STEP = (Code.EXPECTED, Code.NOISE_ALLOWED, Code.STILL_NOISY, Code.NO_ROOM, Code.CHECK_THE_PROFILE)
SAME_NOISE, SAME_MS = 0.03, 0.5
NOT_COOL = (
    "Sharp adds no noise until you say that the motors come down cool (--motors-cool in the command). Feel them "
    "straight after a hard flight: no log shows heat."
)


def about_a_measured_step(tune: Tune, changes: Changes, flown: ParsedConfig, is_the_tuners: bool) -> list[Finding]:
    """`flown` are the settings that the craft has now, which may be of another version than the changes."""
    after, measured = changes.after, changes.after.vehicle.flown
    assert measured
    before = changes.before if flown.release is after.release else Conversion(flown.release, flown.setup, after.vehicle)
    old, new = flown.release.numbers(before.setup), changes.flown
    noises = motor_noise(before, old), motor_noise(after, new)
    share, found = noises[1] / (noises[0] or 1), []
    if changes.values:
        axes = [axis for axis in measured.axes if axis not in flown.unjudged]
        parts = [
            _noise(share, noises if measured.noise else None),
            *_margins(before, after, axes),
            *_delay(before, after, axes),
        ]
        found += [Finding(Code.EXPECTED, "note", text) for text in parts]
    if is_the_tuners and tune.style == NOISY_STYLE and not tune.params.motors_cool:
        found.append(Finding(Code.NOISE_ALLOWED, "note", NOT_COOL))
    lowered = [axis for axis, loop in RATE_LOOPS.items() if new[loop.slots[0]] < old[loop.slots[0]]]
    lowered = [axis for axis in lowered if new.get(ANGLE_SLOTS[axis], 0) <= old.get(ANGLE_SLOTS[axis], 0)]
    if is_the_tuners and tune.style == NOISY_STYLE and lowered:
        text = (
            f"The flown tune has too little margin on {listed(lowered)} for more P. So P comes down there, and the "
            "craft will feel softer. Feedforward and rates sharpen the sticks without costing margin."
        )
        found.append(Finding(Code.NO_ROOM, "warn", text))
    if is_the_tuners and tune.style == QUIET_STYLE and share > STYLES[QUIET_STYLE].noise:
        is_slow = measured.noise and measured.noise.logged_hz < FILTER_ADVICE_HZ
        is_partial = len({*measured.axes} - flown.unjudged) < len(AXES)
        how = " A log that shows all three axes may allow one." if is_partial else ""
        how += " A log at 1 kHz would let the cut-offs come down too." if is_slow else ""
        aim = 100 * (1 - STYLES[QUIET_STYLE].noise)
        text = f"No step that keeps the margins takes {aim:.0f} % of the noise off.{how}"
        found.append(Finding(Code.STILL_NOISY, "warn", text))
    return found


def _noise(share: float, noises: tuple[float, float] | None) -> str:
    change = f"about {100 * abs(share - 1):.0f} % {'less' if share < 1 else 'more'}"
    change = f"{'about the same' if abs(share - 1) < SAME_NOISE else change} motor noise"
    if noises is None:
        return f"There should be {change}, if the gyro's noise is white."
    figures = f"{100 * noises[1]:.2f} %, against {100 * noises[0]:.2f} % now"
    return f"The next log should show {change}: {figures}. One flight can be a fifth off."


def _margins(before: Conversion, after: Conversion, axes: list[str]) -> list[str]:
    def phases(conversion: Conversion) -> str:
        loops = margins_of(conversion, conversion.release.numbers(conversion.setup))
        return listed(loops[RATE_LOOPS[axis]].phase_text for axis in axes)

    if not axes:
        return []
    said = [f"The phase margin on {listed(axes)} should be {phases(after)}, against {phases(before)} now."]
    if (full := after.on_a_full_pack()) is not after:
        more = 100 * (full.authority("roll") / after.authority("roll") - 1)
        said.append(
            f"These gains are made for a full pack. It gives about {more:.0f} % more gain, and margins of "
            f"{phases(full)}."
        )
    return said


def _delay(before: Conversion, after: Conversion, axes: list[str]) -> list[str]:
    old, new = (half_step_s(one, one.release.numbers(one.setup), axes[0]) if axes else None for one in (before, after))
    if old is None or new is None:
        return []
    later_ms = 1000 * (new - old)
    when = f"about {max(round(abs(later_ms)), 1)} ms {'later' if later_ms > 0 else 'sooner'}"
    return [
        f"The {axes[0]} rate should follow its setpoint {'as quickly as now' if abs(later_ms) < SAME_MS else when}."
    ]
