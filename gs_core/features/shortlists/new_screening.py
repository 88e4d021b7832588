"""Screens the present records as a run screened its own, and keeps them in that run's units."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.methods.trials.corrections import Adjustment
from gs_core.methods.trials.screening import SET_ASIDE
from gs_core.methods.trials.set_aside import screen_traits, set_aside_notes


@dataclass(frozen=True, eq=False)
class Screened:
    """Screened `phenotypes`, the screened traits' values as `typed`, and a `set_aside_table` of those `set_aside`."""

    phenotypes: Phenotypes
    typed: pd.DataFrame
    set_aside: pd.DataFrame

    def notes_on(self, records: pd.Index) -> list[Message]:
        """Say which of these records were set aside or rescaled."""
        notes = set_aside_notes(self.set_aside[self.set_aside["record"].isin(records)])
        for trait in self.typed:
            powers = _powers_of_ten(self.phenotypes.values.loc[records, trait], self.typed.loc[records, trait])
            for power in sorted(set(powers) - {0}):
                plots = self.phenotypes.plots.loc[powers.index[powers == power]]
                first = plots.iloc[0]
                notes.append(
                    Message(
                        "new_records.rescaled",
                        count=len(plots),
                        trait=trait,
                        factor=10**power,
                        file=first["file"],
                        row=first["file_row"],
                    )
                )
        return notes


def screened_like_run(now: Phenotypes, traits: list[str], choices: Adjustment, of_run: pd.DataFrame) -> Screened:
    """Screen these traits over all plots, old and new. `of_run` has the run's screened values by present record key.

    The screening takes the units of most trials. Where new trials outnumber the run's, those may not be the run's
    units, so the run's own plots decide.
    """
    screened, changes = screen_traits(now, traits, kept=choices.kept, screened=choices.screened)
    values = screened.values.copy()
    for trait in traits if choices.screened else ():
        powers = _powers_of_ten(of_run[trait], values[trait].reindex(of_run.index))
        if len(powers):
            values[trait] *= 10 ** powers.mode().iloc[0]
    return Screened(replace(screened, values=values), now.values[traits], changes[changes["action"] == SET_ASIDE])


def _powers_of_ten(values: pd.Series, others: pd.Series) -> pd.Series:
    """Give the power of ten that is nearest to each ratio of two values, for the records in which it is positive."""
    ratios = values / others.where(others != 0)
    return ratios[ratios > 0].map(np.log10).astype(float).round()
