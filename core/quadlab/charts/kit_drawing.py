"""A kit from above and to scale, as SVG. Its units are millimetres."""

import math

from quadlab.charts.palette import COLOURS
from quadlab.kit.propulsion import INCH
from quadlab.workflow.kit_report import Report

_CARD_MM = (54.0, 85.6)  # a bank card, which everyone knows the size of
_GREY = COLOURS["target"]


def _sizes(report: Report) -> tuple[float, float]:
    """The wheelbase and the prop's diameter. Each is 0 if it is not known."""
    frame, prop = report.assembly["frame"], report.assembly["propeller"]
    return frame.get("wheelbase_mm", 0) if frame else 0, 1000 * INCH * prop.get("diameter_in", 0) if prop else 0


def reach_mm(report: Report) -> float:
    """The craft's size from prop tip to prop tip."""
    wheelbase, diameter = _sizes(report)
    return wheelbase / math.sqrt(2) + max(diameter, 0.3 * wheelbase)


def describe(report: Report) -> str:
    wheelbase, diameter = _sizes(report)
    props = f" with {diameter:.0f} mm props" if diameter else ""
    return f"A {wheelbase:g} mm frame{props}, to scale with a bank card."


def drawing(report: Report, reach: float = 0.0) -> str | None:
    """The craft from above as SVG, or None without a frame. Drawings with the same `reach` have the same scale."""
    wheelbase, diameter = _sizes(report)
    if not wheelbase:
        return None
    assembly, lever = report.assembly, wheelbase / math.sqrt(8)
    side = 1.05 * max(reach, reach_mm(report), _CARD_MM[1])
    pen, margin = side / 220, max(_CARD_MM[0] + 0.06 * side, 0.22 * side)
    too_big = any(check.rule == "prop-size" and check.level == "block" for check in report.checks)
    colour = COLOURS["bad" if too_big else "actual"]
    frame, motor, prop, battery = (assembly[slot] for slot in ("frame", "motor", "propeller", "battery"))

    shapes = [
        f'<path d="M{-lever} {-lever}L{lever} {lever}M{-lever} {lever}L{lever} {-lever}" stroke="{_GREY}" '
        f'stroke-width="{0.05 * wheelbase}" stroke-linecap="round"/>',
        _box(0, 0.17 * wheelbase, 0.45 * wheelbase, f'fill="{_GREY}"'),
    ]
    if battery and (size := battery.get("size_mm")):
        shapes.append(_box(0, size[1], size[0], f'fill="{COLOURS["third"]}"'))
    for corner, (x, y) in enumerate(((lever, -lever), (lever, lever), (-lever, lever), (-lever, -lever))):
        rotor = _propeller(diameter / 2, prop.get("blades", 0), colour, pen) if prop and diameter else []
        if frame and frame.get("ducted") and (most := frame.get("max_prop_in")):
            rotor.append(f'<circle r="{most * INCH * 500 + 1.2}" fill="none" stroke="{_GREY}" stroke-width="1.4"/>')
        if motor and (stator := motor.get("stator")):
            rotor.append(f'<circle r="{0.62 * int(stator[:2])}" fill="#475063" stroke="{_GREY}" stroke-width="{pen}"/>')
        shapes.append(f'<g transform="translate({x} {y}) rotate({25 + 47 * corner})">{"".join(rotor)}</g>')

    card_x = (side + margin) / 2
    outline = f'fill="none" stroke="{_GREY}" stroke-width="{pen}" stroke-dasharray="{3 * pen}"'
    shapes.append(_box(card_x, *_CARD_MM, outline))
    view = f"{-side / 2} {-side / 2} {side + margin} {side}"
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{view}">{"".join(shapes)}</svg>'


def _box(x: float, width: float, length: float, style: str) -> str:
    return f'<rect x="{x - width / 2}" y="{-length / 2}" width="{width}" height="{length}" rx="{width / 12}" {style}/>'


def _propeller(radius: float, blades: int, colour: str, pen: float) -> list[str]:
    disc = f'<circle r="{radius}" fill="{colour}" fill-opacity="0.12" stroke="{colour}" stroke-width="{pen}"/>'
    blade = f'cx="{radius / 2}" rx="{radius / 2}" ry="{radius / 10}" fill="{colour}" fill-opacity="0.8"'
    return [disc, *(f'<ellipse {blade} transform="rotate({360 * one / blades})"/>' for one in range(blades))]
