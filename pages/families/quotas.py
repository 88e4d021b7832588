"""Step 2: how many plants to take from each family, and where to look for them."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.features.families import (
    MAX_QUOTA,
    PROPOSED_PLANTS_IN_A_PLOT,
    PROPOSED_TOTAL,
    PROPOSED_TYPED_QUOTA,
    SIB_KINDS,
    FamiliesResult,
    Keep,
    QuotaRule,
    Quotas,
    rank_individuals,
)
from gs_core.features.families.figures import plants_by_method
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from pages.common.display import decimals_for, downloads, open_tab, plot, share_column, show_table
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import explain
from pages.common.loading import result_of
from pages.common.messages import code, guarded, show_notes
from pages.common.run_picker import run_picker

KEEP: dict[Keep, str] = {"share": "The top share", "above-mean": "All above the mean", "picked": "Those I pick"}
BY_BEST = "Plants from the best family"
BY_TOTAL = "Plants in all"
PLACES = {"environment": "Site", "experiment": "Experiment", "replicate": "Replicate", "block": "Block", "plot": "Plot"}
number = st.column_config.NumberColumn


def _saved_rule(project: Project, run: Job) -> QuotaRule:
    return project.draft(f"quotas {run.id}", QuotaRule) or QuotaRule()


def saved_quotas(project: Project, run: Job) -> pd.Series:
    """Each family's quota in a ranking, by the rule that was last chosen for it."""
    return Quotas(result_of(project, run, FamiliesResult), _saved_rule(project, run)).by_family


def set_quotas(project: Project) -> None:
    """Ask for the rule of a ranking's quotas, and show what it gives."""
    picked = run_picker(project, "families")
    if picked is None:
        st.info("Rank the families in step 1. Their quotas will appear here.", icon=":material/info:")
        return
    run, _ = picked
    ranking = result_of(project, run, FamiliesResult)
    show_notes(ranking.summary.chance_notes)
    draft = f"quotas {run.id}"
    rule = _rule(ranking, _saved_rule(project, run), revision_of(project, draft, QuotaRule))
    keep_draft(project, draft, rule)

    quotas = Quotas(ranking, rule)
    gain = quotas.expected_gain
    if quotas.passed_over:
        shown = ", ".join(map(code, quotas.passed_over))
        st.info(f"At or below the mean, so given no plants unless you type a quota: {shown}.", icon=":material/info:")
    if gain is None:
        st.info("No family has a quota yet.", icon=":material/info:")
        return
    _totals(quotas, gain)
    names = ["Quotas", "Where to look", "Individual BLUP", "Scoring sheet"]
    if ranking.plants is None:
        names.remove("Individual BLUP")
    name, tab = open_tab(names, "quotas tab")
    with tab, guarded():
        if name == "Quotas":
            _quota_table(quotas)
        elif name == "Where to look":
            _plot_table(quotas)
        elif name == "Individual BLUP":
            _individuals(quotas, run.id)
        else:
            _sheet(quotas, run.id)


def _rule(ranking: FamiliesResult, rule: QuotaRule, key: str) -> QuotaRule:
    """Ask which families to keep, how many plants to take, and for any quotas to be typed."""
    if ranking.summary.can_rank and not ranking.summary.families_differ:
        label = "Set quotas anyway"
        anyway = st.toggle(label, rule.despite_chance, help=explain(label), key=f"{key} anyway")
        rule = replace(rule, despite_chance=anyway)
    with st.container(horizontal=True):
        keep = st.selectbox(
            "Families to keep",
            KEEP,
            list(KEEP).index(rule.keep),
            KEEP.__getitem__,
            help=explain("Families to keep"),
            key=f"{key} keep",
        )
        if keep == "share":
            share = st.number_input(
                "Share (%)",
                0.1,
                100.0,
                100 * rule.top_share,
                5.0,
                "%g",
                help=explain("Families to keep"),
                key=f"{key} share",
            )
            rule = replace(rule, top_share=share / 100)
        rule = _size(rule, key)
    families = list(ranking.effects.index)
    picked = []
    if keep == "picked":
        picked = st.multiselect("Families, best first", families, rule.picked, wrap=True, key=f"{key} picked")
    to_type = st.multiselect(
        "Type a quota for",
        families,
        list(rule.typed),
        placeholder="No family",
        help=explain("Quota"),
        key=f"{key} typed",
    )
    typed = {}
    with st.container(horizontal=True):
        for family in to_type:
            before = rule.typed.get(family, PROPOSED_TYPED_QUOTA)
            typed[family] = st.number_input(code(family), 0, MAX_QUOTA, before, key=f"{key} of {family}", width=160)
    return replace(rule, keep=keep, picked=tuple(picked), typed=typed)


