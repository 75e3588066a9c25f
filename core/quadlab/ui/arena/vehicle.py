"""Choosing the vehicle, seeing what it is, and bringing one of your own."""

from typing import Any

import streamlit as st

from quadlab.base.params import DERIVED, InputError
from quadlab.model.vehicle import Vehicle
from quadlab.ui import site, widgets
from quadlab.ui.kit import forms
from quadlab.ui.lab_page import LabPage
from quadlab.ui.state import PageState
from quadlab.vehicles import own as own_vehicle
from quadlab.vehicles.own import OwnVehicle
from quadlab.vehicles.registry import (
    VEHICLE_NAMES,
    check_vehicle,
    design_of,
    find_vehicle,
    vehicle_in_file,
    vehicle_text,
)


def vehicle_menu(state: PageState[Any]) -> None:
    """The built-in vehicles, and the visitor's own if one is being flown."""
    # The last of their own stays on offer, so that a look at another vehicle does not lose it.
    if state.params.vehicle not in VEHICLE_NAMES:
        st.session_state["_own_vehicle"] = state.params.vehicle
    text = st.session_state.get("_own_vehicle")
    own = {text: f"Yours: {find_vehicle(text).name}"} if text else {}
    widgets.control(state, "vehicle", options={**VEHICLE_NAMES, **own})


def show_vehicle(page: LabPage) -> None:
    vehicle = page.params.nominal_vehicle
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown(f"**{site.plain(vehicle.name)}.** {site.plain(vehicle.basis)}")
        widgets.table(["As the controller believes it", "Value", "Might be"], _figures(vehicle))
        st.caption(site.plain(f"Filters: {vehicle.flight_controller.filters_text.replace(',', ', ')}"))
        with st.container(horizontal=True, vertical_alignment="center"):
            _offer_file(page)
            label = "Build one from real parts" if vehicle.parts_query is None else "Its bill of materials"
            site.page_link("kit", label, vehicle.parts_query or "", icon=":material/build:")
    with right:
        page.controls("firmware", "rate_hz", "filters", "seed")
        forms.uploader(
            page.state,
            "Open a vehicle file or a kit file",
            "_vehicle_upload",
            lambda data: _fly(page, vehicle_in_file(data)),
        )
    widgets.fold_out("Type in a vehicle of your own", "_vehicle_typing", lambda: _typing(page))


def _figures(vehicle: Vehicle) -> list[list[str]]:
    times = {name: f"{low:g} to {high:g} times" for name, (low, high) in vehicle.uncertainty._asdict().items()}
    inertia = ", ".join(f"{one:.2g}" for one in vehicle.inertia_kg_m2)
    return [
        ["Mass", f"{vehicle.mass_kg:.3g} kg", times["mass"]],
        ["Inertia in roll, pitch and yaw", f"{inertia} kg·m²", times["inertia"]],
        ["Wheelbase", f"{1000 * vehicle.wheelbase_m:.0f} mm", ""],
        ["Thrust ÷ weight", f"{vehicle.thrust_to_weight:.1f}", times["thrust"]],
        ["Motor lag", f"{1000 * vehicle.motor_lag_s:.0f} ms", times["lag"]],
        ["Delay", f"{1000 * vehicle.flight_controller.delay_s:.2g} ms", times["delay"]],
    ]


def _editable(page: LabPage) -> OwnVehicle | None:
    """None for the rare kit whose figures are past what may be typed in."""
    design = design_of(page.params.vehicle)
    try:
        return design if isinstance(design, OwnVehicle) else OwnVehicle.like(find_vehicle(page.params.vehicle))
    except InputError:
        return None


def _offer_file(page: LabPage) -> None:
    if own := _editable(page):
        widgets.download("Save the vehicle", own_vehicle.write_vehicle(own), own_vehicle.FILE_NAME, "application/json")


def _fly(page: LabPage, text: str) -> str:
    page.state.update({"vehicle": check_vehicle(text)}, restart=True)
    return f"Now flying {find_vehicle(text).name}"


def _typing(page: LabPage) -> None:
    design, declared = design_of(page.params.vehicle), OwnVehicle.declared()
    own = design if isinstance(design, OwnVehicle) else None
    given = {"mass_kg": own.mass_kg, "wheelbase_mm": own.wheelbase_mm, **own.settings()} if own else {}
    hints = {
        name: "Rule of thumb" if one.default is DERIVED else one.as_text(one.default) for name, one in declared.items()
    }
    hints |= {"mass_kg": "Needed", "wheelbase_mm": "Needed", "firmware": "Betaflight"}
    st.caption("Only the mass and the wheelbase are needed. Whatever else you have measured makes it truer.")
    if not own and (copy := _editable(page)):
        st.button(
            "Start from this vehicle's figures", on_click=page.state.update, args=({"vehicle": vehicle_text(copy)},)
        )

    def take(typed: dict[str, Any]) -> str:
        return _fly(page, vehicle_text(own_vehicle.own_vehicle(typed)))

    forms.typed_form(page.state, "own-vehicle", declared, "Fly it", take, given=given, hints=hints)
