"""Which settings a log was flown on, where they were changed while it ran."""

import itertools
import math

import numpy as np

from quadlab.firmware.files.reading import ParsedConfig
from quadlab.firmware.releases.release import RATE_SLOTS, Release
from quadlab.logs.flight import Flight
from quadlab.logs.track import Track

MOST_STRETCHES = 200  # Beyond that many changes, the rest of the flight is left out.
_OF_THE_CONTROLLER = ("dterm_", "yaw_lowpass", "tpa_", "IMU_DGYRO", "MC_", "ATC_")  # how those settings' names start


def plant_settings(release: Release) -> list[str]:
    """Those that change the response from the output to the logged gyro: its filters, and the thrust curve."""
    return [one.name for one in release.others if not one.name.startswith(_OF_THE_CONTROLLER)]


def flown_stretches(flight: Flight, track: Track) -> tuple[ParsedConfig, Track, Track]:
    """The settings that were flown for longest, the track while they held, and the track while their plant did."""
    assert flight.settings
    release = flight.settings.release
    names = {one.name for one in release.others} | {name for slot in RATE_SLOTS for name in release.names_of(slot)}
    changes = [one for one in flight.changes if one.name in names]
    edges = [-math.inf, *sorted({one.time for one in changes}), math.inf][: MOST_STRETCHES + 1]
    spans = list(itertools.pairwise(edges))
    first = {name: flight.settings.values.get(name) for name in names}
    states = [
        first | {one.name: one.text and float(one.text) for one in changes if one.time <= start} for start, _ in spans
    ]
    flown = np.diff(np.append(0, np.cumsum(track.usable))[np.searchsorted(track.time, edges)])
    totals = [sum(time for time, other in zip(flown, states, strict=True) if other == one) for one in states]
    best = int(np.argmax(totals))

    def alike(in_names: list[str]) -> Track:
        same = (all(one[name] == states[best][name] for name in in_names) for one in states)
        return track.during(itertools.compress(spans, same))

    settings = flight.settings_at(spans[best][0])
    assert settings
    return settings, alike([*names]), alike(plant_settings(release))
