"""What makes a loop unfit to fly, and so holds a file back."""

from collections.abc import Collection, Mapping

from quadlab.analysis.margins import Margins, Status
from quadlab.base.result import listed
from quadlab.firmware.check import AT_HIGH_THROTTLE, AT_PEAK_D, IN_HOVER, ON_A_FULL_PACK, MarginCheck, described
from quadlab.firmware.loops import failing
from quadlab.model.names import Loop

LEAST_IN_HOVER = (15.0, 2.0)  # degrees and dB
LEAST_SHARE = 0.5  # of the plausible craft
_ELSEWHERE = (AT_HIGH_THROTTLE, AT_PEAK_D, ON_A_FULL_PACK)
# A loop that loses less than these is as it was.
_SAME_DEG, _SAME_DB, _SAME_SHARE = 1.0, 0.3, 0.02


def unfit(check: MarginCheck) -> list[Loop]:
    """The loops that are unstable anywhere, nearly so in hover, or unstable on most of the plausible craft."""
    found = {loop for loops in _by_cause(check) for loop in loops}
    return [loop for loop in Loop if loop in found]


def why_unfit(check: MarginCheck, loops: Collection[Loop]) -> str:
    """The first cause that applies to each of these loops, as words that follow "because"."""
    left, said = {*loops}, []
    for causes, place in zip(_by_cause(check), (IN_HOVER, "", *_ELSEWHERE, None), strict=True):
        names = [loop for loop in causes if loop in left]
        left -= {*names}
        if names and place:
            said.append(f"it is unstable {place}: {described(_places(check)[place], names)}")
        elif names and place is not None:
            said.append(f"it is too near oscillation in hover: {described(check.hover, names)}")
        elif names:
            words = listed(loop.label.lower() for loop in names)
            said.append(f"it is unstable on over half of the plausible craft, in {words}")
    if left:
        words = listed(loop.label.lower() for loop in Loop if loop in left)
        said.append(f"it raises a gain of {words}, which cannot be judged around an unstable loop")
    return "; ".join(said)


def is_no_worse(loop: Loop, before: MarginCheck, after: MarginCheck) -> bool:
    """Whether a loop that is unfit was so already, and has lost nothing where it is unfit."""
    if before.hover[loop].status is Status.AROUND_UNSTABLE:
        return True
    if loop not in unfit(before):
        return False
    *by_margins, by_share = (loop in loops for loops in _by_cause(after))
    places = (IN_HOVER, IN_HOVER, *_ELSEWHERE)
    pairs = (
        (_places(before)[place].get(loop, before.hover[loop]), _places(after)[place][loop])
        for place, applies in zip(places, by_margins, strict=True)
        if applies
    )
    keeps_its_share = not by_share or _share(after, loop) >= _share(before, loop) - _SAME_SHARE
    return keeps_its_share and all(_keeps(*pair) for pair in pairs)


def _keeps(old: Margins, new: Margins) -> bool:
    if old.status is Status.AROUND_UNSTABLE or (new.status is Status.STABLE and not old.stable):
        return True
    old_db, new_db = old.least_gain_margin_db, new.least_gain_margin_db
    keeps_gain_margin = new_db is None or new_db >= min(LEAST_IN_HOVER[1], (old_db or LEAST_IN_HOVER[1]) - _SAME_DB)
    return keeps_gain_margin and (new.rank > old.rank - _SAME_DEG or new.rank >= LEAST_IN_HOVER[0])


def _places(check: MarginCheck) -> dict[str, Mapping[Loop, Margins]]:
    return {IN_HOVER: check.hover} | dict(
        zip(_ELSEWHERE, (check.high_throttle, check.peak_d, check.full_pack), strict=True)
    )


def _share(check: MarginCheck, loop: Loop) -> float:
    return check.plausible.shares[loop] if check.plausible else 1.0


def _by_cause(check: MarginCheck) -> tuple[list[Loop], ...]:
    """The loops that are unstable in hover, nearly so, unstable in each of the other places, and on most craft."""
    judged = {loop: one for loop, one in check.hover.items() if one.status is Status.STABLE}
    rare = [loop for loop in judged if _share(check, loop) < LEAST_SHARE]
    return (
        failing(check.hover),
        [loop for loop, one in judged.items() if not one.meets(*LEAST_IN_HOVER)],
        *(failing(_places(check)[place]) for place in _ELSEWHERE),
        [loop for loop in rare if not {*loop.inside} & {*rare}],  # An inner loop takes those around it along.
    )
