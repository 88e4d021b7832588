"""Plots and checks of the data set as a whole, on the Data page."""

from dataclasses import replace
from functools import partial

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from gs_core.domain.language import read_by, reader
from gs_core.domain.messages import phrase, tr, tr_count
from gs_core.features.data import (
    KEPT,
    KINSHIP_LINES,
    MOST_PAIRS,
    SAMPLE_MARKERS,
    Dataset,
    DataSpec,
    MarkerRules,
    Structure,
    checked_parents,
    imputation_errors,
    line_quality,
    marker_fates,
    nearly_identical,
    spread_over,
    structure,
    trait_correlations,
)
from gs_core.features.data.figures import components_by_family, distribution, likeness_map, marker_density
from gs_core.store.projects import Project
from pages.common.display import open_tab, plot, show_table
from pages.common.downloads import downloads
from pages.common.loading import RememberedFiles, dataset_of, marker_statistics_of, once_for, remembered
from pages.data.marker_filters import IMPUTATIONS

MOST_TRAITS = 12
TABS = (
    phrase("Traits"),
    phrase("Calls"),
    phrase("Structure"),
    phrase("Kinship"),
    phrase("Identity"),
    phrase("Imputation"),
)
number = st.column_config.NumberColumn


@remembered
def _checks(project: Project, spec: DataSpec) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Find the nearly identical pairs, and check the parents."""
    pairs = nearly_identical(dataset_of(project, spec).require_genotypes(), marker_statistics_of(project, spec))
    return pairs, checked_parents(spec, RememberedFiles(project))


@remembered
def _lines(project: Project, spec: DataSpec) -> pd.DataFrame:
    """Compute each line's call rate and heterozygosity."""
    return line_quality(dataset_of(project, spec).require_genotypes())


@remembered
def _structure(project: Project, spec: DataSpec) -> Structure:
    """Compute the principal components and the kinship."""
    return structure(dataset_of(project, spec).require_genotypes(), marker_statistics_of(project, spec), spec.markers)


@remembered
def _errors(project: Project, spec: DataSpec) -> pd.DataFrame:
    """Measure the error of each way of imputing, on a sample of the markers kept."""
    statistics = marker_statistics_of(project, spec)
    kept = statistics.index[marker_fates(statistics, spec.markers) == KEPT]
    return imputation_errors(
        dataset_of(project, spec).require_genotypes().at_markers(kept[spread_over(len(kept), SAMPLE_MARKERS)])
    )


def quality_view(project: Project, spec: DataSpec, dataset: Dataset, key: str) -> None:
    """Draw the checks on a data set, of which only the open tab is computed."""
    if spec.genotypes:
        pairs, parents = _checks(project, replace(spec, markers=MarkerRules()))
        n_wrong = int(parents["contradicted"].sum())
        if len(pairs) or n_wrong:
            warning = _identity_warning(len({*pairs["line"], *pairs["other"]}), n_wrong)
            st.warning(warning, icon=":material/fingerprint:")
    name, tab = open_tab(TABS if spec.genotypes else TABS[:1], "quality tab")
    with tab:
        if name == "Traits":
            _traits(project, spec, key)
        elif name == "Calls":
            _calls(dataset, _lines(project, spec), marker_statistics_of(project, spec))
        elif name == "Structure":
            figure = read_by(reader())(
                partial(components_by_family, _structure(project, spec), dataset.phenotypes.families)
            )
            with st.columns([2, 1])[0]:
                plot(once_for(project, ("components", spec, reader()), figure), "components")
            st.caption(tr("Principal components, coloured by family. A line far from its family may be mislabelled."))
        elif name == "Kinship":
            with st.columns([2, 1])[0]:
                plot(likeness_map(_structure(project, spec).kinship, tr("Kinship")), "kinship")
            about = tr("Genomic relationships, with relatives side by side. Zero is the average pair.")
            if len(dataset.genotyped) > KINSHIP_LINES:
                about = tr(
                    "Genomic relationships of {count} lines drawn at random, with relatives side by side. "
                    "Zero is the average pair.",
                    count=KINSHIP_LINES,
                )
            st.caption(about)
        elif name == "Identity":
            _identity(pairs, parents, has_pedigree=dataset.pedigree is not None)
        else:
            errors = _errors(project, spec)
            columns = {
                "method": tr("Filled with"),
                "rmse": number(tr("Root mean square error, in copies"), format="%.3f"),
                "wrong": number(tr("Wrong once rounded"), format="percent", step=0.001),
            }
            methods = errors.index.map(IMPUTATIONS).map(tr)
            show_table(errors.assign(method=methods), columns, save_as=tr("imputation errors"))
            st.caption(
                tr(
                    "Measured on {calls:,} known calls, hidden at random. Models take the filled values unrounded, "
                    "so the first figure matters most. Choose the method under Marker filters.",
                    calls=int(errors["calls"].max()),
                )
            )


