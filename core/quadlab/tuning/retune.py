"""The next tune of a craft that flies: one bounded step from its gains, where a step is clearly worth making."""

from collections.abc import Collection

from quadlab.analysis.cascade import close_cascade
from quadlab.analysis.margins import Margins
from quadlab.firmware.check import THIN_IN_HOVER
from quadlab.model.config import ControllerConfig
from quadlab.model.gains import AXES, Pid, significant
from quadlab.model.names import ANGLE_LOOPS, RATE_LOOPS, Axis, Group
from quadlab.tuning.problems import PLAIN, Attempt, Problems, Stock
from quadlab.tuning.styles import Style
from quadlab.tuning.tuner import AS_GOOD, Tuner, TunerResult

LEFT_ALONE = "left as flown"
FLOWN_IS_AS_GOOD = "the flown gains are as good"
MORE_ROOM = 0.07  # the least rise in the lesser margin that is worth a change, as a share of the style's
QUIETER = 0.9  # the most noise that a change for quiet's sake may leave


def retune(
    config: ControllerConfig, flown: Stock, style: Style, left_alone: Collection[str], fixed: Collection[Group]
) -> TunerResult:
    """`flown` has the craft's own gains, and bounds around them. The axes `left_alone` and `fixed` groups stay."""
    return _Retuner(Problems(config, flown, style), left_alone, fixed).run()._replace(is_step=True)


class _Retuner(Tuner):
    attempts = (Attempt(True, False), Attempt(False, False))

    def __init__(self, problems: Problems, left_alone: Collection[str], fixed: Collection[Group]) -> None:
        super().__init__(problems)
        self.left_alone, self.fixed = left_alone, fixed
        self.is_measured = problems.config.vehicle.flown is not None

    def yaw(self) -> None:
        self._step(Axis.YAW)

    def tilt(self) -> None:
        """Each axis steps from its own angle gain."""
        reasons = [self._step(axis) for axis in AXES[:2]]
        self.held_by[Group.ANGLE] = list(dict.fromkeys(why for one in reasons for why in one))

    def position(self) -> None:
        if Group.POSITION in self.fixed:
            self._keep([Group.POSITION], LEFT_ALONE)
        else:
            super().position()

    def altitude(self) -> None:
        if Group.ALTITUDE in self.fixed:
            self._keep([Group.ALTITUDE], LEFT_ALONE)
        else:
            super().altitude()

    def failure(self) -> str:
        """A step toward the limits is worth having even where one step cannot reach them."""
        return ""

    def _step(self, axis: str) -> list[str]:
        """Returns what holds the axis's angle gain back."""
        flown, groups = self.problems.stock, [RATE_LOOPS[axis].group, ANGLE_LOOPS[axis].group]
        pid, angle = flown.gains.pid(axis), significant(flown.angles[axis], 6)
        if axis in self.left_alone or not angle or (axis == Axis.YAW and pid[2]):  # The tuner has no yaw D.
            why = LEFT_ALONE
        else:
            self.held_by[groups[1]] = [LEFT_ALONE]
            self._attitude(axis, self.attempts, angle if groups[1] in self.fixed else None)
            if self.is_measured:
                self._hold_the_noise(axis)
            if self._is_clearly_better(axis, (pid, angle), (self.gains.pid(axis), self.angles[axis])):
                return self.held_by[groups[1]]
            why = FLOWN_IS_AS_GOOD
            self.kept.add(groups[0])
        self._keep(groups, why)
        self._set_angle(axis, angle)
        return [why]

    def _hold_the_noise(self, axis: str) -> None:
        """Gains that only come near the limits may pass any of them. On a real craft, noise must not be the one."""
        problems, (kp, ki, kd) = self.problems, self.gains.pid(axis)
        most, least_d = (
            problems.most_noise(axis, PLAIN, self.gains),
            problems.stock.ranges[RATE_LOOPS[axis].slots[2]].low,
        )
        for _ in range(100):
            if problems.nominal.gyro_noise(axis, (kp, ki, kd)) <= most:
                break
            kp, ki, kd = (kp, ki, 0.99 * kd) if 0.99 * kd > least_d else (0.99 * kp, 0.99 * ki, kd)
        self.gains = self.gains.with_pid(axis, *(significant(one, 6) for one in (kp, ki, kd)))

    def _margins(self, axis: str, pid: Pid, angle: float) -> list[Margins]:
        return [one.margins for one in close_cascade(self.problems.nominal, axis, pid, float(angle)).nested]

    def _is_clearly_better(self, axis: str, old: tuple[Pid, float], new: tuple[Pid, float]) -> bool:
        """With more margin where there was too little, or stiffer or quieter with no less margin than is wanted."""
        problems, style = self.problems, self.problems.style
        before, after = self._margins(axis, *old), self._margins(axis, *new)

        def room(loops: list[Margins]) -> float:
            """The least of the margins, as a share of the style's."""
            return min(
                min(one.rank / style.phase_deg, (one.least_gain_margin_db or style.gain_db * 2) / style.gain_db)
                for one in loops
            )

        # A guessed model cannot tell a good margin from a fair one.
        sound = (style.phase_deg, style.gain_db) if self.is_measured else THIN_IN_HOVER
        if not all(one.meets(*sound) for one in before) and room(after) > room(before) + MORE_ROOM:
            return True
        is_stiffer = problems.attitude_error(axis, *new) < AS_GOOD * problems.attitude_error(axis, *old)
        # On a guessed model, stiffness is no reason to change a loop that flies, unless the style asks for more.
        is_stiffer = is_stiffer and (self.is_measured or style.noise > 1)
        is_quieter = problems.nominal.gyro_noise(axis, new[0]) < QUIETER * problems.stock.noise[axis]
        return room(after) >= min(room(before), 1) and (is_quieter if style.noise < 1 else is_stiffer)
