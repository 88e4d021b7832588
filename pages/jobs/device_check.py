"""The GPU check: its button, and what it found."""

from typing import Any

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.devices import DEVICE_CHECK, DeviceCheckResult, DeviceCheckSpec
from gs_core.features.prediction import device_title, title_of
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from pages.common.display import show_table, when
from pages.common.launching import launch_button, launch_here
from pages.common.loading import result_of
from pages.common.messages import guarded, literal, show_notes
from pages.common.routes import RESULT_PAGES
from pages.common.run_picker import chosen_run

number = st.column_config.NumberColumn


def _check_columns() -> dict[str, Any]:
    return {
        "check": tr("Check of"),
        "model": tr("Model"),
        "outcome": tr("Outcome"),
        "difference": number(tr("Difference from the CPU"), format="%.4f"),
        "tolerance": number(tr("Allowed"), format="%.4f"),
        "fault": tr("Fault"),
    }


def _time_columns() -> dict[str, Any]:
    return {
        "model": tr("Model"),
        "lines": number(tr("Lines"), format="localized"),
        "markers": number(tr("Markers"), format="localized"),
        "cpu_seconds": number(tr("Seconds on the CPU"), format="%.1f"),
        "device_seconds": number(tr("Seconds on the card"), format="%.1f"),
        "speed_up": number(tr("Times as fast"), format="%.1f"),
    }


def device_check(project: Project) -> None:
    """Offer the check, and show the result of the one that the address names or else of the latest."""
    asked = st.query_params.get(RESULT_PAGES[DEVICE_CHECK][1], "")
    with st.expander(tr("Check the GPU"), expanded=bool(asked), key=f"device check {asked}"), guarded():
        st.markdown(
            tr("Fits simulated data on the graphics card and on the CPU, and compares their answers and times.")
        )
        spec = DeviceCheckSpec()
        if launch_button(project, spec, tr("Run the GPU check")):
            launch_here(project, spec)
        run = chosen_run(project, DEVICE_CHECK)
        if run:
            _show_result(run, result_of(project, run, DeviceCheckResult))


def _show_result(run: Job, result: DeviceCheckResult) -> None:
    summary = result.summary
    checks = result.checks
    device = literal(device_title(summary.device))
    if not result.has_passed:
        n_failed = int((~checks["passed"]).sum())
        st.error(
            tr(
                "{n_failed} of {total} checks failed on {device}. "
                "On a computer with that card, choose the CPU as the device on the Train page.",
                n_failed=n_failed,
                total=len(checks),
                device=device,
            )
        )
    elif summary.kind == "cpu":
        st.info(
            tr(
                "The check found no graphics card to use, so the CPU stood in for one. All {total} checks passed.",
                total=len(checks),
            )
        )
    else:
        st.success(tr("All {total} checks passed on {device}.", total=len(checks), device=device))
    st.caption(
        tr(
            "Checked {time}, beside the {cpu}, with torch {version}.",
            time=when(run.created),
            cpu=device_title(summary.cpu),
            version=summary.versions["torch"],
        )
    )
    show_notes(result.notes)
    if len(result.times):
        times = result.times.assign(model=result.times["model"].map(title_of))
        columns = _time_columns()
        if summary.kind == "cpu":
            del columns["device_seconds"], columns["speed_up"]
        show_table(times, columns)
    outcomes = checks["passed"].map({True: tr("Passed"), False: tr("Failed")})
    checks = checks.assign(check=checks["check"].map(tr), model=checks["model"].map(title_of), outcome=outcomes)
    show_table(checks.sort_values("passed", kind="stable"), _check_columns(), save_as=tr("GPU check"))
