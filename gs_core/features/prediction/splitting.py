"""Draws a validation scheme's splits of one trait's records, from their lines and environments and never their values.

A cell is a possible training record: a plot, or a line's BLUE in a trial. An occasion is a location in one season,
which several trials may share. Twins are lines with near-identical genotypes. In a `Split`, the `tested` cells are the
ones held out and scored.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase
from gs_core.features.data import Dataset, Files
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

# The name of the fold in which families that are not trained on are scored against their records.
OWN_RECORDS = phrase("own records")
_TWINS: WeakKeyDictionary[Dataset, pd.Series] = WeakKeyDictionary()


def twins_in(dataset: Dataset) -> pd.Series:
    """Find the near-identical genotypes among the tested lines and hybrids' parents, once for each data set."""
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
    """Draws one trait's validation splits.

    `cells` has the line, environment and trait of all the trait's records, and every split is a mask over them.
    `usable` marks the training cells that are left after the screening and the trials' fits.
    """

    spec: PredictionSpec
    dataset: Dataset
    sets: LineSets
    cells: pd.DataFrame
    usable: np.ndarray

    @cached_property
    def learned(self) -> np.ndarray:
        """A mask of the cells of the families to train on."""
        return self.cells["line"].isin(self.sets.learned).to_numpy()

    @cached_property
    def trained(self) -> pd.Index:
        """The lines that are trained on, and that every chosen model can predict."""
        lines = pd.Index(self.cells.loc[self.learned, "line"].unique())
        return lines[lines.isin(self.sets.predicted_by_all)]

    @cached_property
    def trained_and_ranked(self) -> pd.Index:
        """The trained lines of the families to rank, with the checks and parents."""
        return self.trained[self.trained.isin(self.sets.rankable)]

    @cached_property
    def in_usable_trials(self) -> np.ndarray:
        """A mask of the training cells in those trials that have at least one usable cell."""
        trials = self.cells["environment"]
        return self.learned & trials.isin(trials[self.usable].unique()).to_numpy()

    @cached_property
    def ranked(self) -> RankedLines:
        """The candidates to rank, by what is known of their families for this trait."""
        return self.sets.ranked(pd.Index(self.cells["line"].unique()))

    @cached_property
    def facts(self) -> pd.DataFrame:
        """The year and occasion of each environment that is trained on."""
        trials = self.cells.loc[self.in_usable_trials, "environment"].unique()
        return self.dataset.environments.facts(pd.Index(trials))

    @property
    def validation(self) -> Validation:
        """The spec's validation. For a run that has none, a default one with all its options off."""
        return self.spec.validation or Validation()

    @cached_property
    def scorable(self) -> pd.Index:
        """The training lines on which the models are scored.

        Lines with neither markers nor a pedigree are left out, since no model can predict them once all their records
        are held out. They stay in a replay, if too few other lines would remain, or if they are the majority and the
        scheme leaves a held-out line its records in other trials.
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
        """The number of named families that may be held out."""
        return self.families[self.families != ""].nunique()

    def splits(self, files: Files, notes: list[Message]) -> list[Split]:
        """Draw the scheme's splits, or read the user's folds. Raises an InputError if they do not suit the data."""
        validation = self.validation
        if validation.folds:
            listed_folds = read_folds(files.source(validation.folds), TableOptions())
            return self._within_learned(self._from_file(listed_folds, validation.folds.name, notes))
        n_repeats = 1 if validation.scheme in WITHOUT_FOLDS else validation.repeats
        try:
            splits = [split for repeat in range(1, n_repeats + 1) for split in self._drawn(repeat)]
        except InputError as error:
            file = self.dataset.phenotypes.source
            trait = self.cells["trait"].iloc[0]
            raise InputError(Message("scheme.unsuited", file=file, trait=trait, cause=error.message)) from error
        if validation.scheme == "replay":
            undated = self.facts.index[self.facts["year"].isna()]
            if len(undated):
                notes.append(Message("replay.undated", environments=undated))
        if len(self._twins):
            splits = [without_twins(split, self.cells, self._twins) for split in splits]
        return self._within_learned(splits)

    def replay(self) -> list[Split]:
        """Make a split for each year whose candidates can be predicted from earlier years. There may be none."""
        needs_several = any("environments" in find_model(choice.name).needs for choice in self.spec.models)
        candidates = self.trained.intersection(self.sets.ranked_candidates)
        years = self.facts["year"]
        fewest_trials = 2 if needs_several else 1
        return replay_splits(self.cells, years, candidates, self.sets.related, self.trained, self.usable, fewest_trials)

    @property
    def _twins(self) -> pd.Series:
        """The near-identical lines, unless the scheme lets a held-out line be known from other trials anyway."""
        return NO_TWINS if self.validation.scheme in WITH_KNOWN_LINES else twins_in(self.dataset)

    def _within_learned(self, splits: list[Split]) -> list[Split]:
        """Remove from each split's training cells the families that are not trained on."""
        return [replace(split, training=split.training & self.learned) for split in splits]

    def _from_file(self, listed_folds: pd.Series, file: str, notes: list[Message]) -> list[Split]:
        """Make the splits from the user's folds, and note unmatched lines and twins in different folds."""
        folds, unmatched = own_folds(listed_folds, self.scorable, file)
        notes += unmatched
        twins = twins_in(self.dataset)
        note = parted_twins_note(folds, twins[twins.index.isin(self.trained)], file)
        if note:
            notes.append(note)
        return split_records(self.cells, folds, 1)

    def _drawn(self, repeat: int) -> list[Split]:
        """Draw one repeat of the scheme."""
        scheme = self.validation.scheme
        n_folds = self.validation.n_folds
        seed = self.spec.seed
        if scheme == "replay":
            splits = self.replay()
            if not splits:
                raise InputError(self._why_no_replay())
            return splits
        if scheme == "ranked-families":
            return self._ranked_families(repeat)
        if scheme == "new-families":
            return self._whole_families(n_folds, repeat)
        if scheme == "new-parents":
            hybrids = self.dataset.hybrids
            if hybrids is None:
                raise InputError(Message("scheme.needs_hybrids"))
            parents = hybrids[hybrids.index.isin(self.families.index)].apply(genotype_names, args=(self._twins,))
            return parent_splits(self.cells, parents, n_folds, seed, repeat)
        if self.validation.by_environment:
            cells = self.cells[self.in_usable_trials]
            candidates = self.families.index
            splits = environment_splits(cells, self.facts, candidates, scheme, n_folds, seed, repeat, self._twins)
            return [self._over_all_cells(split) for split in splits]
        folds = draw_folds(self.families, scheme, n_folds, seed, repeat, self._twins)
        return split_records(self.cells, folds, repeat)

    def _why_no_replay(self) -> Message:
        """Explain why no year can be replayed, and what to do about it."""
        if self.spec.rank_families is None:
            needs = Message("replay.needs_lines", fewest=FEWEST_LINES)
        else:
            needs = Message("replay.needs_ranked_lines", fewest=FEWEST_LINES)
        lost = self.cells.loc[self.learned & ~self.in_usable_trials, "environment"].unique()
        if len(lost):
            return Message("replay.trials_unusable", needs=needs, trials=lost)
        if self.facts["year"].nunique() < 2:
            return Message("replay.no_years", needs=needs)
        return Message("replay.impossible", needs=needs)

    def _over_all_cells(self, split: Split) -> Split:
        """Widen a split over the cells `in_usable_trials` to one over all cells."""
        tested = np.zeros(len(self.cells), bool)
        tested[self.in_usable_trials] = split.tested
        training = np.zeros(len(self.cells), bool)
        training[self.in_usable_trials] = split.training
        return replace(split, tested=tested, training=training)

    def _whole_families(self, n_folds: int, repeat: int) -> list[Split]:
        """Draw splits that each hold out whole families."""
        folds = draw_folds(self.families, "new-families", n_folds, self.spec.seed, repeat)
        splits = split_records(self.cells, folds, repeat)
        return [without_siblings(split, self.cells, self.sets.families) for split in splits]

    def _ranked_families(self, repeat: int) -> list[Split]:
        """Draw the splits that judge the families to rank.

        The main splits are for families that are not trained on: their records if there are enough, or else other
        families held out whole. Random folds of the ranked lines that are trained on are then secondary.
        """
        n_folds = self.validation.n_folds
        ranked = self.ranked
        main = []
        if len(ranked.untrained) >= FEWEST_LINES:
            # Nothing in this split is random, so only the first repeat has it.
            tested = self.cells["line"].isin(ranked.untrained).to_numpy()
            main = [Split(1, OWN_RECORDS, tested, self.learned)]
        elif len(ranked.untrained) or len(ranked.unrecorded):
            main = self._whole_families(max(2, min(n_folds, self.n_families)), repeat)
        splits = [split for split in main if split.repeat == repeat]
        if main and len(ranked.trained) < max(FEWEST_LINES, n_folds):
            return splits
        families = self.sets.families[ranked.trained]
        folds = draw_folds(families, "kfold", n_folds, self.spec.seed, repeat, twins_in(self.dataset))
        for split in split_records(self.cells, folds, repeat):
            if main:
                splits.append(replace(split, fold=f"trained {split.fold}", secondary=True))
            else:
                splits.append(split)
        return splits
