"""A project's progress and its next step, as Home shows them."""

from dataclasses import replace
from functools import partial

from gs_core.domain.messages import tr
from gs_core.store import standing as stored
from gs_core.store.projects import Project
from gs_core.store.standing import Standing
from pages.common.facts import present_of
from pages.common.loading import phenotypes_of
from pages.common.routes import RESULT_PAGES


def standing(project: Project) -> Standing:
    """Give a project's standing, read through the cache, with the route of its next step."""
    now = stored.standing(project, present_of(project), partial(phenotypes_of, project))
    return replace(now, route=RESULT_PAGES[now.to_read.kind][0]) if now.to_read else now


def badges(now: Standing) -> str:
    """Write the steps as Markdown badges, green for those that are done."""
    shown = [
        f":green-badge[:material/check: {tr(step)}]" if done else f":gray-badge[{tr('{step:term}, to do', step=step)}]"
        for step, done in now.steps.items()
    ]
    if now.is_out_of_date:
        shown.append(f":orange-badge[:material/history: {tr('Results are out of date')}]")
    return " ".join(shown)
