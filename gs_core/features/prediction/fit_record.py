"""Describes what a fit was made from, and how, for a methods section."""

from gs_core.domain.language import local_number
from gs_core.domain.messages import Message, tr
from gs_core.features.common.table_words import code_word
from gs_core.features.prediction.fit_result import FitResult
from gs_core.features.prediction.spec import Validation
from gs_core.features.prediction.stored_words import component_title, tuned_title
from gs_core.features.prediction.units import with_squared_unit, with_unit
from gs_core.methods.catalogue import settings_in_words
from gs_core.methods.devices.finding import device_title
from gs_core.methods.validation.splits import WITHOUT_FOLDS

NONE = Message("record.none")


def run_record(result: FitResult, unit: str = "") -> dict[str, str | Message]:
    """Give the data, settings, estimates and software versions of one fit, under the reader's title for each."""
    run = result.run.summary
    spec = run.spec
    fit = result.summary
    training = result.training
    filters = [str(condition) for entry in spec.data.phenotypes for condition in entry.options.filters]
    record: dict[str, str | Message] = {
        tr("Files"): ", ".join(file.name for file in spec.data.files),
        tr("Row filters"): "; ".join(filters) or NONE,
        tr("Trained on"): Message(
            "record.trained_on",
            lines=Message("count.lines", count=training.training_lines),
            environments=Message("count.environments", count=training.environments),
        ),
        tr("Families trained on"): ", ".join(spec.train_families or ()) or Message("record.all_families"),
        tr("Markers"): _markers_in_words(run.markers),
    }
    if fit.predictors is not None:
        record[tr("Predictors")] = tr(
            "{number:,} {predictors:term}", number=fit.n_predictors, predictors=fit.predictors
        )
    for marker, effect in (fit.fixed_effects or {}).items():
        record[with_unit(tr("Fixed effect of {marker}", marker=marker), unit)] = local_number(effect, "+.4g")
    record[tr("Validation")] = _validation_in_words(spec.validation)
    record[with_unit(tr("Mean"), unit)] = local_number(fit.mean, ".6g")
    record |= _variances_in_words(result, unit)
    record[tr("Settings")] = ", ".join(settings_in_words(fit.model, fit.settings)) or NONE
    for name, value in (fit.tuned or {}).items():
        record[tr("Tuned: {setting}", setting=tuned_title(name))] = local_number(value, ".4g")
    if fit.network_share is not None:
        record[tr("The net's share of the blend")] = local_number(fit.network_share, ".2f")
    record[tr("Device")] = device_title(fit.device or "CPU")
    record[tr("Seed")] = str(spec.seed)
    record[tr("Versions")] = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    return record


def _variances_in_words(result: FitResult, unit: str) -> dict[str, str]:
    """Title and write each variance. Models that rank by environment standardise the records, so theirs are shares."""
    rows = {}
    for name, variance in result.summary.variances.items():
        source = component_title(name)
        if result.ranks_by_environment:
            title = tr("Share of the variance within an environment: {source}", source=source)
            rows[title] = local_number(variance, ".3f")
        else:
            title = with_squared_unit(tr("Variance: {source}", source=source), unit)
            rows[title] = local_number(variance, ".5g")
    return rows


def _markers_in_words(counts: dict[str, int] | None) -> Message:
    if not counts:
        return NONE
    return Message("record.markers", n_kept=counts["kept"], n_read=counts["read"], n_imputed=counts["calls imputed"])


def _validation_in_words(validation: Validation | None) -> str | Message:
    if validation is None:
        return NONE
    if validation.folds:
        return Message("record.own_folds", file=validation.folds.name)
    if validation.scheme in WITHOUT_FOLDS:
        return code_word(validation.scheme)
    return Message("record.drawn_folds", scheme=validation.scheme, n_folds=validation.n_folds, count=validation.repeats)
