"""`winnow trial`."""

from typing import Annotated

from gs_core.domain.errors import InputError
from gs_core.features.common.output import progress_bar
from gs_core.features.data import FilesInMemory
from gs_core.features.data.flags import Reading, flag, with_flags
from gs_core.features.data.screening_flags import Keeping
from gs_core.features.trials.flags import Model
from gs_core.features.trials.run import TrialsSpec, run_trials
from gs_core.features.trials.typed_layout import trials_as_typed
from gs_core.features.trials.typed_model import run_typed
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
        raise InputError("--neighbours needs --design, and takes the place of --spatial.")
    model.check()
    files = FilesInMemory()
    data = model.designed_data(reading, files, "line")
    with progress_bar() as bar:
        if data is None:
            outcome = run_typed(model.typed(reading, files, keeping), files, bar)
        else:
            spatial: Spatial = "neighbours" if neighbours else "splines" if model.spatial else "none"
            adjustment = Adjustment(spatial, tuple(model.covariate or ()), transformation=model.transform)
            outcome = run_trials(TrialsSpec(data, model.trait, keeping.applied_to(adjustment, data, files)), files, bar)
            if not model.design:
                outcome = trials_as_typed(outcome, model.entry)
    model.write(outcome, "entries")


COMMANDS = (trial,)
