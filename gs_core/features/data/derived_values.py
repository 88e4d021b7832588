"""Works out the derived traits, plot by plot, from the values that count."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.formulas import Formula
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data.files import DataSpec
from gs_core.features.data.stated import with_values, with_values_that_count
from gs_core.methods.trials.screening import RESCALED, SET_ASIDE
from gs_core.methods.trials.set_aside import alike_changes, screen_traits

# A file's column is the formula's trait if it is this near in most plots, which allows for rounding and slips.
AGREEMENT = 0.02
LEAST_SHARE_AGREEING = 0.8


class Derivation:
    """Gives a data set's `phenotypes` with the values that count, and with the derived traits of its `spec`.

    `as_read` has the plots before any value was excluded or left out. Each trait is added after those that its formula
    uses, and loses its own excluded plots before another uses it. Inputs are screened as an analysis would screen them,
    so that a slip in one does not hide in a product. A trait that cannot be derived becomes one of the phenotypes'
    `problems`. Each of the `notes` comes with the derived trait that it concerns.
    """

    def __init__(self, spec: DataSpec, as_read: Phenotypes) -> None:
        self.spec = spec
        self.formulas = spec.derived
        self.as_read = as_read
        self.phenotypes = with_values_that_count(as_read, spec)
        self.notes: dict[Message, set[str]] = {}
        # The traits that each finished trait was derived from, with itself.
        self._sources: dict[str, set[str]] = {}
        self._started: set[str] = set()
        # Every trait's values if nothing were left out or screened.
        self._unblanked = as_read.values.copy()
        for name in sorted(self.formulas):
            self._add(name)

    def concerned_by(self, traits: set[str]) -> set[str]:
        """Give these traits, and those that were derived from any of them."""
        return traits | {name for name, sources in self._sources.items() if sources & traits}

    def _add(self, name: str) -> None:
        """Add a trait, or the reason why it cannot be had, unless that is done already."""
        if name in self._sources:
            return
        if name in self._started:
            raise InputError(Message("derived.loop", trait=name))
        self._started.add(name)
        sources = {name}
        try:
            traits = [*self.as_read.traits, *self.formulas, *self.as_read.problems]
            formula = Formula.read(self.formulas[name], traits, name)
            for trait in formula.inputs:
                if trait in self.formulas:
                    self._add(trait)
                sources |= self._sources.get(trait, {trait})
            self._put(name, self._values(name, formula))
        except InputError as error:
            problem = Message("derived.unusable", trait=name, cause=error.message)
            self._note(problem, name)
            others = with_values(self.phenotypes, self.phenotypes.values.drop(columns=name, errors="ignore"))
            self.phenotypes = replace(others, problems=others.problems | {name: problem})
        self._sources[name] = sources

    def _values(self, name: str, formula: Formula) -> pd.Series:
        """Work out one trait from its screened inputs, and note all that the user should know of it."""
        formula = formula.carried(self.phenotypes.find_trait, lambda trait: 1.0)
        inputs = list(formula.inputs)
        as_typed = name in self.spec.derived_as_typed
        screened, changes = screen_traits(self.phenotypes, inputs, kept=(), screened=not as_typed)
        values = formula.worked_out(screened.values)
        undefined = values.index[values.isna() & screened.values[inputs].notna().all(axis=1)]
        self._unblanked[name] = formula.worked_out(self._unblanked)
        if name in self.as_read.traits:
            values = self._with_column_of_files(name, values, inputs)
        if values.isna().all():
            raise InputError(Message("derived.no_values"))
        if as_typed:
            self._note(Message("derived.formula_as_typed", trait=name, formula=str(formula)), name)
        else:
            self._note(Message("derived.formula", trait=name, formula=str(formula)), name)
        for note in _screening_notes(name, changes):
            self._note(note, name)
        if len(undefined):
            first = self.phenotypes.plots.loc[undefined[0]]
            count = len(undefined)
            note = Message("derived.undefined", trait=name, count=count, file=first["file"], row=first["file_row"])
            self._note(note, name)
        return values

    def _with_column_of_files(self, name: str, values: pd.Series, inputs: list[str]) -> pd.Series:
        """Fill in, from the files' column of the same name, the plots that lack an input in the files.

        That column may be in another unit, or be another thing, so it is refused unless it bears the formula out.
        """
        typed = self.as_read.values[name]
        in_both = pd.DataFrame({"typed": typed, "derived": self._unblanked[name]}).dropna()
        is_rounded = in_both["typed"] == in_both["derived"].round(_decimals_of(in_both["typed"]))
        agrees = is_rounded | np.isclose(in_both["typed"], in_both["derived"], rtol=AGREEMENT, atol=0)
        if in_both.empty or agrees.mean() < LEAST_SHARE_AGREEING:
            raise InputError(Message("derived.column_differs", trait=name))
        lacks_input = self._unblanked[inputs].isna().any(axis=1)
        self._unblanked[name] = self._unblanked[name].mask(lacks_input, typed)
        self._note(Message("derived.column_agrees", trait=name, count=int((lacks_input & typed.notna()).sum())), name)
        return values.mask(lacks_input, typed)

    def _put(self, name: str, values: pd.Series) -> None:
        """Add a trait's values. It takes the place of any column of that name, and of that column's standard errors."""
        phenotypes = self.phenotypes
        replaced = replace(
            phenotypes,
            problems={trait: problem for trait, problem in phenotypes.problems.items() if trait != name},
            reported_errors={trait: errors for trait, errors in phenotypes.reported_errors.items() if trait != name},
        )
        table = phenotypes.values.copy()
        table[name] = values
        self.phenotypes = with_values_that_count(with_values(replaced, table), self.spec)

    def _note(self, note: Message, trait: str) -> None:
        self.notes[note] = {trait}


def _screening_notes(trait: str, changes: pd.DataFrame) -> list[Message]:
    """Say what the screening changed in the inputs of a derived trait."""
    notes = []
    for rows in alike_changes(changes, ["trait", "action"]):
        source, action, reason, file, row = rows.iloc[0][["trait", "action", "reason", "file", "row"]]
        records = Message("derived.input_records", count=len(rows), trait=source, file=file, row=row)
        if action == SET_ASIDE:
            notes.append(Message("derived.input_set_aside", trait=trait, records=records, reason=reason))
        elif action == RESCALED:
            notes.append(Message("derived.input_rescaled", trait=trait, records=records, reason=reason))
    return notes


def _decimals_of(values: pd.Series) -> int:
    """Give the fewest decimals that write all the values, up to six."""
    return next((places for places in range(6) if (values == values.round(places)).all()), 6)
