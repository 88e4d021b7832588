"""What a prediction run was made from, and how."""

from typing import Any

import pandas as pd

from gs_core.domain.errors import counted
from gs_core.features.prediction import WITHOUT_FOLDS, PredictionSpec, settings_in_words
from pages.common.display import show_table


def run_record(spec: PredictionSpec, summary: dict[str, Any], fit: dict[str, Any]) -> None:
    trait = next(trait for trait in summary["traits"] if trait["trait"] == fit["trait"])
    markers, validation = summary.get("markers"), spec.validation
    scheme = "none"
    if validation:
        drawn = f"{validation.scheme}, {validation.n_folds} folds, {counted(validation.repeats, 'repeat')}"
        drawn = validation.scheme if validation.scheme in WITHOUT_FOLDS else drawn
        scheme = f"folds from {validation.folds.name}" if validation.folds else drawn
    filters = [str(condition) for entry in spec.data.phenotypes for condition in entry.options.filters]
    facts = {
        "Files": ", ".join(file.name for file in spec.data.files),
        "Row filters": "; ".join(filters) or "none",
        "Trained on": f"{counted(trait['training_lines'], 'line')}, in {counted(trait['environments'], 'environment')}",
        "Families trained on": ", ".join(spec.train_families or ["all"]),
        "Markers": f"{markers['kept']:,} of {markers['read']:,} kept, {markers['calls imputed']:,} calls imputed"
        if markers
        else "none",
        **({"Predictors": f"{fit['n_predictors']:,} {fit['predictors']}"} if "predictors" in fit else {}),
        **{f"Fixed effect of {name}": f"{value:+.4g}" for name, value in fit.get("fixed_effects", {}).items()},
        "Validation": scheme,
        "Mean": f"{fit['mean']:.6g}",
        **{f"Variance: {name}": f"{value:.5g}" for name, value in fit["variances"].items()},
        "Settings": ", ".join(settings_in_words(fit["model"], fit["settings"])) or "none",
        **{f"Tuned: {name}": f"{value:.4g}" for name, value in fit.get("tuned", {}).items()},
        "Device": fit.get("device", "CPU"),
        "Seed": str(spec.seed),
        "Versions": ", ".join(f"{name} {version}" for name, version in summary["versions"].items()),
    }
    table = pd.DataFrame(facts.items(), columns=["Item", "In this run"])
    show_table(table, {name: name for name in table}, 2000, save_as="this record")
