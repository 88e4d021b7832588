"""What a prediction would do, found quickly enough to show before it is launched."""

from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.data import Dataset, Files, expecting_imputation
from gs_core.features.prediction.planning import make_plan
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.trials.corrections import corrected_plots
from gs_core.methods.trials.set_aside import set_aside_notes


@dataclass(frozen=True, eq=False)
class Preview:
    """A sentence `about` the lines of a run, its notes, and the records that it would set aside.

    `notes` leave out those on reading the files, and those that `set_aside` lists in full.
    """

    about: Message
    notes: list[Message]
    set_aside: pd.DataFrame


def preview_of(spec: PredictionSpec, dataset: Dataset, files: Files) -> Preview:
    """Say what a run would do, or raise the InputError that it would. The trials' settings are checked, not fitted."""
    plan = make_plan(replace(spec, use_design=False), expecting_imputation(dataset, spec.data.markers), files)
    notes = list(plan.notes)
    set_aside = plan.set_aside
    if spec.use_design and dataset.phenotypes.has_design:
        for trait, adjustment in spec.adjustments.items():
            # This checks the adjustment, and adds its notes.
            corrected_plots(dataset.phenotypes, trait, adjustment, notes)
            set_aside = set_aside[(set_aside["trait"] != trait) | ~set_aside["record"].isin(adjustment.excluded)]
    said_elsewhere = {*dataset.notes, *set_aside_notes(plan.set_aside), *set_aside_notes(set_aside)}
    trained = dict.fromkeys(Message("count.lines", count=len(trait.trained)) for trait in plan.traits)
    n_ranked = max(len(plan.ranked_by(choice.name)) for choice in spec.models)
    about = Message("prediction.preview", trained=trained, ranked=Message("count.lines", count=n_ranked))
    return Preview(about, [note for note in notes if note not in said_elsewhere], set_aside)
