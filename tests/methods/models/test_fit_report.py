"""A fit's report is saved among the model's facts, which are JSON."""

import json

from gs_core.domain.messages import Message
from gs_core.methods.models.contract import FitReport


def test_a_reports_notes_are_messages_again_after_saving():
    notes = (Message("model.noisy_trials", trials=["North", "2021"]), Message("model.chains_disagree", r_hat=1.25))
    report = FitReport(50.5, {"genetic": 2.0}, notes, {"converged": False})
    assert FitReport.from_facts(json.loads(json.dumps(report.to_facts()))) == report
