"""Typed settings, and choices by name in all that is stored."""

import json

import pytest

from gs_core.domain.plain import from_json, to_json
from gs_core.features.common.fitted import FittedModel, load_models, model_files, save_models
from gs_core.features.prediction import ModelChoice
from gs_core.methods.catalogue import CATALOGUE, ENTRIES
from gs_core.methods.catalogue.settings import Choice, RealNumber, WholeNumber
from gs_core.methods.models.contract import State
from gs_core.migrations.format_1 import CHOICES, converted
from tests.refusals import refused

MLP = CATALOGUE["mlp"]
SETTINGS = [setting for entry in ENTRIES for setting in entry.settings]


def test_every_default_is_allowed_and_has_the_type_of_its_setting():
    types = {WholeNumber: int, RealNumber: float, Choice: str}
    for setting in SETTINGS:
        assert type(setting.default) is types[type(setting)], setting
        assert setting.check(setting.default, "model") == setting.default


@pytest.mark.parametrize(
    ("name", "given", "value"),
    [("encoding", " One-Hot", "one-hot"), ("encoding", "2", "frequency"), ("layers", "3.0", 3), ("dropout", "0", 0.0)],
)
def test_text_is_read_as_the_type_of_its_setting(name, given, value):
    found = MLP.complete({name: given})[name]
    assert found == value and type(found) is type(value)


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("encoding", "3", "model.setting_not_a_choice"),
        ("poisson", "maybe", "model.setting_not_a_choice"),
        ("layers", 2.5, "model.setting_not_whole"),
        ("layers", "inf", "model.setting_not_whole"),
        ("dropout", "nan", "model.setting_out_of_range"),
    ],
)
def test_a_value_that_is_not_allowed_is_refused(name, given, message):
    with refused(message, model="mlp", setting=name, given=str(given)):
        MLP.complete({name: given})


def test_a_spec_stores_a_choice_by_name_and_keeps_each_type():
    text = to_json(ModelChoice("mlp", {"encoding": "one-hot", "layers": 2, "weight_decay": 1.0}))
    settings = from_json(ModelChoice, text).settings
    assert [(value, type(value)) for value in settings.values()] == [("one-hot", str), (2, int), (1.0, float)]


def test_the_catalogue_keeps_the_positions_of_format_1():
    choices = [setting for setting in SETTINGS if setting.name in CHOICES]
    assert {setting.name for setting in choices} == set(CHOICES)
    for setting in choices:
        assert setting.choices[: len(CHOICES[setting.name])] == CHOICES[setting.name]


def test_specs_and_summaries_of_format_1_get_the_names_of_their_choices():
    def summary(settings):
        return {
            "spec": {"models": [{"name": "mlp", "settings": settings}]},
            "fits": [{"model": "mlp", "settings": settings, "variances": {"inbred": 1}}],
        }

    stored = json.dumps(summary({"encoding": 2, "poisson": 0, "layers": 1}))
    assert json.loads(converted(stored)) == summary({"encoding": "frequency", "poisson": "no", "layers": 1})


def test_a_saved_model_of_format_1_gets_the_names_of_its_choices(tmp_path):
    by_position = {"encoding": 1, "poisson": 1, "layers": 1}
    save_models([FittedModel("mlp", by_position, "yield", False, State({}, {}))], tmp_path)
    files = model_files(tmp_path)
    files["model.json"] = json.dumps(json.loads(files["model.json"]) | {"format": 1}).encode()
    (loaded,) = load_models(files)
    assert loaded.settings == {"encoding": "one-hot", "poisson": "yes", "layers": 1}
