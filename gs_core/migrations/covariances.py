"""Renames the genetic covariances that shortlists kept in format 1.

They are drafts. Format 1 named each by a hash of its runs' specs, which any change of a spec's fields alters. Format 2
names it by the runs' IDs. A hash cannot be read back, so each shortlist's possible names are made in both ways.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from gs_core.domain.plain import content_key

Row = Mapping[str, Any]
UNITS = ("line", "family", "plant")


def new_draft_names(jobs: Sequence[Row], shortlists: Sequence[Row]) -> dict[str, str]:
    """From names of format 1 to those of format 2. The rows are of format 1, and `shortlists` may hold versions too."""
    by_id = {job["id"]: job for job in jobs}
    names = {}
    for shortlist in shortlists:
        columns = json.loads(shortlist["spec"])["columns"]
        traits = list(_traits_with_runs(columns, by_id))
        by_spec = [(label, trait, json.loads(run["spec"])) for label, trait, run in traits]
        by_run = [(label, trait, run["id"][:8]) for label, trait, run in traits]
        for unit, together in product(UNITS, _possible_joint_fits(columns)):
            old_name = "covariances " + content_key(unit, together, by_spec)
            names[old_name] = "covariances " + content_key(unit, together, by_run)
    return names


def _traits_with_runs(columns: Sequence[Row], jobs: Mapping[str, Row]) -> Iterator[tuple[str, str, Row]]:
    """The label and trait of each trait's first column that covers all environments, with the run that learned it."""
    seen = set()
    for column in columns:
        run = jobs.get(column["run"])
        if run and run["kind"] == "scoring":
            run = jobs.get(json.loads(run["spec"])["origin"])
        if run and run["kind"] != "selector" and not column["environment"] and column["trait"] not in seen:
            seen.add(column["trait"])
            yield column["label"], column["trait"], run


def _possible_joint_fits(columns: Sequence[Row]) -> Iterator[list[list[str]]]:
    """Each way in which the models of these columns may have predicted their traits together."""
    by_fit: dict[tuple[str, str], list[str]] = {}
    for column in columns:
        if not column["environment"]:
            by_fit.setdefault((column["run"], column["model"]), []).append(column["label"])
    for are_joint in product((False, True), repeat=min(len(by_fit), 8)):
        yield [labels for labels, is_joint in zip(by_fit.values(), are_joint, strict=False) if is_joint]