def _size(rule: QuotaRule, key: str) -> QuotaRule:
    """Ask for the best family's quota, or for the total."""
    index = 0 if rule.total is None else 1
    set_by = st.selectbox("Set by", (BY_BEST, BY_TOTAL), index, help=explain("Set by"), key=f"{key} by")
    if set_by == BY_BEST:
        best = st.number_input(BY_BEST, 1, MAX_QUOTA, rule.best_quota, help=explain("Set by"), key=f"{key} best")
        return replace(rule, best_quota=best, total=None)
    before = rule.total or PROPOSED_TOTAL
    total = st.number_input(BY_TOTAL, 1, MAX_QUOTA, before, help=explain("Set by"), key=f"{key} total")
    return replace(rule, total=total)


def _totals(quotas: Quotas, gain: float) -> None:
    quota = quotas.by_family
    left, middle, right = st.columns(3)
    left.metric("Families kept", f"{(quota > 0).sum():,} of {len(quota):,}", help=explain("Families kept"), border=True)
    middle.metric("Plants to take", f"{quota.sum():,}", help=explain("Plants to take"), border=True)
    relative = "" if quotas.relative_gain is None else f" ({quotas.relative_gain:+.1%})"
    right.metric("Expected gain", f"{gain:+.4g}{relative}", help=explain("Expected gain"), border=True)


def _quota_table(quotas: Quotas) -> None:
    table = quotas.table
    columns = {
        "rank": "Rank",
        "family": "Family",
        "quota": "Quota",
        "effect": number("Effect", format=decimals_for(table["effect"]), help=explain("Family effect")),
        "reliability": share_column("Reliability"),
    }
    show_table(table[table["quota"] > 0], columns)
    st.caption("Each family's quota is the best one's, times its effect over the best one's, rounded half up.")
    downloads(table, "quotas", quotas.ranking.summary.trait)


def _plot_table(quotas: Quotas) -> None:
    st.caption(
        "Each family's plots, best first, with its quota shared out by family plus plot effect. Much of a "
        "plot's effect is soil, so take this as where to look first."
    )
    effect = number("Plot effect", format=decimals_for(quotas.plots["effect"]))
    show_table(quotas.plots, {"family": "Family", **PLACES, "effect": effect, "plants": "Plants"})
    downloads(quotas.plots, "plots", quotas.ranking.summary.trait)


def _individuals(quotas: Quotas, key: str) -> None:
    """Show the plants' individual BLUPs, and how far the best of them agree with the quotas."""
    sibs = st.radio(
        "The families are", SIB_KINDS, horizontal=True, help=explain("Full or half sibs"), key=f"{key} sibs"
    )
    individuals = rank_individuals(quotas, sibs)
    show_notes(individuals.notes)
    agreement = individuals.agreement
    if agreement is None:
        return
    correlated = "" if agreement.r is None else f", and the numbers by family correlate at {agreement.r:.2f}"
    st.write(
        f"Taking the best {quotas.by_family.sum():,} plants by their own BLUPs would fill **{agreement.shared:.0%}** "
        f"of the places from the same families as the quotas{correlated}. "
        f"The heritability within families is {individuals.heritability:.2f}."
    )
    plot(plants_by_method(agreement.counts), "blupi_and_blupis")
    plants = individuals.plants
    figures = {"value": number("Value", format="%.5g"), "blup": number("BLUP", format=decimals_for(plants["blup"]))}
    show_table(plants, {"family": "Family", "plant": "Plant", **PLACES, **figures})
    downloads(plants, "individual BLUPs", quotas.ranking.summary.trait)


def _sheet(quotas: Quotas, key: str) -> None:
    """Ask for the sites and traits of a scoring sheet, and offer it."""
    st.caption("Score the plants, write *select* or *discard* for some of them, and upload the sheet in step 3.")
    sites = []
    plants_in_a_plot = PROPOSED_PLANTS_IN_A_PLOT
    with st.container(horizontal=True):
        if len(quotas.sites) > 1:
            sites = st.multiselect("Sites", quotas.sites, placeholder="All", key=f"{key} sites")
        if quotas.ranking.plants is None:
            plants_in_a_plot = st.number_input("Plants in a plot", 1, 1000, plants_in_a_plot, key=f"{key} plants")
    traits = st.multiselect(
        "Traits to score",
        quotas.offered_traits,
        quotas.proposed_traits,
        accept_new_options=True,
        help=explain("Traits to score"),
        wrap=True,
        key=f"{key} score",
    )
    sheet = quotas.scoring_sheet(traits, sites, plants_in_a_plot)
    st.dataframe(sheet, hide_index=True, height=280, placeholder="")
    downloads(sheet, "scoring sheet")
