"""Step 2: how many plants to take from each family, and where to look for them.

A ranking is a finished run of step 1. A typed quota is one that the user entered by hand. Until a ranking has a quota
rule of its own, it uses the rule of an earlier ranking, which is called `carried` here.
"""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.language import local_number
from gs_core.domain.messages import Message, phrase, tr, trait_word
from gs_core.domain.plain import content_key
from gs_core.features.common.table_words import code_word, with_column_words
from gs_core.features.families import (
    GAIN_OVER_CHECKS,
    MAX_QUOTA,
    PROPOSED_TOTAL,
    PROPOSED_TYPED_QUOTA,
    SIB_KINDS,
    FamiliesResult,
    Keep,
    QuotaRule,
    Quotas,
    SheetChoices,
    rank_individuals,
    with_checks_pinned,
)
from gs_core.features.families.figures import plants_by_method
from gs_core.store.field_books import designed_plants
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from gs_core.store.quotas import carried_quota_rule, quota_draft, quota_rule_of
from pages.common.display import decimals_for, figure_card, open_tab, plain_table, plot, share_column, show_table
from pages.common.downloads import downloads
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import explain
from pages.common.loading import result_of
from pages.common.messages import code, guarded, show_notes
from pages.common.run_picker import run_picker

KEEP: dict[Keep, str] = {
    "share": phrase("The top share"),
    "above-mean": phrase("All above the mean"),
    "picked": phrase("Those I pick"),
}
BY_BEST = phrase("Plants from the best family")
BY_TOTAL = phrase("Plants in all")
PLACES = {
    "environment": phrase("Site"),
    "experiment": phrase("Experiment"),
    "replicate": phrase("Replicate"),
    "block": phrase("Block"),
    "plot": phrase("Plot"),
    "row": phrase("Row"),
    "column": phrase("Column"),
}
number = st.column_config.NumberColumn


def quotas_of(project: Project, run: Job) -> Quotas:
    """Return a ranking's quotas, by its own rule or else by the rule inherited from an earlier ranking."""
    return Quotas(result_of(project, run, FamiliesResult), quota_rule_of(project, run))


def saved_quotas(project: Project, run: Job) -> pd.Series:
    """Each family's quota in a ranking, as the field list fills it."""
    return quotas_of(project, run).by_family


def set_quotas(project: Project) -> None:
    """Ask for the rule of a ranking's quotas, and show what it gives."""
    picked = run_picker(project, "families")
    if picked is None:
        st.info(tr("Rank the families in step 1. Their quotas will appear here."), icon=":material/info:")
        return
    run, _ = picked
    ranking = result_of(project, run, FamiliesResult)
    show_notes(ranking.summary.chance_notes)
    draft = quota_draft(run)
    carried = carried_quota_rule(project, run)
    before = quota_rule_of(project, run)
    rule = _ask_rule(ranking, before, f"{revision_of(project, draft, QuotaRule)} {content_key(carried)}")
    if rule != before:
        keep_draft(project, draft, rule)
    elif rule == carried != QuotaRule():
        st.caption(tr("These settings are carried over from an earlier ranking."))
    quotas = Quotas(ranking, rule)
    show_notes(quotas.misfit_notes)
    with guarded():
        show_notes(quotas.season_notes)
        _show(project, quotas, run.id)


def _show(project: Project, quotas: Quotas, key: str) -> None:
    """Show the totals of the quotas, and their tables."""
    gain = quotas.expected_gain
    if quotas.passed_over:
        shown = ", ".join(map(code, quotas.passed_over))
        st.info(
            tr("No better than the mean, so given no plants unless you type a quota: {families}.", families=shown),
            icon=":material/info:",
        )
    if gain is None:
        st.info(tr("No family has a quota yet."), icon=":material/info:")
        return
    _show_totals(quotas, gain)
    names = [phrase("Quotas"), phrase("Where to look"), phrase("Individual BLUP"), phrase("Scoring sheet")]
    if quotas.ranking.plants is None:
        names.remove("Individual BLUP")
    name, tab = open_tab(names, "quotas tab")
    with tab, guarded():
        if name == "Quotas":
            _quota_table(quotas)
        elif name == "Where to look":
            _plot_table(quotas)
        elif name == "Individual BLUP":
            _individuals(project, quotas)
        else:
            _sheet(project, quotas, key)


