"""Lays a validation scheme over one trait's cells. It sees which lines stood where, and none of their values."""

from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError, listed, quoted
from gs_core.features.data import Dataset, Files
from gs_core.features.prediction.inputs import CURES
from gs_core.features.prediction.lines import LineSets, RankedLines
from gs_core.features.prediction.spec import PredictionSpec, Validation
from gs_core.ingest.phenotypes.folds import read_folds
from gs_core.ingest.tables.table import TableOptions
from gs_core.methods.catalogue import find_model
from gs_core.methods.genetics.identity import twin_groups
from gs_core.methods.models.line_values import MIN_TRAINING_LINES
from gs_core.methods.validation.environment_splits import environment_splits
from gs_core.methods.validation.hybrid_splits import parent_splits
from gs_core.methods.validation.replay import FEWEST_LINES, replay_splits
from gs_core.methods.validation.splits import (
    WITH_KNOWN_LINES,
    WITHOUT_FOLDS,
    Split,
    draw_folds,
    own_folds,
    split_records,
    without_siblings,
    without_twins,
)
from gs_core.methods.validation.twins import NO_TWINS, genotype_names, parted_twins_note

OWN_RECORDS = "own records"
_TWINS: WeakKeyDictionary[Dataset, pd.Series] = WeakKeyDictionary()


def twins_in(dataset: Dataset) -> pd.Series:
    """The near-identical genotypes among the tested lines and hybrids' parents. Found once for a data set."""
    if dataset.genotypes is None:
        return NO_TWINS
    if dataset not in _TWINS:
        lines = dataset.phenotyped
        if dataset.hybrids is not None:
            lines = lines.union(pd.Index(np.unique(dataset.hybrids.to_numpy()), dtype=str))
        _TWINS[dataset] = twin_groups(dataset.genotypes, lines)
    return _TWINS[dataset]


