"""A shortlist's sources and methods in sentences, written from the settings that its runs recorded."""

from typing import cast

from gs_core.domain.messages import Message
from gs_core.features.families import FamiliesResult, SelectorResult
from gs_core.features.scoring import ScoringResult
from gs_core.features.shortlists.candidates import scope_in_words
from gs_core.features.shortlists.columns import BREEDING_VALUE, GENETIC_VALUE, kind_of_values, models_of
from gs_core.features.shortlists.library import Library, Run
from gs_core.features.shortlists.prediction_methods import REML, prediction_in_words
from gs_core.features.shortlists.spec import Column, ShortlistSpec
from gs_core.features.trials import COVARIATE, FORMULA, TrialsResult
from gs_core.methods.selection.plants.selector import METHODS
from gs_core.methods.selection.plants.selector import Method as SelectorMethod
from gs_core.methods.selection.shortlist.pool import Pool
from gs_core.methods.selection.shortlist.rules import Method

INDICES: dict[Method, Message] = {
    "weights": Message("methods.weighted_sum"),
    "smith-hazel": Message("methods.smith_hazel"),
    "restricted": Message("methods.restricted"),
    "desired-gains": Message("methods.desired_gains"),
    "eigen": Message("methods.eigen"),
}


def source_in_words(column: Column, library: Library) -> Message:
    """Name the model and the run that a column's values come from."""
    run = library.run(column.run)
    source = models_of(run)[column.model]
    if column.environment:
        source = Message("source.in_environment", source=source, environment=column.environment)
    source = Message("source.from_run", source=source, title=run.title, run=run.id[:8])
    kind = kind_of_values(column, library)
    if kind == GENETIC_VALUE:
        return Message("source.genetic_values", source=source)
    if kind == BREEDING_VALUE:
        return Message("source.breeding_values", source=source)
    return source


def kinds_in_words(spec: ShortlistSpec, library: Library) -> Message | None:
    """Say which columns hold genetic values and which breeding values. None if no column's run gives both."""
    columns_by_kind: dict[str, list[Column]] = {}
    for column in spec.columns:
        columns_by_kind.setdefault(kind_of_values(column, library), []).append(column)
    sentences = []
    for kind, columns in columns_by_kind.items():
        if kind == GENETIC_VALUE:
            sentences.append(Message("shortlist.for_varieties", traits=[column.label for column in columns]))
        elif kind == BREEDING_VALUE:
            sentences.append(Message("shortlist.for_parents", traits=[column.trait for column in columns]))
    return Message("shortlist.sentences", sentences=sentences) if sentences else None


def methods_in_words(spec: ShortlistSpec, pool: Pool, library: Library) -> Message:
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
        sentences.append(Message("methods.breeding_values", traits=for_parents))
    scope = scope_in_words(spec, pool, library)
    if scope:
        sentences.append(scope)
    rules = spec.rules
    sentences.append(Message("methods.index", index=INDICES[rules.method]))
    if pool.genetic_source:
        sentences.append(Message("methods.covariances", source=pool.genetic_source))
    clauses = [Message("methods.rule", name=name, rule=rule) for name, rule in rules.by_name().items()]
    sentences.append(Message("methods.rules", rules=clauses))
    sentences += [Message("methods.requirement", requirement=allele) for allele in pool.required_alleles]
    if rules.overrides:
        sentences.append(Message("methods.overrides", count=len(rules.overrides)))
    return Message("shortlist.sentences", sentences=sentences)


def _run_in_words(run: Run, model: str, traits: list[str], library: Library) -> Message:
    """Say how one model of a run made its values of these traits."""
    result = run.result
    version = result.summary.versions["winnow"]
    match result:
        case SelectorResult():
            trait_version, method = model.split()
            title = Message("methods.in_small_letters", title=METHODS[cast(SelectorMethod, method)])
            selector = Message("source.selector", method=title, version=trait_version)
            return Message(
                "methods.selector",
                version=version,
                selector=selector,
                count=result.summary.decided,
                traits=result.summary.spec.traits,
            )
        case FamiliesResult():
            families = Message(
                "methods.families", traits=traits, version=version, reml=REML, formula=_formula(result.summary.model)
            )
            if not model:
                return families
            return Message("methods.individuals", families=families, sibs=model)
        case TrialsResult():
            return Message("shortlist.sentences", sentences=_trials_in_words(result, traits))
        case ScoringResult():
            training = prediction_in_words(library.training_run(run), model, traits)
            count = result.summary.candidates
            if result.summary.spec.refit:
                return Message("methods.scored_after_refit", training=training, count=count)
            return Message("methods.scored", training=training, count=count)
    return prediction_in_words(run, model, traits)


def _trials_in_words(result: TrialsResult, traits: list[str]) -> list[Message]:
    """Describe the fits of these traits, with one sentence for all that had as many trials and the same adjustment."""
    traits_by_fit: dict[tuple[int, Message], list[str]] = {}
    for trait in traits:
        summary = result.by_trait[trait].summary
        traits_by_fit.setdefault((len(summary.trials), summary.spec.adjustment.description), []).append(trait)
    return [
        Message(
            "methods.trials",
            traits=names,
            trials=Message("count.trials", count=n_trials),
            version=result.summary.versions["winnow"],
            reml=REML,
            adjustment=adjustment,
        )
        for (n_trials, adjustment), names in traits_by_fit.items()
    ]


def _formula(model: str) -> Message | str:
    """Give a fit's fixed and random terms in the form that each reader gets in their language."""
    parts = FORMULA.fullmatch(model)
    if parts is None:
        return model
    fixed, random = ([_term(term) for term in terms.split(" + ")] for terms in parts.groups())
    return Message("methods.formula", fixed=fixed, random=random)


def _term(term: str) -> Message:
    if term.endswith(COVARIATE):
        return Message("methods.covariate", trait=term.removesuffix(COVARIATE))
    return Message("methods.term", term=term)
