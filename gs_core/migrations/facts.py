"""Finds the facts that format 1 kept only in the specs of a project's latest runs and in its draft for training."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

Row = Mapping[str, Any]
FACTS_TABLE = """
CREATE TABLE IF NOT EXISTS facts (
    project TEXT NOT NULL REFERENCES projects, dataset TEXT NOT NULL REFERENCES datasets, actor TEXT NOT NULL,
    created REAL NOT NULL, kind TEXT NOT NULL, content TEXT NOT NULL
)
"""


def fact_rows(jobs: Sequence[Row], drafts: Sequence[Row]) -> list[dict[str, Any]]:
    """Make the rows of the table of facts from a project's jobs, the oldest first, and its drafts.

    Each fit of the trials set its trait's exclusions, and each training the directions of its traits.
    """
    rows = []
    counted = [
        job for job in jobs if job["dataset"] and not job["deleted"] and job["state"] not in ("failed", "cancelled")
    ]
    latest_trials = {json.loads(job["spec"])["trait"]: job for job in counted if job["kind"] == "trials"}
    for trait, job in latest_trials.items():
        excluded = json.loads(job["spec"])["adjustment"]["excluded"]
        if excluded:
            rows.append(_row(job, "exclusions", {"trait": trait, "records": excluded}))

    trainings = [(job, job["spec"]) for job in counted if job["kind"] == "prediction"]
    if counted:
        trainings += [(counted[-1], draft["content"]) for draft in drafts if draft["name"] == "train"]
    less_is_better = {}
    for job, text in trainings:
        spec = json.loads(text)
        for trait in spec["traits"]:
            less_is_better[trait] = job if trait in spec["lower_is_better"] else None
    for trait, stated_in in less_is_better.items():
        if stated_in:
            rows.append(_row(stated_in, "direction", {"trait": trait, "direction": "less"}))
    return rows


def _row(job: Row, kind: str, content: Row) -> dict[str, Any]:
    origin = {name: job[name] for name in ("project", "dataset", "actor", "created")}
    return origin | {"kind": kind, "content": json.dumps(content)}
