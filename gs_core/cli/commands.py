"""The commands of `winnow`, in the order of its help."""

import typer

from gs_core.cli import crosses, inspect, markers, models, prediction, score, trials

commands = typer.Typer(add_completion=False, rich_markup_mode=None)
for command in (
    models.models,
    inspect.inspect,
    prediction.predict,
    score.score,
    prediction.validate,
    trials.trial,
    trials.families,
    crosses.crosses,
    markers.blocks,
    markers.gwas,
):
    commands.command()(command)
