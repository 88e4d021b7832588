"""A shortlist as tables and words that stand on their own: what a version stores, and a report shows."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from gs_core.features.common.outcome import Outcome, provenance
from gs_core.features.shortlists.methods import (
    accuracy_in_words,
    cautions,
    kinds_in_words,
    methods_in_words,
    source_in_words,
)
from gs_core.features.shortlists.spec import Library, ShortlistSpec
from gs_core.methods.selection.shortlist.deciding import decide
from gs_core.methods.selection.shortlist.pool import Pool

ENTRY_COLUMNS = ["rank", "entry", "family", "entry_type", "selected", "index", "chance", "reliability", "reason"]
# In tables, each trait's column stands under this prefix, so that no trait can take the name of another column.
VALUE, ERROR = "value of ", "standard error of "


def make_shortlist(spec: ShortlistSpec, pool: Pool, library: Library) -> Outcome:
    decision = decide(pool, spec.rules)
    entries = decision.entries.join([pool.values.add_prefix(VALUE), np.sqrt(pool.error_variances).add_prefix(ERROR)])
    entries = entries.rename_axis("entry").reset_index()
    checks = pool.adjusted.reindex(list(dict.fromkeys([*spec.rules.checks, *pool.known_checks]))).add_prefix(VALUE)
    tables = {
        "entries": entries[[*ENTRY_COLUMNS, *entries.columns.drop(ENTRY_COLUMNS)]],
        "gains": decision.gains.reset_index(),
        "checks": checks.assign(chosen=checks.index.isin(spec.rules.checks)).reset_index(names="entry"),
    }
    if pool.genetic is not None:
        sd = np.sqrt(np.diag(pool.genetic))
        correlations = pool.genetic / np.outer(*[np.where(sd > 0, sd, np.nan)] * 2)
        tables["genetic_correlations"] = correlations.add_prefix(VALUE).reset_index(names="trait")
    sources = {f"Values of {own.label}": source_in_words(own, library) for own in spec.columns}
    forced = {
        f"Decision on {name}": f"{'in' if own.keep else 'out'}: {own.reason}"
        for name, own in spec.rules.overrides.items()
    }
    in_units = {
        f"Limit on {trait}": f"{limit}, which is {decision.bounds[trait]}"
        for trait, limit in spec.rules.set_limits.items()
        if limit.of_checks
    }
    summary = {
        "unit": pool.unit,
        "traits": list(pool.values),
        "weighted": list(spec.rules.weights),
        "candidates": int(pool.is_candidate.sum()),
        "selected": int(entries["selected"].sum()),
        "diversity": decision.diversity,
        "bounds": {trait: asdict(limit) for trait, limit in decision.bounds.items()},
        "rules": spec.rules.in_words()
        | in_units
        | {f"Must carry {own.name}": str(own) for own in spec.required}
        | sources
        | forced,
        "kinds": kinds_in_words(spec, library),
        "accuracy": {own.label: accuracy_in_words(own, library) for own in spec.columns},
        "cautions": cautions(spec, library),
        "methods": methods_in_words(spec, library, pool.genetic_source),
        "notes": [*pool.notes, *decision.notes],
    }
    return Outcome(tables, summary | provenance(spec))


def for_people(shortlist: Outcome, *, selected_only: bool) -> pd.DataFrame:
    """The entries under plain headings, without the columns that are blank throughout."""
    rows, unit = shortlist.tables["entries"], shortlist.summary["unit"]
    headings = {name: name.capitalize() for name in ENTRY_COLUMNS} | {"entry": unit.capitalize(), "reason": "Why"}
    order = ["rank", "entry", "family", *["selected"] * (not selected_only), "index"]
    order += [*(VALUE + trait for trait in shortlist.summary["traits"]), "reliability", "chance", "reason"]
    order = [name for name in order if not (rows[name].isna() | rows[name].isin([""])).all()]
    taken = {headings[name].casefold() for name in order if name in headings}
    for trait in shortlist.summary["traits"]:
        headings[VALUE + trait] = f"{trait} (trait)" if trait.casefold() in taken else trait
    return (rows[rows["selected"]] if selected_only else rows)[order].rename(columns=headings)


def gains_for_people(shortlist: Outcome) -> pd.DataFrame:
    headings = {
        "trait": "Trait",
        "candidates": "All candidates",
        "selected": "Shortlist",
        "change": "Expected change",
        "per_cent": "In %",
        "in_sd": "In SD",
    }
    return shortlist.tables["gains"][list(headings)].dropna(axis=1, how="all").rename(columns=headings)
