"""All the checks of a kit, and what they would say of it with other parts."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from quadlab.base.cache import cached
from quadlab.kit.assembly import Assembly
from quadlab.kit.catalogue import Part
from quadlab.kit.compatibility import LEVELS, Check, fit_checks
from quadlab.kit.kit import Kit
from quadlab.kit.performance import Performance, predict
from quadlab.kit.ratings import limit_checks

_NO_ONE_PARTS_FAULT = ("radio-region", "plug-current", "legal-mass")


def run_checks(assembly: Assembly, figures: Performance | None) -> list[Check]:
    """Run every check of a kit, and return the results with the worst first."""
    found = [*fit_checks(assembly), *limit_checks(assembly, figures)]
    return sorted(found, key=lambda check: LEVELS.index(check.level))


def blocks(checks: list[Check]) -> list[Check]:
    return [check for check in checks if check.level == "block"]


class Trial(NamedTuple):
    """The kit once some changes are made to it."""

    failed: tuple[Check, ...]
    passed: frozenset[str]  # rules
    thrust_g: float  # one motor's; 0 if it is not known
    hover_min: float | None
    has_table: bool  # whether its figures rest on a thrust table, and not on the general model

    @property
    def blocked(self) -> frozenset[str]:
        return frozenset(check.rule for check in self.failed if check.level == "block")


def trial(kit: Kit, changes: Mapping[str, Any] = MappingProxyType({})) -> Trial:
    assembly = Assembly(kit.changed(changes))
    figures = predict(assembly)
    checks = run_checks(assembly, figures)
    return Trial(
        tuple(check for check in checks if check.level != "ok"),
        frozenset(check.rule for check in checks if check.level == "ok"),
        figures.max_thrust_per_motor_g.value if figures else 0.0,
        figures.hover_min.value if figures and figures.hover_min else None,
        bool(figures and figures.max_thrust_per_motor_g.basis == "table"),
    )


class PartTrial(NamedTuple):
    part: Part
    result: Trial

    @property
    def objection(self) -> Check | None:
        """The worst thing to be said against the part itself."""
        slot = self.part.slot
        for check in self.result.failed:
            blamed = check.slots if check.level == "block" else check.slots[:1]
            if slot in blamed and check.rule not in _NO_ONE_PARTS_FAULT and not check.rule.startswith("slot-"):
                return check
        return None


def trials(kit: Kit, slot: str) -> tuple[PartTrial, ...]:
    """Each part that could go in the slot, tried with the rest of the kit."""
    return _trials(kit.aircraft(), slot)


@cached(megabytes=4)
def _trials(kit: Kit, slot: str) -> tuple[PartTrial, ...]:
    return tuple(PartTrial(part, trial(kit, kit.fitting(part))) for part in kit.choices(slot))
