"""`pid-gains.json`: a tune with its vehicle, units and margins, written and read back."""

from typing import Any

from quadlab.analysis.hover import analyse
from quadlab.base import files
from quadlab.base.links import link
from quadlab.base.params import InputError, unknown
from quadlab.firmware import CAUTION
from quadlab.model.gains import Gains, significant
from quadlab.workflow.tune import TUNE, TuneParams

FORMAT, VERSION = "quadlab-gains", 1
FILE_NAME = "pid-gains.json"
TUNE_SETTINGS = tuple(name for name in TUNE if name not in Gains._fields)


def write_gains(params: TuneParams, *, credit: bool = True, site: str | None = None, **more: Any) -> str:
    """The file's text. Its margins are those of the nominal vehicle, whatever world the arena shows."""
    vehicle, declared = params.nominal_vehicle, params.declared()
    margins = {
        name: {key: significant(one) if isinstance(one, float) else one for key, one in loop.margins.as_json().items()}
        for name, loop in analyse(params.config).loops.items()
    }
    settings = {name: value for name, value in params.as_json().items() if name in TUNE_SETTINGS}
    if not params.first_flight:  # Without it, the first release reads the file too.
        del settings["first_flight"]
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
            "delay_s": significant(vehicle.flight_controller.delay_s),
            "uncertainty": vehicle.uncertainty._asdict(),
            "sources": vehicle.sources._asdict(),
            "bill_of_materials": None if vehicle.parts_query is None else link("kit", vehicle.parts_query, site),
        },
        "gains": params.gains._asdict(),
        "units": {name: declared[name].unit or "1" for name in Gains._fields},
        "settings": settings,
        "margins": margins,
        **more,
        "link": link("arena", params.query(), site),
    }
    return files.saved_text(FORMAT, VERSION, content | ({"credit": "Tuned with quadlab"} if credit else {}))


def read_gains(data: bytes | str) -> dict[str, Any]:
    """The settings that a file holds: its vehicle, its gains and the rest of its tune."""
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
    return TuneParams.parse({**named, **more, **gains})


def read_tuner_record(data: bytes | str) -> dict[str, Any]:
    """What a file says of how the tuner found its gains, as more for `write_gains`. Empty if it says nothing."""
    record = files.read_saved(data, FORMAT, VERSION).get("tuner")
    return {"tuner": record} if isinstance(record, dict) else {}
