"""Fits any model to tag SNPs or haplotype alleles in place of all markers, optionally in the top blocks only."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message, phrase
from gs_core.methods.genetics.haplotypes import haplotype_genotypes, haplotype_table
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.ld import Mapped, tag_markers
from gs_core.methods.genetics.ld_blocks import BlockRules, find_blocks
from gs_core.methods.genetics.matrix import MarkerRows
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.methods.mixed.elimination import importances
from gs_core.methods.models.choices import Part
from gs_core.methods.models.contract import Inputs, Model, State
from gs_core.methods.models.kernel.additive import gblup_fit
from gs_core.methods.models.training_values import training_values

PredictorKind = Literal["snps", "tags", "haplotypes"]
PREDICTORS: dict[PredictorKind, str] = {
    "snps": phrase("all SNPs"),
    "tags": phrase("tag SNPs"),
    "haplotypes": phrase("haplotype alleles"),
}
# The ridge regression's variance ratio is estimated on at most so many lines, and is kept within these limits.
LINES_FOR_RATIO = 1000
RATIO_LIMITS = (0.1, 10)


@dataclass(frozen=True)
class Predictors:
    """What a model is fitted on: all SNPs, tag SNPs or haplotype alleles.

    With `top_blocks`, only the haplotypes of so many blocks are used, chosen from the training lines.
    """

    kind: PredictorKind = "snps"
    blocks: BlockRules = field(default_factory=BlockRules)
    top_blocks: int | None = None

    def __post_init__(self) -> None:
        if self.top_blocks is not None and (self.kind != "haplotypes" or self.top_blocks < 1):
            raise InputError(Message("model.bad_top_blocks"))


def block_importances(
    lines: MarkerRows,
    groups: np.ndarray,
    values: pd.DataFrame,
    families: pd.Series,
    permutations: int,
    context: Context,
) -> np.ndarray:
    """Measure each group of predictors' importance for the lines' values, and for permutations of those values.

    The result is groups × (1 + permutations), with the real values first. Family means are taken out of the dosages X
    and the values y, and values are permuted within families. Lines without siblings count as one family.
    """
    family, _ = pd.factorize(families.reindex(values.index, fill_value=""))
    has_no_siblings = np.bincount(family)[family] < 2
    family[has_no_siblings] = family.max() + 1
    X = lines.centred()
    y = values["value"].to_numpy(copy=True)
    root_weights = np.sqrt(values["weight"].to_numpy())
    weights = root_weights**2

    sample = spread_over(len(y), LINES_FOR_RATIO)
    fit = gblup_fit(lines.matrix.select(lines.lines[sample]), y[sample], weights[sample])
    # Convert GBLUP's variance ratio to one of residual over total marker variance, for a record of mean weight.
    ratio = fit.ratio.value * lines.matrix.scale / lines.matrix.panel.variances.sum() / np.mean(weights)

    for code in np.unique(family):
        siblings = family == code
        X[siblings] -= np.average(X[siblings], axis=0, weights=weights[siblings]).astype(np.float32)
        y[siblings] -= np.average(y[siblings], weights=weights[siblings])
    X *= root_weights[:, None].astype(np.float32)
    y = y * root_weights
    y = y / (np.std(y) or 1)

    generator = np.random.default_rng(context.seed)
    by_family = np.argsort(family, kind="stable")
    Y = np.tile(y[:, None], permutations + 1)
    for column in range(1, permutations + 1):
        shuffled_within_family = np.lexsort((generator.random(len(y)), family))
        Y[by_family, column] = y[shuffled_within_family]
    return importances(X, Y, groups, float(np.clip(ratio, *RATIO_LIMITS)), context.progress)


@dataclass(frozen=True, eq=False)
class Coding:
    """How SNPs become predictors. `places` is the map of the markers used, which `haplotypes`, if given, combines."""

    places: pd.DataFrame
    haplotypes: pd.DataFrame | None = None

    @classmethod
    def learn(cls, inputs: Inputs, kind: PredictorKind, rules: BlockRules) -> "Coding":
        """Choose the tag SNPs, or find the haplotype blocks, from the markers of all lines."""
        mapped = Mapped.of(inputs.markers.genotypes, inputs.markers.panel.markers, inputs.marker_map)
        if kind == "tags":
            return cls(mapped.places.iloc[tag_markers(mapped, rules.tag_r2)])
        return cls(mapped.places, haplotype_table(mapped, find_blocks(mapped, rules)))

    def coded(self, genotypes: Genotypes) -> Genotypes:
        """Turn SNP genotypes into dosages of the predictors."""
        if self.haplotypes is None:
            return genotypes.at_markers(self.places.index)
        copies = haplotype_genotypes(Mapped(genotypes, self.places), self.haplotypes, with_single_markers=True)
        return replace(copies, unrecovered=genotypes.unrecovered)

    @cached_property
    def predictor_map(self) -> pd.DataFrame:
        """Each predictor's place and block. A marker that lies in no block counts as a block by itself."""
        single = self.places.assign(block=self.places.index)
        if self.haplotypes is None:
            return single
        table = self.places.iloc[self.haplotypes["first"]].set_axis(self.haplotypes["haplotype"])
        return pd.concat([table.assign(block=self.haplotypes["block"].to_numpy()), single])

    def inputs(self, inputs: Inputs) -> Inputs:
        """Copy a model's inputs, with the predictors in place of the SNPs."""
        # Haplotypes have passed a frequency filter of their own, and the markers the user's.
        rules = MarkerRules(min_maf=0, max_missing=1)
        genotypes = self.coded(inputs.markers.genotypes)
        return replace(inputs, genotypes=genotypes, rules=rules, marker_map=self.predictor_map)


