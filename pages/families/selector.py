"""Step 3, second part: train a selector on the breeder's decisions, and see how well it repeats them."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError, counted
from gs_core.domain.plain import content_key, from_json
from gs_core.domain.plants import Plants
from gs_core.features.common.outcome import Outcome
from gs_core.features.families import (
    MAX_STARTS,
    MAX_STEPS,
    MEASURED,
    METHODS,
    Method,
    NetworkSettings,
    PlantFile,
    SelectorSpec,
    beats_baseline,
    plan_selector,
    proposed_scores,
    replicates_decided,
    stored_selector,
    verdict,
)
from gs_core.features.families.figures import histograms_by_class, roc_curves
from gs_core.store.projects import Project
from pages.common.display import downloads, plot, show_table
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here, launched
from pages.common.loading import outcome_of
from pages.common.messages import code, guarded, show_notes
from pages.common.run_picker import run_picker

SCHEMES = ("Cross-validation", "Other replicates")
RATES = {
    "precision": "Precision",
    "recall": "Recall",
    "specificity": "Specificity",
    "f1": "F1",
    "mcc": "MCC",
    "auc": "AUC",
}
number = st.column_config.NumberColumn


def method_title(version: str, method: Method) -> str:
    return METHODS[method] + ("" if version == MEASURED else " on classes")


def show_verdict(scores: pd.Series) -> None:
    sentence = verdict(scores, method_title(scores["version"], scores["method"]))
    if beats_baseline(scores):
        st.success(sentence, icon=":material/check:")
    else:
        st.warning(sentence, icon=":material/warning:")


def selector_step(project: Project, entry: PlantFile, plants: Plants) -> None:
    earlier = launched(project, SelectorSpec)
    with st.expander("Train a selector", expanded=not earlier, key=f"selector {len(earlier)}"), guarded():
        key = f"selector {content_key(entry.file, entry.options.roles)}"
        spec = _choices(entry, plants, earlier[0] if earlier else SelectorSpec(entry, ()), key)
        plan = plan_selector(spec, plants)
        show_notes(note for note in plan.notes if note not in plants.notes)
        learns = f"Learns from {counted(len(plan.decisions), 'decided plant')} in {code(entry.file.name)}."
        if launch_button(project, spec, "Train selector", learns):
            launch_here(project, spec)
    if picked := run_picker(project, "selector"):
        _results(from_json(SelectorSpec, picked[0].spec), outcome_of(project, picked[0]), picked[0].id)


def _choices(entry: PlantFile, plants: Plants, before: SelectorSpec, key: str) -> SelectorSpec:
    known = list(plants.records)
    usual = [trait for trait in before.traits if trait in known] or known
    traits = st.multiselect(
        "Traits to learn from", known, usual, wrap=True, help=explain("Traits to learn from"), key=f"{key} traits"
    )
    measured, others = [t for t in traits if plants.is_measured(t)], ["", *(t for t in known if t not in traits)]
    usual = [trait for trait in before.classes if trait in measured]
    compared = st.multiselect(
        "Compare with classes of",
        measured,
        usual,
        help=explain("Compare with classes of"),
        placeholder="No trait",
        key=f"{key} classed",
    )
    classes, replicates, n_folds = {}, [], before.n_folds
    with st.container(horizontal=True):
        for trait in compared:
            at = others.index(before.classes[trait]) if before.classes.get(trait) in others else 0
            label = f"Classes of {code(trait)}"
            classes[trait] = st.selectbox(
                label, others, at, lambda name: name or "Its own thirds", key=f"{key} class {trait}"
            )
    decided = replicates_decided(plants)
    with st.container(horizontal=True):
        schemes = SCHEMES[: 1 + (len(decided) > 1)]
        if (
            st.selectbox(
                "Validate by",
                schemes,
                (len(schemes) - 1) * bool(before.train_replicates),
                help=explain("Validate by"),
                key=f"{key} by",
            )
            == SCHEMES[0]
        ):
            n_folds = st.number_input("Folds", 2, 20, n_folds, help=explain("Folds"), key=f"{key} folds")
        else:
            usual = [name for name in before.train_replicates if name in decided] or decided[:1]
            if not (replicates := st.multiselect("Replicates to train on", decided, usual, key=f"{key} replicates")):
                raise InputError("Choose the replicates to train on. The others validate.")
    with st.popover("Network settings"):
        network = before.network
        layers = st.number_input(
            "Hidden layers", 1, 5, len(network.hidden), help=explain("Hidden layers"), key=f"{key} layers"
        )
        units = st.number_input(
            "Units in a layer", 1, 30, network.hidden[0], help=explain("Units in a layer"), key=f"{key} units"
        )
        steps = st.number_input(
            "Most steps", 1, MAX_STEPS, network.steps, help=explain("Most steps"), key=f"{key} steps"
        )
        starts = st.number_input("Starts", 1, MAX_STARTS, network.starts, help=explain("Starts"), key=f"{key} starts")
        seed = st.number_input("Seed", 0, 2**31, before.seed, help=explain("Seed"), key=f"{key} seed")
    network = NetworkSettings((units,) * layers, steps, starts)
    return SelectorSpec(entry, tuple(traits), classes, tuple(replicates), n_folds, network, seed)


def _results(spec: SelectorSpec, outcome: Outcome, key: str) -> None:
    metrics = outcome.tables["metrics"]
    metrics = metrics.assign(title=list(map(method_title, metrics["version"], metrics["method"])))
    show_verdict(proposed_scores(outcome))
    show_notes(outcome.summary["notes"])
    errors = number("Apparent error rate", format="%.1f%%", help=explain("Apparent error rate"))
    show_table(
        metrics.assign(error_rate=100 * metrics["error_rate"]),
        {"title": "Selector", "error_rate": errors}
        | {name: number(label, format="%.2f") for name, label in RATES.items()},
    )
    held = (
        "the replicates that it did not train on"
        if spec.train_replicates
        else f"{spec.n_folds} folds, each held out in turn"
    )
    st.caption(
        f"Measured on {held}, with a probability above 0.5 as select. The selector that picks plants is then trained "
        f"on all {outcome.summary['decided']:,} decided plants."
    )
    if "scores_of_choice" in outcome.summary:
        st.caption("The verdict allows for the luck of being the best row, and so may differ from the table.")
    left, right = st.columns(2)
    with left:
        groups = outcome.tables["predictions"].groupby(["version", "method"], sort=False)
        plot(roc_curves({method_title(*names): rows for names, rows in groups}), "roc")
    with right:
        scores = metrics.set_index("title").loc[st.selectbox("Details of", metrics["title"], key=f"{key} details")]
        _details(outcome, scores)
    _histograms(outcome.tables["distributions"], key)
    downloads(outcome.tables["metrics"], "selector scores")


def _details(outcome: Outcome, scores: pd.Series) -> None:
    matrix = [[scores["true_select"], scores["false_discard"]], [scores["false_select"], scores["true_discard"]]]
    st.dataframe(pd.DataFrame(matrix, ["You selected", "You discarded"], ["It selects", "It discards"]))
    if scores["method"] == "network":
        network = stored_selector(outcome, scores["version"]).network
        st.caption(
            f"The network has {len(network.starts[0].weights)} weights, and regularisation leaves "
            f"{network.effective_parameters:.1f} effective parameters, as the mean of "
            f"{counted(len(network.starts), 'start')}."
        )
    odds = outcome.tables["odds_ratios"]
    limits = {"odds_ratio": "Odds ratio", "low": "95% from", "high": "to"}
    columns = {"input": "Trait"} | {name: number(label, format="%.3g") for name, label in limits.items()}
    show_table(odds[odds["version"] == scores["version"]], columns, height=250, save_as="odds ratios")
    st.caption("From logistic regression: how the odds of selection multiply with one unit more, or with a class.")


def _histograms(distributions: pd.DataFrame, key: str) -> None:
    if distributions.empty:
        return
    trait = st.selectbox("Histograms of", distributions["trait"].unique(), key=f"{key} histograms", width=400)
    rows, (left, right) = distributions[distributions["trait"] == trait], st.columns(2)
    with left:
        decisions = rows["selected"].map({True: "You selected", False: "You discarded"})
        plot(histograms_by_class(rows["value"], decisions, trait), "by_decision")
    if (rows["class"] != "").any():
        with right:
            plot(histograms_by_class(rows["value"], rows["class"], trait), "by_class")
