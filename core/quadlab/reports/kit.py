"""All that is known of a kit: its bill, its checks and its figures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from quadlab.analysis.attainable import needs, on_the_rest
from quadlab.base import files
from quadlab.base.cache import cached
from quadlab.base.links import link, read_link
from quadlab.base.params import InputError, Settings, quoted, unknown
from quadlab.base.result import Verdict, listed
from quadlab.craft.codec import check_vehicle, names_a_file
from quadlab.craft.designs import design_text
from quadlab.kit.assembly import Assembly, slot_words
from quadlab.kit.bill import Bill, make_bill
from quadlab.kit.catalogue import builds
from quadlab.kit.checks import blocks, run_checks
from quadlab.kit.compatibility import Check
from quadlab.kit.kit import Kit
from quadlab.kit.kit_file import read_kit
from quadlab.kit.performance import BASES, INERTIA, Estimate, Performance, predict, why_no_figures
from quadlab.kit.propulsion import Row
from quadlab.kit.remedies import Remedy, remedies
from quadlab.kit.specs import SLOTS
from quadlab.kit.thrust_csv import MOST_BYTES, read_thrust_file
from quadlab.kit.thrust_runs import ThrustFile
from quadlab.kit.thrust_table import OwnTable
from quadlab.model.gains import significant
from quadlab.model.vehicle import THRUST_TO_WEIGHT


class Quantity(NamedTuple):
    label: str
    unit: str = ""
    digits: int = 2  # significant
    scale: float = 1.0

    def number(self, value: float) -> str:
        return f"{significant(self.scale * value, self.digits):,.12g}"

    def show(self, estimate: Estimate | None) -> str:
        return "–" if estimate is None else f"{self.number(estimate.value)} {self.unit}".rstrip()

    def range(self, estimate: Estimate) -> str:
        return f"{self.number(estimate.low)} to {self.number(estimate.high)}"


FIGURES = {  # by the name that Performance and the JSON give it
    "mass_g": Quantity("Mass", "g", 3),
    "thrust_to_weight": Quantity("Thrust ÷ weight"),
    "hover_min": Quantity("Hover time", "min"),
    "max_current_per_motor_a": Quantity("Peak current, one motor", "A"),
    "max_thrust_per_motor_g": Quantity("Top thrust, one motor", "g"),
    "hover_power_w": Quantity("Hover power", "W"),
    "hover_current_a": Quantity("Hover current", "A"),
    "low_pack_thrust_to_weight": Quantity("Thrust ÷ weight, low pack"),
    "cruise_min": Quantity("Cruise time", "min"),
    "cruise_km_h": Quantity("Cruise speed", "km/h"),
    "range_km": Quantity("Range, one way", "km"),
    "motor_tau_s": Quantity("Motor lag", "ms", scale=1000),
}
LEVEL_NAMES = {"block": "Blocked", "warn": "Warning", "unknown": "Unknown", "ok": "OK"}


@dataclass(frozen=True)
class Report:
    kit: Kit
    assembly: Assembly
    bill: Bill
    figures: Performance | None
    checks: list[Check]

    def figure(self, name: str) -> Estimate | None:
        return getattr(self.figures, name, None)

    @property
    def about(self) -> str:
        """The build's own description, or nothing once the kit differs in what that names."""
        build, stock = builds()[self.kit.start], Assembly(Kit.build({"start": self.kit.start}))
        mass = self.figure("mass_g")
        is_heavy = build.under_g and mass and mass.value >= build.under_g
        differs = any(_fact(self.assembly, name) != _fact(stock, name) for name in ("frame.id", *build.describes))
        return "" if is_heavy or differs else build.about

    @property
    def against_budget(self) -> str:
        """How much of the budget is left or overspent. It is empty if there is none."""
        if not (budget := self.kit.budget_usd):
            return ""
        left = self.bill.currency.of(budget) - self.bill.total()
        words = "over budget" if left < 0 else "of the budget left" + " for the rest" * bool(self.bill.unpriced)
        return f"{self.bill.currency.show(abs(left))} {words}"

    @property
    def total_text(self) -> str:
        return self.bill.total_text + (f" ({self.against_budget})" if self.against_budget else "")

    @property
    def why_missing(self) -> str:
        """The reason for any figure that is None."""
        if self.figure("hover_min"):
            return "no model for a ducted craft"
        return why_no_figures(self.assembly) or "it cannot lift itself"

    def figure_rows(self) -> Iterator[list[str]]:
        """Label, value, range and basis."""
        for name, quantity in FIGURES.items():
            if estimate := self.figure(name):
                yield [quantity.label, quantity.show(estimate), quantity.range(estimate), BASES[estimate.basis]]
            else:
                yield [quantity.label, "–", "", self.why_missing]
        if self.figures:
            inertia = ", ".join(f"{one:.2g}" for one in self.figures.inertia_kg_m2)
            yield ["Inertia: roll, pitch, yaw", f"{inertia} kg·m²", "{:g} to {:g} times".format(*INERTIA), "estimate"]
            yield ["Yaw torque ÷ thrust", f"{1000 * self.figures.pair.torque_per_thrust_m:.2g} mm", "", "estimate"]

    @property
    def after_losing_a_motor(self) -> str | None:
        """Whether it could hover on the rest. The doubt goes down to the low end of the range on a low pack."""
        if not self.figures:
            return None
        lowest = self.figures.low_pack_thrust_to_weight.low
        return on_the_rest(self.figures.layout, self.figures.thrust_to_weight.value, lowest)

    def _lost_motor_json(self) -> dict[str, Any] | None:
        if not self.figures:
            return None
        outcome = needs(self.figures.layout).outcome
        return {
            "outcome": outcome(self.figures.thrust_to_weight.value).value,
            "outcome_at_worst": outcome(self.figures.low_pack_thrust_to_weight.low).value,
            "text": self.after_losing_a_motor,
        }

    def count(self, level: str) -> int:
        return sum(check.level == level for check in self.checks)

    @property
    def verdict(self) -> Verdict:
        if self.assembly.is_bench:
            return Verdict("warn", "These are electronics for a desk. To make an aircraft of them, start with a frame.")
        if lacking := self.assembly.lacking():
            return Verdict("bad", f"This cannot fly yet. It lacks: {slot_words(lacking)}.")
        if blocked := blocks(self.checks):
            titles = dict.fromkeys(check.title for check in blocked)
            return Verdict("bad", f"Do not buy this yet. These checks fail: {listed(titles)}.")
        doubts = [
            f"{count} {words[count > 1]}"
            for level, words in (("warn", ("warning", "warnings")), ("unknown", ("unknown", "unknowns")))
            if (count := self.count(level))
        ]
        if doubts:
            return Verdict("good", f"Nothing is known to clash. Read the {listed(doubts)} before you buy.")
        return Verdict("good", "Every check passes.")

    @property
    def idle_notes(self) -> list[str]:
        return [
            f"“{Kit.declared()[name].label}” has no effect {why}." for name, why in self.kit.idle_settings().items()
        ]

    def remedies(self, check: Check) -> tuple[Remedy, ...]:
        return remedies(self.kit, check)

    def remedy(self, check: Check) -> Remedy | None:
        """The best remedy that is a single part."""
        return next((one for one in self.remedies(check) if one.part), None)

    def advice(self, check: Check) -> str:
        """What to say beside the remedies."""
        if check.level != "block":
            return check.advice
        return (
            "" if self.remedies(check) else "No kit that flies can be reached from this one with the catalogue's parts."
        )

    def fix_text(self, check: Check) -> str:
        first, *others = [
            one for one in (self.advice(check), *(f"{one.text}." for one in self.remedies(check))) if one
        ] or [""]
        return " ".join([first, *(f"Or {one[0].lower()}{one[1:]}" for one in others)])

    def flight(self) -> tuple[str | None, str | None]:
        """The arena's `vehicle` for this kit, or else why there is none."""
        try:
            return check_vehicle(design_text(self.kit)), None
        except InputError as error:
            return None, str(error)

    def as_json(self, site: str | None = None) -> dict[str, Any]:
        found = {name: self.figure(name) for name in FIGURES}
        inertia = self.figures and [significant(one) for one in self.figures.inertia_kg_m2]
        return {
            "name": self.kit.title,
            "verdict": self.verdict.text,
            "layout": self.assembly.layout.value,
            "motors": self.assembly.motors,
            "lines": [line.as_json() for line in self.bill.lines],
            "in_the_box": [{"name": name, "with": part.id} for name, part in self.bill.in_the_box],
            "total_usd": self.bill.total_usd(),
            "aircraft_usd": self.bill.total_usd("aircraft"),
            "ground_gear_usd": self.bill.total_usd("ground_gear"),
            "unpriced": self.bill.unpriced,
            "currency": self.bill.currency.code,
            "total": self.bill.total(),
            "shops": [shop.as_json() for shop in self.bill.shops],
            **{name: one and significant(one.value, 4 if name == "mass_g" else 3) for name, one in found.items()},
            "inertia_kg_m2": inertia,
            "torque_per_thrust_m": self.figures and significant(self.figures.pair.torque_per_thrust_m),
            "ranges": {name: one.as_json() for name, one in found.items() if one},
            "one_motor_lost": self._lost_motor_json(),
            "table": self.kit.table and [row._asdict() for row in self.kit.table.rows],
            "checks": [self._check_json(check) for check in self.checks],
            "notes": [self.bill.caution, *self.idle_notes, *(self.figures.notes if self.figures else ())],
            "vehicle": self.flight()[0],
            "link": link("kit", self.kit.link_query(), site),
        }

    def _check_json(self, check: Check) -> dict[str, Any]:
        found, single = self.remedies(check), self.remedy(check)
        return {
            "rule": check.rule,
            "level": check.level,
            "message": check.message,
            "fix": self.fix_text(check) or None,
            "fix_part": single.part.id if single and single.part else None,
            "fix_settings": Kit.as_texts(found[0].changes) if found else None,
        }


