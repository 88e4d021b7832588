"""A shortlist's accuracy and methods in sentences, written from the settings that its runs recorded."""

from typing import Any

from gs_core.domain.errors import counted
from gs_core.features.shortlists.columns import (
    BREEDING_VALUE,
    GENETIC_VALUE,
    PROBABILITY,
    kind_of_values,
    models_of,
    traits_with_breeding_values,
)
from gs_core.features.shortlists.spec import Column, Library, Run, ShortlistSpec
from gs_core.methods.catalogue import CATALOGUE, DEFAULT, settings_in_words
from gs_core.methods.mixed.series.cells import LOCATION, YEAR
from gs_core.methods.mixed.series.parameters import LINE_BY_TRIAL
from gs_core.methods.models.combined.kinship import ADDITIVE, GAUSSIAN, OWN, PEDIGREE
from gs_core.methods.selection.plants.scores import ClassificationScores, verdict
from gs_core.methods.selection.shortlist.rules import Method
from gs_core.methods.validation.splits import MEANINGS, WITHOUT_FOLDS

INDICES: dict[Method, str] = {
    "weights": "a weighted sum of their values",
    "smith-hazel": "the Smith-Hazel index (Smith 1936, Ann. Eugen. 7:240; Hazel 1943, Genetics 28:476)",
    "restricted": "the restricted index of Kempthorne and Nordskog (1959, Biometrics 15:10)",
    "desired-gains": "the desired-gains index of Pešek and Baker (1969, Can. J. Plant Sci. 49:803)",
    "eigen": "the predetermined proportional gains eigen index (Cerón-Rojas et al. 2016, Crop Sci. 56:2436)",
}
FILLS = {"mean": "the marker's mean", "commonest": "the commonest call", "knn": "the mean of the nearest lines"}
REML = "REML (Patterson and Thompson 1971, Biometrika 58:545)"
KINDS = {
    GENETIC_VALUE: "Genetic values, which say how a line itself will do as a variety",
    BREEDING_VALUE: "Breeding values, which say what a line passes on as a parent",
}
TERMS = {
    ADDITIVE: "an additive kernel on the markers",
    GAUSSIAN: "a Gaussian kernel on the markers",
    PEDIGREE: "relationships by descent",
    OWN: "each line's own effect",
    YEAR: YEAR,
    LOCATION: LOCATION,
    LINE_BY_TRIAL: LINE_BY_TRIAL,
}


def source_in_words(column: Column, library: Library) -> str:
    run = library.run(column.run)
    place = f" in {column.environment}" * bool(column.environment)
    source = f"{models_of(run)[column.model]}{place}, from the run {run.title} ({run.id[:8]})"
    kind = kind_of_values(column, library)
    return f"{kind}s by {source}" if kind else source


def kinds_in_words(spec: ShortlistSpec, library: Library) -> str:
    """Which columns hold genetic values and which breeding values, of those whose runs give both."""
    labels: dict[str, list[str]] = {}
    for column in spec.columns:
        if kind := kind_of_values(column, library):
            labels.setdefault(kind, []).append(column.label if kind == GENETIC_VALUE else column.trait)
    return " ".join(f"{KINDS[kind]}: {', '.join(names)}." for kind, names in labels.items())


def accuracy_in_words(column: Column, library: Library) -> str:
    run = library.run(column.run)
    trained = library.trained(run)
    summary, title = trained.outcome.summary, models_of(run)[column.model]
    if run.kind == "selector":
        if column.trait != PROBABILITY:
            return "These are measurements of single plants, which hold the soil's effects as well as the genes'."
        scores = run.outcome.tables["metrics"].set_index(["version", "method"]).loc[tuple(column.model.split())]
        return verdict(ClassificationScores.from_row(scores), title)
    if run.kind in ("trials", "families"):
        if column.trait != summary["trait"] or column.model or summary.get("heritability") is None:
            return "These values come from the field records, and were not tested on other records."
        return (
            f"The heritability of the {'family' if run.kind == 'families' else 'entry'} means is "
            f"{summary['heritability']:.2f}. That is the model's own estimate, and no test on other records."
        )
    for own in summary.get("verdicts", ()):
        if (own["model"], own["trait"]) == (column.model, column.trait):
            sentences = [own["verdict"]]
            if run is not trained:
                sentences.append("That was measured on the training lines, not on these.")
            if column.breeding_values:
                sentences.append("It is the genetic values that were tested, against the lines' own records.")
            return " ".join(sentences)
    return "This run was not validated, so nothing shows how far to trust its ranking."


def cautions(spec: ShortlistSpec, library: Library) -> list[str]:
    """What the runs themselves warned of."""
    found: list[str] = []
    for column in spec.columns:
        run = library.run(column.run)
        summary = run.outcome.summary
        if run.kind in ("prediction", "scoring"):
            fits = [fit for fit in summary["fits"] if (fit["model"], fit["trait"]) == (column.model, column.trait)]
            found += [f"{column.trait}: {note}" for fit in fits for note in fit["notes"]]
        found += summary.get("notes", ())
    return list(dict.fromkeys(found))


