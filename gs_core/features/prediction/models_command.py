"""`winnow models`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from gs_core.methods.catalogue import ENTRIES

SHOWN = ("name", "title", "description", "paper", "needs", "abilities", "settings")


def models(as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False) -> None:
    """List the models and their settings."""
    if as_json:
        print(json.dumps([{key: asdict(entry)[key] for key in SHOWN} for entry in ENTRIES], indent=2))
        return
    for entry in ENTRIES:
        print(f"{entry.name}: {entry.title}\n  {entry.description}\n  {entry.paper}")
        for setting in entry.settings:
            print(f"    {setting.name}={'|'.join(setting.choices) or setting.shown(setting.default)}  {setting.help}")
