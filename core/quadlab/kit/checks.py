"""All the checks of a kit, the part that would mend each, and which other parts would fit."""

import math
from dataclasses import replace
from typing import NamedTuple

from quadlab.base.cache import cached
from quadlab.base.result import listed
from quadlab.kit.assembly import Assembly
from quadlab.kit.catalogue import Part, builds
from quadlab.kit.compatibility import LEVELS, Check, fit_checks
from quadlab.kit.kit import Kit
from quadlab.kit.performance import Performance, predict
from quadlab.kit.ratings import limit_checks
from quadlab.kit.specs import SLOTS

_NO_ONE_PARTS_FAULT = ("radio-region", "plug-current", "legal-mass")


def run_checks(assembly: Assembly, figures: Performance | None) -> list[Check]:
    """Run every check of a kit, and return the results with the worst first."""
    found = [*fit_checks(assembly), *limit_checks(assembly, figures)]
    return sorted(found, key=lambda check: LEVELS.index(check.level))


def blocks(checks: list[Check]) -> list[Check]:
    return [check for check in checks if check.level == "block"]


class Remedy(NamedTuple):
    part: Part
    breaks: tuple[str, ...]  # titles of the checks that it would block in turn

    @property
    def text(self) -> str:
        return self.part.name + (f" (which then fails on {listed(self.breaks)})" if self.breaks else "")


class Trial(NamedTuple):
    """The kit once this part is in it."""

    part: Part
    failed: tuple[Check, ...]
    passed: frozenset[str]  # rules
    thrust_g: float  # one motor's; 0 if it is not known

    @property
    def objection(self) -> Check | None:
        """The worst thing to be said against the part itself."""
        slot = self.part.slot
        for check in self.failed:
            blamed = check.slots if check.level == "block" else check.slots[:1]
            if slot in blamed and check.rule not in _NO_ONE_PARTS_FAULT and not check.rule.startswith("slot-"):
                return check
        return None


def trials(kit: Kit, slot: str) -> tuple[Trial, ...]:
    """Each part that could go in the slot, tried with the rest of the kit."""
    return _trials(replace(kit, owned=(), quantity=(), price=()), slot)


@cached(megabytes=6)
def _trials(kit: Kit, slot: str) -> tuple[Trial, ...]:
    return tuple(_trial(replace(kit, **kit.fitting(part)), part) for part in kit.choices(slot))


def _trial(kit: Kit, part: Part) -> Trial:
    assembly = Assembly(kit)
    figures = predict(assembly)
    checks = run_checks(assembly, figures)
    failed = tuple(check for check in checks if check.level != "ok")
    passed = frozenset(check.rule for check in checks if check.level == "ok")
    return Trial(part, failed, passed, figures.max_thrust_per_motor_g.value if figures else 0.0)


def remedy(kit: Kit, check: Check, checks: list[Check], figures: Performance | None) -> Remedy | None:
    """The one part that mends the check and does least harm elsewhere.

    A part that mends a block may cause another. One that mends a warning must add no failed check, and must keep
    85 % of the thrust.
    """
    if check.level not in ("block", "warn"):
        return None
    before = {(one.rule, one.level) for one in checks}
    least_thrust = 0.85 * figures.max_thrust_per_motor_g.value if figures else 0.0
    options = []
    for order, slot in enumerate(check.slots):
        for part, failed, passed, thrust in trials(kit, slot):
            new = [one for one in failed if (one.rule, one.level) not in before]
            left = [one.level for one in failed if one.rule == check.rule]
            mended = not left and (check.rule in passed or check.rule.startswith("slot-"))
            harmless = not new and thrust >= least_thrust
            if (mended or left == ["warn"]) if check.level == "block" else (mended and harmless):
                breaks = tuple(dict.fromkeys(one.title for one in blocks(new)))
                each = part.get("price_usd", math.inf) / part.get("pack", 1)
                rank = (len(breaks), len(left), order, len(blocks(list(failed))), -_kinship(kit, part), len(new), each)
                options.append((rank, Remedy(part, breaks)))
    return min(options, key=lambda option: option[0])[1] if options else None


def _kinship(kit: Kit, part: Part) -> int:
    """How many of the kit's parts some build puts with this one."""
    chosen = {name for slot in SLOTS for name in kit.ids(slot)}
    return max((len(chosen & set(one.parts)) for one in builds().values() if part.id in one.parts), default=0)
