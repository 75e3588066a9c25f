"""Fits one axis's plant, P(s) = G·(1 + Tz·s)·e^(−sT) / (s·(τs + 1)), to a flight's spectra.

In a closed loop the output also answers disturbances, so the plain ratio of rate to output is biased. The sticks know
nothing of those, and serve as an instrument: H = Σ w·Z*·Y / Σ w·Z*·U.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from quadlab.base.numeric import Array, Complex
from quadlab.logs.spectra import OVERLAP_VARIANCE, Spectra

FEWEST_BINS = 4
SIGNIFICANT = 8.0  # times the variance of independent windows. With their overlap, chance passes it once in 70.
MODEL_ERROR = 0.05  # at the lowest frequency. It grows with the square root of the frequency.
MOST_ERROR = 0.6  # of a measured value, as a share of it
REWEIGHINGS = 4
DRAWS, WINDOWS_IN_A_BLOCK, MOST_KEPT_BLOCKS = 30, 12, 24
LAG_RANGE_S, DELAY_RANGE_S, LEAD_RANGE_S = (0.003, 0.3), (0.0, 0.1), (0.002, 3.0)


class Model(NamedTuple):
    gain: float  # G: rad/s² per unit of the firmware's mixer output
    lag_s: float  # τ
    delay_s: float  # T, with the gyro's filters in it
    lead_s: float = 0.0  # Tz, on yaw only: speeding a rotor up twists the frame at once

    def response(self, hz: Any) -> Complex:
        s = 2j * np.pi * np.asarray(hz)
        return self.gain * (1 + self.lead_s * s) * np.exp(-s * self.delay_s) / (s * (self.lag_s * s + 1))


class Fit(NamedTuple):
    hz: Array  # the band in which the output responds to the sticks
    measured: Complex
    error: Array  # the standard error of each measured value, as a share of it
    scale: Array  # how far each may lie from the model: that error, and the model's own
    model: Model
    draws: tuple[Model, ...]  # from resampling the flight

    @property
    def misfit(self) -> float:
        """How far the usual measured value is from the model, as a share of it, beyond what its noise explains."""
        expected = self.model.response(self.hz)
        miss, noise = np.abs(self.measured / expected - 1), self.error * np.abs(self.measured / expected)
        return math.sqrt(max(0.0, np.median(miss) ** 2 - math.log(2) * np.median(noise) ** 2 / OVERLAP_VARIANCE))

    @property
    def spread(self) -> Model:
        """The standard deviation of each figure."""
        return Model(*np.std(self.draws, axis=0).tolist())

    def spread_at(self, hz: float) -> tuple[float, float]:
        """The standard deviation of the gain, as a share, and of the phase, in degrees."""
        logs = np.log([draw.response(hz) / self.model.response(hz) for draw in self.draws])
        return float(logs.real.std()), math.degrees(logs.imag.std())

    def scaled(self, factor: float) -> "Fit":
        model, *draws = (one._replace(gain=factor * one.gain) for one in (self.model, *self.draws))
        return self._replace(
            measured=factor * self.measured, scale=factor * self.scale, model=model, draws=tuple(draws)
        )


class Sums(NamedTuple):
    """All that a fit needs of a flight's weighted windows, by frequency. Those of several flights can be joined."""

    hz: Array
    turned: NDArray[Any]  # Σ w·Z*·Y, with a row for each block of windows
    pushed: NDArray[Any]  # Σ w·Z*·U, likewise
    asked: Array  # Σ w·|Z|²
    moments: Complex  # Σ |w·Z|²·a·b*, for a and b among Z, U and Y
    is_sweep: bool

    @staticmethod
    def of(spectra: Spectra, weights: Array) -> "Sums":
        instrument, blocks = weights * spectra.sticks.conj(), np.arange(0, len(weights), WINDOWS_IN_A_BLOCK)
        asked, pushed, turned = parts = [instrument * one for one in (spectra.sticks, spectra.output, spectra.rates)]
        moments = np.empty((3, 3, len(spectra.hz)), complex)
        for row, column in itertools.combinations_with_replacement(range(3), 2):
            moments[row, column] = np.einsum("wf,wf->f", parts[row], parts[column].conj())
            moments[column, row] = moments[row, column].conj()
        by_block = (np.add.reduceat(one, blocks) for one in (turned, pushed))
        return Sums(spectra.hz, next(by_block), next(by_block), asked.sum(axis=0).real, moments, spectra.is_sweep)

    @staticmethod
    def joined(several: Sequence["Sums"]) -> "Sums":
        band, first = slice(min(len(one.hz) for one in several)), several[0]
        turned = np.vstack([one.turned[:, band] for one in several], dtype=complex)
        pushed = np.vstack([one.pushed[:, band] for one in several], dtype=complex)
        asked = np.sum([one.asked[band] for one in several], axis=0)
        moments = np.sum([one.moments[..., band] for one in several], axis=0)
        return Sums(first.hz[band], turned, pushed, asked, moments, first.is_sweep)

    def scaled(self, factor: float) -> "Sums":
        """Those of a plant with this many times the gain."""
        units = np.array([1, 1 / factor, 1])
        return self._replace(pushed=self.pushed / factor, moments=self.moments * np.outer(units, units)[..., None])

    def compact(self) -> "Sums":
        """The same in less memory, to be kept. A long flight's blocks are merged."""
        edges = np.arange(0, len(self.turned), math.ceil(len(self.turned) / MOST_KEPT_BLOCKS))
        turned, pushed = (np.add.reduceat(one, edges).astype(np.complex64) for one in (self.turned, self.pushed))
        return self._replace(turned=turned, pushed=pushed)

    def scatter(self, sticks: Any, output: Any, rates: Any) -> Array:
        """Σ |w·Z*·(a·Z + b·U + c·Y)|² for these three factors: the variance of that sum, but for the overlap."""
        factors = np.array(np.broadcast_arrays(sticks, output, rates, self.hz)[:3])
        return np.maximum(np.einsum("if,ijf,jf->f", factors, self.moments, factors.conj()).real, 0)


