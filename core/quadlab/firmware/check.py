"""The one check of a firmware's numbers: in hover, at high throttle, at the peak D and on every plausible craft."""

import itertools
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from quadlab.analysis.margins import Margins
from quadlab.base.result import Finding, Verdict, texts
from quadlab.firmware.codes import Code
from quadlab.firmware.convert import Conversion
from quadlab.firmware.loops import ByLoop, failing, margins_of
from quadlab.firmware.plausible import Plausible, explanation, survey
from quadlab.firmware.releases.release import FirmwareGains
from quadlab.model.names import Loop

HIGH_THROTTLE = 0.8
# Below these (degrees, dB) a margin is thin. They are lower than a design would aim for, since stock tunes have 35°.
THIN_IN_HOVER = (30.0, 6.0)
THIN_AT_HIGH_THROTTLE = (15.0, 2.0)
IN_HOVER, AT_PEAK_D, ON_A_FULL_PACK = "in hover", "at the peak D of sharp moves", "on a full pack"
AT_HIGH_THROTTLE = f"at {100 * HIGH_THROTTLE:.0f} % throttle"
SAID_BY_THE_VERDICT = (Code.UNSTABLE_IN_HOVER, Code.MODEL_IN_DOUBT)
ENOUGH_STABLE = 0.9  # of the plausible craft. The sample reaches far enough for a tune that flies well to lose a few.


class MarginCheck(NamedTuple):
    hover: ByLoop
    high_throttle: Mapping[Loop, Margins] = {}  # rate and angle loops only
    peak_d: Mapping[Loop, Margins] = {}  # the same in hover, if D rises in sharp moves
    full_pack: Mapping[Loop, Margins] = {}  # the same in hover, if a log was flown on less
    plausible: Plausible | None = None
    doubt: str = ""  # of the model, where it condemns gains that a craft flies on
    unjudged: frozenset[str] = frozenset()  # the axes whose margins rest on a gain that is not known, and go unsaid

    def judged(self, loops: Mapping[Loop, Margins]) -> ByLoop:
        return {loop: one for loop, one in loops.items() if loop.axis not in self.unjudged}

    @property
    def worst_case(self) -> ByLoop:
        return self.plausible.worst if self.plausible else {}

    @property
    def findings(self) -> list[Finding]:
        """One for each kind of trouble in each place."""
        hover = self.judged(self.hover)
        found, told = _troubles(IN_HOVER, hover, THIN_IN_HOVER, Code.UNSTABLE_IN_HOVER), failing(hover)
        thin = [name for name, one in self.hover.items() if not one.meets(*THIN_IN_HOVER)]
        for place, loops, limits in (
            (AT_HIGH_THROTTLE, self.high_throttle, THIN_AT_HIGH_THROTTLE),
            (AT_PEAK_D, self.peak_d, THIN_IN_HOVER),
            (ON_A_FULL_PACK, self.full_pack, THIN_IN_HOVER),
        ):  # What hover has shown needs no second telling.
            news = {
                name: one
                for name, one in self.judged(loops).items()
                if name not in told and (name not in thin or not one.stable or limits != THIN_IN_HOVER)
            }
            found += _troubles(place, news, limits, Code.UNSTABLE)
        if self.plausible and self.plausible.stable_share < ENOUGH_STABLE and not told and not self.unjudged:
            found.append(Finding(Code.FEW_PLAUSIBLE, "warn", self.plausible.sentence))
        return found + ([Finding(Code.MODEL_IN_DOUBT, "warn", self.doubt)] if self.doubt else [])

    @property
    def warnings(self) -> list[str]:
        return texts(self.findings)

    @property
    def verdict(self) -> Verdict:
        share = f" {self.plausible.sentence}" if self.plausible and not self.unjudged else ""
        if (reason := instability(self.judged(self.hover))) and self.plausible and self.doubt:
            return Verdict("warn", f"Unstable in the model: {reason}. {self.plausible.share_sentence} {self.doubt}")
        if reason:
            return Verdict("bad", f"Unstable in hover: {reason}.{share}")
        name = min(self.judged(self.hover), key=lambda one: self.hover[one].rank)
        least = f"Stable in hover. The least phase margin is in {described(self.hover, [name])}."
        if self.findings:
            return Verdict("warn", f"{least} Read the warnings before you fly.")
        return Verdict("good", least + share)

    def verdict_with(self, findings: Iterable[Finding]) -> Verdict:
        """The same, but not a good one if any of these is more than a note."""
        level, text = self.verdict
        return Verdict("warn" if level == "good" and any(one.level != "note" for one in findings) else level, text)


def check(conversion: Conversion, numbers: FirmwareGains, peaks: FirmwareGains | None = None) -> MarginCheck:
    """`peaks` are the gains that rise in sharp moves, at their highest."""
    attitude = {slot: numbers[slot] for slot in conversion.factors}
    pulling = conversion.at_speed(conversion.release.speed(conversion.setup, HIGH_THROTTLE))
    return MarginCheck(
        hover=margins_of(conversion, numbers),
        high_throttle=margins_of(pulling, attitude),
        peak_d=margins_of(conversion, {**attitude, **peaks}) if peaks else {},
        full_pack={} if (full := conversion.on_a_full_pack()) is conversion else margins_of(full, attitude),
        plausible=survey(conversion, numbers),
    )


def with_doubt(checked: MarginCheck, conversion: Conversion, numbers: FirmwareGains) -> MarginCheck:
    """For the gains that a craft has. If the model finds them unstable and might be wrong in that, say so."""
    if not (failing(checked.hover) and checked.plausible and checked.plausible.stable_share):
        return checked
    why = explanation(conversion, numbers, checked.plausible)
    return checked._replace(doubt=f"If the craft flies on these gains, it is the model that is in doubt. {why}")


def instability(loops: ByLoop) -> str | None:
    """Which loops cannot fly, in words."""
    names = failing(loops)
    return described(loops, names) if names else None


def _troubles(place: str, loops: ByLoop, limits: tuple[float, float], if_unstable: Code) -> list[Finding]:
    unstable = failing(loops)
    thin = [name for name, one in loops.items() if one.stable and not one.meets(*limits) and name not in unstable]
    kinds = ((if_unstable, "Unstable", unstable), (Code.THIN_MARGINS, "Thin margins", thin))
    return [
        Finding(code, "warn", f"{word} {place}: {described(loops, names)}.") for code, word, names in kinds if names
    ]


def described(loops: Mapping[Loop, Margins], names: list[Loop]) -> str:
    """Some loops with their margins, in words."""

    def figures(name: Loop) -> str:
        margins = loops[name]
        if margins.phase_margin_deg is None:
            return "no feedback" if margins.stable else "far too much gain"
        phase, gain_db = f"{margins.phase_margin_deg:.0f}°", margins.least_gain_margin_db
        return phase if gain_db is None else f"{phase}, {gain_db:.1f} dB"

    alike = itertools.groupby(names, figures)
    return ", ".join(f"{' and '.join(name.label.lower() for name in group)} ({text})" for text, group in alike)
