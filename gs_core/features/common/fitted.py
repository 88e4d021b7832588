"""Fitted models as a folder of JSON and safetensors, which holds nothing that can run."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.traits import Target
from gs_core.features.common.reference import Reference
from gs_core.features.common.versions import library_versions
from gs_core.methods.catalogue import ModelKey, find_model
from gs_core.methods.catalogue.entry import as_members
from gs_core.methods.catalogue.settings import Settings
from gs_core.methods.composite.blends import Blend
from gs_core.methods.composite.predictors import OnPredictors, Predictors
from gs_core.methods.models.contract import Model, State
from gs_core.migrations.saved_models import converted_fit

FORMAT_VERSION = 2


@dataclass(frozen=True, eq=False)
class FittedModel:
    """One model's fit to one trait, in a form that can be saved.

    The fits of one run share their `reference`, which a model without markers lacks. `unmarked` are the lines whose
    records it was trained on without their markers. `libraries` has the versions that it was fitted with, and is empty
    for format 1.
    """

    name: str
    settings: Settings
    trait: str
    lower_is_better: bool
    state: State
    reference: Reference | None = None
    unmarked: tuple[str, ...] = ()
    optimum: float | None = None
    libraries: dict[str, str] = field(default_factory=library_versions)

    @property
    def target(self) -> Target:
        """What is wanted of the trait, on the scale of the predictions."""
        return Target.of(lower_is_better=self.lower_is_better, optimum=self.optimum)

    @property
    def is_on_other_predictors(self) -> bool:
        """Whether it was fitted to tag SNPs or haplotypes, so that its state says how to code them from SNPs."""
        return "coding" in self.state.facts

    def notes_on_libraries(self) -> list[Message]:
        """Say so if restoring fits the model, or a member of it, again with another version of a library."""
        names = self.state.facts.get("members", [self.name]) if find_model(self.name).members else [self.name]
        used = {library for name in names for library in find_model(name).build().refitted_with}
        installed = library_versions()
        return [
            Message(
                "saved_model.other_library",
                model=ModelKey.from_label(self.name).name_message,
                library=name,
                then=then,
                now=installed[name],
            )
            for name, then in self.libraries.items()
            if name in used and installed.get(name, then) != then
        ]

    def restore(self) -> Model:
        """Rebuild the model, ready to predict.

        A fit with the fact `blend_of` is the weighted mean of the models named there, whatever its own name.
        """
        model = find_model(self.name).build(self.settings)
        if "blend_of" in self.state.facts:
            model = Blend(members=as_members(tuple(map(find_model, self.state.facts["blend_of"]))))
        if self.is_on_other_predictors:
            model = OnPredictors(model, Predictors())
        model.restore(self.state)
        if "blend_of" in self.state.facts and isinstance(model, Blend) and len(model.fitted) == 1:
            # A lone model has reliabilities, which a blend has not.
            return next(iter(model.fitted.values()))
        return model


def save_models(models: Sequence[FittedModel], folder: Path) -> None:
    """Write the fits of one run: `model.json`, and a safetensors file for each fit and for their reference."""
    folder.mkdir(parents=True, exist_ok=True)
    fits = []
    for number, model in enumerate(models):
        _save_arrays(model.state, folder / f"fit-{number}.safetensors")
        fits.append(
            {
                "model": model.name,
                "settings": model.settings,
                "trait": model.trait,
                "unmarked": model.unmarked,
                "lower_is_better": model.lower_is_better,
                "optimum": model.optimum,
                "libraries": model.libraries,
                "facts": model.state.facts,
            }
        )
    reference_facts = None
    if models[0].reference:
        state = models[0].reference.state()
        _save_arrays(state, folder / "reference.safetensors")
        reference_facts = state.facts
    stored = {"format": FORMAT_VERSION, "fits": fits, "reference": reference_facts}
    (folder / "model.json").write_text(json.dumps(stored), encoding="utf-8")


def model_files(folder: Path) -> dict[str, bytes]:
    """Read the files of a saved model's folder, by name."""
    if not (folder / "model.json").is_file():
        raise InputError(Message("saved_model.absent", folder=folder))
    paths = [folder / "model.json", *sorted(folder.glob("*.safetensors"))]
    return {path.name: path.read_bytes() for path in paths}


def load_models(files: Mapping[str, bytes]) -> list[FittedModel]:
    """Load fits from the files that `save_models` wrote. Raises an InputError if they are damaged or too new."""
    from safetensors import SafetensorError

    try:
        stored = json.loads(files["model.json"])
        if stored["format"] <= FORMAT_VERSION:
            return _fits_in(stored, files)
    except (KeyError, TypeError, ValueError, SafetensorError) as error:
        raise InputError(Message("saved_model.damaged")) from error
    raise InputError(Message("saved_model.newer"))


def _save_arrays(state: State, path: Path) -> None:
    from safetensors.numpy import save

    path.write_bytes(save({name: np.ascontiguousarray(array) for name, array in state.arrays.items()}))


def _fits_in(stored: dict, files: Mapping[str, bytes]) -> list[FittedModel]:
    """Join the contents of `model.json` to the arrays in the other files."""
    from safetensors.numpy import load

    reference = None
    if stored.get("reference"):
        reference = Reference.restore(State(stored["reference"], load(files["reference.safetensors"])))
    models = []
    for number, stored_fit in enumerate(stored["fits"]):
        arrays = load(files[f"fit-{number}.safetensors"])
        fit = converted_fit(stored_fit, arrays, stored["format"])
        models.append(
            FittedModel(
                name=fit["model"],
                settings=fit["settings"],
                trait=fit["trait"],
                lower_is_better=fit["lower_is_better"],
                state=State(fit["facts"], arrays),
                reference=reference,
                unmarked=tuple(fit["unmarked"]),
                optimum=fit.get("optimum"),
                libraries=dict(fit.get("libraries", {})),
            )
        )
    return models