def _identity_warning(n_alike: int, n_wrong: int) -> str:
    """Say how many lines are nearly identical to another, and of how many the parents are contradicted."""
    alike = tr_count("{count:,} line", "{count:,} lines", n_alike)
    wrong = tr_count("{count:,} line", "{count:,} lines", n_wrong)
    if not n_wrong:
        return tr("The markers show {lines} nearly identical to another. See the tab Identity.", lines=alike)
    if not n_alike:
        return tr("The markers contradict the parents of {lines}. See the tab Identity.", lines=wrong)
    return tr(
        "The markers show {lines} nearly identical to another, and contradict the parents of {other_lines}. "
        "See the tab Identity.",
        lines=alike,
        other_lines=wrong,
    )


def _traits(project: Project, spec: DataSpec, key: str) -> None:
    """Draw the traits' distributions and correlations."""
    phenotypes = dataset_of(project, spec).phenotypes
    measured = list(phenotypes.records["trait"].unique())
    traits = st.multiselect(
        tr("Traits to show"), measured, measured[:3], max_selections=MOST_TRAITS, wrap=True, key=f"{key} shown"
    )

    records = tr("Records")

    def spread(trait: str) -> go.Figure:
        return distribution(phenotypes.records_of(trait)["value"], trait, records)

    for start in range(0, len(traits), 3):
        for at, (column, trait) in enumerate(zip(st.columns(3), traits[start:], strict=False), start):
            with column:
                plot(once_for(project, ("spread", spec, trait, reader()), partial(spread, trait)), f"trait_{at}")
    if len(traits) > 1:
        correlations = once_for(project, ("correlations", spec, traits), lambda: trait_correlations(phenotypes, traits))
        with st.columns([2, 1])[0]:
            plot(likeness_map(correlations, "r", 1), "trait_correlations")
        st.caption(tr("Correlations between the lines' mean deviations from their environments."))


def _calls(dataset: Dataset, lines: pd.DataFrame, statistics: pd.DataFrame) -> None:
    """Draw the call rates, the heterozygosity, the allele frequencies and the markers' density."""
    frequency = statistics["mean"][statistics["missing"] < 1] / dataset.require_genotypes().ploidy
    plots = {
        "line_call_rate": (lines["call_rate"], tr("Call rate"), tr("Lines")),
        "marker_call_rate": (1 - statistics["missing"], tr("Call rate"), tr("Markers")),
        "heterozygosity": (lines["heterozygosity"], tr("Heterozygous calls"), tr("Lines")),
        "allele_frequency": (frequency.clip(upper=1 - frequency), tr("Minor allele frequency"), tr("Markers")),
    }
    for column, (name, (values, title, unit)) in zip([*st.columns(2), *st.columns(2)], plots.items(), strict=True):
        with column:
            plot(distribution(values, title, unit, shares=True), name)
    if dataset.marker_map is None:
        st.caption(tr("Add a map to see how densely the markers cover the genome."))
    else:
        plot(marker_density(dataset.marker_map[dataset.marker_map.index.isin(statistics.index)]), "marker_density")
    downloads(lines.rename_axis("line").reset_index(), tr("line quality"))


def _identity(pairs: pd.DataFrame, parents: pd.DataFrame, *, has_pedigree: bool) -> None:
    """Draw the nearly identical pairs, and the parents that the markers contradict."""
    found = tr_count("{count:,} pair", "{count:,} pairs", len(pairs))
    if len(pairs) == MOST_PAIRS:
        found = tr("at least {count:,} pairs", count=len(pairs))
    st.markdown(tr("**Nearly identical genotypes:** {pairs}", pairs=found))
    if len(pairs):
        show_table(
            pairs,
            {
                "line": tr("Line"),
                "other": tr("Other line"),
                "concordance": number(tr("Concordance"), format="percent", step=0.001),
                "markers": tr("Markers"),
            },
            250,
            lines=["other"],
        )
        downloads(pairs, tr("identical pairs"))
    st.caption(
        tr("Pairs that agree on 98% of at least 50 common markers. If a pair is one line, add an alias under Names.")
    )
    if not has_pedigree:
        st.caption(tr("Add a pedigree to check the lines against their parents."))
        return
    if parents.empty:
        st.markdown(tr("**No line could be checked against its parents.**"))
        st.caption(tr("That needs the parents' own genotypes, under the names that the pedigree gives them."))
        return
    wrong = parents[parents["contradicted"]]
    heading = tr_count(
        "**Parents that the markers contradict:** {wrong:,} of {count:,} line checked",
        "**Parents that the markers contradict:** {wrong:,} of {count:,} lines checked",
        len(parents),
        wrong=len(wrong),
    )
    st.markdown(heading)
    if len(wrong):
        show_table(
            wrong,
            {
                "line": tr("Line"),
                "parents": tr("Parents checked"),
                "against": number(tr("Markers against"), format="percent", step=0.001),
                "markers": tr("Markers compared"),
            },
            250,
        )
        downloads(wrong, tr("contradicted parents"))
    st.caption(
        tr(
            "A line is listed if it has more Mendelian errors than wrong calls explain, or is a self. **Check "
            "parents**, on the Genotypes page, finds the true parents and corrects the pedigree."
        )
    )
