"""Step 3: the verdict, the file and the way back."""

from collections.abc import Iterable
from dataclasses import replace

import streamlit as st

from quadlab.base.result import Verdict
from quadlab.firmware import CAUTION, writing
from quadlab.firmware.exporting import Export
from quadlab.ui import site, widgets
from quadlab.ui.export import imported_file
from quadlab.ui.lab_page import show_verdict
from quadlab.workflow.to_firmware import TEACHING_VEHICLE, ExportParams, export_text


def show_step(state: imported_file.State, params: ExportParams, export: Export) -> None:
    st.subheader("3\\. Your file", anchor=False)
    if imported_file.is_gone(params):
        with st.container(key="ql-download"):
            gone = "The settings that you imported are gone, since a reload or a link does not keep them."
            show_verdict(Verdict("warn", f"{gone} Import them again in step 1, or go on with stock settings."))
            st.button("Go on without them", on_click=imported_file.forget, args=(state,))
    else:
        other = None if export.current else imported_file.kept_settings(params)
        mismatch = (
            f"This file is for {export.release.label}, and your settings are from {other.label}. They are not used, "
            "and the file does not suit a craft that runs that."
            if other
            else None
        )
        warnings = [one for one in (mismatch, *export.warnings) if one and one != TEACHING_VEHICLE]  # Step 1 says that.
        show_file(params, replace(export, warnings=tuple(warnings)))


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {site.plain(line)}" for line in lines)


def show_with_warnings(verdict: Verdict, warnings: list[str]) -> None:
    """One box for both."""
    level = "warn" if warnings and verdict.level == "good" else verdict.level
    show_verdict(Verdict(level, f"{site.plain(verdict.text)}\n\n{bullets(warnings)}"))


def show_file(params: ExportParams, export: Export) -> None:
    """The verdict, the warnings and the files. An unstable tune's file is shown only to a visitor who insists."""
    warnings = list(export.warnings)
    if export.refusal and export.values:
        with st.container(key="ql-download"):
            show_verdict(Verdict("bad", f"Not exported, because {site.sentence(export.refusal)}"))
        # The key changes with the tune, so that insisting on one does not let the next one through.
        if not st.checkbox("Export it anyway. I know that it may crash the craft.", key=f"_force:{hash(params)}"):
            return
    else:
        verdict = export.check.verdict
        told = ("DO NOT FLY", "Unstable in hover") if verdict.level == "bad" else ()
        show_with_warnings(verdict, [one for one in warnings if not one.startswith(told)])
    if not export.values:
        st.markdown(
            "These are the gains that your craft has, so there is nothing to write yet. "
            "In step 2, choose tuned gains or change a number."
        )
        return
    text, name = export_text(params, export, site.address()), writing.file_name(export)
    with st.container(key="ql-download-file"):
        # On a phone, the button is in view long before the warnings are.
        label = f"Download for {export.release.label}{' (has warnings)' if warnings else ''}"
        widgets.download(label, text, name, "text/plain", key="export", type="primary", width="stretch")
    st.caption(f"{CAUTION} Follow the first-flight steps in the file.")
    with st.container(key="ql-export-file"):
        st.code(text, language="ini", height=250)
    _show_way_back(export)


def _show_way_back(export: Export) -> None:
    if not export.previous:
        why = (
            "your settings have none of these values" if export.current else "no settings of this version are imported"
        )
        st.caption(f"There is no undo file, since {why}. Save yours before you load this.")
        return
    name = writing.file_name(export, "undo")
    widgets.download(
        "Download the undo file", writing.write_undo(export), name, "text/plain", "undo", icon=":material/undo:"
    )
    if gap := writing.undo_gap(export):
        st.caption(site.plain(f"{gap} Save all of your settings first."))
