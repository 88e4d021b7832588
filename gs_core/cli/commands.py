"""The commands of `winnow`, gathered from the features."""

import typer

from gs_core.features import registry

commands = typer.Typer(add_completion=False, rich_markup_mode=None)
for command in registry.commands():
    commands.command()(command)
