"""Step 3, second part: train a selector on the breeder's decisions, and see how well it repeats them.

A selector is a classifier of plants into select and discard. Lists of earlier runs have the newest first.
"""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase, tr, tr_count
from gs_core.domain.plain import content_key
from gs_core.domain.plants import Plants
from gs_core.features.families import (
    MAX_STARTS,
    MAX_STEPS,
    NetworkSettings,
    PlantFile,
    ScoredMethod,
    SelectorResult,
    SelectorSpec,
    can_validate_by_replicate,
    lost_selector_notes,
    plan_selector,
    propose_replicates,
    propose_selector,
    replicates_decided,
)
from gs_core.features.families.figures import histograms_by_class, roc_curves
from gs_core.store.projects import Project
from pages.common.display import plot, show_table
from pages.common.downloads import downloads
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here, launched
from pages.common.loading import result_of
from pages.common.messages import code, for_page, guarded, show_notes
from pages.common.run_picker import run_picker

BY_FOLDS = phrase("Cross-validation")
BY_REPLICATES = phrase("Other replicates")
RATES = {
    "precision": phrase("Precision"),
    "recall": phrase("Recall"),
    "specificity": phrase("Specificity"),
    "f1": "F1",
    "mcc": "MCC",
    "auc": "AUC",
}
number = st.column_config.NumberColumn


def show_verdict(method: ScoredMethod) -> None:
    """Say whether a method can be trusted, as a warning if it cannot."""
    if method.scores.beats_baseline:
        st.success(for_page(method.verdict), icon=":material/check:")
    else:
        st.warning(for_page(method.verdict), icon=":material/warning:")


def selector_step(project: Project, entry: PlantFile, plants: Plants) -> None:
    """Ask how to train a selector on the current plant file, and show the run chosen."""
    earlier = launched(project, SelectorSpec)
    with st.expander(tr("Train a selector"), expanded=not earlier, key=f"selector {len(earlier)}"), guarded():
        key = f"selector {content_key(entry.file, entry.options.roles)}"
        last = earlier[0] if earlier else None
        show_notes(lost_selector_notes(plants, last))
        spec = _ask_spec(plants, propose_selector(entry, plants, last), key)
        plan = plan_selector(spec, plants)
        show_notes(note for note in plan.notes if note not in plants.notes)
        learns = tr_count(
            "Learns from {count:,} decided plant in {file}.",
            "Learns from {count:,} decided plants in {file}.",
            len(plan.decisions),
            file=code(entry.file.name),
        )
        if launch_button(project, spec, tr("Train selector"), learns):
            launch_here(project, spec)
    picked = run_picker(project, "selector")
    if picked:
        run, _ = picked
        _show_results(result_of(project, run, SelectorResult), run.id)


def _ask_spec(plants: Plants, proposed: SelectorSpec, key: str) -> SelectorSpec:
    """Ask for the traits, the validation scheme and the network, starting from those proposed."""
    traits = st.multiselect(
        tr("Traits to learn from"),
        list(plants.records),
        proposed.traits,
        wrap=True,
        help=explain("Traits to learn from"),
        key=f"{key} traits",
    )
    spec = replace(proposed, traits=tuple(traits), classes=_ask_classes(plants, traits, proposed.classes, key))
    with st.container(horizontal=True):
        spec = _ask_validation(plants, spec, key)
    with st.popover(tr("Network settings")):
        return _ask_network(spec, key)


def _ask_classes(plants: Plants, traits: list[str], before: dict[str, str], key: str) -> dict[str, str]:
    """Ask which measured traits to compare with their classes, and which column has the classes of each.

    In the result, "" in place of a column means that the trait is cut into thirds.
    """
    measured = [trait for trait in traits if plants.is_measured(trait)]
    compared = st.multiselect(
        tr("Compare with classes of"),
        measured,
        [trait for trait in before if trait in measured],
        help=explain("Compare with classes of"),
        placeholder=tr("No trait"),
        key=f"{key} classed",
    )
    columns = ["", *(trait for trait in plants.records if trait not in traits)]
    classes = {}
    with st.container(horizontal=True):
        for trait in compared:
            index = columns.index(before[trait]) if before.get(trait) in columns else 0
            classes[trait] = st.selectbox(
                tr("Classes of {trait}", trait=code(trait)),
                columns,
                index,
                lambda name: name or tr("Its own thirds"),
                key=f"{key} class {trait}",
            )
    return classes