def coded(inputs: Inputs, predictors: Predictors) -> tuple[Coding, Inputs]:
    """Give the coding for these predictors, and the inputs in that coding.

    A coding sees only markers, so it is made once from all lines, and kept with the markers for every fold.
    """
    cache = vars(inputs.markers).setdefault("codings", {})
    key = (predictors.kind, predictors.blocks)
    if key not in cache:
        coding = Coding.learn(inputs, predictors.kind, predictors.blocks)
        cache[key] = (coding, coding.inputs(inputs))
    coding, coded_inputs = cache[key]
    return coding, coded_inputs.in_environments(inputs.environments)


class OnPredictors(Model):
    """Wraps the `inner` model, and recodes the SNPs as the chosen predictors before each call to it."""

    def __init__(self, inner: Model, predictors: Predictors) -> None:
        self.inner = inner
        self.predictors = predictors
        self.knows_environments = inner.knows_environments
        self.allows_for_imputation = inner.allows_for_imputation
        # The SNP genotypes of the last call and their coded inputs, so that they are not coded again.
        self._last_genotypes: Genotypes | None = None
        self._last_coded: Inputs | None = None

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        """Recode the markers as the chosen predictors, keep only the top blocks if asked, and fit the inner model."""
        self.coding, coded_inputs = coded(inputs, self.predictors)
        if self.predictors.top_blocks:
            coded_inputs = self._in_top_blocks(records, coded_inputs, context.part(0, 0.3))
            context = context.part(0.3, 1)
        self._last_genotypes = inputs.genotypes
        self._last_coded = coded_inputs
        self.inner.fit(records, coded_inputs, context)
        details = {
            "predictors": PREDICTORS[self.predictors.kind],
            "n_predictors": len(coded_inputs.markers.panel.markers),
        }
        self.report = replace(self.inner.report, details=self.inner.report.details | details)
        self.is_non_additive = self.inner.is_non_additive

    def _in_top_blocks(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> Inputs:
        """Keep only the predictors of the blocks that matter most for the first trait of the training records."""
        values = training_values(records[records["trait"] == records["trait"].iloc[0]], inputs)
        names = pd.Index(inputs.markers.panel.markers)
        blocks, _ = pd.factorize(self.coding.predictor_map.loc[names, "block"])
        lines = inputs.markers.select(values.index)
        importance = block_importances(lines, blocks, values, inputs.families, permutations=0, context=context)[:, 0]
        best = np.argsort(-importance, kind="stable")[: self.predictors.top_blocks]
        return replace(inputs, genotypes=inputs.markers.genotypes.at_markers(names[np.isin(blocks, best)]))

    def _coded(self, inputs: Inputs) -> Inputs:
        """Give these inputs with the predictors in place of the SNPs."""
        if self._last_coded is None or self._last_genotypes is not inputs.genotypes:
            assert inputs.genotypes is not None
            self._last_coded = replace(inputs, genotypes=self.coding.coded(inputs.genotypes))
            self._last_genotypes = inputs.genotypes
        if self._last_coded.environments is inputs.environments:
            return self._last_coded
        return self._last_coded.in_environments(inputs.environments)

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        return self.inner.predict(targets, self._coded(inputs))

    def predict_values(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        return self.inner.predict_values(targets, self._coded(inputs))

    def reliability_within_families(self, inputs: Inputs) -> pd.Series | None:
        return self.inner.reliability_within_families(self._coded(inputs))

    def breeding_values(self, lines: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        return self.inner.breeding_values(lines, self._coded(inputs))

    def error_factors(self, lines: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        return self.inner.error_factors(lines, self._coded(inputs))

    def parts_alone(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> dict[Part, Model]:
        parts: dict[Part, Model] = {}
        for name, part in self.inner.parts_alone(records, self._coded(inputs), context).items():
            parts[name] = wrapped = copy(self)
            wrapped.inner = part
        return parts

    def attention(self, environments: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        return self.inner.attention(environments, self._coded(inputs))

    @property
    def used_weather(self) -> bool:
        return self.inner.used_weather

    def marker_effects(self) -> pd.DataFrame | None:
        return self.inner.marker_effects()

    def tables(self) -> dict[str, pd.DataFrame]:
        return self.inner.tables()

    def state(self) -> State:
        places = self.coding.places.to_dict("split")
        haplotypes = None if self.coding.haplotypes is None else self.coding.haplotypes.to_dict("split")
        return self.inner.state() | State({"coding": [places, haplotypes]}, {})

    def restore(self, state: State) -> None:
        self.inner.restore(state)
        self.report = self.inner.report
        places, haplotypes = state.facts["coding"]
        self.coding = Coding(pd.DataFrame(**places), None if haplotypes is None else pd.DataFrame(**haplotypes))


def on_predictors(model: Model, predictors: Predictors) -> Model:
    """Wrap a model so that it is fitted on these predictors. On all SNPs, it is returned as it is."""
    return model if predictors.kind == "snps" else OnPredictors(model, predictors)
