"""How a kit will fly. Every figure comes with its range, and with what it rests on."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from quadlab.base.result import listed
from quadlab.kit.assembly import AIRFRAME, Assembly, slot_words
from quadlab.kit.catalogue import Part
from quadlab.kit.fitting import fit_table, misses
from quadlab.kit.inertia import CORRECTION, Lumps, lumped_inertia
from quadlab.kit.propulsion import (
    GRAM_FORCE,
    Drive,
    Pack,
    Pair,
    StandRun,
    general_fit,
    hover_power_w,
    stand_runs,
    top_speed,
)
from quadlab.kit.specs import SLOTS, SPECS
from quadlab.model.vehicle import ESTIMATED_LAG, Span, Triple

BASES = {"table": "thrust table", "model": "general model", "estimate": "estimate", "weighed": "weighed"}

# Ranges, as multiples of the figure. docs/kit-accuracy.md says which were measured and which are assumed.
SUMMED_MASS, UNWEIGHED_MASS, WEIGHED_MASS = (0.97, 1.12), (0.97, 1.25), (0.99, 1.01)
TABLE, MODEL_THRUST, MODEL_CURRENT, MODEL_POWER = (0.9, 1.1), (0.8, 1.25), (0.75, 1.35), (0.75, 1.35)
ENERGY, SAG = (0.85, 1.25), (0.5, 3.0)
INERTIA = (0.5, 1.75)

# Estimates by wheelbase: up to this many mm, wires and screws in g, electronics in W.
_SUNDRIES = ((100, 0.5, 1.0), (180, 8.0, 3.0), (350, 20.0, 4.0), (math.inf, 20.0, 5.0))
_MODEL_NEEDS = {
    "frame": ("wheelbase_mm", "mass_g"),
    "motor": (*Pair._fields[:2], "mass_g"),
    "propeller": (*Pair._fields[2:], "mass_g"),
    "battery": (*Pack._fields, "mass_g"),
}


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    basis: str  # a key of BASES

    @property
    def span(self) -> Span:
        return (self.low / self.value, self.high / self.value) if self.value else (1.0, 1.0)


def _estimate(value: float, basis: str, *spans: Span) -> Estimate:
    """Independent errors add in quadrature. Each span runs from below 1 to above it."""
    below, above = (math.hypot(*(math.log(max(end, 1e-3)) for end in ends)) for ends in zip(*spans, strict=True))
    return Estimate(value, value * math.exp(-below), value * math.exp(above), basis)


def _inverse(span: Span, power: float = 1.0) -> Span:
    return span[1] ** -power, span[0] ** -power


@dataclass(frozen=True, kw_only=True)
class Performance:
    mass_g: Estimate
    max_thrust_per_motor_g: Estimate
    thrust_to_weight: Estimate
    max_current_per_motor_a: Estimate
    hover_min: Estimate | None  # None if it cannot lift itself
    hover_power_w: Estimate | None
    motor_tau_s: Estimate
    inertia_kg_m2: Triple
    masses_g: dict[str, float]  # by slot's label; they add up to mass_g
    summed_g: float  # what the parts add up to, without payload, whatever was weighed
    unweighed: list[Part]  # on board with no known mass, so missing from mass_g
    pair: Pair
    pack: Pack
    rotor_inertia_kg_m2: float
    top_speed_rad_s: float
    wheelbase_m: float
    notes: list[str]  # why a range is wider than usual


def why_no_figures(assembly: Assembly) -> str | None:
    if empty := [slot for slot in AIRFRAME if not assembly[slot]]:
        return f"it has no {slot_words(empty).replace(' and ', ' or ')}"
    for part in assembly.parts:
        known = {**part.specs, "mass_g": assembly.mass_g(part)}
        if absent := [SPECS[key].label.lower() for key in _MODEL_NEEDS.get(part.slot, ()) if known.get(key) is None]:
            return f"{part.name} does not give its {listed(absent, 'or').replace(' of one', '')}"
    return None


def predict(assembly: Assembly) -> Performance | None:
    """Predict how a kit flies. Returns None for the reason that `why_no_figures` gives."""
    if why_no_figures(assembly):
        return None
    frame, motor, prop, battery = (part for part in assembly.parts if part.slot in AIRFRAME)
    pair = Pair(motor["stator"], motor["kv"], prop["diameter_in"], prop["pitch_in"], prop["blades"])
    pack = Pack(*(battery[key] for key in Pack._fields))
    wiring_g, electronics_w = next(rest for most, *rest in _SUNDRIES if frame["wheelbase_mm"] <= most)
    mass, masses, summed, unweighed = _weigh(assembly, wiring_g)
    top, hover, notes = _evidence(assembly, pair, pack, mass.value / 4)
    if unweighed:
        notes.append(f"The mass leaves out {listed(part.name for part in unweighed)}, of which none is recorded.")

    speeds = [top_speed(top.drive, pack, electronics_w, sag) for sag in (1.0, *reversed(SAG))]
    thrusts, currents = ([of(speed) for speed in speeds] for of in (top.drive.thrust_n, top.drive.current_a))
    thrust = _estimate(thrusts[0] / GRAM_FORCE, top.basis, top.span or MODEL_THRUST, _relative(*thrusts))
    current = _estimate(currents[0], top.basis, top.span or MODEL_CURRENT, _relative(*currents))
    ratio = _estimate(4 * thrust.value / mass.value, top.basis, thrust.span, _inverse(mass.span))

    watts = hover_power_w(hover.drive, mass.value, electronics_w)
    power = _estimate(watts, hover.basis, hover.span or MODEL_POWER, _inverse(_inverse(mass.span), 1.5))
    minutes = _estimate(pack.minutes_at(watts), hover.basis, _inverse(power.span), ENERGY)
    rotor = pair.rotor_inertia(*((assembly.mass_g(part) or 0) / 1000 for part in (motor, prop)))
    lag = top.drive.lag_s(top.drive.speed_for(mass.value * GRAM_FORCE / 4), rotor)
    return Performance(
        mass_g=mass,
        max_thrust_per_motor_g=thrust,
        thrust_to_weight=ratio,
        max_current_per_motor_a=current,
        hover_min=minutes if ratio.value > 1 else None,
        hover_power_w=power if ratio.value > 1 else None,
        motor_tau_s=_estimate(lag, "estimate", ESTIMATED_LAG),
        inertia_kg_m2=_inertia(assembly, masses, frame, battery),
        masses_g=masses,
        summed_g=summed,
        unweighed=unweighed,
        pair=pair,
        pack=pack,
        rotor_inertia_kg_m2=rotor,
        top_speed_rad_s=speeds[0],
        wheelbase_m=frame["wheelbase_mm"] / 1000,
        notes=notes,
    )


def _relative(value: float, low: float, high: float) -> Span:
    return (low / value, high / value) if value else (1.0, 1.0)


def _weigh(assembly: Assembly, wiring_g: float) -> tuple[Estimate, dict[str, float], float, list[Part]]:
    kit, aboard = assembly.kit, [part for part in assembly.parts if SLOTS[part.slot].flies]
    masses: dict[str, float] = {}
    for part in aboard:
        label = SLOTS[part.slot].label
        masses[label] = masses.get(label, 0.0) + assembly.needed(part) * (assembly.mass_g(part) or 0.0)
    masses["Wires and screws"] = wiring_g
    summed = sum(masses.values())
    unweighed = [] if kit.weighed_g else [part for part in aboard if assembly.mass_g(part) is None]
    dry = kit.weighed_g or summed
    low, high = WEIGHED_MASS if kit.weighed_g else UNWEIGHED_MASS if unweighed else SUMMED_MASS
    # The scales do not say where a difference sits, so it is spread over all the parts.
    masses = {label: grams * dry / summed for label, grams in masses.items()} | {"Payload": kit.payload_g}
    total, lowest, highest = (dry * end + kit.payload_g for end in (1, low, high))
    return Estimate(total, lowest, highest, "weighed" if kit.weighed_g else "estimate"), masses, summed, unweighed


class _Evidence(NamedTuple):
    drive: Drive
    basis: str
    span: Span | None = None  # None takes the general model's range


def stand_run(assembly: Assembly, pair: Pair) -> StandRun | None:
    """The table of this motor with this prop: the visitor's own, or else the catalogue's."""
    kit = assembly.kit
    chosen = (kit.motor, kit.propeller)
    if kit.table and kit.table[:2] == chosen:
        return StandRun(kit.motor, pair, kit.table.rows, fit_table(pair, kit.table.rows))
    return next((run for run in stand_runs().values() if run.parts == chosen and run.pair == pair), None)


def _evidence(assembly: Assembly, pair: Pair, pack: Pack, hover_g: float) -> tuple[_Evidence, _Evidence, list[str]]:
    """What full throttle rests on, what hover rests on, and any doubts."""
    general, run = _Evidence(Drive(pair, general_fit(pair)), "model"), stand_run(assembly, pair)
    notes = []
    if assembly.kit.table and (not run or run.parts):
        notes.append("Your thrust table is for another motor or prop, so it is not used.")
    if not run:
        return (
            general,
            general,
            [*notes, "No thrust table has this motor with this prop, so the general model stands in."],
        )
    top = hover = _Evidence(Drive(pair, run.fit), "table", TABLE)
    last = run.rows[-1]
    if not 0.8 <= last.voltage_v * (last.throttle_pct or 100) / 100 / pack.full_volts <= 1.1:
        top = top._replace(span=None)
        notes.append("The thrust table ends far from this battery's voltage, so full throttle is extrapolated.")
    if run.top_only:
        hover = general
        notes.append("The thrust table looks too good at low throttle, so hover comes from the general model.")
    elif hover_g < run.rows[0].thrust_g:
        hover = hover._replace(span=None)
        notes.append(
            f"Hover takes {hover_g:.0f} g a motor and the thrust table starts at {run.rows[0].thrust_g:.0f} g, "
            "so hover is extrapolated."
        )
    if not run.parts:
        off = misses(pair, run.fit, run.rows)
        worst = max(abs(miss - 1) for miss in (off.top_thrust, off.top_current, *off.power))
        notes.append(f"The model follows your thrust table to within {100 * worst:.0f} %.")
        unusual = not 0.4 < misses(pair, general.drive.fit, run.rows).power[-1] < 2.5
        if worst > 0.25 or unusual:
            wide = (1 / (1.35 + worst), 1.35 + worst)
            top, hover = top._replace(span=wide), hover._replace(span=wide)
            notes.append("The table does not look like this motor and prop: check them, and its units.")
    return top, hover, notes


def _inertia(assembly: Assembly, masses_g: dict[str, float], frame: Part, battery: Part) -> Triple:
    kg = {name: masses_g.get(slot.label, 0.0) / 1000 for name, slot in SLOTS.items()}
    esc = assembly["esc"]
    side = (kg["battery"] / 2000 / 4.5) ** (1 / 3)  # With no size given: 2 g/cm³, in the proportions 3.5 : 1.3 : 1.
    length, width, height = [mm / 1000 for mm in battery.get("size_mm", ())] or (3.5 * side, 1.3 * side, side)
    lever = frame["wheelbase_mm"] / 1000 / math.sqrt(8)
    roll, pitch, yaw = lumped_inertia(
        Lumps(
            total=sum(masses_g.values()) / 1000,
            frame=kg["frame"],
            rotor=(kg["motor"] + kg["propeller"]) / 4,
            arm_esc=kg["esc"] / 4 if esc and assembly.needed(esc) == 4 else 0.0,
            battery=kg["battery"],
            battery_size=(length, width, height),
            rotor_xy=(lever, lever),
        )
    )
    return CORRECTION * roll, CORRECTION * pitch, CORRECTION * yaw
