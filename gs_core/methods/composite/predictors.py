"""Any model on tag markers or haplotype alleles in place of all markers, and on the most important blocks alone."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.methods.genetics.haplotypes import haplotype_genotypes, haplotype_table
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.ld import Mapped, tag_markers
from gs_core.methods.genetics.ld_blocks import BlockRules, find_blocks
from gs_core.methods.genetics.matrix import MarkerRows
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.methods.mixed.elimination import importances
from gs_core.methods.models.contract import Inputs, Model, State
from gs_core.methods.models.kernel.additive import gblup_fit
from gs_core.methods.models.training_values import training_values

PredictorKind = Literal["snps", "tags", "haplotypes"]
PREDICTORS: dict[PredictorKind, str] = {"snps": "all SNPs", "tags": "tag SNPs", "haplotypes": "haplotype alleles"}
LINES_FOR_RATIO, RATIOS = 1000, (0.1, 10)


@dataclass(frozen=True)
class Predictors:
    """With `top_blocks`, only the haplotypes of so many blocks are used, chosen from the training lines."""

    kind: PredictorKind = "snps"
    blocks: BlockRules = field(default_factory=BlockRules)
    top_blocks: int | None = None

    def __post_init__(self) -> None:
        if self.top_blocks is not None and (self.kind != "haplotypes" or self.top_blocks < 1):
            raise InputError(
                "A number of blocks (--top-blocks) must be 1 or more, and goes with haplotypes (--predictors)."
            )


def block_importances(
    lines: MarkerRows,
    groups: np.ndarray,
    values: pd.DataFrame,
    families: pd.Series,
    permutations: int,
    context: Context,
) -> np.ndarray:
    """Groups × the values and their permutations. Both are within families, whose means are taken out."""
    family = pd.factorize(families.reindex(values.index, fill_value=""))[0]
    family[np.bincount(family)[family] < 2] = family.max() + 1
    X, y, roots = lines.centred(), values["value"].to_numpy(copy=True), np.sqrt(values["weight"].to_numpy())
    rows = spread_over(len(y), LINES_FOR_RATIO)
    fit = gblup_fit(lines.matrix.select(lines.lines[rows]), y[rows], roots[rows] ** 2)
    ratio = fit.ratio.value * lines.matrix.scale / lines.matrix.panel.variances.sum() / np.mean(roots**2)
    for members in (family == own for own in np.unique(family)):
        X[members] -= np.average(X[members], axis=0, weights=roots[members] ** 2).astype(np.float32)
        y[members] -= np.average(y[members], weights=roots[members] ** 2)
    X *= roots[:, None].astype(np.float32)
    y, generator = y * roots / (np.std(y * roots) or 1), np.random.default_rng(context.seed)
    Y = np.tile(y[:, None], permutations + 1)
    for column in Y.T[1:]:
        column[np.argsort(family, kind="stable")] = y[np.lexsort((generator.random(len(y)), family))]
    return importances(X, Y, groups, float(np.clip(ratio, *RATIOS)), context.progress)


@dataclass(frozen=True, eq=False)
class Coding:
    """From SNPs to predictors: the markers of `places` as they are or, with `haplotypes`, as those."""

    places: pd.DataFrame
    haplotypes: pd.DataFrame | None = None

    @classmethod
    def learn(cls, inputs: Inputs, kind: PredictorKind, rules: BlockRules) -> "Coding":
        mapped = Mapped.of(inputs.markers.genotypes, inputs.markers.panel.markers, inputs.marker_map)
        if kind == "tags":
            return cls(mapped.places.iloc[tag_markers(mapped, rules.tag_r2)])
        return cls(mapped.places, haplotype_table(mapped, find_blocks(mapped, rules)))

    def coded(self, genotypes: Genotypes) -> Genotypes:
        if self.haplotypes is None:
            return genotypes.at_markers(self.places.index)
        return haplotype_genotypes(Mapped(genotypes, self.places), self.haplotypes, with_single_markers=True)

    @cached_property
    def predictor_map(self) -> pd.DataFrame:
        """With the block of each predictor. A marker in no block is one of its own."""
        single = self.places.assign(block=self.places.index)
        if self.haplotypes is None:
            return single
        table = self.places.iloc[self.haplotypes["first"]].set_axis(self.haplotypes["haplotype"])
        return pd.concat([table.assign(block=self.haplotypes["block"].to_numpy()), single])

    def inputs(self, inputs: Inputs) -> Inputs:
        # Haplotypes have passed a frequency filter of their own, and the markers the user's.
        genotypes, rules = self.coded(inputs.markers.genotypes), MarkerRules(0, 1)
        return replace(inputs, genotypes=genotypes, rules=rules, marker_map=self.predictor_map)


def coded(inputs: Inputs, predictors: Predictors) -> tuple[Coding, Inputs]:
    """It sees only markers, so it is made once from all lines, and kept with the inputs for every fold."""
    kept, key = vars(inputs.markers).setdefault("codings", {}), (predictors.kind, predictors.blocks)
    if key not in kept:
        coding = Coding.learn(inputs, *key)
        kept[key] = coding, coding.inputs(inputs)
    return kept[key][0], kept[key][1].in_environments(inputs.environments)


class OnPredictors(Model):
    def __init__(self, inner: Model, predictors: Predictors) -> None:
        self.inner, self.predictors, self.knows_environments = inner, predictors, inner.knows_environments
        self._last: tuple[Genotypes | None, Inputs] | None = None

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        self.coding, own = coded(inputs, self.predictors)
        if n_blocks := self.predictors.top_blocks:
            values = training_values(records[records["trait"] == records["trait"].iloc[0]], own)
            names = pd.Index(own.markers.panel.markers)
            groups = pd.factorize(self.coding.predictor_map.loc[names, "block"])[0]
            found = block_importances(
                own.markers.select(values.index), groups, values, own.families, 0, context.part(0, 0.3)
            )
            best = np.argsort(-found[:, 0], kind="stable")[:n_blocks]
            own = replace(own, genotypes=own.markers.genotypes.at_markers(names[np.isin(groups, best)]))
        self._last = inputs.genotypes, own
        self.inner.fit(records, own, context.part(0.3, 1) if n_blocks else context)
        details = {"predictors": PREDICTORS[self.predictors.kind], "n_predictors": len(own.markers.panel.markers)}
        self.report, self.is_non_additive = (
            replace(self.inner.report, details=self.inner.report.details | details),
            self.inner.is_non_additive,
        )

    def _on(self, method: Callable[..., Any], inputs: Inputs, *first: object) -> Any:
        if self._last is None or self._last[0] is not inputs.genotypes:
            assert inputs.genotypes is not None
            self._last = inputs.genotypes, replace(inputs, genotypes=self.coding.coded(inputs.genotypes))
        own = self._last[1]
        return method(
            *first, own if own.environments is inputs.environments else own.in_environments(inputs.environments)
        )

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        return self._on(self.inner.predict, inputs, targets)

    def predict_values(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        return self._on(self.inner.predict_values, inputs, targets)

    def reliability_within_families(self, inputs: Inputs) -> pd.Series | None:
        return self._on(self.inner.reliability_within_families, inputs)

    def breeding_values(self, lines: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        return self._on(self.inner.breeding_values, inputs, lines)

    def error_factors(self, lines: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        return self._on(self.inner.error_factors, inputs, lines)

    def attention(self, environments: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        return self._on(self.inner.attention, inputs, environments)

    @property
    def used_weather(self) -> bool:
        return self.inner.used_weather

    def marker_effects(self) -> pd.DataFrame | None:
        return self.inner.marker_effects()

    def tables(self) -> dict[str, pd.DataFrame]:
        return self.inner.tables()

    def state(self) -> State:
        tables = self.coding.places, self.coding.haplotypes
        return self.inner.state() | State(
            {"coding": [None if own is None else own.to_dict("split") for own in tables]}, {}
        )

    def restore(self, state: State) -> None:
        self.inner.restore(state)
        self.coding, self.report = (
            Coding(*(own and pd.DataFrame(**own) for own in state.facts["coding"])),
            self.inner.report,
        )


def on_predictors(model: Model, predictors: Predictors) -> Model:
    return model if predictors.kind == "snps" else OnPredictors(model, predictors)
