"""The validation schemes, and their options, that a user may choose for a spec."""

from dataclasses import dataclass

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.data import Dataset
from gs_core.features.prediction.defaults import NOTHING_TO_VALIDATE, suited_scheme
from gs_core.features.prediction.offers import candidate_families
from gs_core.features.prediction.spec import MAX_FOLDS, PredictionSpec
from gs_core.methods.validation.splits import ENVIRONMENT_SCHEMES, MEANINGS, WITHOUT_FOLDS, Scheme


@dataclass(frozen=True)
class ValidationOffer:
    """The `schemes` that the data allow, `auto` among them. `suited` is the one that `auto` stands for, if any.

    Each method takes a scheme as the user chose it, so it may be `auto`.
    """

    schemes: tuple[Scheme, ...]
    suited: Scheme | None
    n_families: int
    n_occasions: int
    has_weather: bool
    has_helpers: bool
    can_compare_predictors: bool

    def resolve(self, scheme: Scheme) -> Scheme | None:
        """Give the scheme that would run. None if it is `auto` and no scheme suits."""
        return self.suited if scheme == "auto" else scheme

    def meaning(self, scheme: Scheme) -> Message:
        """Say in a sentence what the scheme tests."""
        resolved = self.resolve(scheme)
        return NOTHING_TO_VALIDATE if resolved is None else MEANINGS[resolved]

    def draws_folds(self, scheme: Scheme) -> bool:
        """Whether the scheme takes numbers of folds and repeats."""
        resolved = self.resolve(scheme)
        return resolved is not None and resolved not in WITHOUT_FOLDS

    def proposed_folds(self, scheme: Scheme, wanted: int) -> int:
        """Propose the `wanted` number of folds, or fewer if the scheme has fewer families or trials to hold out."""
        resolved = self.resolve(scheme)
        most = MAX_FOLDS
        if resolved == "new-families":
            most = self.n_families
        elif resolved == "new-environments":
            most = self.n_occasions
        return max(2, min(wanted, most))

    def allows_past_weather(self, scheme: Scheme) -> bool:
        """Whether a held-out year can be predicted from the weather of earlier years."""
        return self.has_weather and self.resolve(scheme) == "forward"

    def allows_known_helpers(self, scheme: Scheme) -> bool:
        """Whether held-out lines can keep their records of the helper traits."""
        return self.has_helpers and self.resolve(scheme) != "replay"


def validation_offer(spec: PredictionSpec, dataset: Dataset) -> ValidationOffer:
    """Find how a spec's models can be validated on these data."""
    trials = dataset.environments.facts(pd.Index(dataset.phenotypes.records["environment"].unique()))
    n_families = len(set(spec.train_families or candidate_families(dataset)) - {""})
    n_occasions = trials["occasion"].nunique()
    has_several_years = trials["year"].nunique() > 1
    can_hold_out_years = has_several_years and trials["year"].notna().all()

    is_possible: dict[str, bool] = dict.fromkeys(ENVIRONMENT_SCHEMES, len(trials) > 1)
    is_possible |= {
        "within-family": n_families > 0,
        "new-families": n_families > 1,
        "ranked-families": n_families > 0,
        "new-parents": dataset.hybrids is not None,
        "new-environments": n_occasions > 1,
        "new-years": can_hold_out_years,
        "new-both": can_hold_out_years,
        "forward": can_hold_out_years,
        "replay": has_several_years,
    }
    possible = [scheme for scheme in MEANINGS if is_possible.get(scheme, True)]
    return ValidationOffer(
        schemes=("auto", *possible),
        suited=suited_scheme(spec, dataset),
        n_families=n_families,
        n_occasions=n_occasions,
        has_weather=bool(dataset.environments.variables),
        has_helpers=bool(spec.helpers),
        can_compare_predictors=dataset.marker_map is not None and spec.predictors.kind == "snps",
    )