def methods_in_words(spec: ShortlistSpec, library: Library, covariances: str) -> str:
    traits: dict[tuple[str, str], list[str]] = {}
    for column in spec.columns:
        traits.setdefault((column.run, column.model), []).append(column.trait)
    sentences = [
        _run(library.run(run), model, list(dict.fromkeys(own)), library) for (run, model), own in traits.items()
    ]
    rules = spec.rules
    if for_parents := [column.trait for column in spec.columns if column.breeding_values]:
        sentences.append(
            f"For {', '.join(for_parents)}, the list uses breeding values, the additive part of the genetic values."
        )
    sentences.append(f"Candidates were ranked on {INDICES[rules.method]}.")
    if covariances:
        sentences.append(f"Genetic covariances were estimated by {covariances}.")
    words = "; ".join(
        f"{name[0].lower()}{name[1:]}, {own}" for name, own in rules.in_words().items() if name != "Index"
    )
    sentences.append(f"The rules were: {words}.")
    sentences += [f"Each had to carry {own}." for own in spec.required]
    if rules.overrides:
        sentences.append(f"The breeder overrode them for {counted(len(rules.overrides), 'candidate')}.")
    return " ".join(sentences)


def _run(run: Run, model: str, traits: list[str], library: Library) -> str:
    summary, spec, named = run.outcome.summary, run.spec, ", ".join(traits)
    version = f"Winnow {summary['versions']['winnow']}"
    if run.kind == "selector":
        return (
            f"Plants were scored in {version} by a selector ({models_of(run)[model].lower()}; Brasileiro et al. 2015) "
            f"trained on {counted(summary['decided'], 'decided plant')} and the traits {', '.join(spec.traits)}."
        )
    if run.kind == "families":
        plants = f" Plants' own deviations were added as for {model} families." * bool(model)
        return f"Family values of {named} are BLUPs from {version}, by {REML} in the model {summary['model']}.{plants}"
    if run.kind == "trials":
        return (
            f"Values of {named} are BLUPs from {counted(len(summary['trials']), 'trial')}, fitted in {version} by "
            f"{REML} and adjusted for {spec.adjustment}."
        )
    if run.kind == "scoring":
        again = ", after training again on the markers that they have" * bool(spec.refit)
        scored = f"{counted(summary['candidates'], 'candidate')} were scored from their markers{again}."
        return f"{_run(library.trained(run), model, traits, library)} {scored}"
    entry, own = CATALOGUE[model], [found for found in summary["traits"] if found["trait"] in traits]
    fits = [fit for fit in summary["fits"] if fit["model"] == model and fit["trait"] in traits]
    chosen = "".join(f"; {words}" for words in settings_in_words(model, fits[0]["settings"]))
    by_size: dict[str, list[str]] = {}
    for found in own:
        size = f"{counted(found['training_lines'], 'line')} in {counted(found['environments'], 'environment')}"
        by_size.setdefault(size, []).append(found["trait"])
    sizes = "; ".join(f"{size} for {', '.join(names)}" for size, names in by_size.items())
    kind = "Genetic" if any(fit["non_additive"] for fit in fits) else "Breeding"
    sentences = [
        f"{kind} values were predicted in {version} by {entry.title} [{entry.paper}{chosen}], trained on {sizes}."
    ]
    # Auto starts from the default model, and then gives that model's breeding values.
    is_combined = model == DEFAULT or bool(traits_with_breeding_values(run, model))
    if is_combined:
        sentences += _combined_model(fits, has_trials=any(found["environments"] > 1 for found in own))
    sentences += [f"For {fit['trait']}: {fit['choice']}" for fit in fits if "choice" in fit]
    if "predictors" in fits[0]:
        sentences.append(f"The predictors were {fits[0]['n_predictors']:,} {fits[0]['predictors']}.")
    if adjusted := dict.fromkeys(found["adjusted_for"] for found in own if found["adjusted_for"]):
        sentences.append(f"Plots were first reduced to each trial's BLUEs, adjusted for {' or '.join(adjusted)}.")
    if markers := summary.get("markers"):
        rules = spec.data.markers
        sentences.append(
            f"Of {markers['read']:,} markers, {markers['kept']:,} passed the filters (minor allele frequency above "
            f"{rules.min_maf:g}, at most {rules.max_missing:.0%} missing), and missing calls were filled with "
            f"{FILLS[rules.imputation]}."
        )
        if is_combined and rules.imputation != "knn":
            sentences.append(
                "A line that lacked many calls was filled from the markers' principal components instead, and every "
                "line's error variance allows for the calls that it lacked."
            )
    if validation := spec.validation:
        folds = f" with {validation.n_folds} folds and {counted(validation.repeats, 'repeat')}"
        drawn = f"the scheme {validation.scheme}{folds * (validation.scheme not in WITHOUT_FOLDS)}"
        how = f"the folds of {validation.folds.name}" if validation.folds else drawn
        sentences.append(f"Accuracy was measured by cross-validation under {how} (seed {spec.seed}).")
        if not validation.folds:
            sentences.append(MEANINGS[validation.scheme])
    return " ".join(sentences)


def _combined_model(fits: list[dict[str, Any]], *, has_trials: bool) -> list[str]:
    """The default model, with the terms that each trait's data supported."""
    traits_by_terms: dict[str, list[str]] = {}
    for fit in fits:
        terms = ", ".join(words for term, words in TERMS.items() if fit["variances"].get(term, 0) > 0)
        if terms:
            traits_by_terms.setdefault(terms, []).append(fit["trait"])
    if not traits_by_terms:
        return []
    sentences = [f"One mixed model was fitted to all the records of a trait, with variances estimated by {REML}."]
    if has_trials:
        sentences.append(
            "Each trial had a fixed mean, and a scale and an error variance of its own, which were shrunk towards "
            "those of the others."
        )
    for terms, traits in traits_by_terms.items():
        sentences.append(f"For {', '.join(traits)}, the data supported these random terms beside the error: {terms}.")
    return sentences
