"""Blocks, scans and block importance: the one path behind the Markers page, `winnow blocks` and `winnow gwas`."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.errors import InputError, counted, quoted
from gs_core.domain.genotypes import Genotypes
from gs_core.features.common.outcome import Outcome, provenance
from gs_core.features.data import DataSpec, Files, genotypes_of, load_dataset, map_of
from gs_core.features.markers.tested import ScanFilter, carrier_counts, untested_counts, untested_note
from gs_core.features.prediction import ModelChoice, Plan, PredictionSpec, TraitPlan, make_plan
from gs_core.ingest.genotypes.reading import Known
from gs_core.methods.association.family_effects import FamilyEffects
from gs_core.methods.association.scan import NullModel, fit_null_model, q_values, scan, thresholds
from gs_core.methods.association.shrinkage import shrunk_effects
from gs_core.methods.association.windows import window_variances
from gs_core.methods.catalogue import CATALOGUE, STANDARD
from gs_core.methods.composite.predictors import block_importances
from gs_core.methods.genetics.haplotypes import haplotype_genotypes, haplotype_table
from gs_core.methods.genetics.ld import Mapped, decay, tag_markers
from gs_core.methods.genetics.ld_blocks import BlockRules, find_blocks
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.training_values import training_values

FEWEST_LINES, FEWEST_PERMUTATIONS, MOST_PERMUTATIONS = 30, 19, 1000
BAYES, BAYES_SETTINGS = "bayes-b", {"included": 0.05}
NO_HAPLOTYPES = pd.DataFrame(columns=["block", "haplotype", "alleles", "frequency", "first", "inbred"])


@dataclass(frozen=True)
class MarkersSpec:
    """`training` gives the data, the traits and their adjustment. With `leave_out`, a scan's kinship lacks the tested
    chromosome, and a family effect stands beside it. No `permutations` means no block importance, and `bayes` adds
    a fit of all markers at once."""

    training: PredictionSpec
    blocks: BlockRules = field(default_factory=BlockRules)
    with_blocks: bool = True
    leave_out: bool = True
    permutations: int = 99
    bayes: bool = False
    version: int = 1
    tested: ScanFilter = field(default_factory=ScanFilter)

    def __post_init__(self) -> None:
        if self.permutations and not FEWEST_PERMUTATIONS <= self.permutations <= MOST_PERMUTATIONS:
            raise InputError(
                f"The permutations (--permutations) must be 0, or from {FEWEST_PERMUTATIONS} to {MOST_PERMUTATIONS:,}."
            )

    @property
    def data(self) -> DataSpec:
        return self.training.data

    @property
    def title(self) -> str:
        return f"Blocks and associations for {', '.join(self.training.traits)}"


def block_tables(mapped: Mapped, rules: BlockRules, notes: list[str]) -> dict[str, pd.DataFrame]:
    """`first`, in blocks and haplotypes, is a row of `places`."""
    blocks, places = find_blocks(mapped, rules), mapped.places.reset_index().assign(block="", tag=False)
    places.loc[tag_markers(mapped, rules.tag_r2), "tag"] = True
    members = [row for block in blocks.itertuples() for row in range(block.first, block.first + block.n_markers)]
    places.loc[members, "block"] = blocks["block"].repeat(blocks["n_markers"]).to_numpy()
    if mapped.genotypes.ploidy != 2:
        notes.append("These are polyploids, so LD is that of the dosages, and there are no haplotypes.")
    haplotypes = haplotype_table(mapped, blocks) if mapped.genotypes.ploidy == 2 else NO_HAPLOTYPES
    return {"blocks": blocks, "places": places, "haplotypes": haplotypes, "decay": decay(mapped)}


def _mapped(inputs: Inputs, notes: list[str]) -> Mapped:
    mapped = Mapped.of(inputs.markers.genotypes, inputs.markers.panel.markers, inputs.marker_map)
    if unplaced := len(inputs.markers.panel.markers) - len(mapped.places):
        notes.append(f"Without a place, and so in no block or plot: {counted(unplaced, 'marker')}.")
    return mapped


def run_blocks(data: DataSpec, rules: BlockRules, files: Files) -> Outcome:
    notes: list[str] = []
    maps = [files.site_table("map", entry) for entry in data.map]
    known = Known(markers=frozenset(marker for own in maps for marker in own.rows.index))
    genotypes, _ = genotypes_of(data, files, known, notes)
    notes += [note for own in maps for note in own.notes]
    tables = block_tables(
        _mapped(Inputs(genotypes, data.markers, marker_map=map_of(maps, genotypes, notes)), notes), rules, notes
    )
    return Outcome(tables, _counts(tables) | {"notes": notes} | provenance({"data": data, "blocks": rules}))


def _counts(tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
    places = tables["places"]
    in_blocks = int((places["block"] != "").sum())
    return {
        "blocks": len(tables["blocks"]),
        "markers": len(places),
        "in_blocks": in_blocks,
        "tags": int(places["tag"].sum()),
    }


def run_markers(spec: MarkersSpec, files: Files, monitor: Monitor | None = None) -> Outcome:
    context = Context(spec.training.seed, monitor=monitor or Monitor(), stage="Reading the data")
    context.progress(0)
    dataset = load_dataset(spec.data, files)
    Mapped.of(genotypes := dataset.require_genotypes(), genotypes.markers, dataset.marker_map)
    training = spec.training.with_one_model(ModelChoice(STANDARD))
    plan = make_plan(training, dataset, files, context.part(0.02, 0.15))
    notes = list(plan.notes)
    mapped, tables, summary, features = _mapped(plan.inputs, notes), {}, {}, None
    if spec.with_blocks:
        context.monitor.progress(0.15, "Finding the blocks")
        tables = block_tables(mapped, spec.blocks, notes)
        summary = _counts(tables)
        if len(tables["haplotypes"]):
            features = haplotype_genotypes(mapped, tables["haplotypes"])
    leave_out = _leaves_out(spec, mapped)
    if spec.leave_out and not leave_out:
        notes.append("With one chromosome, none can be left out of the kinship.")
    testable = spec.tested.applied_to(plan.inputs)
    found, summary["traits"] = [], {}
    for trait, own in zip(
        plan.traits, context.part(0.25, 0.98, stage="").members(len(plan.traits), "trait"), strict=True
    ):
        own = replace(own, stage=f"Scanning {trait.trait}")
        parts, summary["traits"][trait.trait] = _for_trait(spec, plan, testable, trait, mapped, tables, features, own)
        notes += [f"{quoted(trait.trait)}: {note}" for note in summary["traits"][trait.trait].pop("notes", [])]
        parts = {name: part.assign(trait=trait.trait) for name, part in parts.items()}
        for name in parts.keys() & {"markers", "haplotype_effects"}:
            parts[name]["shrunk_effect"] = shrunk_effects(parts[name]["effect"], parts[name]["se"])
        found.append(parts)
    tables |= {name: pd.concat([own[name] for own in found], ignore_index=True) for name in found[0]}
    return Outcome(tables, summary | {"leave_out": leave_out, "notes": notes} | provenance(spec))


def _leaves_out(spec: MarkersSpec, mapped: Mapped) -> bool:
    return spec.leave_out and mapped.places["chromosome"].nunique() > 1


def _for_trait(
    spec: MarkersSpec,
    plan: Plan,
    testable: Inputs,
    trait: TraitPlan,
    mapped: Mapped,
    tables: dict[str, pd.DataFrame],
    features: Genotypes | None,
    context: Context,
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    if len(trait.trained) < FEWEST_LINES:
        raise InputError(
            f"A scan needs {FEWEST_LINES} lines with markers and records, and {trait.trait} has {len(trait.trained)}."
        )
    markers = plan.inputs.markers
    values = training_values(trait.learned.records, plan.inputs, trait.trained).loc[trait.trained]
    panel = testable.markers.panel
    placed = Mapped.of(mapped.genotypes, panel.markers, testable.marker_map).places
    places = placed.reindex(list(panel.markers))
    haplotypes = tables.get("haplotypes", NO_HAPLOTYPES)
    haplotypes = haplotypes.assign(chromosome=mapped.places["chromosome"].to_numpy()[haplotypes["first"].to_numpy(int)])
    copies = features.select(values.index).dosages if features else np.empty((len(values), 0))
    null = fit_null_model(markers, values, plan.inputs.families if spec.leave_out else None)
    result = scan(
        null,
        testable.markers,
        places["chromosome"],
        haplotypes,
        copies,
        leave_out=_leaves_out(spec, mapped),
        on_progress=context.part(0, 0.4).progress,
    )
    carriers = carrier_counts(testable.markers, values.index)
    has_carriers = carriers >= spec.tested.fewest_carriers
    table = places.join(result.markers.loc[has_carriers, ["effect", "p_value", "se"]])
    table["q_value"] = q_values(table["p_value"])
    table = table.assign(frequency=panel.frequencies, counted_allele=panel.counted_alleles or "")
    table = table[has_carriers | table.index.isin(markers.panel.markers)]
    untested = untested_counts(testable, carriers, spec.tested)
    summary: dict[str, Any] = {
        "lines": len(values),
        "lower_is_better": trait.lower_is_better,
        "heritability": null.heritability,
        "untested": untested,
        "family_effect": null.families and _describe(null.families),
        "notes": [untested_note(untested, spec.tested)] if untested else [],
    }
    if null.families:
        summary["notes"].append(_family_note(null.families))
    summary["markers"], parts = thresholds(table["p_value"]), {}
    if spec.bayes:
        model: Any = CATALOGUE[BAYES].build(BAYES_SETTINGS)
        model.fit(_records_without_families(null, trait.trait), plan.inputs, context.part(0.7, 1, BAYES))
        table["inclusion"] = pd.Series(model.included, list(markers.panel.markers))
        summary["notes"] += model.report.notes
        parts["windows"] = window_variances(markers.select(values.index), model.draws, mapped.places)
    order = placed.index[placed.index.isin(table.index)].append(table.index.difference(placed.index))
    parts["markers"] = table.loc[order].reset_index(names="marker")
    if features:
        tests = tables["blocks"][["block"]].join(
            result.haplotypes["p_value"].groupby(haplotypes["block"]).first(), on="block"
        )
        tests["q_value"], summary["blocks"] = q_values(tests["p_value"]), thresholds(tests["p_value"])
        if spec.permutations:
            scores, summary["importance_threshold"] = _importance(
                spec, plan, features, haplotypes, null, context.part(0.4, 0.7)
            )
            tests["importance"] = tests["block"].map(scores).fillna(0)
        parts["block_tests"] = tests
        parts["haplotype_effects"] = haplotypes[["block", "haplotype"]].join(result.haplotypes[["effect", "se"]])
    return parts, summary


def _describe(families: FamilyEffects) -> dict[str, Any]:
    return {
        "families": len(families.effects),
        "from_markers": families.from_markers,
        "over_residual_variance": families.family_ratio / families.ratio,
    }


def _family_note(families: FamilyEffects) -> str:
    groups = "groups of relatives, found from the markers" if families.from_markers else "families"
    return (
        f"The tests allow for differences that the kinship does not explain between {len(families.effects)} {groups}."
    )


def _records_without_families(null: NullModel, trait: str) -> pd.DataFrame:
    """A record for each line, less its family's effect, which a fit of all markers would credit to markers."""
    values = null.values["value"] - (null.families.by_line if null.families else 0)
    records = pd.DataFrame({"environment": "", "trait": trait, "value": values, "weight": null.values["weight"]})
    return records.reset_index(names="line")


def _importance(
    spec: MarkersSpec, plan: Plan, features: Genotypes, haplotypes: pd.DataFrame, null: NullModel, context: Context
) -> tuple[pd.Series, float]:
    """The best block has 100. The threshold is what the best of a permutation beats one time in twenty."""
    markers = Inputs(features, MarkerRules(0, 1)).markers
    groups, names = pd.factorize(haplotypes.set_index("haplotype").loc[list(markers.panel.markers), "block"])
    values, families = null.values, plan.inputs.families
    if null.families and null.families.from_markers:
        families = pd.Series(null.families.groups.astype(str), values.index)
    found = block_importances(markers.select(values.index), groups, values, families, spec.permutations, context)
    found *= 100 / (found[:, 0].max() or 1)
    highest = np.sort(found[:, 1:].max(axis=0))
    return pd.Series(found[:, 0], names), float(highest[-((spec.permutations + 1) // 20)])
