"""`winnow trial`."""

from typing import Annotated

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.output import progress_bar
from gs_core.features.data import FilesInMemory
from gs_core.features.data.flags import Reading, flag, with_flags
from gs_core.features.data.screening_flags import Keeping
from gs_core.features.trials.flags import Model
from gs_core.features.trials.result import TrialsResult
from gs_core.features.trials.run import run_trials
from gs_core.features.trials.spec import TrialsSpec
from gs_core.features.trials.typed_layout import trials_as_typed
from gs_core.features.trials.typed_result import TypedResult
from gs_core.features.trials.typed_run import run_typed
from gs_core.methods.trials.corrections import Adjustment, Spatial


@with_flags(model=Model, keeping=Keeping, reading=Reading)
def trial(
    *,
    model: Model,
    neighbours: Annotated[bool, flag("With --design, adjust by neighbouring plots.", "--neighbours")] = False,
    keeping: Keeping,
    reading: Reading,
) -> None:
    """Fit a mixed model to plot records, and predict the entries."""
    if neighbours and (model.spatial or not model.design):
        raise InputError(Message("trial_flags.neighbours_misplaced"))
    model.check()
    files = FilesInMemory()
    data = model.designed_data(reading, files, "line")
    result: TypedResult | TrialsResult
    with progress_bar() as bar:
        if data is None:
            result = run_typed(model.typed(reading, files, keeping), files, bar)
        else:
            adjustment = keeping.applied_to(_adjustment(model, neighbours=neighbours), data, files)
            result = run_trials(TrialsSpec(data, model.trait, adjustment), files, bar)
            if not model.design:
                result = trials_as_typed(result, model.entry)
    model.write(result, "entries", len(result.entries))


def _adjustment(model: Model, *, neighbours: bool) -> Adjustment:
    spatial: Spatial = "none"
    if neighbours:
        spatial = "neighbours"
    elif model.spatial:
        spatial = "splines"
    return Adjustment(spatial, tuple(model.covariate or ()), transformation=model.transform)


COMMANDS = (trial,)
