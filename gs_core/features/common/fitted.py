"""Fitted models as a folder of JSON and safetensors, which holds nothing that can run."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.features.common.reference import Reference
from gs_core.methods.catalogue import find_model
from gs_core.methods.composite.predictors import OnPredictors, Predictors
from gs_core.methods.models.contract import Model, State

# Format 2 adds the line values of the models that are refitted on loading, and Auto's moves from the default model.
FORMAT_VERSION = 2


@dataclass(frozen=True, eq=False)
class FittedModel:
    """The fits of one run share their `reference`, which a model without markers lacks.

    `unmarked` are the lines whose records it learned from without their markers.
    """

    name: str
    settings: dict[str, float]
    trait: str
    lower_is_better: bool
    state: State
    reference: Reference | None = None
    unmarked: tuple[str, ...] = ()

    def restore(self) -> Model:
        model = find_model(self.name).build(self.settings)
        model = OnPredictors(model, Predictors()) if "coding" in self.state.facts else model
        model.restore(self.state)
        return model


def save_models(models: Sequence[FittedModel], folder: Path) -> None:
    from safetensors.numpy import save

    def facts_of(state: State, name: str) -> dict:
        arrays = {name: np.ascontiguousarray(array) for name, array in state.arrays.items()}
        (folder / f"{name}.safetensors").write_bytes(save(arrays))
        return state.facts

    folder.mkdir(parents=True, exist_ok=True)
    fits = []
    for at, model in enumerate(models):
        about = {"model": model.name, "settings": model.settings, "trait": model.trait, "unmarked": model.unmarked}
        fits.append({**about, "lower_is_better": model.lower_is_better, "facts": facts_of(model.state, f"fit-{at}")})
    reference = models[0].reference and facts_of(models[0].reference.state(), "reference")
    stored = {"format": FORMAT_VERSION, "fits": fits, "reference": reference}
    (folder / "model.json").write_text(json.dumps(stored), encoding="utf-8")


def model_files(folder: Path) -> dict[str, bytes]:
    if not (folder / "model.json").is_file():
        raise InputError(f"{folder} holds no model. Give the folder model that winnow predict wrote (--fitted).")
    return {path.name: path.read_bytes() for path in (folder / "model.json", *sorted(folder.glob("*.safetensors")))}


def load_models(files: Mapping[str, bytes]) -> list[FittedModel]:
    from safetensors import SafetensorError
    from safetensors.numpy import load

    try:
        stored = json.loads(files["model.json"])
        if stored["format"] <= FORMAT_VERSION:
            facts = stored.get("reference")
            reference = facts and Reference.restore(State(facts, load(files["reference.safetensors"])))
            models = []
            for at, fit in enumerate(stored["fits"]):
                state = State(fit["facts"], load(files[f"fit-{at}.safetensors"]))
                about = fit["model"], fit["settings"], fit["trait"], fit["lower_is_better"]
                models.append(FittedModel(*about, state, reference, tuple(fit.get("unmarked", ()))))
            return models
    except (KeyError, TypeError, ValueError, SafetensorError) as error:
        raise InputError(
            "The saved model is damaged or incomplete. Copy its whole folder, or train it again."
        ) from error
    raise InputError("The model was saved by a newer Winnow. Upgrade to open it.")
