"""`winnow models`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from gs_core.methods.catalogue import ENTRIES
from gs_core.methods.catalogue.entry import ON_PLAIN_MEANS, Entry
from gs_core.methods.catalogue.settings import Choice, Setting, shown


def models(as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False) -> None:
    """List the models and their settings."""
    if as_json:
        print(json.dumps([_model_for_json(entry) for entry in ENTRIES], indent=2))
        return
    for entry in ENTRIES:
        print(f"{entry.name}: {entry.title}\n  {entry.description}\n  {entry.paper}")
        if lack := entry.known_lack():
            print(f"  {lack}")
        for setting in entry.settings:
            values = "|".join(setting.choices) if isinstance(setting, Choice) else shown(setting.default)
            print(f"    {setting.name}={values}  {setting.help}")


def _model_for_json(entry: Entry) -> dict[str, object]:
    return {
        "name": entry.name,
        "title": entry.title,
        "description": entry.description,
        "paper": entry.paper,
        "needs": entry.needs,
        # How a model is trained matters to the planning of a run, and is nothing that it offers a user.
        "abilities": [ability for ability in entry.abilities if ability != ON_PLAIN_MEANS],
        "settings": [_setting_for_json(setting) for setting in entry.settings],
    }


def _setting_for_json(setting: Setting) -> dict[str, object]:
    """Give every kind of setting the same keys. A choice's `low` and `high` are the positions that `--set` takes."""
    fields = asdict(setting) | {"kind": setting.kind}
    if isinstance(setting, Choice):
        return fields | {"low": 0, "high": len(setting.choices) - 1}
    return fields | {"choices": ()}
