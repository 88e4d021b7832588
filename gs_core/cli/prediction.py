"""`winnow predict` and `winnow validate`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from gs_core.analyses.dataset import load_dataset
from gs_core.analyses.files import KINDS, SITE_READERS, DataSpec, FilesInMemory
from gs_core.analyses.outcome import Outcome
from gs_core.analyses.parallel.settings import Workers
from gs_core.analyses.prediction.defaults import requested_validation
from gs_core.analyses.prediction.run import run_prediction
from gs_core.analyses.prediction.spec import ModelChoice, PredictionSpec
from gs_core.analyses.settling import settled
from gs_core.catalogue import DEFAULT, PHENOTYPES_ALONE, find_model, title_of
from gs_core.cli.keeping import Keeping
from gs_core.cli.output import check_folder, progress_bar, show_notes, write_outcome
from gs_core.cli.predictors import Predicting
from gs_core.cli.reading import Reading, flag, with_flags
from gs_core.data.context import Device
from gs_core.data.errors import InputError, quoted
from gs_core.genetics.qc import Imputation, MarkerRules
from gs_core.readers.source import Source
from gs_core.trials.corrections import Adjustment
from gs_core.trials.transformation import Transformation
from gs_core.validation.splits import MEANINGS, Scheme
from gs_core.weather.seasons import SeasonRules, Window


@dataclass(frozen=True)
class Where:
    workers: Annotated[int | None, flag("Processes for the fits. [default: as many as pay]", metavar="N")] = None
    scheduler: Annotated[str | None, flag("A Dask scheduler to run the fits on.", metavar="ADDRESS")] = None


@dataclass(frozen=True)
class Training:
    phenotypes: Annotated[list[Path], flag("A phenotype file; may repeat.", metavar="FILE")]
    trait: Annotated[list[str], flag("A trait's column; may repeat.")]
    out: Annotated[Path, flag("The folder to write to.", metavar="DIR")]
    genotypes: Annotated[list[Path] | None, flag("A genotype file; may repeat.", metavar="FILE")] = None
    environments: Annotated[list[Path] | None, flag("Locations, years, dates and management.", metavar="FILE")] = None
    weather: Annotated[list[Path] | None, flag("Daily or hourly weather; may repeat.", metavar="FILE")] = None
    soil: Annotated[list[Path] | None, flag("Soil, by environment or by horizon.", metavar="FILE")] = None
    map: Annotated[list[Path] | None, flag("Each marker's chromosome and position.", metavar="FILE")] = None
    pedigree: Annotated[list[Path] | None, flag("Each line's parents.", metavar="FILE")] = None
    relationship: Annotated[list[Path] | None, flag("A ready matrix, such as a pedigree's.", metavar="FILE")] = None
    omics: Annotated[list[Path] | None, flag("Transcripts, metabolites or spectra.", metavar="FILE")] = None
    helper: Annotated[list[str] | None, flag("A trait that only helps the others.", metavar="TRAIT")] = None
    window: Annotated[Window, typer.Option(help="The windows that weather is averaged in.")] = SeasonRules.window
    season_days: Annotated[int | None, flag("The season's length. [default: the median]")] = None
    base_temperature: Annotated[float, typer.Option(help="Growth starts at this, in °C.")] = SeasonRules.base
    heat_temperature: Annotated[float, typer.Option(help="Heat stress starts at this, in °C.")] = SeasonRules.heat
    model: Annotated[list[str] | None, flag(f"A name from `winnow models`. [default: {DEFAULT}]")] = None
    settings: Annotated[list[str] | None, flag("A model's setting.", "--set", metavar="[MODEL.]KEY=VALUE")] = None
    lower_is_better: Annotated[list[str] | None, flag("Rank this trait from low to high.", metavar="TRAIT")] = None
    train_family: Annotated[list[str] | None, flag("Train on this family only; may repeat.")] = None
    min_maf: Annotated[float, typer.Option(help="Drop markers this rare or rarer.")] = MarkerRules.min_maf
    max_missing: Annotated[float, typer.Option(help="Drop markers that lack more.")] = MarkerRules.max_missing
    impute: Annotated[Imputation, typer.Option(help="What fills a missing call.")] = MarkerRules.imputation
    no_design: Annotated[bool, flag("Train on plain records, not on each trial's BLUEs.", "--no-design")] = False
    keep: Annotated[list[str] | None, flag("Use this record as typed; may repeat.", metavar="FILE:ROW")] = None
    keep_all: Annotated[bool, flag("Set no record aside, and rescale no trial.", "--keep-all")] = False
    transform: Annotated[Transformation, typer.Option(help="A scale for skewed counts.")] = "none"
    seed: Annotated[int, typer.Option(help="Seeds the folds and the networks.")] = 0
    device: Annotated[Device, typer.Option(help="Where networks train.")] = "auto"

    def model_choices(self) -> tuple[ModelChoice, ...]:
        entries = list(dict.fromkeys(find_model(name) for name in self.model or [DEFAULT]))
        given: dict[str, dict[str, str]] = {entry.name: {} for entry in entries}
        for assignment in self.settings or ():
            path, equals, value = assignment.partition("=")
            owner, _, key = path.strip().rpartition(".")
            key = key.replace("-", "_")
            if not equals or (owner and find_model(owner) not in entries):
                raise InputError(f"--set {quoted(assignment)} is not KEY=VALUE, or MODEL.KEY=VALUE for a chosen model.")
            having = [entry for entry in entries if key in entry.complete({})]
            for entry in [find_model(owner)] if owner else having or entries:
                given[entry.name][key] = value
        return tuple(ModelChoice(entry.name, entry.complete(given[entry.name])) for entry in entries)

    def spec(self, reading: Reading, files: FilesInMemory) -> PredictionSpec:
        models, rules = self.model_choices(), MarkerRules(self.min_maf, self.max_missing, self.impute)
        seasons = SeasonRules(self.window, self.season_days, self.base_temperature, self.heat_temperature)
        data = reading.data(files, **{kind: getattr(self, kind) for kind in KINDS})
        data = replace(data.with_traits([*self.trait, *(self.helper or ())]), markers=rules, seasons=seasons)
        sites = [
            files.site_table(kind, entry) for kind in SITE_READERS for entry in getattr(data, kind) if reading.columns
        ]
        reading.check_columns([files.phenotypes(entry) for entry in data.phenotypes], sites=sites)
        data = settled(data, files, notes := list[str]())
        show_notes(notes)
        families = tuple(self.train_family) if self.train_family else None
        lower = tuple(self.lower_is_better or ())
        spec = PredictionSpec(data, tuple(self.trait), models, lower, families, seed=self.seed, device=self.device)
        spec = replace(spec, use_design=not self.no_design, helpers=tuple(self.helper or ()))
        return replace(spec, adjustments=self._adjustments(data, files))

    def _adjustments(self, data: DataSpec, files: FilesInMemory) -> dict[str, Adjustment]:
        """By trait, as the files spell it. Helper traits are screened like the others, but not transformed."""
        if not self.keep and not self.keep_all and self.transform == "none":
            return {}
        screening = Keeping(self.keep, self.keep_all).applied_to(Adjustment(), data, files)
        phenotypes = load_dataset(data.records_only, files).phenotypes
        adjustments = {phenotypes.find_trait(name): screening for name in self.helper or ()}
        for name in self.trait:
            adjustments[phenotypes.find_trait(name)] = replace(screening, transformation=self.transform)
        return adjustments

    def run(
        self, spec: PredictionSpec, files: FilesInMemory, where: Where, written: list[str], also_read: list[Path]
    ) -> Outcome:
        given = [path for kind in KINDS for path in getattr(self, kind) or ()]
        check_folder(self.out, [f"{name}.csv" for name in (*written, "set_aside")], [*given, *also_read])
        workers = Workers.chosen(where.workers, where.scheduler)
        with progress_bar() as bar:
            outcome = run_prediction(spec, files, bar, workers)
        write_outcome(outcome, self.out)
        return outcome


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