def weighed(spectra: Spectra, has_lead: bool) -> tuple[Sums, Fit | None]:
    """A flight's sums, and its fit unless too few frequencies respond to the sticks."""
    weights, fit = np.ones((len(spectra.sticks), 1)), None
    for _ in range(REWEIGHINGS + 1):
        sums = Sums.of(spectra, weights)
        if (fit := _refitted(sums, has_lead, fit and fit.model)) is None:
            return sums, None
        if not spectra.is_sweep:  # A window counts for less the more of it the model cannot explain, as in prop wash.
            band = np.isin(spectra.hz, fit.hz)
            left = np.abs(spectra.rates[:, band] - fit.model.response(fit.hz) * spectra.output[:, band]) ** 2
            power = (left / (np.median(left, axis=0) + 1e-30)).mean(axis=1, keepdims=True)
            weights = 1 / (power + np.median(power) + 1e-30)
            weights /= np.median(weights)
    assert fit
    return sums, with_draws(sums, fit)


def fit_plant(sums: Sums, has_lead: bool) -> Fit | None:
    """The fit to windows that are weighed already, without its draws. None if too few frequencies respond."""
    fit = None
    for _ in range(REWEIGHINGS + 1):
        if (fit := _refitted(sums, has_lead, fit and fit.model)) is None:
            return None
    return fit


def _refitted(sums: Sums, has_lead: bool, model: Model | None) -> Fit | None:
    """One round of the fit. An earlier round's model tells the noise from the response."""
    count = _band(sums)
    if model is None:  # Until the windows are weighed, a few wild ones can hide the whole band.
        count = min(max(count, 2 * FEWEST_BINS), len(sums.hz))
    else:
        count = min(count, _clear_of_noise(sums, model.response(sums.hz)))
    pushed, turned = sums.pushed.sum(axis=0), sums.turned.sum(axis=0)
    # A sweep may start above the lowest frequency.
    inside = np.flatnonzero((pushed[:count] != 0) & (turned[:count] != 0))
    if len(inside) < FEWEST_BINS:
        return None
    ratio = turned / np.where(pushed, pushed, 1)
    expected = ratio if model is None else model.response(sums.hz)
    hz, measured = sums.hz[inside], ratio[inside]
    error = np.sqrt(OVERLAP_VARIANCE * sums.scatter(0, -expected, 1)[inside]) / np.abs(pushed[inside])
    scale = np.hypot(error, MODEL_ERROR * np.sqrt(hz / hz[0]) * np.abs(expected[inside]))
    model = _solve(hz, measured, scale, model or _first_guess(hz, measured, has_lead))
    return Fit(hz, measured, error / np.abs(measured), scale, model, ())