def _ask_validation(plants: Plants, spec: SelectorSpec, key: str) -> SelectorSpec:
    """Ask for the number of folds, or for the replicates to train on."""
    schemes = [BY_FOLDS, BY_REPLICATES] if can_validate_by_replicate(plants) else [BY_FOLDS]
    index = schemes.index(BY_REPLICATES if spec.train_replicates else BY_FOLDS)
    scheme = st.selectbox(tr("Validate by"), schemes, index, tr, help=explain("Validate by"), key=f"{key} by")
    if scheme == BY_FOLDS:
        n_folds = st.number_input(tr("Folds"), 2, 20, spec.n_folds, help=explain("Folds"), key=f"{key} folds")
        return replace(spec, train_replicates=(), n_folds=n_folds)
    proposed = propose_replicates(plants, spec.train_replicates)
    replicates = st.multiselect(
        tr("Replicates to train on"), replicates_decided(plants), proposed, key=f"{key} replicates"
    )
    if not replicates:
        raise InputError(Message("selector.no_replicates"))
    return replace(spec, train_replicates=tuple(replicates))


def _ask_network(spec: SelectorSpec, key: str) -> SelectorSpec:
    """Ask for the network's size, its training and the seed."""
    network = spec.network
    layers = st.number_input(
        tr("Hidden layers"), 1, 5, len(network.hidden), help=explain("Hidden layers"), key=f"{key} layers"
    )
    units = st.number_input(
        tr("Units in a layer"), 1, 30, network.hidden[0], help=explain("Units in a layer"), key=f"{key} units"
    )
    steps = st.number_input(
        tr("Most steps"), 1, MAX_STEPS, network.steps, help=explain("Most steps"), key=f"{key} steps"
    )
    starts = st.number_input(tr("Starts"), 1, MAX_STARTS, network.starts, help=explain("Starts"), key=f"{key} starts")
    seed = st.number_input(tr("Seed"), 0, 2**31, spec.seed, help=explain("Seed"), key=f"{key} seed")
    return replace(spec, network=NetworkSettings((units,) * layers, steps, starts), seed=seed)


def _show_results(result: SelectorResult, key: str) -> None:
    """Show the verdict, each method's scores and ROC curve, and the decided plants' traits."""
    summary = result.summary
    methods = {tr(method.title): method for method in result.methods}
    metrics = result.metrics.assign(title=list(methods))
    show_verdict(result.proposed)
    show_notes(result.notes)
    errors = number(tr("Apparent error rate"), format="percent", step=0.001, help=explain("Apparent error rate"))
    show_table(
        metrics,
        {"title": tr("Selector"), "error_rate": errors}
        | {name: number(tr(label), format="%.2f") for name, label in RATES.items()},
    )
    if summary.spec.train_replicates:
        measured = tr("Measured on the replicates that it did not train on, with a probability above 0.5 as select.")
    else:
        measured = tr(
            "Measured on {n_folds} folds, each held out in turn, with a probability above 0.5 as select.",
            n_folds=summary.spec.n_folds,
        )
    trained = tr(
        "The selector that picks plants is then trained on all {n_plants:,} decided plants.", n_plants=summary.decided
    )
    st.caption(f"{measured} {trained}")
    if summary.scores_of_choice is not None:
        st.caption(tr("The verdict allows for the luck of being the best row, and so may differ from the table."))
    left, right = st.columns(2)
    with left:
        plot(roc_curves({title: result.predictions_of(method) for title, method in methods.items()}), "roc")
    with right:
        _show_details(result, methods[st.selectbox(tr("Details of"), list(methods), key=f"{key} details")])
    _show_histograms(result.distributions, key)
    downloads(result.metrics, tr("selector scores"))


def _show_details(result: SelectorResult, method: ScoredMethod) -> None:
    """Show one method's confusion matrix, and the odds ratios of its version of the traits."""
    scores = method.scores
    matrix = [[scores.true_select, scores.false_discard], [scores.false_select, scores.true_discard]]
    st.dataframe(pd.DataFrame(matrix, [tr("You selected"), tr("You discarded")], [tr("It selects"), tr("It discards")]))
    if method.method == "network":
        network = result.summary.selectors[method.version].network
        size = Message(
            "selector.network_size",
            n_weights=len(network.starts[0].weights),
            n_effective=network.effective_parameters,
            count=len(network.starts),
        )
        st.caption(for_page(size))
    limits = {"odds_ratio": tr("Odds ratio"), "low": tr("95% from"), "high": tr("to")}
    columns = {"input": tr("Trait")} | {name: number(label, format="%.3g") for name, label in limits.items()}
    show_table(result.odds_of(method.version), columns, height=250, save_as=tr("odds ratios"))
    st.caption(tr("From logistic regression: how the odds of selection multiply with one unit more, or with a class."))


def _show_histograms(distributions: pd.DataFrame, key: str) -> None:
    """Show a measured trait's histogram by decision and, if it has classes, by class."""
    if distributions.empty:
        return
    trait = st.selectbox(tr("Histograms of"), distributions["trait"].unique(), key=f"{key} histograms", width=400)
    rows = distributions[distributions["trait"] == trait]
    left, right = st.columns(2)
    with left:
        decisions = rows["selected"].map({True: tr("You selected"), False: tr("You discarded")})
        plot(histograms_by_class(rows["value"], decisions, trait), "by_decision")
    if (rows["class"] != "").any():
        with right:
            plot(histograms_by_class(rows["value"], rows["class"], trait), "by_class")
