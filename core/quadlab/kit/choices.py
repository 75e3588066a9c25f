"""What each part in a slot would change: whether it fits, and the grams, minutes and dollars."""

from typing import NamedTuple

from quadlab.kit.assembly import Assembly
from quadlab.kit.bill import make_bill
from quadlab.kit.catalogue import Part
from quadlab.kit.checks import trial, trials
from quadlab.kit.compatibility import LEVELS, Check
from quadlab.kit.kit import Kit
from quadlab.kit.specs import SLOTS


class Option(NamedTuple):
    """Each change is from the kit as it is, and None if it is not known."""

    part: Part
    objection: Check | None
    grams: float | None
    minutes: float | None
    usd: float | None

    @property
    def level(self) -> str:
        return self.objection.level if self.objection else "ok"


def options(kit: Kit, slot: str) -> list[Option]:
    """Those that fit come first."""
    now, minutes, found = Assembly(kit), trial(kit).hover_min, []
    grams, usd = _grams(now), make_bill(now).total_usd()
    for tried in trials(kit, slot):
        part, then = tried.part, Assembly(kit.changed(kit.fitting(tried.part)))
        bill, hover = make_bill(then), tried.result.hover_min
        is_priced = all(line.total_usd is not None for line in bill.lines if line.part is part)
        found.append(
            Option(
                part,
                tried.objection,
                _grams(then) - grams if then.mass_g(part) is not None else None,
                # A weighed mass stays as it is whatever is swapped, so it would hide the part's effect.
                hover - minutes if hover and minutes and not kit.weighed_g else None,
                bill.total_usd() - usd if is_priced else None,
            )
        )
    return sorted(found, key=lambda one: (-LEVELS.index(one.level), one.part.name.casefold()))


def _grams(assembly: Assembly) -> float:
    return sum(assembly.needed(one) * (assembly.mass_g(one) or 0) for one in assembly.parts if SLOTS[one.slot].flies)
