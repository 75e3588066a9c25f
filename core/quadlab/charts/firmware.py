"""Step responses of a firmware's tunes, one over the other."""

from collections.abc import Mapping

import numpy as np

from quadlab.analysis.step import SETTLING_BAND
from quadlab.charts.figure import Figure, axis, figure, rule, stride, trace
from quadlab.firmware.check import step_responses
from quadlab.firmware.convert import Conversion
from quadlab.firmware.release import ANGLE_SLOTS, FirmwareGains

STYLES = {"stock": ("target", "dash"), "current": ("second", "dot"), "new": ("actual", "solid")}
LONGEST_S = (1.5, 4.0)  # for the rate and for the angle


def step_figures(conversion: Conversion, tunes: Mapping[str, FirmwareGains], about: str) -> list[Figure]:
    """The rate's and the angle's response about one axis. `tunes` are named as in STYLES."""
    needed = {slot for slot in conversion.factors if slot.startswith(about) or slot == ANGLE_SLOTS[about]}
    tunes = {name: numbers for name, numbers in tunes.items() if needed <= numbers.keys()}  # A file may be partial.
    found = {name: step_responses(conversion, numbers, about) for name, numbers in tunes.items()}
    titles = [f"{about.capitalize()} rate", "Heading" if about == "yaw" else f"{about.capitalize()} angle"]
    figures = []
    for level, title in enumerate(titles if ANGLE_SLOTS[about] in conversion.factors else titles[:1]):
        stable = {name: (time, steps[level]) for name, (time, steps) in found.items() if level < len(steps)}
        unsettled = [time[np.abs(step - 1) > SETTLING_BAND][-1] for time, step in stable.values()]
        until = min(1.4 * max(unsettled, default=1.0), LONGEST_S[level])
        data = []
        for name in tunes:
            if name in stable:
                time, step = stable[name]
                shown = slice(0, count := int(np.searchsorted(time, until)) + 1, stride(count))
                data.append(trace(1000 * time[shown], step[shown], name, *STYLES[name], showlegend=True))
            else:
                data.append(trace([None], [None], f"{name}: unstable, not drawn", *STYLES[name], showlegend=True))
        figures.append(
            figure(
                f"{title} after a step",
                data,
                axis("Time (ms)", range=[0, 1000 * until]),
                axis("Share of the step"),
                shapes=[rule("target", y=1)],
            )
        )
    return figures
