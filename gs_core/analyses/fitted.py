"""Fitted models as a folder of JSON and safetensors, which holds nothing that can run."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gs_core.catalogue import find_model
from gs_core.data.errors import InputError
from gs_core.models.contract import Model, State

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class FittedModel:
    name: str
    settings: dict[str, float]
    trait: str
    lower_is_better: bool
    state: State

    def restore(self) -> Model:
        model = find_model(self.name).build(self.settings)
        model.restore(self.state)
        return model


def save_models(models: Sequence[FittedModel], folder: Path) -> None:
    from safetensors.numpy import save

    folder.mkdir(parents=True, exist_ok=True)
    fits = []
    for at, model in enumerate(models):
        arrays = {name: np.ascontiguousarray(array) for name, array in model.state.arrays.items()}
        (folder / f"fit-{at}.safetensors").write_bytes(save(arrays))
        about = {"model": model.name, "settings": model.settings, "trait": model.trait}
        fits.append({**about, "lower_is_better": model.lower_is_better, "facts": model.state.facts})
    (folder / "model.json").write_text(json.dumps({"format": FORMAT_VERSION, "fits": fits}), encoding="utf-8")


def load_models(folder: Path) -> list[FittedModel]:
    from safetensors.numpy import load

    stored = json.loads((folder / "model.json").read_text(encoding="utf-8"))
    if stored["format"] > FORMAT_VERSION:
        raise InputError(f"{folder}: the model was saved by a newer Winnow. Upgrade to open it.")
    models = []
    for at, fit in enumerate(stored["fits"]):
        state = State(fit["facts"], load((folder / f"fit-{at}.safetensors").read_bytes()))
        models.append(FittedModel(fit["model"], fit["settings"], fit["trait"], fit["lower_is_better"], state))
    return models