def _fact(assembly: Assembly, name: str) -> object:
    """One of the things that a build `describes`."""
    place, _, key = name.partition(".")
    part = assembly[place] if place in SLOTS else assembly.accessory(place)
    if not (part and key):
        return bool(part)
    return part.id if key == "id" else part.get(key)


@cached(megabytes=2)
def assess(kit: Kit) -> Report:
    assembly = Assembly(kit)
    figures = predict(assembly)
    return Report(kit, assembly, make_bill(assembly), figures, run_checks(assembly, figures))


def against_payload(report: Report, points: int = 25) -> list[tuple[float, Performance]]:
    """The figures from no payload up to nearly all that it can lift. Payloads are in grams."""
    if not report.figures:
        return []
    empty = report.figures.mass_g.value - report.kit.payload_g
    most = report.figures.max_thrust_g / THRUST_TO_WEIGHT[0] - empty
    payloads = [most * step / (points - 1) for step in range(points)] if most > 0 else []
    return [(grams, one) for grams in payloads if (one := predict(Assembly(replace(report.kit, payload_g=grams))))]


def open_kit(build_or_file: str, changes: Settings) -> tuple[Kit, list[str]]:
    """A build, a saved kit or a kit's link with these changes, and what its owner should know of how it was opened."""
    if strangers := [name for name in changes if name not in Kit.declared()]:
        raise unknown("slot", strangers[0], Kit.declared())
    if "?" in build_or_file or "://" in build_or_file:
        page, pairs = read_link(build_or_file)
        if page != "kit":
            raise InputError(f"{quoted(build_or_file)} is no link to the kit builder, whose path ends in /kit")
        return Kit.build(Kit.with_changes(Kit.parse(dict(pairs)), changes)), Kit.repeats(pairs)
    if names_a_file(build_or_file):
        kit, notes = read_kit(files.read_bytes(build_or_file))
        return Kit.build(Kit.with_changes(kit.settings(), changes)), notes
    if build_or_file.lower() not in builds():
        raise unknown("build", build_or_file, builds())
    return Kit.build({"start": build_or_file, **changes}), []


def with_table(kit: Kit, path: str, run: object = None) -> tuple[Kit, list[str]]:
    """The kit with a run of a thrust-stand file as its table, and what was left out of that file."""
    found = read_thrust_file(files.read_bytes(path, MOST_BYTES))
    kit = Kit.build({**vars(kit), "table": own_table(kit, found.chosen(run).rows)})
    return kit, table_notes(kit, found)


def table_notes(kit: Kit, found: ThrustFile) -> list[str]:
    """What was left out of a file, and what its own labels say against the run that the kit uses."""
    prop = Assembly(kit)["propeller"]
    used = [run for run in found.runs if kit.table and kit.uses_its_table and run.rows == kit.table.rows]
    return [*found.notes, *(used[0].misnamed(prop.get("diameter_in")) if used and prop else ())]


def own_table(kit: Kit, rows: tuple[Row, ...]) -> OwnTable:
    if not (kit.ids("motor") and kit.ids("propeller")):
        raise InputError("choose the motor and the propeller that the table is for first")
    return OwnTable(kit.motor, kit.propeller, rows)