def with_draws(sums: Sums, fit: Fit) -> Fit:
    """The fit with the models that resampling its flight gives."""
    rng = np.random.default_rng(0)
    if sums.is_sweep:  # Each frequency is in one block only, so resampling would lose it. Its own error is drawn.
        resampled = fit.measured + fit.scale * rng.normal(size=(DRAWS, 2 * len(fit.hz))).view(complex)
    else:
        picks, inside = rng.integers(len(sums.turned), size=(DRAWS, len(sums.turned))), np.isin(sums.hz, fit.hz)
        turned, pushed = sums.turned[:, inside], sums.pushed[:, inside]
        resampled = np.array([turned[pick].sum(axis=0) / (pushed[pick].sum(axis=0) + 1e-30) for pick in picks])
    return fit._replace(draws=tuple(_solve(fit.hz, one, fit.scale, fit.model) for one in resampled))


def _band(sums: Sums) -> int:
    """How many frequencies, from the lowest, reach the end of the best stretch where the output follows the sticks.

    That stretch may start higher up: slow turns take so little output that gusts can hide it.
    """
    together = sums.pushed.sum(axis=0)
    chance = sums.scatter(-together / (sums.asked + 1e-30), 1, 0)
    score = np.cumsum([0, *np.where(np.abs(together) ** 2 > SIGNIFICANT * chance, 1, -1)])
    best = score - np.minimum.accumulate(score)
    return int(np.argmax(best)) if best.max() >= FEWEST_BINS else 0


def _clear_of_noise(sums: Sums, expected: Complex) -> int:
    """How many frequencies, from the lowest, until the craft's answer is lost in the gyro's noise for good."""
    noise = OVERLAP_VARIANCE * sums.scatter(0, -expected, 1)
    answer = np.abs(expected * sums.pushed.sum(axis=0)) ** 2
    clear = np.convolve(noise < MOST_ERROR**2 * answer, np.ones(5), "same") >= 3
    return int(np.flatnonzero(clear).max(initial=-1)) + 1


def _first_guess(hz: Array, measured: Complex, has_lead: bool) -> Model:
    shape = Model(1.0, 0.025, 0.005, 0.08 if has_lead else 0.0)
    return shape._replace(gain=float(np.median(np.abs(measured / shape.response(hz)))))


def _solve(hz: Array, measured: Complex, scale: Array, start: Model) -> Model:
    """The unknowns are log G, log τ, T in units of 10 ms, and log Tz if there is one."""
    count, s = 4 if start.lead_s else 3, 2j * np.pi * hz

    def model_at(x: Array) -> Model:
        return Model(math.exp(x[0]), math.exp(x[1]), float(x[2]) / 100, math.exp(x[3]) if count == 4 else 0.0)

    def misses(x: Array) -> Array:
        return ((model_at(x).response(hz) - measured) / scale).view(float)

    def slopes(x: Array) -> Array:
        model = model_at(x)
        lag, lead = model.lag_s * s, model.lead_s * s
        columns = np.array([s**0, -lag / (1 + lag), -s / 100, lead / (1 + lead)][:count])
        return (columns * model.response(hz) / scale).view(float).T

    bounds = np.array([(-20, 20), np.log(LAG_RANGE_S), np.multiply(100, DELAY_RANGE_S), np.log(LEAD_RANGE_S)][:count]).T
    x = [math.log(start.gain), math.log(start.lag_s), 100 * start.delay_s, math.log(start.lead_s or 1)][:count]
    found = least_squares(
        misses, np.clip(x, *bounds), slopes, bounds, loss="soft_l1", xtol=1e-4, ftol=1e-6, max_nfev=60
    )
    return model_at(found.x)
