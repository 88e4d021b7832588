"""One trait's tests of markers and blocks, with the blocks' importance and the fit of all markers at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.features.markers.blocks_run import NO_HAPLOTYPES, BlockTables
from gs_core.features.markers.result import FamilyEffectSummary, TraitSummary
from gs_core.features.markers.spec import MarkersSpec
from gs_core.features.markers.tested import carrier_counts, untested_counts, untested_note
from gs_core.features.prediction import TraitPlan
from gs_core.methods.association.family_effects import FamilyEffects
from gs_core.methods.association.scan import NullModel, Scan, fit_null_model, q_values, scan, thresholds
from gs_core.methods.association.shrinkage import shrunk_effects
from gs_core.methods.association.windows import window_variances
from gs_core.methods.catalogue import find_model
from gs_core.methods.composite.predictors import block_importances
from gs_core.methods.genetics.haplotypes import haplotype_genotypes
from gs_core.methods.genetics.ld import Mapped
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.training_values import training_values

MIN_LINES = 30
BAYES_MODEL = "bayes-b"
BAYES_SETTINGS = {"included": 0.05}


@dataclass(frozen=True, eq=False)
class TraitScan:
    """One trait's part of a `MarkersResult`."""

    summary: TraitSummary
    notes: list[Message]
    markers: pd.DataFrame
    windows: pd.DataFrame | None
    block_tests: pd.DataFrame | None
    haplotype_effects: pd.DataFrame | None


