"""`winnow predict` and `winnow validate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gs_core.domain.errors import InputError
from gs_core.features.data import FilesInMemory
from gs_core.features.data.flags import Reading, flag, with_flags
from gs_core.features.prediction.defaults import requested_validation
from gs_core.features.prediction.flags import Training, Where
from gs_core.features.prediction.models_command import models
from gs_core.features.prediction.predictor_flags import Predicting
from gs_core.ingest.source import Source
from gs_core.methods.catalogue import PHENOTYPES_ALONE, title_of
from gs_core.methods.validation.splits import MEANINGS, Scheme


@with_flags(training=Training, where=Where, predicting=Predicting, reading=Reading)
def predict(
    *,
    training: Training,
    where: Where,
    predicting: Predicting,
    rank_family: Annotated[list[str] | None, flag("Rank this family only; may repeat.")] = None,
    reading: Reading,
) -> None:
    """Fit a model and rank the lines."""
    if len(training.model_choices()) > 1:
        raise InputError("predict takes one --model. Compare several with `winnow validate`.")
    files = FilesInMemory()
    spec = replace(
        predicting.applied_to(training.spec(reading, files)), rank_families=tuple(rank_family) if rank_family else None
    )
    written = ["ranking", "marker_effects", "by_environment", "by_site", "stability", "attention", "weather_by_window"]
    written += ["adjusted_means", "correlations", "hybrids", "gca", "chains", "trace", "marker_weights", "tried"]
    written += ["trial_weights"]
    outcome = training.run(spec, files, where, written, [])
    ranking = outcome.tables["ranking"]
    for fit in (fit for fit in outcome.summary["fits"] if "choice" in fit):
        typer.echo(f"{fit['trait']}: {fit['choice']}")
    typer.echo(f"Wrote {ranking['line'].nunique():,} lines to {training.out / 'ranking.csv'}")


@with_flags(training=Training, where=Where, predicting=Predicting, reading=Reading)
def validate(
    *,
    training: Training,
    where: Where,
    predicting: Predicting,
    scheme: Annotated[Scheme | None, flag("Who is held out. [default: auto]")] = None,
    rank_family: Annotated[list[str] | None, flag("Judge a ranking of this family; may repeat.")] = None,
    n_folds: Annotated[int | None, flag("[default: 5]")] = None,
    repeats: Annotated[int | None, flag("[default: 1]")] = None,
    folds: Annotated[Path | None, flag("Your own folds: columns line and fold.", metavar="FILE")] = None,
    ndcg_k: Annotated[int | None, flag("The k of nDCG@k. [default: the top 10%]")] = None,
    past_weather: Annotated[bool, flag("With forward, predict from earlier years' weather.", "--past-weather")] = False,
    helpers_known: Annotated[bool, flag("Held-out lines keep their helper traits.", "--helpers-known")] = False,
    compare_predictors: Annotated[bool, flag("Also try tag SNPs and haplotypes.", "--compare-predictors")] = False,
    curves: Annotated[bool, flag("Also train on fewer lines, and on fewer markers.", "--curves")] = False,
    reading: Reading,
) -> None:
    """Measure how well one or more models rank lines whose records they have not seen."""
    if folds and (scheme not in (None, "kfold") or n_folds is not None or repeats not in (None, 1)):
        raise InputError("--folds fixes the folds, so leave out --scheme, --n-folds and --repeats.")
    files = FilesInMemory()
    validation = replace(
        requested_validation("kfold" if folds else scheme, n_folds, repeats),
        folds=files.add(Source.from_path(folds)) if folds else None,
        ndcg_k=ndcg_k,
        past_weather=past_weather,
        helpers_known=helpers_known,
        curves=curves,
        all_predictors=compare_predictors,
    )
    spec = predicting.applied_to(training.spec(reading, files))
    spec = replace(spec, rank=False, validation=validation, rank_families=tuple(rank_family) if rank_family else None)
    written = ["predictions", "metrics", "fold_metrics", "masking", "leaderboard", "confusion", "curves", "replay"]
    outcome = training.run(spec, files, where, written, [folds] if folds else [])
    if scheme is None and not folds:
        chosen = outcome.summary["spec"]["validation"]["scheme"]
        typer.echo(f"Scheme {chosen}: {MEANINGS[chosen]}")
    names = [choice.name for choice in spec.models]
    for found in (found for found in outcome.summary["verdicts"] if found["model"] in names):
        typer.echo(f"{found['trait']}: " + "\n  ".join(found["sentences"]))
        for check in found.keys() & {"weather", "shortcut"}:
            typer.echo(f"  {found[check]['verdict']}")
    board = outcome.tables["leaderboard"].dropna(subset="gain")
    for row in board[board["model"] != PHENOTYPES_ALONE].itertuples():
        typer.echo(f"{row.trait}: {title_of(row.model)} is {row.verdict} (r {row.gain:+.3f}).")
    tables = [name for name in ("replay", "metrics") if name in outcome.tables]
    typer.echo("Wrote " + " and ".join(str(training.out / f"{name}.csv") for name in tables))


COMMANDS = (models, predict, validate)
