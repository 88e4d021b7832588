"""The flags that say what to train on and how, for every command that fits a model to lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from gs_core.domain.context import Device
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.output import check_folder, progress_bar, show_notes, write_result
from gs_core.features.common.parallel.settings import Workers
from gs_core.features.data import KINDS, SITE_READERS, DataSpec, FilesInMemory, load_dataset, settled
from gs_core.features.data.flags import Reading, flag
from gs_core.features.data.screening_flags import Keeping
from gs_core.features.prediction.result import PredictionResult
from gs_core.features.prediction.run import run_prediction
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec
from gs_core.methods.catalogue import DEFAULT, find_model
from gs_core.methods.genetics.qc import Imputation, MarkerRules
from gs_core.methods.trials.corrections import Adjustment
from gs_core.methods.trials.transformation import Transformation
from gs_core.methods.weather.seasons import SeasonRules, Window


@dataclass(frozen=True)
class Where:
    """The flags that say where the fits run."""

    workers: Annotated[int | None, flag("Processes for the fits. [default: as many as pay]", metavar="N")] = None
    scheduler: Annotated[str | None, flag("A Dask scheduler to run the fits on.", metavar="ADDRESS")] = None


@dataclass(frozen=True)
class Training:
    """The flags that name the files, traits, models and filters, and the folder to write to."""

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
    optimum: Annotated[list[str] | None, flag("Rank by nearness to this value.", metavar="TRAIT=VALUE")] = None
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
        """Give the models of `--model`, with the settings of `--set`.

        A setting that names no model goes to every chosen model that has it.
        """
        entries = list(dict.fromkeys(find_model(name) for name in self.model or [DEFAULT]))
        given: dict[str, dict[str, str]] = {entry.name: {} for entry in entries}
        for assignment in self.settings or ():
            path, equals_sign, value = assignment.partition("=")
            model, _, key = path.strip().rpartition(".")
            key = key.replace("-", "_")
            if not equals_sign or (model and find_model(model) not in entries):
                raise InputError(Message("prediction.setting_malformed", text=assignment))
            if model:
                targets = [find_model(model)]
            else:
                # A key that no model has goes to all, so that `complete` refuses it below.
                targets = [entry for entry in entries if key in entry.complete({})] or entries
            for entry in targets:
                given[entry.name][key] = value
        return tuple(ModelChoice(entry.name, entry.complete(given[entry.name])) for entry in entries)

    def spec(self, reading: Reading, files: FilesInMemory) -> PredictionSpec:
        """Read the files into `files`, and make the spec that these flags describe."""
        models = self.model_choices()
        data = self._data(reading, files)
        return PredictionSpec(
            data=data,
            traits=tuple(self.trait),
            models=models,
            lower_is_better=tuple(self.lower_is_better or ()),
            optima=dict(map(_optimum, self.optimum or ())),
            train_families=tuple(self.train_family) if self.train_family else None,
            seed=self.seed,
            device=self.device,
            use_design=not self.no_design,
            adjustments=self._adjustments(data, files),
            helpers=tuple(self.helper or ()),
        )

    def _data(self, reading: Reading, files: FilesInMemory) -> DataSpec:
        """Read the files, check the columns that the user named, and print the notes on how they were read."""
        markers = MarkerRules(self.min_maf, self.max_missing, self.impute)
        seasons = SeasonRules(self.window, self.season_days, self.base_temperature, self.heat_temperature)
        data = reading.data(files, **{kind: getattr(self, kind) for kind in KINDS})
        data = replace(data.with_traits([*self.trait, *(self.helper or ())]), markers=markers, seasons=seasons)
        sites = []
        if reading.columns:
            sites = [files.site_table(kind, entry) for kind in SITE_READERS for entry in getattr(data, kind)]
        reading.check_columns([files.phenotypes(entry) for entry in data.phenotypes], sites=sites)
        notes: list[Message] = []
        data = settled(data, files, notes)
        show_notes(notes)
        return data

    def _adjustments(self, data: DataSpec, files: FilesInMemory) -> dict[str, Adjustment]:
        """Give each trait its screening and transformation. Helper traits are screened alike, but not transformed."""
        if not self.keep and not self.keep_all and self.transform == "none":
            return {}
        screening = Keeping(self.keep, self.keep_all).applied_to(Adjustment(), data, files)
        phenotypes = load_dataset(data.records_only, files).phenotypes
        adjustments = {phenotypes.find_trait(name): screening for name in self.helper or ()}
        for name in self.trait:
            adjustments[phenotypes.find_trait(name)] = replace(screening, transformation=self.transform)
        return adjustments

    def run(
        self, spec: PredictionSpec, files: FilesInMemory, where: Where, tables: Sequence[str], also_read: list[Path]
    ) -> PredictionResult:
        """Run a spec and write its result to `out`.

        The folder is checked first, so that none of the `tables` would overwrite an input or one of `also_read`.
        """
        inputs = [path for kind in KINDS for path in getattr(self, kind) or ()]
        check_folder(self.out, [f"{name}.csv" for name in tables], [*inputs, *also_read])
        workers = Workers.chosen(where.workers, where.scheduler)
        with progress_bar() as bar:
            result = run_prediction(spec, files, bar, workers)
        write_result(result, self.out)
        return result


def _optimum(typed: str) -> tuple[str, float]:
    """Read TRAIT=VALUE."""
    match = re.fullmatch(r"(.+)=\s*([-+]?[0-9]*\.?[0-9]+)\s*", typed)
    if not match:
        raise InputError(Message("flag.optimum_malformed", text=typed))
    return match[1].strip(), float(match[2])
