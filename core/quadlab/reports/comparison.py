"""Several flights side by side: which settings differ, which flight was best at what, and what is only scatter."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from quadlab.base.result import NO_VALUE, listed
from quadlab.firmware.files.writing import shown
from quadlab.model.gains import AXES
from quadlab.reports.flown import differences
from quadlab.reports.log import LogReport

# How far two flights on one tune differ. Noise's is a share of the larger. docs/logs.md has the evidence.
NOISE_SCATTER, HALF_STEP_SCATTER_MS, OVERSHOOT_SCATTER_PCT, LEAST_PHASE_SCATTER_DEG = 0.25, 2.0, 10.0, 5.0


class Contest(NamedTuple):
    """One figure of every flight. Flights count from 1."""

    code: str
    label: str
    best_at: str
    form: str
    values: list[float | None]
    best: int
    within_scatter: list[int]  # the other flights that cannot be told from the best

    @property
    def cells(self) -> list[str]:
        return [NO_VALUE if one is None else self.form.format(one) for one in self.values]

    @property
    def is_decided(self) -> bool:
        return len(self.within_scatter) + 1 < sum(one is not None for one in self.values)

    @property
    def outcome(self) -> str:
        if not self.is_decided:
            return "within the scatter"
        tied = sorted([self.best, *self.within_scatter])
        return (
            f"flights {listed(map(str, tied))}, within their scatter" if self.within_scatter else f"flight {self.best}"
        )


@dataclass(frozen=True, eq=False)
class Comparison:
    reports: Sequence[LogReport]

    @cached_property
    def settings(self) -> dict[str, list[object]]:
        return differences([one.found.settings for one in self.reports])

    @cached_property
    def contests(self) -> list[Contest]:
        noises = [one.motor_noise_pct for one in self.reports]
        found = [
            _contest(
                ("motor_noise_pct", "Motor noise", "least motor noise", "{:.2f} %"),
                noises,
                lambda _, other: NOISE_SCATTER * (noises[other] or 0),
            )
        ]
        for axis in AXES:
            found += self._of_an_axis(axis)
        return [one for one in found if one]

    def _of_an_axis(self, axis: str) -> list[Contest | None]:
        name, steps = axis.capitalize(), [one.step(axis) if axis in one.found.fits else None for one in self.reports]

        def phase_scatter(*places: int) -> float:
            # Flights differ by twice the spread within one, and each of the two has its own.
            spreads = (self.reports[place].phase_spreads_deg[axis] for place in places)
            return max(2 * math.hypot(*spreads), LEAST_PHASE_SCATTER_DEG)

        found = [
            _contest(
                (f"{axis}_phase_margin_deg", f"{name} phase margin", f"most {axis} margin", "{:.0f}°"),
                [one.margins[axis].phase_margin_deg if axis in one.margins else None for one in self.reports],
                phase_scatter,
                sign=-1,
            ),
            _contest(
                (f"{axis}_half_step_ms", f"{name}, time to half a step", f"quickest {axis}", "{:.0f} ms"),
                [1000 * one.half_time_s if one and one.half_time_s else None for one in steps],
                lambda *_: HALF_STEP_SCATTER_MS,
            ),
            _contest(
                (f"{axis}_overshoot_pct", f"{name} overshoot", f"least {axis} overshoot", "{:.0f} %"),
                [one.overshoot_pct if one else None for one in steps],
                lambda *_: OVERSHOOT_SCATTER_PCT,
            ),
        ]
        return found[:1] if axis == "yaw" else found

    @property
    def sentences(self) -> list[str]:
        """What a pilot takes away."""
        said, wins = [], dict[int, list[str]]()
        if not all(one.found.is_of_the_same_craft(self.reports[-1].found) for one in self.reports):
            said.append("These logs name different craft or boards, so only those of the latest one are pooled.")
        for one in self.contests:
            for flight in (one.best, *one.within_scatter) if one.is_decided else ():
                wins.setdefault(flight, []).append(one.best_at + " (shared)" * bool(one.within_scatter))
        said += [f"Flight {flight} has the {listed(wins[flight])}." for flight in sorted(wins)]
        if not self.contests:
            return [*said, "These flights have no figure in common to compare."]
        if undecided := sum(not one.is_decided for one in self.contests):
            which = "Every" if undecided == len(self.contests) else "Every other"
            said.append(f"{which} difference is within the scatter between flights on one tune.")
        return said

    def table(self) -> list[list[str]]:
        """A header, the figures with who was best, and the settings that differ."""
        rows = [[one.label, *one.cells, one.outcome] for one in self.contests]
        rows += [
            [name, *(NO_VALUE if one is None else shown(one) for one in row), ""] for name, row in self.settings.items()
        ]
        return [["Flight", *(str(number) for number in range(1, len(self.reports) + 1)), "Best"], *rows]

    def as_json(self) -> dict[str, Any]:
        figures = {
            one.code: {"values": one.values, "best": one.best, "within_scatter": one.within_scatter}
            for one in self.contests
        }
        return {"settings": self.settings, "figures": figures, "text": self.sentences}


def _contest(
    names: tuple[str, str, str, str], values: list[float | None], scatter: Callable[[int, int], float], sign: int = 1
) -> Contest | None:
    """The lowest value wins, or with a negative `sign` the highest. None unless two flights have one."""
    known = {place: sign * one for place, one in enumerate(values) if one is not None}
    if len(known) < 2:
        return None
    best = min(known, key=known.__getitem__)
    near = [place + 1 for place, one in known.items() if place != best and one - known[best] <= scatter(best, place)]
    return Contest(*names, values, best + 1, near)
