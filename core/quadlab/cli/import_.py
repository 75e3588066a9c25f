"""`quadlab import FILE`: read a flight controller's settings, and check its tune on a vehicle."""

from collections.abc import Container
from typing import TYPE_CHECKING, Any

from quadlab.base import files
from quadlab.base.links import link
from quadlab.base.result import NO_VALUE
from quadlab.cli.common import Parser, print_json, print_table, print_warnings
from quadlab.model.gains import AXES

if TYPE_CHECKING:
    from quadlab.firmware.check import ByLoop, MarginCheck
    from quadlab.labs.arena.params import ArenaParams

_MARGINS = ("stable", "phase_margin_deg", "crossover_hz", "gain_margin_db", "low_gain_margin_db", "delay_margin_ms")


def main(arguments: list[str]) -> None:
    parser = Parser(
        "import",
        "Read a Betaflight diff or dump, a PX4 .params, an ArduPilot .param or a quadlab export, and check its tune.\n"
        f"A file may be up to {files.MOST_BYTES // 1_000_000} MB.",
    )
    parser.add_argument("file", metavar="FILE", help="the settings, or - for standard input")
    parser.add_argument("--vehicle", required=True, metavar="V", help="a built-in vehicle, or a kit or vehicle file")
    parser.add_argument("--firmware-version", metavar="X", help="for a file that does not give its version")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options = parser.parse_args(arguments)
    data = files.read_standard_input() if options.file == "-" else files.read_bytes(options.file)

    from quadlab.vehicles.registry import vehicle_argument
    from quadlab.workflow.from_firmware import is_gains_file

    vehicle = vehicle_argument(options.vehicle)
    read = (
        _gains_file(data, vehicle) if is_gains_file(data) else _firmware_file(data, vehicle, options.firmware_version)
    )
    label, report = read
    if options.json:
        print_json(report)
    else:
        _print(label, report)


def _firmware_file(data: bytes, vehicle: str, version: str | None) -> tuple[str, dict[str, Any]]:
    from quadlab.firmware.reading import read_settings
    from quadlab.workflow.from_firmware import imported

    reading = read_settings(data, version)
    tune, gains, params, warnings = imported(reading, {"vehicle": vehicle})
    values: dict[str, Any] = {}
    for slot in reading.release.gains:
        loop, _, term = ("yaw_angle" if slot == "heading" else slot).partition("_")
        group, key = ("angle", loop) if term == "angle" else (loop, term.replace("v", "velocity_"))
        values.setdefault(group, {})[key] = reading.numbers.get(slot)
    found = {"firmware": reading.release.firmware, "version": reading.version, "profile": reading.profile}
    return reading.label, found | {"values": values} | _report(params, tune.check, list(warnings), gains, tune.gains)


def _gains_file(data: bytes, vehicle: str) -> tuple[str, dict[str, Any]]:
    """quadlab's own units are the physical ones."""
    from quadlab.labs.arena.params import ArenaParams
    from quadlab.workflow import gains_file
    from quadlab.workflow.to_firmware import check_in_arena, on_vehicle

    tune = gains_file.read_gains(data)
    settings, warnings = on_vehicle(tune, vehicle)
    params = ArenaParams.build(settings)
    values = {axis: {term: tune.get(f"{axis}_k{term}") for term in "pid"} for axis in AXES}
    found = {"firmware": "quadlab", "version": str(gains_file.VERSION), "profile": None, "values": values}
    check = check_in_arena(params)
    return gains_file.FILE_NAME, found | _report(
        params, check, [*warnings, *check.warnings], params.gains._asdict(), tune
    )


def _report(
    params: "ArenaParams", check: "MarginCheck", warnings: list[str], gains: dict[str, float], given: Container[str]
) -> dict[str, Any]:
    def listed(loops: "ByLoop") -> dict[str, Any]:
        return {name: {field: getattr(margins, field) for field in _MARGINS} for name, margins in loops.items()}

    return {
        "vehicle": params.vehicle,
        "gains": gains,
        "not_in_file": [name for name in gains if name not in given],
        "filters": params.nominal_vehicle.flight_controller.filters_text,
        "rate_hz": params.rate_hz,
        "margins": listed(check.hover),
        "margins_high_throttle": listed(check.high_throttle),
        "margins_worst_case": listed(check.worst_case),
        "verdict": check.verdict.text,
        "warnings": warnings,
        "link": link("arena", params.query()),
    }


def _print(label: str, report: dict[str, Any]) -> None:
    from quadlab.analysis.cascade import LABELS

    def pid(values: list[float | None], digits: int) -> str:
        return " / ".join(NO_VALUE if value is None else f"{value:.{digits}g}" for value in values)

    def phase(loop: dict[str, Any] | None) -> str:
        if loop is None or (loop["stable"] and loop["phase_margin_deg"] is None):
            return NO_VALUE
        return f"{loop['phase_margin_deg']:.0f}°" if loop["stable"] else "unstable"

    print(f"{label}. {report['verdict']}\n")
    rates = [
        (axis, pid(list(report["values"][axis].values()), 6), pid([report["gains"][f"{axis}_k{t}"] for t in "pid"], 4))
        for axis in AXES
    ]
    print_table([("", "P / I / D in the file", "Kp (1/s) / Ki (1/s²) / Kd"), *rates])
    print()
    places = ("margins", "margins_high_throttle", "margins_worst_case")
    margins = [(LABELS[name], *(phase(report[place].get(name)) for place in places)) for name in report["margins"]]
    print_table([("Phase margin", "hover", "high throttle", "worst case"), *margins])
    print(f"\nSee it fly: {report['link']}", flush=True)
    print_warnings(report["warnings"])
