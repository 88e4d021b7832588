"""Step 2: how many plants to take from each family, and where to look for them."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.keys import natural_order
from gs_core.domain.plain import from_json
from gs_core.features.common.outcome import Outcome
from gs_core.features.families import (
    CANE_TRAITS,
    MAX_QUOTA,
    FamiliesSpec,
    Keep,
    QuotaRule,
    blupi,
    blupis,
    scoring_sheet,
)
from gs_core.features.trials.figures import plants_by_method
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from pages.common.display import decimals_for, downloads, open_tab, plot, share_column, show_table
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import explain
from pages.common.loading import outcome_of
from pages.common.messages import code, guarded, show_notes
from pages.common.run_picker import run_picker

KEEP: dict[Keep, str] = {"share": "The top share", "above-mean": "All above the mean", "picked": "Those I pick"}
SIZES = ("Plants from the best family", "Plants in all")
PLACES = {"environment": "Site", "experiment": "Experiment", "replicate": "Replicate", "block": "Block", "plot": "Plot"}
number = st.column_config.NumberColumn


def _merit(project: Project, run: Job) -> pd.Series:
    lower = from_json(FamiliesSpec, run.spec).lower_is_better
    return blupis.merits(outcome_of(project, run).tables["families"], lower_is_better=lower)


def _saved_rule(project: Project, run: Job) -> QuotaRule:
    return project.draft(f"quotas {run.id}", QuotaRule) or QuotaRule()


def saved_quotas(project: Project, run: Job) -> pd.Series:
    differ = blupis.families_differ(outcome_of(project, run).summary)
    return blupis.quotas(_merit(project, run), _saved_rule(project, run), differ=differ)


def set_quotas(project: Project) -> None:
    if (picked := run_picker(project, "families")) is None:
        st.info("Rank the families in step 1. Their quotas will appear here.", icon=":material/info:")
        return
    run, _ = picked
    spec, outcome, merit = from_json(FamiliesSpec, run.spec), outcome_of(project, run), _merit(project, run)
    variance, differ = outcome.summary["variances"]["family"], blupis.families_differ(outcome.summary)
    show_notes(blupis.chance_notes(variance, outcome.summary.get("p_value", 0)))
    rule, key = _saved_rule(project, run), revision_of(project, f"quotas {run.id}", QuotaRule)
    if variance > 0 and not differ:
        label = "Set quotas anyway"
        rule = replace(
            rule, despite_chance=st.toggle(label, rule.despite_chance, help=explain(label), key=f"{key} anyway")
        )
    rule = _rule(merit, rule, key)
    keep_draft(project, f"quotas {run.id}", rule)
    quota, families = blupis.quotas(merit, rule, differ=differ), outcome.tables["families"]
    if passed_over := [family for family in rule.picked if merit[family] <= 0 and family not in rule.typed]:
        shown = ", ".join(map(code, passed_over))
        st.info(f"At or below the mean, so given no plants unless you type a quota: {shown}.", icon=":material/info:")
    if (gain := blupis.expected_gain(families.set_index("family")["effect"], quota)) is None:
        st.info("No family has a quota yet.", icon=":material/info:")
        return
    _totals(quota, gain, outcome.summary["mean"] if len(spec.traits) == 1 and spec.transformation == "none" else 0)
    plots = blupis.spread_over_plots(outcome.tables["plots"], merit, quota, lower_is_better=spec.lower_is_better)
    names = ["Quotas", "Where to look", *["Individual BLUP"] * ("plants" in outcome.tables), "Scoring sheet"]
    name, tab = open_tab(names, "quotas tab")
    with tab, guarded():
        if name == "Quotas":
            table = families.assign(quota=quota.to_numpy())
            columns = {"rank": "Rank", "family": "Family", "quota": "Quota"}
            effect = number("Effect", format=decimals_for(families["effect"]), help=explain("Family effect"))
            show_table(
                table[table["quota"] > 0], columns | {"effect": effect, "reliability": share_column("Reliability")}
            )
            st.caption("Each family's quota is the best one's, times its effect over the best one's, rounded half up.")
            downloads(table, "quotas", spec.label)
        elif name == "Where to look":
            st.caption(
                "Each family's plots, best first, with its quota shared out by family plus plot effect. Much of a "
                "plot's effect is soil, so take this as where to look first."
            )
            effect = number("Plot effect", format=decimals_for(plots["effect"]))
            show_table(plots, {"family": "Family", **PLACES, "effect": effect, "plants": "Plants"})
            downloads(plots, "plots", spec.label)
        elif name == "Individual BLUP":
            _individuals(outcome, spec, quota, run.id)
        else:
            _sheet(plots, outcome.tables.get("plants"), spec, run.id)


def _rule(merit: pd.Series, before: QuotaRule, key: str) -> QuotaRule:
    families, rule = list(merit.index), before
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
        if (
            st.selectbox("Set by", SIZES, int(rule.total is not None), help=explain("Set by"), key=f"{key} by")
            == SIZES[0]
        ):
            best = st.number_input(SIZES[0], 1, MAX_QUOTA, rule.best_quota, help=explain("Set by"), key=f"{key} best")
            rule = replace(rule, best_quota=best, total=None)
        else:
            rule = replace(
                rule,
                total=st.number_input(
                    SIZES[1], 1, MAX_QUOTA, rule.total or 100, help=explain("Set by"), key=f"{key} total"
                ),
            )
    picked = []
    if keep == "picked":
        picked = st.multiselect("Families, best first", families, rule.picked, wrap=True, key=f"{key} picked")
    own = st.multiselect(
        "Type a quota for",
        families,
        list(rule.typed),
        placeholder="No family",
        help=explain("Quota"),
        key=f"{key} typed",
    )
    with st.container(horizontal=True):
        typed = {
            family: st.number_input(
                code(family), 0, MAX_QUOTA, rule.typed.get(family, 1), key=f"{key} of {family}", width=160
            )
            for family in own
        }
    return replace(rule, keep=keep, picked=tuple(picked), typed=typed)


def _totals(quota: pd.Series, gain: float, mean: float) -> None:
    left, middle, right = st.columns(3)
    left.metric("Families kept", f"{(quota > 0).sum():,} of {len(quota):,}", help=explain("Families kept"), border=True)
    middle.metric("Plants to take", f"{quota.sum():,}", help=explain("Plants to take"), border=True)
    # A percentage of a mean near zero would say nothing.
    relative = f" ({gain / mean:+.1%})" if mean > abs(gain) else ""
    right.metric("Expected gain", f"{gain:+.4g}{relative}", help=explain("Expected gain"), border=True)


def _individuals(outcome: Outcome, spec: FamiliesSpec, quota: pd.Series, key: str) -> None:
    sibs = st.radio(
        "The families are", blupi.WITHIN_FAMILY, horizontal=True, help=explain("Full or half sibs"), key=f"{key} sibs"
    )
    heritability = blupi.within_family_heritability(outcome.summary["variances"], sibs)
    if heritability > 1:
        show_notes(
            [f"These families differ more than {sibs} families can, so the heritability within them was set to 1."]
        )
    plants, effects = outcome.tables["plants"], outcome.tables["families"].set_index("family")["effect"]
    plants = plants.assign(blup=blupi.individual_blups(plants, effects, heritability))
    plants = plants.sort_values("blup", ascending=spec.lower_is_better, kind="stable")
    if heritability == 0:
        return show_notes(["With no family variance, the plants' own genetic differences cannot be measured either."])
    found = blupi.agreement(plants["family"], plants["blup"] * (-1 if spec.lower_is_better else 1), quota)
    correlated = "" if found.r is None else f", and the numbers by family correlate at {found.r:.2f}"
    st.write(
        f"Taking the best {quota.sum():,} plants by their own BLUPs would fill **{found.shared:.0%}** of the places "
        f"from the same families as the quotas{correlated}. "
        f"The heritability within families is {min(heritability, 1):.2f}."
    )
    plot(plants_by_method(found.counts), "blupi_and_blupis")
    figures = {"value": number("Value", format="%.5g"), "blup": number("BLUP", format=decimals_for(plants["blup"]))}
    show_table(plants, {"family": "Family", "plant": "Plant", **PLACES, **figures})
    return downloads(plants, "individual BLUPs", spec.label)


def _sheet(plots: pd.DataFrame, plants: pd.DataFrame | None, spec: FamiliesSpec, key: str) -> None:
    st.caption("Score the plants, write *select* or *discard* for some of them, and upload the sheet in step 3.")
    with st.container(horizontal=True):
        if len(sites := sorted(set(plots["environment"]), key=natural_order)) > 1:
            chosen = st.multiselect("Sites", sites, placeholder="All", key=f"{key} sites")
            plots = plots[plots["environment"].isin(chosen or sites)]
        rows = st.number_input("Plants in a plot", 1, 1000, 10, key=f"{key} plants") if plants is None else plants
    usual = CANE_TRAITS if spec.cane else spec.traits
    offered = list(dict.fromkeys([*usual, *CANE_TRAITS]))
    traits = st.multiselect(
        "Traits to score",
        offered,
        usual,
        accept_new_options=True,
        help=explain("Traits to score"),
        wrap=True,
        key=f"{key} score",
    )
    sheet = scoring_sheet(plots, rows, traits)
    st.dataframe(sheet, hide_index=True, height=280, placeholder="")
    downloads(sheet, "scoring sheet")
