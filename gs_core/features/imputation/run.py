"""Joins the panels, fills every gap, and reports how well that went."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from gs_core.domain.context import Monitor
from gs_core.domain.messages import Message
from gs_core.features.data import Files, GenotypeSet, haplotypes_of, load_genotype_set
from gs_core.features.imputation.result import ImputationResult, ImputationSummary
from gs_core.features.imputation.spec import ImputationSpec
from gs_core.methods.imputation.accuracy import (
    Accuracy,
    accuracy_of,
    by_chromosome,
    reversed_markers,
    tests_of,
)
from gs_core.methods.imputation.by_line import LineReport
from gs_core.methods.imputation.hidden_calls import CUT, HiddenCalls
from gs_core.methods.imputation.imputer import Imputer

# The fractions of the progress bar at which the filling starts and ends.
FILLING = (0.05, 0.9)
# Below this correlation, imputed calls hold under a quarter of what real ones would.
POOR = 0.5
CHROMOSOME_COLUMNS = ["chromosome", "calls", "r", "r_within_families", "did_badly"]


def impute_into(
    write: Callable[[np.ndarray], object], spec: ImputationSpec, files: Files, monitor: Monitor
) -> ImputationResult:
    """Impute all lines, and hand their float32 dosages to `write` a block at a time, in the genotypes' order."""
    loaded = load_genotype_set(spec.data, files)
    genotypes = loaded.genotypes
    monitor.progress(0.02, Message("stage.checking_map"))
    imputer = Imputer(genotypes, loaded.linkage(), loaded.pedigree, partial(haplotypes_of, data=spec.data, files=files))
    monitor.progress(FILLING[0], Message("stage.imputing"))
    report = LineReport(imputer)
    for block in imputer.in_blocks(np.arange(len(genotypes.lines))):
        write(block.dosages)
        report.add(block)
        monitor.progress(
            float(np.interp(block.rows[-1] + 1, (0, len(genotypes.lines)), FILLING)), Message("stage.imputing")
        )

    monitor.progress(FILLING[1], Message("stage.testing_on_hidden_calls"))
    families = loaded.families.reindex(genotypes.line_index, fill_value="").to_numpy(str)
    markers = _marker_table(loaded, imputer)
    hidden = tests_of(imputer)
    tests = tuple(accuracy_of(calls, imputer, families) for calls in hidden)
    lines = report.table(tests)
    chromosomes = pd.DataFrame(columns=CHROMOSOME_COLUMNS)
    if hidden:
        chromosomes = by_chromosome(hidden[0], markers["chromosome"].to_numpy(str), families)
    summary = ImputationSummary(
        spec=spec,
        lines=len(lines),
        markers=len(markers),
        gaps=round(lines["imputed"].sum() * len(markers)),
        methods={str(name): int(count) for name, count in lines["method"].value_counts().items() if name},
        accuracy=tests[0].headline if tests else None,
        tests=tests,
        notes=(*loaded.notes, *imputer.notes, *_notes(imputer, lines, tests), *_reversal_notes(imputer, hidden)),
    )
    panels = _panel_table(imputer, lines)
    return ImputationResult(summary=summary, panels=panels, lines=lines, chromosomes=chromosomes, markers=markers)


def _panel_table(imputer: Imputer, lines: pd.DataFrame) -> pd.DataFrame:
    """Give each panel's numbers of lines and markers, and the medians of its lines' figures."""
    by_panel = lines.groupby("panel")
    sizes = pd.DataFrame({"lines": by_panel.size(), "markers": [int(panel.typed.sum()) for panel in imputer.panels]})
    return sizes.join(by_panel[["imputed", "accuracy"]].median()).reset_index()


def _marker_table(loaded: GenotypeSet, imputer: Imputer) -> pd.DataFrame:
    """Give each marker's alleles and chromosome, and what the calls say of its place on the map."""
    genotypes = loaded.genotypes
    chromosomes = pd.Series(dtype=str) if loaded.marker_map is None else loaded.marker_map["chromosome"]
    places = {"no calls": imputer.never_called}
    if check := imputer.map_check:
        places |= {
            "moved": check.moved,
            "contradicted": check.distrusted | check.misplaced,
            "confirmed": check.checked,
        }
    places["not on the map"] = ~imputer.given_linkage.placed
    columns = {
        "marker": genotypes.markers,
        "counted_allele": genotypes.counted_alleles or "",
        "other_allele": genotypes.other_alleles or "",
        "chromosome": chromosomes.reindex(list(genotypes.markers), fill_value="").to_numpy(str),
        "place": np.select(list(places.values()), list(places), "not tested"),
    }
    return pd.DataFrame(columns)


def _notes(imputer: Imputer, lines: pd.DataFrame, tests: tuple[Accuracy, ...]) -> list[Message]:
    """Say why a weaker method had to serve, and what should not be trusted."""
    genotypes = imputer.genotypes
    if not lines["imputed"].any():
        return [Message("imputation.no_gaps")]
    notes = []
    if genotypes.ploidy != 2:
        notes.append(Message("imputation.not_diploid"))
    elif not imputer.given_linkage.placed.any():
        notes.append(Message("imputation.no_map"))
    never_called = pd.Index(genotypes.markers)[imputer.never_called]
    if len(never_called):
        dosage = genotypes.ploidy / 2
        notes.append(Message("imputation.never_called", count=len(never_called), markers=never_called, dosage=dosage))
    doubted = lines.loc[lines["parents_doubted"], "line"]
    if len(doubted):
        notes.append(Message("imputation.parents_doubted", count=len(doubted), lines=doubted))
    if imputer.map_check and tests and tests[0].test != CUT:
        imputed = imputer.by_haplotypes & ~imputer.panels[tests[0].panel - 1].typed
        n_untested = int(np.count_nonzero(imputed & ~imputer.map_check.checked))
        if n_untested > imputed.sum() / 2:
            notes.append(Message("imputation.map_untested", count=n_untested))
    if not tests:
        notes.append(Message("imputation.not_measured"))
    elif (tests[0].headline or 0) < POOR:
        notes.append(Message("imputation.poor", r=tests[0].headline or 0))
    return notes


def _reversal_notes(imputer: Imputer, hidden: list[HiddenCalls]) -> list[Message]:
    """Name the markers at which one panel seems to count the other allele, which files of numbers cannot show."""
    genotypes = imputer.genotypes
    columns = {column for calls in hidden for column in reversed_markers(calls, genotypes.ploidy)}
    markers = [genotypes.markers[column] for column in sorted(columns)]
    if not markers or len(imputer.panels) == 1:
        return []
    return [Message("imputation.reversed", count=len(markers), markers=markers)]
