"""The widgets for the rules of a working copy: its index, limits, families and traits."""

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message, phrase, tr, tr_as, trait_word
from gs_core.features.families import FieldListChoices
from gs_core.features.shortlists import (
    MAX_PLACES,
    METHODS,
    Bounds,
    Pool,
    Requirement,
    can_take_field_list,
    goal_for_added,
    heading_of_trait,
    offered_environments,
    offered_traits,
    with_checks,
    with_excepted_families,
    with_family_places,
    with_limited_traits,
    with_quotas,
)
from gs_core.store.field_list import run_in_use
from gs_core.store.shortlists import Shortlist
from pages.common.glossary import explain
from pages.common.messages import code, for_page, guarded
from pages.common.options import narrowed
from pages.common.staleness import staleness_of
from pages.families.quotas import saved_quotas
from pages.shortlists.candidates_panel import candidates_choice, take_field_list
from pages.shortlists.editor import Editor
from pages.shortlists.genes_panel import genes_panel
from pages.shortlists.goals_panel import goals_panel
from pages.shortlists.library import library_of, pool_of
from pages.shortlists.sources import kind_choice, source_choice, usable_runs

ABOUT_METHODS = {
    "weights": phrase("Each trait's values times its weight, added up."),
    "smith-hazel": phrase("The same aim, but each trait's values also draw on the traits correlated with it."),
    "restricted": phrase("The most gain in the weighted traits, while those that you hold do not change."),
    "desired-gains": phrase("Gains in the proportions that you state. Traits left at 0 are free."),
    "eigen": phrase(
        "Gains in the proportions that you state, by the most accurate index. Traits left at 0 may move far."
    ),
}
FAMILY_MODES = {"free": phrase("No rule"), "cap": phrase("At most"), "quota": phrase("A quota each")}


def rules_panel(editor: Editor, bounds: dict[str, Bounds]) -> None:
    """Draw all the rules. `bounds` are the limits in the traits' units, and empty if the rules gave no list."""
    rules = editor.rules
    spec = editor.shortlist.spec
    with guarded():
        candidates_choice(editor.shortlist)
    with st.container(horizontal=True):
        st.selectbox(
            tr("Index"),
            METHODS,
            format_func=lambda method: tr(METHODS[method]),
            width=175,
            help=explain("Index"),
            **editor.bind_field("method"),
        )
        st.number_input(
            tr("Places"),
            1,
            MAX_PLACES,
            disabled=not rules.has_size,
            width=85,
            help=explain("Places"),
            **editor.bind_field("size"),
        )
    st.caption(tr(ABOUT_METHODS[rules.method]))
    with guarded():
        goals_panel(editor)
    st.toggle(tr("In the traits' own units"), help=explain("In the traits' own units"), **editor.bind_field("per_unit"))
    pool = _pool_if_any(editor)
    alleles = pool.required_alleles if pool else [requirement.description for requirement in spec.required]
    for requirement, allele in zip(spec.required, alleles, strict=True):
        _requirement(editor.shortlist, requirement, allele)
    if pool:
        with st.expander(tr("Limits"), expanded=bool(rules.active_limits), key="limits open"):
            _limits(editor, pool, bounds)
        if pool.families or pool.unit == "plant":
            with st.expander(tr("Families"), expanded=rules.family_mode != "free", key="families open"), guarded():
                _families(editor, pool)
        if pool.unit == "line":
            with guarded():
                genes_panel(editor.shortlist)
    with st.expander(tr("Add or remove traits")), guarded():
        _add_trait(editor.shortlist)
        _remove_trait(editor.shortlist)


def _pool_if_any(editor: Editor) -> Pool | None:
    """Give the working copy's pool, or None if its spec gives none. The results' side of the page then says why."""
    try:
        return pool_of(editor.shortlist.project, editor.shortlist.spec)
    except InputError:
        return None


def _requirement(shortlist: Shortlist, requirement: Requirement, description: Message) -> None:
    """Show a required allele, haplotype or gene, with a button that drops it."""
    st.caption(tr("Must carry {requirement}.", requirement=for_page(description)))
    st.button(
        tr("Drop this rule"),
        key=f"drop {requirement.description}",
        on_click=lambda: shortlist.edit(lambda spec: spec.without_requirement(requirement)),
    )


def _limits(editor: Editor, pool: Pool, bounds: dict[str, Bounds]) -> None:
    """Ask for the limited traits and their levels, the checks, and the least reliability."""
    rules = editor.rules
    limited = st.multiselect(
        tr("Limit these traits"),
        editor.shortlist.spec.labels,
        format_func=editor.shortlist.spec.title_of,
        placeholder=tr_as("traits", "None"),
        help=explain("Limit these traits"),
        **editor.bind_choices("limited", lambda now: now.limits, with_limited_traits),
    )
    for trait in limited:
        _limit(editor, trait, pool, bounds.get(trait))
    if pool.has_adjusted_means or rules.checks:
        likely_checks = [*rules.checks, *sorted(pool.known_checks, key=natural_order)]
        names = narrowed(pool.adjusted.index, "checks search", likely_checks)
        binding = editor.bind_choices("checks", lambda now: now.checks, with_checks)
        placeholder = tr("The project's checks") if pool.checks else tr_as("checks", "None")
        st.multiselect(tr("Checks"), names, help=explain("Checks of this list"), placeholder=placeholder, **binding)
    if pool.has_reliabilities or rules.least_reliability:
        binding = editor.bind_field("least_reliability")
        st.number_input(tr("Least reliability"), 0.0, 1.0, step=0.05, help=explain("Least reliability"), **binding)