class Scanner:
    """Scans one trait after another, on markers and haplotypes that are prepared once.

    The markers of `inputs` make the kinship. Those that are tested, in `testable`, may include rarer ones.
    """

    def __init__(self, spec: MarkersSpec, inputs: Inputs, mapped: Mapped, blocks: BlockTables | None) -> None:
        self.spec = spec
        self.inputs = inputs
        self.mapped = mapped
        self.blocks = blocks
        self.leave_out = spec.leave_out and mapped.places["chromosome"].nunique() > 1
        self.testable = spec.tested.applied_to(inputs)
        testable_markers = self.testable.markers.panel.markers
        placed = Mapped.of(mapped.genotypes, testable_markers, self.testable.marker_map).places
        self.map_order = placed.index
        self.places = placed.reindex(list(testable_markers))

        haplotypes = NO_HAPLOTYPES if blocks is None else blocks.haplotypes
        self.haplotype_copies = haplotype_genotypes(mapped, haplotypes) if len(haplotypes) else None
        chromosomes = mapped.places["chromosome"].to_numpy()[haplotypes["first"].to_numpy(int)]
        self.haplotypes = haplotypes.assign(chromosome=chromosomes)

    def scan(self, trait: TraitPlan, context: Context) -> TraitScan:
        """Test the markers and the blocks for one trait, and add the further analyses that the spec asks for."""
        if len(trait.trained) < MIN_LINES:
            raise InputError(
                Message("scan.too_few_lines", least=MIN_LINES, trait=trait.trait, n_lines=len(trait.trained))
            )
        values = training_values(trait.learned.records, self.inputs, trait.trained).loc[trait.trained]
        null = fit_null_model(self.inputs.markers, values, self.inputs.families if self.spec.leave_out else None)
        tests = self._tests(null, context.part(0, 0.4))
        carriers = carrier_counts(self.testable.markers, values.index)
        markers = self._marker_table(tests, carriers)
        untested = untested_counts(self.testable, carriers, self.spec.tested)
        notes = []
        if untested:
            notes.append(untested_note(untested, self.spec.tested))
        if null.families:
            notes.append(_family_note(null.families))

        windows = None
        if self.spec.bayes:
            inclusion, windows = self._fit_all_markers(null, trait.trait, context.part(0.7, 1, BAYES_MODEL), notes)
            markers["inclusion"] = inclusion

        block_tests = None
        haplotype_effects = None
        importance_threshold = None
        if self.blocks is not None and self.haplotype_copies is not None:
            p_values = tests.haplotypes["p_value"].groupby(self.haplotypes["block"]).first()
            block_tests = self.blocks.blocks[["block"]].join(p_values, on="block")
            block_tests["q_value"] = q_values(block_tests["p_value"])
            if self.spec.permutations:
                scores, importance_threshold = self._importance(self.haplotype_copies, null, context.part(0.4, 0.7))
                block_tests["importance"] = block_tests["block"].map(scores).fillna(0)
            block_tests["trait"] = trait.trait
            effects = self.haplotypes[["block", "haplotype"]].join(tests.haplotypes[["effect", "se"]])
            haplotype_effects = _with_shrunk_effects(effects.assign(trait=trait.trait))

        summary = TraitSummary(
            lines=len(values),
            lower_is_better=trait.lower_is_better,
            heritability=null.heritability,
            untested=untested,
            family_effect=_family_summary(null.families) if null.families else None,
            markers=thresholds(markers["p_value"]),
            blocks=None if block_tests is None else thresholds(block_tests["p_value"]),
            importance_threshold=importance_threshold,
        )
        markers = _with_shrunk_effects(self._in_map_order(markers).assign(trait=trait.trait))
        return TraitScan(summary, notes, markers, windows, block_tests, haplotype_effects)

    def _tests(self, null: NullModel, context: Context) -> Scan:
        lines = null.values.index
        if self.haplotype_copies is None:
            copies = np.empty((len(lines), 0))
        else:
            copies = self.haplotype_copies.select(lines).dosages
        return scan(
            null,
            self.testable.markers,
            self.places["chromosome"],
            self.haplotypes,
            copies,
            leave_out=self.leave_out,
            on_progress=context.progress,
        )

    def _marker_table(self, tests: Scan, carriers: pd.Series) -> pd.DataFrame:
        """Tabulate the tests of the markers with enough carriers. Other markers of the kinship get a row with none."""
        panel = self.testable.markers.panel
        has_carriers = carriers >= self.spec.tested.fewest_carriers
        table = self.places.join(tests.markers.loc[has_carriers, ["effect", "p_value", "se"]])
        table["q_value"] = q_values(table["p_value"])
        table["frequency"] = panel.frequencies
        table["counted_allele"] = panel.counted_alleles or ""
        return table[has_carriers | table.index.isin(self.inputs.markers.panel.markers)]

    def _in_map_order(self, table: pd.DataFrame) -> pd.DataFrame:
        """Sort a table by marker along the map, with the unplaced markers last, and make the marker a column."""
        placed = self.map_order[self.map_order.isin(table.index)]
        unplaced = table.index.difference(self.map_order)
        return table.loc[placed.append(unplaced)].reset_index(names="marker")

    def _fit_all_markers(
        self, null: NullModel, trait: str, context: Context, notes: list[Message]
    ) -> tuple[pd.Series, pd.DataFrame]:
        """Fit BayesB, and return each marker's probability of inclusion and each window's share of the variance."""
        markers = self.inputs.markers
        model: Any = find_model(BAYES_MODEL).build(BAYES_SETTINGS)
        model.fit(_records_without_families(null, trait), self.inputs, context)
        notes += model.report.notes
        windows = window_variances(markers.select(null.values.index), model.draws, self.mapped.places)
        return pd.Series(model.included, list(markers.panel.markers)), windows.assign(trait=trait)

    def _importance(self, copies: Genotypes, null: NullModel, context: Context) -> tuple[pd.Series, float]:
        """Score the blocks' importance, with 100 for the best.

        Also returns the score that the best block of permuted records reaches one time in twenty.
        """
        features = Inputs(copies, MarkerRules(min_maf=0, max_missing=1)).markers
        block_of_feature = self.haplotypes.set_index("haplotype").loc[list(features.panel.markers), "block"]
        groups, block_names = pd.factorize(block_of_feature)
        lines = null.values.index
        families = self.inputs.families
        if null.families and null.families.from_markers:
            families = pd.Series(null.families.groups.astype(str), lines)
        n_permutations = self.spec.permutations
        # Blocks × (1 + permutations), with the real records first.
        scores = block_importances(features.select(lines), groups, null.values, families, n_permutations, context)
        scores *= 100 / (scores[:, 0].max() or 1)
        best_by_chance = np.sort(scores[:, 1:].max(axis=0))
        return pd.Series(scores[:, 0], block_names), float(best_by_chance[-((n_permutations + 1) // 20)])


def _with_shrunk_effects(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(shrunk_effect=shrunk_effects(table["effect"], table["se"]))


def _family_summary(families: FamilyEffects) -> FamilyEffectSummary:
    return FamilyEffectSummary(
        families=len(families.effects),
        from_markers=families.from_markers,
        over_residual_variance=float(families.family_ratio / families.ratio),
    )


def _family_note(families: FamilyEffects) -> Message:
    """Say that the tests allow for the families, or for the groups that stand in for them."""
    if families.from_markers:
        return Message("scan.allows_for_groups", n_groups=len(families.effects))
    return Message("scan.allows_for_families", n_families=len(families.effects))


def _records_without_families(null: NullModel, trait: str) -> pd.DataFrame:
    """Make a record for each line, less its family's effect, which a fit of all markers would credit to markers."""
    values = null.values["value"]
    if null.families:
        values = values - null.families.by_line
    records = pd.DataFrame({"environment": "", "trait": trait, "value": values, "weight": null.values["weight"]})
    return records.reset_index(names="line")
