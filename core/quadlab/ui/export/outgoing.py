"""The export: its verdict, its file, its values and how they were worked out."""

import streamlit as st

from quadlab.base.result import NO_VALUE, Verdict
from quadlab.firmware import CAUTION, FIRMWARES, writing
from quadlab.firmware.exporting import Export
from quadlab.firmware.release import SLOTS
from quadlab.model.gains import AXES
from quadlab.ui import site, widgets
from quadlab.ui.export import report, target
from quadlab.ui.lab_page import show_verdict
from quadlab.vehicles.registry import find_vehicle
from quadlab.workflow.to_firmware import ExportParams, as_flown, export_for, export_text

# The box opens scrolled to its end, because the settings come after the comments.
_FILE_STYLE = """<style>
.st-key-ql-export-file pre { display: flex; flex-direction: column-reverse; }
.st-key-ql-export-file code { font-size: 0.75rem; line-height: 1.45; }
.st-key-ql-export-file pre > * { flex: none; line-height: 1.1; }
</style>"""


def show_export(state: target.State) -> None:
    params = target.with_kept_version(state.params)
    export = export_for(params, target.current_settings(params))
    left, right = st.columns([3, 2], gap="medium")
    with left:
        show_file(params, export)
        with st.container(horizontal=True, vertical_alignment="center"):
            target.arena_link(state, "Fly the rounded values in the arena", as_flown(params, export))
            if (query := params.nominal_vehicle.parts_query) is not None:
                site.page_link("kit", "Bill of materials", query, icon=":material/list_alt:")
    with right:
        _show_values(params, export)

    release, conversion = export.release, export.conversion
    current = {"current": export.current.numbers} if export.current else {}
    tunes = {"stock": release.numbers(release.stock), **current, "new": export.numbers}
    report.show_check("export", export.check, conversion, tunes)

    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("First flight", anchor=False)
        st.markdown("\n".join(f"{n}. {site.plain(step)}" for n, step in enumerate(writing.first_flight(export), 1)))
    with right:
        st.subheader("The way back", anchor=False)
        _show_way_back(export)
        st.subheader("Left out", anchor=False)
        st.markdown(report.bullets(export.left_out))
    widgets.fold_out("The conversion, with its units", "_export_conversion", lambda: _show_conversion(params, export))


def show_file(params: ExportParams, export: Export) -> None:
    """The verdict, the warnings and the file. An unstable tune's file is shown only to a visitor who insists."""
    if export.refusal:
        show_verdict(Verdict("bad", f"Not exported, because {site.sentence(export.refusal)}"))
        # The key changes with the tune, so that insisting on one does not let the next one through.
        if not st.checkbox("Export it anyway. I know that it may crash the craft.", key=f"_force:{hash(params)}"):
            return
    else:
        show_verdict(export.check.verdict)
    report.show_warnings(export.warnings)
    st.markdown(f"**{CAUTION}**")
    text = export_text(params, export, site.address())
    with st.container(key="ql-export-file"):
        st.html(_FILE_STYLE)
        st.code(text, language="ini", height=340)
    name = writing.file_name(export)
    widgets.download(name, text, name, "text/plain", key="export", type="primary")


def _show_values(params: ExportParams, export: Export) -> None:
    release, current = export.release, export.current

    def cell(value: object) -> str:
        return NO_VALUE if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)

    stock, present = release.numbers(release.stock), current.numbers if current else {}
    rows = {
        release.gains[slot].name: [cell(stock[slot]), *([cell(present.get(slot))] if current else []), cell(number)]
        for slot, number in export.numbers.items()
    }
    widgets.table(
        ["Setting", "Stock", *(["Current"] if current else []), "New"], [[name, *row] for name, row in rows.items()]
    )

    notes = []
    if release.firmware == "betaflight":
        notes.append("D is the resting D, which is what hovers. The export keeps D constant.")
    if release.multipliers:
        notes.append("The rate gains include K, which the file sets to 1.")
    if not params.settings().keys() & params.gains._fields:
        notes.append("The new values are quadlab's defaults. Open Tune for better ones.")
    if (own := find_vehicle(params.vehicle).firmware) not in (None, params.target):
        notes.append(
            f"This vehicle is built for {FIRMWARES[own]}: check that its board runs {FIRMWARES[params.target]}."
        )
    if current is None:
        other = target.kept_settings(params)
        notes.append(
            f"Your imported settings are not used, since they are from {other.label}."
            if other
            else "Stock filters and thrust curve are assumed. If you have changed them, import your settings first."
        )
    st.caption(site.plain(" ".join(notes)))


def _show_way_back(export: Export) -> None:
    if not export.previous:
        st.markdown(
            f"{writing.way_back(export)} Import your settings here, and you also get a file that undoes the export."
        )
        return
    st.markdown(f"{writing.way_back(export)} Or load this file, which holds the values that you imported.")
    name = writing.file_name(export, "undo")
    widgets.download(name, writing.write_undo(export), name, "text/plain", key="undo", icon=":material/undo:")


def _show_conversion(params: ExportParams, export: Export) -> None:
    conversion, release, vehicle = export.conversion, export.release, export.conversion.vehicle
    st.markdown(rf"""
quadlab's rate loops command an angular acceleration, and a firmware's command a share of the motors' range. The
vehicle's authority $G$ links the two, and the firmware's own scale $c$ turns its numbers into that share.

$$
\text{{number}} = \frac{{\text{{gain}}}}{{c\,G}} \qquad G = \frac{{4\,d\,S}}{{J}}
$$

In hover, at {100 * conversion.drive.throttle:.0f} % throttle in the model, one motor gains
$S$ = **{conversion.thrust_slope_n:.3g} N** of thrust per unit of mixer output. {site.plain(vehicle.basis)}
""")
    axes = zip(AXES, vehicle.levers_m, vehicle.inertia_kg_m2, strict=True)
    widgets.table(
        ["Axis", "Lever d (m)", "Inertia J (kg·m²)", "G (rad/s²)"],
        [[axis.capitalize(), f"{d:.3g}", f"{j:.3g}", f"{conversion.authority(axis):.4g}"] for axis, d, j in axes],
    )
    declared, flown, rows = params.declared(), conversion.physical(export.numbers), {}
    for slot, factor in conversion.factors.items():
        gain = declared[SLOTS[slot].gain]
        unit = gain.unit.removeprefix("1")
        rows[release.gains[slot].name] = [
            f"{getattr(params, gain.name):.4g} {unit}",
            f"{factor / conversion.authority(slot.split('_')[0]):.4g}" if slot in release.scales else NO_VALUE,
            f"{factor:.4g} {unit}",
            f"{export.wanted[slot]:.5g}",
            writing.shown(export.numbers[slot]),
            f"{flown[slot]:.4g} {unit}",
        ]
    header = ["Setting", "Gain", "c", "One unit is", "Exact number", "Written", "Gain flown"]
    widgets.table(header, [[name, *row] for name, row in rows.items()])
    if (kept := conversion.drive.attenuation[2]) < 1:
        st.caption(f"At this throttle TPA leaves {100 * kept:.0f} % of D, and c includes that.")
    if release.outer_loops:
        st.markdown(r"""
Position and altitude need no vehicle figures. The firmware runs a position gain $x$ (1/s) around a velocity loop with
$P$ (1/s) and $I$ (1/s²). With $x$ the larger root of $K_d x^2 - K_p x + K_i = 0$, the feedback is the same if
$P = (1 + D)\,K_d$ and $I = (1 + D)\,K_i/x$. The velocity loop's $D$ is set to the least that the firmware allows.
""")
