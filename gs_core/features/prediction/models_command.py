"""`winnow models`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from gs_core.methods.catalogue import ENTRIES

JSON_FIELDS = ("name", "title", "description", "paper", "needs", "abilities", "settings")


def models(as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False) -> None:
    """List the models and their settings."""
    if as_json:
        print(json.dumps([{key: asdict(entry)[key] for key in JSON_FIELDS} for entry in ENTRIES], indent=2))
        return
    for entry in ENTRIES:
        print(f"{entry.name}: {entry.title}\n  {entry.description}\n  {entry.paper}")
        for setting in entry.settings:
            values = "|".join(setting.choices) if setting.choices else setting.shown(setting.default)
            print(f"    {setting.name}={values}  {setting.help}")