def _limit(editor: Editor, trait: str, pool: Pool, bounds: Bounds | None) -> None:
    """Ask for one trait's culling levels, and whether they are relative to the checks."""
    lowest, highest = pool.range_of(trait)
    spec = editor.shortlist.spec
    name = code(heading_of_trait(trait, spec, pool.deviations))
    span = phrase("{trait} runs from {lowest:.5g} to {highest:.5g}.")
    if trait in pool.transformed:
        span = phrase("{trait} runs from {lowest:.5g} to {highest:.5g} on a transformed scale.")
    st.caption(tr(span, trait=name, lowest=lowest, highest=highest))
    row = st.container(horizontal=True, vertical_alignment="bottom")
    labels = {"least": tr("{trait} at least", trait=name), "most": tr("{trait} at most", trait=name)}
    for side, label in labels.items():
        binding = editor.bind_limit(trait, side)
        row.number_input(label, value=None, format="%g", placeholder=tr_as("limit", "None"), width=110, **binding)
    of_checks = editor.rules.limit(trait).of_checks
    if (pool.has_adjusted_means and pool.has_ratios(trait)) or of_checks:
        binding = editor.bind_limit(trait, "of_checks")
        label = tr("{trait} in % of the checks", trait=code(spec.title_of(trait)))
        st.toggle(label, help=explain("Percentage of the checks"), **binding)
    if of_checks and bounds is not None:
        st.caption(tr("That is {bounds}.", bounds=for_page(bounds.description)))


def _families(editor: Editor, pool: Pool) -> None:
    """Ask for a cap or a quota for each family, and offer the field list or the quotas of the Families page."""
    rules = editor.rules
    hint = explain("From each family")
    modes = dict(FAMILY_MODES)
    if rules.field_list or rules.family_mode == "field list":
        modes["field list"] = phrase("As on the field list")
    st.selectbox(
        tr("From each family"),
        modes,
        format_func=lambda mode: tr(modes[mode]),
        help=hint,
        **editor.bind_field("family_mode"),
    )
    _offer_families_page(editor)
    if rules.family_mode not in ("cap", "quota"):
        return
    st.number_input(tr("Places for a family"), 0, MAX_PLACES, help=hint, **editor.bind_field("per_family"))
    families = sorted({*pool.families, *rules.by_family}, key=natural_order)
    binding = editor.bind_choices("excepted", lambda now: now.by_family, with_excepted_families)
    for family in st.multiselect(tr("Except for"), families, placeholder=tr("No family"), **binding):
        _family_places(editor, family)


def _offer_families_page(editor: Editor) -> None:
    """Offer a list of scored plants the field list, and any other list the quotas that the field list fills."""
    shortlist = editor.shortlist
    project = shortlist.project
    if can_take_field_list(shortlist.spec, library_of(project)):
        label = tr("Take the field list of the Families page")
        st.button(label, help=explain("Take the field list"), on_click=take_field_list, args=[shortlist])
        return
    choices = project.draft("field list", FieldListChoices) or FieldListChoices()
    ranking = run_in_use(staleness_of(project), "families", choices.ranking)
    if ranking:
        st.button(
            tr("Take the quotas of the Families page"),
            on_click=lambda: editor.change(lambda now: with_quotas(now, saved_quotas(project, ranking))),
        )


def _family_places(editor: Editor, family: str) -> None:
    places = editor.rules.by_family[family]
    binding = editor.bind(f"of {family}", places, lambda now, new: with_family_places(now, family, new))
    st.number_input(code(family), 0, MAX_PLACES, **binding)


def _add_trait(shortlist: Shortlist) -> None:
    """Ask for a run, a model, a trait and an environment, and offer to add them as a column."""
    project = shortlist.project
    runs = usable_runs(project)
    if not runs or not shortlist.spec.has_room_for_a_trait:
        return
    library = library_of(project)
    source = source_choice(project, runs, "add")
    source = kind_choice(project, source, "add", for_parents=shortlist.spec.is_for_parents)
    trait = st.selectbox(tr("Trait"), offered_traits(source, library), format_func=trait_word)
    environments = offered_environments(source, library)
    environment = None
    if environments:
        environment = st.selectbox(
            tr_as("environment", "In"), environments, index=None, placeholder=tr("All environments")
        )
    column = source.of_trait(trait, environment or "")

    def add() -> None:
        shortlist.edit(lambda spec: spec.with_column(column, goal_for_added(column, spec.rules, library)))

    st.button(tr("Add trait"), on_click=add)


def _remove_trait(shortlist: Shortlist) -> None:
    labels = shortlist.spec.labels
    if len(labels) < 2:
        return
    label = (
        st.selectbox(tr("Trait to remove"), labels, None, shortlist.spec.title_of, help=explain("Trait to remove"))
        or ""
    )
    st.button(
        tr("Remove trait"), disabled=not label, on_click=lambda: shortlist.edit(lambda spec: spec.without_column(label))
    )
