"""The lists that a project can send to a server, and the names that the server has for its lines."""

from collections.abc import Mapping

from gs_core.features.data import Facts, Meeting
from gs_core.features.fetching.trials_result import BrapiResult


def decided_lists(meeting: Meeting, facts: Facts) -> dict[str, tuple[str, ...]]:
    """Give the lines of each kind of decision that a meeting took, under their present names."""
    kinds = {
        action: [decision for decision in meeting.decisions if decision.action == action]
        for action in ("advance", "repeat", "drop")
    }
    kinds["parents"] = [decision for decision in meeting.decisions if decision.is_parent]
    return {
        kind: tuple(dict.fromkeys(facts.line_name(decision.line) for decision in decisions))
        for kind, decisions in kinds.items()
        if decisions
    }


def names_on_server(result: BrapiResult, aliases: Mapping[str, str]) -> dict[str, list[tuple[str, str]]]:
    """Give the server's name and ID for each fetched line, under the name that the project has given it."""
    known: dict[str, list[tuple[str, str]]] = {}
    if result.lines is not None:
        for name, germplasm_id in result.lines[["line", "germplasm"]].to_numpy():
            if germplasm_id:
                known.setdefault(aliases.get(name, name), []).append((name, germplasm_id))
    return known
