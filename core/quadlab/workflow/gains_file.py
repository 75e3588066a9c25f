"""`pid-gains.json`: a tune with its vehicle, units and margins, written and read back."""

from typing import Any

from quadlab.analysis.hover import analyse
from quadlab.base import files
from quadlab.base.links import link
from quadlab.base.params import InputError, unknown
from quadlab.firmware import CAUTION
from quadlab.labs.arena.params import TUNE_SETTINGS, ArenaParams
from quadlab.labs.arena.presets import TUNE
from quadlab.labs.lab import Settings
from quadlab.model.gains import Gains, significant

FORMAT, VERSION = "quadlab-gains", 1
FILE_NAME = "pid-gains.json"
_MARGIN_FIELDS = ("phase_margin_deg", "crossover_hz", "gain_margin_db", "low_gain_margin_db", "delay_margin_ms")


def write_gains(params: ArenaParams, *, credit: bool = True, site: str | None = None, **more: Any) -> str:
    """The margins are those of the nominal vehicle, whatever reality effects the flight has."""
    vehicle, declared = params.nominal_vehicle, params.declared()
    margins = {
        name: {"stable": loop.margins.stable, **{one: _rounded(getattr(loop.margins, one)) for one in _MARGIN_FIELDS}}
        for name, loop in analyse(params.config).loops.items()
    }
    content = {
        "caution": CAUTION,
        "vehicle": {
            "id": params.vehicle,
            "name": vehicle.name,
            "basis": vehicle.basis,
            "mass_kg": significant(vehicle.mass_kg, 4),
            "inertia_kg_m2": [significant(one) for one in vehicle.inertia_kg_m2],
            "levers_m": [significant(one) for one in vehicle.levers_m],
            "max_thrust_per_motor_n": significant(vehicle.thrust_max_n),
            "motor_tau_s": significant(vehicle.motor_lag_s),
            "rotor_inertia_kg_m2": significant(vehicle.rotor_inertia_kg_m2),
            "uncertainty": vehicle.uncertainty._asdict(),
            "bill_of_materials": None if vehicle.parts_query is None else link("kit", vehicle.parts_query, site),
        },
        "gains": params.gains._asdict(),
        "units": {name: declared[name].unit or "1" for name in Gains._fields},
        "settings": {name: value for name, value in params.as_json().items() if name in TUNE_SETTINGS},
        "margins": margins,
        **more,
        "link": link("arena", params.query(), site),
    }
    return files.saved_text(FORMAT, VERSION, content | ({"credit": "Tuned with quadlab"} if credit else {}))


def _rounded(value: float | None) -> float | None:
    return None if value is None else significant(value)


def read_gains(data: bytes | str) -> dict[str, Any]:
    """The arena settings that a file holds: its vehicle, its gains and the rest of its tune."""
    saved = files.read_saved(data, FORMAT, VERSION)
    gains, more, vehicle = saved.get("gains"), saved.get("settings", {}), saved.get("vehicle")
    if not isinstance(gains, dict) or not gains:
        raise InputError('the file has no "gains": they are an object of names and numbers')
    if not isinstance(more, dict):
        raise InputError('the file\'s "settings" must be an object of names and values')
    for kind, found, known in (("gain", gains, Gains._fields), ("setting", more, TUNE_SETTINGS)):
        if strangers := [name for name in found if name not in known]:
            raise unknown(kind, strangers[0], known)
    named = {} if vehicle is None else {"vehicle": vehicle.get("id") if isinstance(vehicle, dict) else vehicle}
    return ArenaParams.parse({**named, **more, **gains})


def with_tune(current: Settings, tune: Settings) -> dict[str, Any]:
    """The same flight and world with another tune. What the tune leaves out returns to its default."""
    return {**{name: current[name] for name in current if name not in TUNE}, **tune}
