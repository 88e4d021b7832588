"""A shortlist's sources and methods in sentences, written from the settings that its runs recorded."""

from gs_core.domain.errors import counted
from gs_core.features.families import FamiliesResult, SelectorResult
from gs_core.features.scoring import ScoringResult
from gs_core.features.shortlists.columns import BREEDING_VALUE, GENETIC_VALUE, kind_of_values, models_of
from gs_core.features.shortlists.library import Library, Run
from gs_core.features.shortlists.prediction_methods import REML, prediction_in_words
from gs_core.features.shortlists.spec import Column, ShortlistSpec
from gs_core.features.trials import TrialsResult
from gs_core.methods.selection.shortlist.rules import Method

INDICES: dict[Method, str] = {
    "weights": "a weighted sum of their values",
    "smith-hazel": "the Smith-Hazel index (Smith 1936, Ann. Eugen. 7:240; Hazel 1943, Genetics 28:476)",
    "restricted": "the restricted index of Kempthorne and Nordskog (1959, Biometrics 15:10)",
    "desired-gains": "the desired-gains index of Pešek and Baker (1969, Can. J. Plant Sci. 49:803)",
    "eigen": "the predetermined proportional gains eigen index (Cerón-Rojas et al. 2016, Crop Sci. 56:2436)",
}
KINDS = {
    GENETIC_VALUE: "Genetic values, which say how a line itself will do as a variety",
    BREEDING_VALUE: "Breeding values, which say what a line passes on as a parent",
}


def source_in_words(column: Column, library: Library) -> str:
    """Name the model and the run that a column's values come from."""
    run = library.run(column.run)
    source = models_of(run)[column.model]
    if column.environment:
        source += f" in {column.environment}"
    source += f", from the run {run.title} ({run.id[:8]})"
    kind = kind_of_values(column, library)
    return f"{kind}s by {source}" if kind else source


def kinds_in_words(spec: ShortlistSpec, library: Library) -> str:
    """Say which columns hold genetic values and which breeding values, of those whose runs give both."""
    names_by_kind: dict[str, list[str]] = {}
    for column in spec.columns:
        kind = kind_of_values(column, library)
        if kind:
            names_by_kind.setdefault(kind, []).append(column.label if kind == GENETIC_VALUE else column.trait)
    return " ".join(f"{KINDS[kind]}: {', '.join(names)}." for kind, names in names_by_kind.items())


def methods_in_words(spec: ShortlistSpec, library: Library, covariance_source: str) -> str:
    """Write the methods paragraph: how each run made its values, and how the list was made from them."""
    traits_by_fit: dict[tuple[str, str], list[str]] = {}
    for column in spec.columns:
        traits = traits_by_fit.setdefault((column.run, column.model), [])
        if column.trait not in traits:
            traits.append(column.trait)
    sentences = [
        _run_in_words(library.run(run_id), model, traits, library) for (run_id, model), traits in traits_by_fit.items()
    ]

    for_parents = [column.trait for column in spec.columns if column.breeding_values]
    if for_parents:
        sentences.append(
            f"For {', '.join(for_parents)}, the list uses breeding values, the additive part of the genetic values."
        )
    rules = spec.rules
    sentences.append(f"Candidates were ranked on {INDICES[rules.method]}.")
    if covariance_source:
        sentences.append(f"Genetic covariances were estimated by {covariance_source}.")
    clauses = [f"{name[0].lower()}{name[1:]}, {words}" for name, words in rules.in_words().items() if name != "Index"]
    sentences.append(f"The rules were: {'; '.join(clauses)}.")
    sentences += [f"Each had to carry {requirement}." for requirement in spec.required]
    if rules.overrides:
        sentences.append(f"The breeder overrode them for {counted(len(rules.overrides), 'candidate')}.")
    return " ".join(sentences)


def _run_in_words(run: Run, model: str, traits: list[str], library: Library) -> str:
    """Say how one model of a run made its values of these traits."""
    result = run.result
    software = f"Winnow {result.summary.versions['winnow']}"
    names = ", ".join(traits)
    match result:
        case SelectorResult():
            return (
                f"Plants were scored in {software} by a selector ({models_of(run)[model].lower()}; "
                f"Brasileiro et al. 2015) trained on {counted(result.summary.decided, 'decided plant')} "
                f"and the traits {', '.join(result.summary.spec.traits)}."
            )
        case FamiliesResult():
            words = (
                f"Family values of {names} are BLUPs from {software}, by {REML} in the model {result.summary.model}."
            )
            if model:
                words += f" Plants' own deviations were added as for {model} families."
            return words
        case TrialsResult():
            return (
                f"Values of {names} are BLUPs from {counted(len(result.summary.trials), 'trial')}, fitted in "
                f"{software} by {REML} and adjusted for {result.summary.spec.adjustment}."
            )
        case ScoringResult():
            training = prediction_in_words(library.training_run(run), model, traits)
            scoring = f"{counted(result.summary.candidates, 'candidate')} were scored from their markers"
            if result.summary.spec.refit:
                scoring += ", after training again on the markers that they have"
            return f"{training} {scoring}."
    return prediction_in_words(run, model, traits)
