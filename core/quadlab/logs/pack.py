"""The pack's voltage in a flight, and what it does to the craft's response."""

from typing import Any, NamedTuple

import numpy as np

from quadlab.logs.flight import Flight
from quadlab.logs.track import Track
from quadlab.model.vehicle import Vehicle

USUAL_CELLS = (1, 2, 3, 4, 6, 8, 12, 14, 16, 18, 24)
RESTING_V = (3.2, 4.4)  # of a cell that anybody would take off on
FULL_V = 4.1  # of a cell just after take-off, under the load of a hover
TREND_S, FAR_FALL = 2.0, 0.2  # A sound pack falls by less than this share in a flight, and its median will do.
LEAST_GAIN = 1.03  # A smaller rise is lost in the error of a fit.


class Pack(NamedTuple):
    cells: int  # in series, judged from the voltage unless the vehicle gives them
    volts: float  # the median in flight
    compensation: float  # the share of a fall in voltage that the firmware makes up for

    @property
    def cell_v(self) -> float:
        return self.volts / self.cells

    @property
    def gain_when_full(self) -> float:
        """The response on a full pack, over that in this flight.

        A rotor's speed goes with its command times the voltage. In hover that speed is given, so the thrust per unit
        of command goes with the voltage.
        """
        gain = float((FULL_V / self.cell_v) ** (1 - self.compensation))
        return round(gain, 2) if gain > LEAST_GAIN else 1.0


def running_down(flight: Flight, track: Track, pack: Pack | None) -> Any:
    """The voltage at each time over the pack's median, without the sag of single moves. 1 unless it falls far."""
    if not pack or not flight.signals or not (volts := flight.signals.volts):
        return 1.0
    seconds = np.arange(track.time[0], track.time[-1] + 1)
    around = np.interp(seconds[:, None] + np.linspace(-TREND_S, TREND_S, 21), volts.time, volts.values[0])
    trend = np.interp(track.time, seconds, np.median(around, axis=1) / pack.volts).clip(0.3, 2)
    return trend if np.ptp(trend[track.usable]) > FAR_FALL else 1.0


def pack_of(flight: Flight, track: Track, like: Vehicle) -> Pack | None:
    """None without a sensor that gives a credible voltage."""
    volts = flight.signals.volts if flight.signals else None
    if volts is None or not len(volts.time) or not track.usable.any():
        return None
    flying = float(np.median(np.interp(track.time[track.usable][::10], volts.time, volts.values[0])))
    resting = float(np.quantile(volts.values[0], 0.995))
    told = (like.battery.cells,) if like.battery else ()
    cells = next(
        (one for one in (*told, *USUAL_CELLS, *range(1, 25)) if RESTING_V[0] < resting / one < RESTING_V[1]), 0
    )
    return Pack(cells, flying, flight.compensation.share) if cells and flying > 0.6 * resting else None
