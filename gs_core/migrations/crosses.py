"""Converts what format 1 stored of crosses and mating plans."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

CROSSES_FIELDS = {"training", "weights", "parents", "top", "selected_share"}
RESTRICTIONS = "mating"


def with_all_lines(spec: Any) -> Any:
    """Mark the spec of a run of crosses as choosing among all lines, as every run of format 1 did.

    Any other spec stays as it is.
    """
    if isinstance(spec, dict) and spec.keys() >= CROSSES_FIELDS and not spec["parents"]:
        return spec | {"all_lines": True}
    return spec


def mating_drafts(drafts: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """Give the name and the new JSON of a project's draft of male-sterile lines and forbidden pairs, if it has one.

    Format 1 kept a copy of these for each run of crosses, and opening one run could erase another's marks from the
    project's draft. Such a loss cannot be told from a mark that was taken off on purpose, so every mark is kept.
    """
    of_project = [json.loads(draft["content"]) for draft in drafts if draft["name"] == RESTRICTIONS]
    if not of_project:
        return {}
    of_runs = [json.loads(draft["content"]) for draft in drafts if draft["name"].startswith(f"{RESTRICTIONS} ")]
    male_sterile = []
    forbidden: dict[str, list[str]] = {}
    for rules in (*of_project, *of_runs):
        male_sterile += rules["male_sterile"]
        for line, partners in rules["forbidden"].items():
            forbidden[line] = list(dict.fromkeys([*forbidden.get(line, ()), *partners]))
    merged = of_project[0] | {"male_sterile": list(dict.fromkeys(male_sterile)), "forbidden": forbidden}
    return {RESTRICTIONS: json.dumps(merged)}
