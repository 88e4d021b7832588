"""Keeps the corrections of parents and samples that a user has accepted."""

from gs_core.features.data import DataSpec
from gs_core.store.access import EDITOR
from gs_core.store.history import DataHistory
from gs_core.store.projects import Project


def keep_corrections(project: Project, corrected: DataSpec) -> None:
    """Make a new version of the data with the corrections of `corrected`, if any data are confirmed.

    The Data page's draft gets them too, so that they outlast its next confirmation, and keeps its other changes.
    """
    project.access.require(EDITOR)
    draft = project.draft("data", DataSpec)
    if draft:
        project.save_draft("data", draft.with_corrections_of(corrected))
    confirmed = project.data()
    if confirmed:
        project.confirm_data(confirmed.spec.with_corrections_of(corrected))
        DataHistory(project).take_missing_snapshots()