def _ask_rule(ranking: FamiliesResult, rule: QuotaRule, key: str) -> QuotaRule:
    """Ask which families to keep, how many plants to take, and for any quotas to be typed."""
    if ranking.summary.can_rank and not ranking.summary.families_differ:
        label = phrase("Set quotas anyway")
        anyway = st.toggle(tr(label), rule.despite_chance, help=explain(label), key=f"{key} anyway")
        rule = replace(rule, despite_chance=anyway)
    if ranking.has_earlier_seasons:
        label = phrase("Take all seasons")
        all_seasons = st.toggle(tr(label), rule.all_seasons, help=explain(label), key=f"{key} seasons")
        rule = replace(rule, all_seasons=all_seasons)
    with st.container(horizontal=True):
        keep = st.selectbox(
            tr("Families to keep"),
            KEEP,
            list(KEEP).index(rule.keep),
            lambda keep: tr(KEEP[keep]),
            help=explain("Families to keep"),
            key=f"{key} keep",
        )
        if keep == "share":
            share = st.number_input(
                tr("Share (%)"),
                0.1,
                100.0,
                100 * rule.top_share,
                5.0,
                "%g",
                help=explain("Families to keep"),
                key=f"{key} share",
            )
            if share != 100 * rule.top_share:
                rule = replace(rule, top_share=share / 100)
        rule = _ask_size(rule, key)
    # Families that this ranking lacks stay on offer, so that they are kept until the user takes them out.
    families = list(dict.fromkeys([*ranking.effects.index, *rule.picked, *rule.typed]))
    picked = list(rule.picked)
    if keep == "picked":
        picked = st.multiselect(tr("Families, best first"), families, rule.picked, wrap=True, key=f"{key} picked")
    to_type = st.multiselect(
        tr("Type a quota for"),
        families,
        list(rule.typed),
        placeholder=tr("No family"),
        help=explain("Quota"),
        key=f"{key} typed",
    )
    typed = {}
    with st.container(horizontal=True):
        for family in to_type:
            before = rule.typed.get(family, PROPOSED_TYPED_QUOTA)
            typed[family] = st.number_input(code(family), 0, MAX_QUOTA, before, key=f"{key} of {family}", width=160)
    return replace(rule, keep=keep, picked=tuple(picked), typed=typed)


def _ask_size(rule: QuotaRule, key: str) -> QuotaRule:
    """Ask for the best family's quota, or for the total."""
    index = 0 if rule.total is None else 1
    set_by = st.selectbox(tr("Set by"), (BY_BEST, BY_TOTAL), index, tr, help=explain("Set by"), key=f"{key} by")
    if set_by == BY_BEST:
        best = st.number_input(tr(BY_BEST), 1, MAX_QUOTA, rule.best_quota, help=explain("Set by"), key=f"{key} best")
        return replace(rule, best_quota=best, total=None)
    before = rule.total or PROPOSED_TOTAL
    total = st.number_input(tr(BY_TOTAL), 1, MAX_QUOTA, before, help=explain("Set by"), key=f"{key} total")
    return replace(rule, total=total)


def _show_totals(quotas: Quotas, gain: float) -> None:
    quota = quotas.by_family
    over_checks = quotas.gain_over_checks
    left, middle, right, *further = st.columns(3 if over_checks is None else 4)
    kept = tr("{part:,} of {total:,}", part=(quota > 0).sum(), total=quotas.n_taking_part)
    figure_card(left, tr("Families kept"), kept)
    figure_card(middle, tr("Plants to take"), local_number(quota.sum(), ","))
    relative = "" if quotas.relative_gain is None else f" ({local_number(quotas.relative_gain, '+.1%')})"
    figure_card(right, tr("Expected gain"), local_number(gain, "+.4g") + relative)
    if over_checks is not None:
        figure_card(further[0], tr("Gain over checks"), local_number(over_checks, "+.4g"))


def _places() -> dict[str, str]:
    """The headings of the columns that say where a plot lies."""
    return {name: tr(heading) for name, heading in PLACES.items()}


def _present_in(columns: dict, table: pd.DataFrame) -> dict:
    """Keep the settings of the columns that a table has."""
    return {name: column for name, column in columns.items() if name in table}


def _quota_table(quotas: Quotas) -> None:
    table = with_checks_pinned(quotas.ranking, quotas.table)
    places = decimals_for(quotas.ranking.effects)
    columns = {
        "rank": tr("Rank"),
        "family": tr("Family"),
        "entry_type": tr("Entry type"),
        "status": tr("Status"),
        "last_year": number(tr("Last grown"), format="%d"),
        "quota": tr("Quota"),
        "effect": number(tr("Effect"), format=places, help=explain("Family effect")),
        GAIN_OVER_CHECKS: number(tr("Gain over checks"), format=places),
        "reliability": share_column(tr("Reliability")),
    }
    show_table(table[table["quota"].isna() | (table["quota"] > 0)], _present_in(columns, table))
    if quotas.ranking.summary.spec.optimum is None:
        st.caption(tr("Each family's quota is the best one's, times its effect over the best one's, rounded half up."))
    else:
        st.caption(tr("Quotas are in proportion to how much nearer to the optimum a family lies than the average one."))
    downloads(table, tr("quotas"), trait_word(quotas.ranking.summary.trait))


