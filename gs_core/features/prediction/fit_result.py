"""The part of a prediction run that concerns one model and one trait."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gs_core.domain.messages import Message, tr
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.domain.traits import Target
from gs_core.features.prediction.result import PredictionResult, rows_where
from gs_core.features.prediction.summary import FitSummary, TraitSummary, Verdict
from gs_core.methods.catalogue import ModelKey
from gs_core.methods.catalogue.entry import BY_ENVIRONMENT, SEVERAL_TRAITS
from gs_core.methods.models.classes import probability_columns


@dataclass(frozen=True, eq=False)
class FitResult:
    """One model's ranking of one trait, within the `run` that it belongs to."""

    run: PredictionResult
    trait: str
    model: str

    @property
    def key(self) -> ModelKey:
        """The model whose label is `model`."""
        return ModelKey.from_label(self.model)

    def rows(self, table: pd.DataFrame | None) -> pd.DataFrame:
        """Select this fit's rows from one of the run's tables. They are none if the run lacks the table."""
        return rows_where(table, trait=self.trait, model=self.model)

    def trait_rows(self, table: pd.DataFrame | None) -> pd.DataFrame:
        """Select every model's rows for this trait from one of the run's tables."""
        return rows_where(table, trait=self.trait)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The ranked lines, the best first."""
        return self.rows(self.run.ranking)

    @property
    def summary(self) -> FitSummary:
        """The fit's settings, variances and notes."""
        return next(fit for fit in self.run.summary.fits if fit.trait == self.trait and fit.model == self.model)

    @property
    def training(self) -> TraitSummary:
        """What the trait was trained on."""
        return next(trait for trait in self.run.summary.traits if trait.trait == self.trait)

    @property
    def lower_is_better(self) -> bool:
        """Whether the trait is ranked from low to high."""
        return self.training.lower_is_better

    @property
    def gebv_target(self) -> Target:
        """What is wanted of the GEBVs, which are deviations from the mean."""
        return self.training.target.about(self.summary.mean)

    @property
    def verdict(self) -> Verdict | None:
        """What the validation found, or None if there was none."""
        for verdict in self.run.summary.verdicts or ():
            if verdict.trait == self.trait and verdict.model == self.model:
                return verdict
        return None

    @property
    def is_validated(self) -> bool:
        """Whether the run measured its accuracy."""
        return self.run.summary.spec.validation is not None

    @property
    def is_replay(self) -> bool:
        """Whether it was validated by ranking each year from the years before it."""
        return self.run.replay is not None

    @property
    def note_on_other_traits(self) -> Message | None:
        """What the validation knew of the held-out lines' other traits, if this model uses other traits."""
        return self.run.summary.other_traits if SEVERAL_TRAITS in self.key.entry.abilities else None

    @property
    def has_breeding_values(self) -> bool:
        """Whether the ranking tells a line's value as a parent from its value as a variety."""
        return "breeding_value" in self.ranking and bool(self.ranking["breeding_value"].notna().any())

    @property
    def value_name(self) -> str:
        """What the ranking's column `gebv` is called for the reader, since it is not always a breeding value."""
        if self.has_breeding_values:
            return tr("Value as a variety")
        return tr("Genetic value") if self.summary.non_additive else tr("GEBV")

    @property
    def class_columns(self) -> list[str]:
        """The ranking's columns in which this model gives the probability of a class."""
        return [name for name in probability_columns(self.ranking) if self.ranking[name].notna().any()]

    @property
    def has_families(self) -> bool:
        """Whether any ranked candidate belongs to a family."""
        return bool(((self.ranking["family"] != "") & (self.ranking["entry_type"] == CANDIDATE)).any())

    @property
    def ranks_by_environment(self) -> bool:
        """Whether the model also ranks the lines in each environment."""
        return BY_ENVIRONMENT in self.key.entry.abilities

    @property
    def can_score_new_lines(self) -> bool:
        """Whether the saved model can predict new lines from their genotypes."""
        return bool(self.run.summary.spec.data.genotypes) and self.key.entry.scores_new_lines

    def hybrid_table(self) -> pd.DataFrame:
        """Join each cross's rank and genetic value to its parents' GCAs and its SCA."""
        return self.ranking[["rank", "line", "gebv", "reliability", "phenotyped"]].merge(self.rows(self.run.hybrids))

    def correlation_with(self, true_values: pd.Series, *, phenotyped: bool) -> float | None:
        """Correlate the GEBVs of the lines with, or without, phenotypes with true values that are given by line.

        None if those lines have fewer than three different GEBVs.
        """
        rows = self.ranking[self.ranking["phenotyped"] == phenotyped]
        if rows["gebv"].nunique() < 3:
            return None
        return float(rows["gebv"].corr(rows["line"].map(true_values)))
