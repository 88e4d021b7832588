"""What to fit on the Trials page, and what is proposed when the user has chosen nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from gs_core.domain.messages import tr
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data import DataSpec, Facts, carried_adjustment
from gs_core.methods.trials.corrections import CONVERSIONS, PER_PLOT, Adjustment


@dataclass(frozen=True)
class TrialsSpec:
    """A trait, to be fitted in each trial by its design and then across the trials.

    Any `further` traits are fitted in the same job, each on its own and with the adjustment given for it.
    """

    data: DataSpec
    trait: str
    adjustment: Adjustment = field(default_factory=Adjustment)
    version: int = 1
    further: dict[str, Adjustment] = field(default_factory=dict)

    @classmethod
    def of_traits(cls, data: DataSpec, adjustments: Mapping[str, Adjustment]) -> "TrialsSpec":
        """Make the spec that fits each of these traits with its adjustment."""
        trait, *others = adjustments
        return cls(data, trait, adjustments[trait], further={other: adjustments[other] for other in others})

    @property
    def adjustments(self) -> dict[str, Adjustment]:
        """Every trait of the job, with its adjustment."""
        return {self.trait: self.adjustment} | self.further

    def single_traits(self) -> list["TrialsSpec"]:
        """Split the job into a spec for each trait."""
        return [TrialsSpec(self.data, trait, adjustment) for trait, adjustment in self.adjustments.items()]

    @property
    def title(self) -> str:
        """The name of the run in lists."""
        if self.further:
            return tr("Trials of {n_traits} traits", n_traits=len(self.adjustments))
        return tr("Trials of {trait}: {adjustment}", trait=self.trait, adjustment=self.adjustment.description)

    @property
    def records(self) -> DataSpec:
        """The data with this trait's excluded records put back. The fit drops them itself, so that it can list them."""
        return self.data.records_only.with_all_records_of(self.trait)

    @property
    def with_exclusions(self) -> "TrialsSpec":
        """This spec with the data's exclusions of the trait copied into the adjustment."""
        excluded = dict.fromkeys([*self.adjustment.excluded, *self.data.excluded.get(self.trait, ())])
        return replace(self, adjustment=replace(self.adjustment, excluded=tuple(excluded)))


def adjustments_by_trait(newest_first: Sequence[TrialsSpec], facts: Facts) -> dict[str, Adjustment]:
    """Give each fitted trait's latest adjustment, under the trait's present name and with its present exclusions.

    The traits are in the order in which they were last fitted, the oldest first.
    """
    latest: dict[str, Adjustment] = {}
    for spec in newest_first:
        for trait, adjustment in spec.adjustments.items():
            if facts.trait_name(trait) not in latest:
                latest[facts.trait_name(trait)] = carried_adjustment(trait, adjustment, spec.data, facts)
    return dict(reversed(latest.items()))


def propose_trait(phenotypes: Phenotypes, earlier: Mapping[str, Adjustment]) -> str:
    """Of the data's traits, the one fitted last, or else the first. `earlier` is from `adjustments_by_trait`."""
    fitted = [trait for trait in earlier if trait in phenotypes.traits]
    return fitted[-1] if fitted else phenotypes.traits[0]


def has_positions(phenotypes: Phenotypes) -> bool:
    """Whether the plots have rows and columns, which a spatial correction needs."""
    return phenotypes.has("row") and phenotypes.has("column")


def propose_adjustment(phenotypes: Phenotypes, trait: str, earlier: Mapping[str, Adjustment]) -> Adjustment:
    """The trait's last adjustment, without a spatial correction or covariates that these data cannot give."""
    last = earlier.get(trait, Adjustment())
    return replace(
        last,
        spatial=last.spatial if has_positions(phenotypes) else "none",
        covariates=tuple(name for name in last.covariates if name in phenotypes.traits and name != trait),
    )


def for_all_traits(spec: TrialsSpec, phenotypes: Phenotypes, earlier: Mapping[str, Adjustment]) -> TrialsSpec:
    """Extend the spec of one trait to every trait of the data.

    Each other trait is adjusted as it last was. One that was never fitted gets the spec's spatial correction.
    """
    adjustments = {spec.trait: spec.adjustment}
    for trait in phenotypes.traits:
        if trait not in adjustments:
            usual = {trait: Adjustment(spatial=spec.adjustment.spatial)}
            adjustments[trait] = propose_adjustment(phenotypes, trait, usual | dict(earlier))
    return TrialsSpec.of_traits(spec.data, adjustments)


def fitted_unit(unit_in_files: str, adjustment: Adjustment | None) -> str:
    """Give the unit of a fit's values, or "" if that is unknown or they are transformed."""
    adjustment = adjustment or Adjustment()
    if adjustment.transformation != "none":
        return ""
    return unit_in_files if adjustment.factor == 1 else adjustment.unit


def unit_conversion(name: str, plot_area: float = 1.0) -> tuple[float, str]:
    """The factor and the new unit of one of `CONVERSIONS`. `plot_area`, in m², is for those in `PER_PLOT`."""
    unit, factor = CONVERSIONS[name]
    if name in PER_PLOT:
        factor /= plot_area
    return factor, unit
