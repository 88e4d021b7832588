"""The rule by which each family ranking gets its quotas. A ranking without one takes over an earlier ranking's."""

from gs_core.domain.plain import from_json
from gs_core.features.families import FamiliesSpec, QuotaRule, rule_to_carry
from gs_core.store.jobs import Job
from gs_core.store.projects import Project


def quota_draft(run: Job) -> str:
    """Name the draft that holds a ranking's own rule, once the user has changed anything on it."""
    return f"quotas {run.id}"


def carried_quota_rule(project: Project, run: Job) -> QuotaRule:
    """Give the rule that a ranking takes over: that of the run which it replaces, or else one of those before it.

    Runs that were deleted since count too.
    """
    succession = project.successions().get(run.id)
    predecessor = project.job(succession.predecessor) if succession else None
    if predecessor:
        return quota_rule_of(project, predecessor)
    rows = project.workspace.database.rows(
        "SELECT spec, content FROM jobs JOIN drafts ON drafts.project = jobs.project AND name = 'quotas ' || jobs.id "
        "WHERE jobs.project = ? AND jobs.rowid < (SELECT rowid FROM jobs WHERE id = ?) ORDER BY jobs.rowid DESC",
        project.id,
        run.id,
    )
    earlier = [(from_json(FamiliesSpec, row["spec"]), from_json(QuotaRule, row["content"])) for row in rows]
    return rule_to_carry(from_json(FamiliesSpec, run.spec), earlier)


def quota_rule_of(project: Project, run: Job) -> QuotaRule:
    """Give a ranking's own rule, or else the one that it takes over."""
    return project.draft(quota_draft(run), QuotaRule) or carried_quota_rule(project, run)