def _plot_table(quotas: Quotas) -> None:
    st.caption(
        tr(
            "Each family's plots, best first, with its quota shared out by family plus plot effect. Much of a plot's "
            "effect is soil, so take this as where to look first."
        )
    )
    effect = number(tr("Plot effect"), format=decimals_for(quotas.plots["effect"]))
    show_table(
        quotas.plots,
        _present_in({"family": tr("Family"), **_places(), "effect": effect, "plants": tr("Plants")}, quotas.plots),
    )
    downloads(quotas.plots, tr("plots"), trait_word(quotas.ranking.summary.trait))


def _individuals(project: Project, quotas: Quotas) -> None:
    """Show the plants' individual BLUPs, and how far the best of them agree with the quotas."""
    before = project.draft("sibs", str) or SIB_KINDS[0]
    sibs = st.radio(
        tr("The families are"),
        SIB_KINDS,
        SIB_KINDS.index(before),
        code_word,
        horizontal=True,
        help=explain("Full or half sibs"),
        key=revision_of(project, "sibs", str),
    )
    if sibs != before:
        keep_draft(project, "sibs", sibs)
    individuals = rank_individuals(quotas, sibs)
    show_notes(individuals.notes)
    agreement = individuals.agreement
    if agreement is None:
        return
    sentences = [Message("individuals.places_shared", n_plants=quotas.by_family.sum(), share=agreement.shared)]
    if agreement.r is not None:
        sentences.append(Message("individuals.numbers_correlate", r=agreement.r))
    sentences.append(Message("individuals.heritability", heritability=individuals.heritability))
    st.write(" ".join(sentence.worded("page") for sentence in sentences))
    plot(plants_by_method(agreement.counts), "blupi_and_blupis")
    plants = individuals.plants
    figures = {"value": number(tr("Value"), format="%.5g"), "blup": number("BLUP", format=decimals_for(plants["blup"]))}
    show_table(plants, _present_in({"family": tr("Family"), "plant": tr("Plant"), **_places(), **figures}, plants))
    downloads(plants, tr("individual BLUPs"), trait_word(quotas.ranking.summary.trait))


def _sheet(project: Project, quotas: Quotas, key: str) -> None:
    """Ask for the sites and traits of a scoring sheet, and offer it."""
    st.caption(tr("Score the plants, write *select* or *discard* for some of them, and upload the sheet in step 3."))
    before = project.draft("scoring sheet", SheetChoices) or SheetChoices()
    key = f"{revision_of(project, 'scoring sheet', SheetChoices)} {key}"
    choices = before
    n_plants = before.plants_in_a_plot
    sites = [site for site in before.sites if site in quotas.sites]
    with st.container(horizontal=True):
        if len(quotas.sites) > 1:
            chosen = st.multiselect(
                tr("Sites"), quotas.sites, sites, placeholder=tr("All sites"), key=f"{key} {quotas.sites}"
            )
            if chosen != sites:
                choices = replace(choices, sites=tuple(chosen))
            sites = chosen
        if quotas.ranking.plants is None:
            designed = designed_plants(project, quotas.ranking.summary.spec.data)
            n_plants = st.number_input(
                tr("Plants in a plot"), 1, max(1000, designed or 0), designed or n_plants, key=f"{key} plants"
            )
            if not designed:
                choices = replace(choices, plants_in_a_plot=n_plants)
    usual = quotas.proposed_traits if before.traits is None else before.traits
    traits = st.multiselect(
        tr("Traits to score"),
        list(dict.fromkeys([*quotas.offered_traits, *usual])),
        usual,
        accept_new_options=True,
        help=explain("Traits to score"),
        wrap=True,
        key=f"{key} score",
    )
    if tuple(traits) != usual:
        choices = replace(choices, traits=tuple(traits))
    if choices != before:
        keep_draft(project, "scoring sheet", choices)
    sheet = quotas.scoring_sheet(traits, sites, n_plants)
    plain_table(with_column_words(sheet, traits), hide_index=True, height=280, placeholder="")
    downloads(sheet, tr("scoring sheet"), traits=traits)
