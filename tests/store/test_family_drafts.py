"""The Families page's drafts of format 1 give the quotas and the selector that they gave there."""

import json

from gs_core.domain.plain import from_json
from gs_core.features.families import QuotaRule
from gs_core.migrations.families import family_drafts


def test_a_ranking_that_had_the_usual_quotas_keeps_them():
    jobs = [{"id": name, "kind": "families", "state": "done"} for name in "abc"]
    changed = family_drafts(jobs, [{"name": "quotas b", "content": '{"total": 57}'}])
    rules = {name: from_json(QuotaRule, text) for name, text in changed.items()}
    assert rules == {"quotas b": QuotaRule(total=57, all_seasons=True), "quotas c": QuotaRule()}


def test_roles_that_only_a_look_stored_are_forgotten_and_corrected_ones_are_not():
    def entry(roles):
        return {"file": {"name": "plants.csv", "sha256": "0"}, "options": {"roles": roles}}

    def converted(roles):
        job = {"id": "a", "kind": "selector", "state": "done", "spec": json.dumps({"plants": entry({})})}
        draft = {"name": "plants", "content": json.dumps({"files": [entry(roles)]})}
        return json.loads(family_drafts([job], [draft])["plants"])["files"]

    assert converted({"plot": "plot", "smut": "trait"}) == [entry({})]
    assert converted({"plot": "plot", "smut": "ignore"}) == [entry({"plot": "plot", "smut": "ignore"})]
