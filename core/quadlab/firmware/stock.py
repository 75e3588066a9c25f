"""What each firmware's newest version does as it comes, and which gains it can be given."""

from quadlab.firmware.convert import Conversion
from quadlab.firmware.release import SLOTS
from quadlab.firmware.versions import RELEASES, find_release
from quadlab.model.flight_controller import FlightController
from quadlab.model.vehicle import Airframe, Span, Vehicle


def _stock_conversion(firmware: str, vehicle: Airframe) -> Conversion:
    release = find_release(firmware)
    return Conversion(release, release.stock, vehicle)


def stock_flight_controller(firmware: str, airframe: Airframe) -> FlightController:
    """The firmware's rate, delay and default filters on this airframe in hover."""
    return _stock_conversion(firmware, airframe).flight_controller()


def on_firmware(airframe: Airframe, firmware: str) -> Vehicle:
    return airframe.with_flight_controller(stock_flight_controller(firmware, airframe), firmware)


def stock_gains(firmware: str, vehicle: Vehicle) -> dict[str, float]:
    """The stock tune on this vehicle, under the arena's names. Gains that the firmware lacks are left out."""
    conversion = _stock_conversion(firmware, vehicle)
    return conversion.to_gains(conversion.release.numbers(conversion.setup))


def gain_ranges(firmware: str, vehicle: Vehicle) -> dict[str, Span]:
    """For each rate and angle gain, the range that every version takes without a clamp. An end may be infinite."""
    spans: dict[str, list[Span]] = {}
    for release in RELEASES[firmware]:
        for slot, factor in Conversion(release, release.stock, vehicle).factors.items():
            setting = release.gains[slot]
            spans.setdefault(SLOTS[slot].gain, []).append((setting.low * factor, setting.high * factor))
    return {name: overlap(found) for name, found in spans.items()}


def outer_ranges(firmware: str, loop: str) -> tuple[Span, Span, Span] | None:
    """For "altitude" or "position", the position P (x), velocity P and velocity I that every version takes.

    They are in the terms kd = P, kp = x·P + I and ki = x·I. None if the firmware is given no such gains.
    """
    releases = [release for release in RELEASES[firmware] if loop in release.outer_loops]

    def span(term: str) -> Span:
        spans = []
        for release in releases:
            setting, least_d = release.gains[f"{loop}_{term}"], release.gains[f"{loop}_vd"].low
            scale = 1 if term == "p" else 1 + least_d
            spans.append((setting.low / scale, setting.high / scale))
        return overlap(spans)

    return (span("p"), span("vp"), span("vi")) if releases else None


def overlap(spans: list[Span]) -> Span:
    return max(low for low, _ in spans), min(high for _, high in spans)
