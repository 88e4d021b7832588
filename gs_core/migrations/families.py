"""Converts the drafts of the Families page, which format 1 stored whenever it drew them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

Row = Mapping[str, Any]
LABEL_ROLES = ("site", "experiment", "replicate", "block", "plot", "family", "line", "plant", "decision")


def family_drafts(jobs: Sequence[Row], drafts: Sequence[Row]) -> dict[str, str]:
    """Give, by name, the drafts of one project that are to be added or replaced. All rows are of format 1."""
    stored = {draft["name"]: draft["content"] for draft in drafts}
    changed = _usual_quota_rules(jobs, stored) | _rules_over_all_seasons(stored)
    if "plants" in stored:
        changed["plants"] = _without_proposed_roles(stored["plants"], jobs)
    return changed


def _rules_over_all_seasons(stored: Mapping[str, str]) -> dict[str, str]:
    """State in each quota rule that the families of all seasons take part, as they did in format 1."""
    rules = {name: json.loads(text) for name, text in stored.items() if name.startswith("quotas ")}
    return {name: json.dumps(rule | {"all_seasons": True}) for name, rule in rules.items()}


def _usual_quota_rules(jobs: Sequence[Row], stored: Mapping[str, str]) -> dict[str, str]:
    """Give the usual rule to each ranking that had it, and that would now take over an earlier ranking's."""
    rules = {}
    follows_a_rule = False
    for job in jobs:
        name = f"quotas {job['id']}"
        if name in stored:
            follows_a_rule = True
        elif follows_a_rule and job["kind"] == "families" and job["state"] == "done":
            rules[name] = "{}"
    return rules


def _without_proposed_roles(text: str, jobs: Sequence[Row]) -> str:
    """Forget the roles that were stored only because a demo's file was drawn, which would put its selector out of date.

    Only a demo's selector was trained without stated roles, and the headings of its labels are their roles.
    """
    trained_on = [json.loads(job["spec"])["plants"] for job in jobs if job["kind"] == "selector"]
    with_roles = [entry["file"] for entry in trained_on if entry["options"]["roles"]]
    without_roles = [entry["file"] for entry in trained_on if entry["file"] not in with_roles]
    uploaded = json.loads(text)
    for entry in uploaded["files"]:
        roles = entry["options"]["roles"]
        are_proposed = all(role == (column if column in LABEL_ROLES else "trait") for column, role in roles.items())
        if entry["file"] in without_roles and are_proposed:
            entry["options"]["roles"] = {}
    return json.dumps(uploaded)