@dataclass(frozen=True, eq=False)
class Splitter:
    """`cells` has the line, environment and trait of all the trait's records, and every split is a mask over them.

    `usable` marks the learned cells that are left after the screening and the trials' fits.
    """

    spec: PredictionSpec
    dataset: Dataset
    sets: LineSets
    cells: pd.DataFrame
    usable: np.ndarray

    @cached_property
    def learned(self) -> np.ndarray:
        """The cells of the families to train on."""
        return self.cells["line"].isin(self.sets.learned).to_numpy()

    @cached_property
    def trained(self) -> pd.Index:
        """The lines that are learned from, and that every chosen model can predict."""
        lines = pd.Index(self.cells.loc[self.learned, "line"].unique())
        return lines[lines.isin(self.sets.common)]

    @cached_property
    def trained_and_ranked(self) -> pd.Index:
        """The trained lines of the families to rank, with the checks and parents."""
        return self.trained[self.trained.isin(self.sets.rankable)]

    @cached_property
    def in_usable_trials(self) -> np.ndarray:
        """The learned cells of the trials that have a usable one."""
        trials = self.cells["environment"]
        return self.learned & trials.isin(trials[self.usable].unique()).to_numpy()

    @cached_property
    def ranked(self) -> RankedLines:
        return self.sets.ranked(pd.Index(self.cells["line"].unique()))

    @cached_property
    def facts(self) -> pd.DataFrame:
        """The year and occasion of each environment that is learned from."""
        trials = self.cells.loc[self.in_usable_trials, "environment"].unique()
        return self.dataset.environments.facts(pd.Index(trials))

    @property
    def validation(self) -> Validation:
        return self.spec.validation or Validation()

    @cached_property
    def scorable(self) -> pd.Index:
        """The trained lines on which the models are scored.

        With neither markers nor a pedigree, a line that is held out whole is beyond any model, and would not be ranked.
        """
        validation = self.validation
        lines = self.trained_and_ranked if validation.by_default and validation.by_environment else self.trained
        related = lines[lines.isin(self.sets.related)]
        if validation.scheme == "replay" or len(related) < MIN_TRAINING_LINES:
            return lines
        if validation.scheme in WITH_KNOWN_LINES and len(related) < len(lines) / 2:
            return lines
        return related

    @cached_property
    def families(self) -> pd.Series:
        """The family of each candidate that may be held out."""
        return self.sets.families[self.sets.families.index.isin(self.scorable)]

    @cached_property
    def n_families(self) -> int:
        return self.families[self.families != ""].nunique()

    def splits(self, files: Files, notes: list[str]) -> list[Split]:
        """Raises InputError if the scheme does not suit the data."""
        validation = self.validation
        if validation.folds:
            listed_folds = read_folds(files.source(validation.folds), TableOptions())
            return self._within_learned(self._own(listed_folds, validation.folds.name, notes))
        n_repeats = 1 if validation.scheme in WITHOUT_FOLDS else validation.repeats
        try:
            splits = [split for repeat in range(1, n_repeats + 1) for split in self._drawn(repeat)]
        except InputError as error:
            place = f"{self.dataset.phenotypes.source}, column {quoted(self.cells['trait'].iloc[0])}"
            raise InputError(f"{place}: {error}") from error
        if validation.scheme == "replay" and len(undated := self.facts.index[self.facts["year"].isna()]):
            notes.append(f"No year is known for {listed(undated, 3)}, which the replay leaves out.")
        if validation.scheme not in WITH_KNOWN_LINES and len(twins := twins_in(self.dataset)):
            splits = [without_twins(split, self.cells, twins) for split in splits]
        return self._within_learned(splits)

    def replay(self) -> list[Split]:
        """The years in which the candidates to rank can be replayed, which may be none."""
        needs_several = any("environments" in find_model(choice.name).needs for choice in self.spec.models)
        candidates = self.trained.intersection(self.sets.ranked_candidates)
        years, fewest_trials = self.facts["year"], 2 if needs_several else 1
        return replay_splits(self.cells, years, candidates, self.sets.related, self.trained, self.usable, fewest_trials)

    def _within_learned(self, splits: list[Split]) -> list[Split]:
        return [replace(split, training=split.training & self.learned) for split in splits]

    def _own(self, listed_folds: pd.Series, file: str, notes: list[str]) -> list[Split]:
        folds, unmatched = own_folds(listed_folds, self.scorable, file)
        notes += unmatched
        twins = twins_in(self.dataset)
        if parted := parted_twins_note(folds, twins[twins.index.isin(self.trained)], file):
            notes.append(parted)
        return split_records(self.cells, folds, 1)

    def _drawn(self, repeat: int) -> list[Split]:
        scheme, n_folds, seed = self.validation.scheme, self.validation.n_folds, self.spec.seed
        if scheme == "replay":
            if splits := self.replay():
                return splits
            raise InputError(self._why_no_replay())
        twins = NO_TWINS if scheme in WITH_KNOWN_LINES else twins_in(self.dataset)
        if scheme == "ranked-families":
            return self._ranked_families(repeat)
        if scheme == "new-families":
            return self._whole_families(n_folds, repeat)
        if scheme == "new-parents":
            if (hybrids := self.dataset.hybrids) is None:
                raise InputError(f"the scheme new-parents needs {CURES['parents']}, or use kfold.")
            hybrids = hybrids[hybrids.index.isin(self.families.index)].apply(genotype_names, args=(twins,))
            return parent_splits(self.cells, hybrids, n_folds, seed, repeat)
        if self.validation.by_environment:
            cells, candidates = self.cells[self.in_usable_trials], self.families.index
            splits = environment_splits(cells, self.facts, candidates, scheme, n_folds, seed, repeat, twins)
            return [self._over_all_cells(split) for split in splits]
        return split_records(self.cells, draw_folds(self.families, scheme, n_folds, seed, repeat, twins), repeat)

    def _why_no_replay(self) -> str:
        which = "" if self.spec.rank_families is None else " from families that are both trained on and ranked"
        needs = f"the scheme replay needs a trial of {FEWEST_LINES} lines or more{which}, and as many in earlier years."
        lost = self.cells.loc[self.learned & ~self.in_usable_trials, "environment"].unique()
        if len(lost):
            return (
                f"{needs} It cannot use {listed(lost, 3)}, where the values are all the same, are set aside or cannot "
                "be fitted. Correct those records, or choose another scheme."
            )
        if self.facts["year"].nunique() < 2:
            return f"{needs} Name the column that holds the year (--column year=NAME), or choose another scheme."
        return f"{needs} Choose another scheme."

    def _over_all_cells(self, split: Split) -> Split:
        """From masks over the learned cells of the usable trials."""
        tested, training = np.zeros((2, len(self.cells)), bool)
        tested[self.in_usable_trials], training[self.in_usable_trials] = split.tested, split.training
        return replace(split, tested=tested, training=training)

    def _whole_families(self, n_folds: int, repeat: int) -> list[Split]:
        folds = draw_folds(self.families, "new-families", n_folds, self.spec.seed, repeat)
        splits = split_records(self.cells, folds, repeat)
        return [without_siblings(split, self.cells, self.sets.families) for split in splits]

    def _ranked_families(self, repeat: int) -> list[Split]:
        """The families that are not trained on lead. Random folds of the other ranked lines are then secondary."""
        n_folds, ranked = self.validation.n_folds, self.ranked
        leading = []
        if len(ranked.untrained) >= FEWEST_LINES:
            tested = self.cells["line"].isin(ranked.untrained).to_numpy()
            leading = [Split(1, OWN_RECORDS, tested, self.learned)]
        elif len(ranked.untrained) or len(ranked.unrecorded):
            leading = self._whole_families(max(2, min(n_folds, self.n_families)), repeat)
        splits = [split for split in leading if split.repeat == repeat]
        if leading and len(ranked.trained) < max(FEWEST_LINES, n_folds):
            return splits
        siblings = self.sets.families[ranked.trained]
        folds = draw_folds(siblings, "kfold", n_folds, self.spec.seed, repeat, twins_in(self.dataset))
        for split in split_records(self.cells, folds, repeat):
            splits.append(replace(split, fold=f"trained {split.fold}", secondary=True) if leading else split)
        return splits
