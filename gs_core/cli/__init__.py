"""The `winnow` command."""

import codecs
import io
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from gs_core import __version__
from gs_core.cli.dashboard import LOOPBACK, Serving, serve
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

if TYPE_CHECKING:
    from gs_core.features.registry import Command, CommandGroup


class LateCommands(TyperGroup):
    """The group of commands, imported only when one is asked for, so that the dashboard does not wait for them."""

    def list_commands(self, ctx: Any) -> list[str]:
        """Name the commands."""
        from gs_core.features.registry import commands

        return [name for name, _ in commands()]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        """Find a command by its name, without importing those after it, or give None."""
        from gs_core.features.registry import commands

        for name, command in commands():
            self.commands[name] = _as_command(command)
            if name == cmd_name:
                return self.commands[cmd_name]
        return None


@cache
def _as_command(command: "Command | CommandGroup") -> Any:
    if not callable(command):
        group = typer.Typer(name=command.name, help=command.help, add_completion=False, rich_markup_mode=None)
        for function in command.commands:
            group.command()(function)
        return typer.main.get_group(group)
    single = typer.Typer(add_completion=False, rich_markup_mode=None)
    single.command()(command)
    return typer.main.get_command(single)


app = typer.Typer(cls=LateCommands, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def winnow(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The dashboard's port.")] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")] = False,
    address: Annotated[str, typer.Option(help="The address to listen on, such as 0.0.0.0 for all.")] = LOOPBACK,
    url: Annotated[str | None, typer.Option(help="For a team: the address that visitors type.")] = None,
    sign_in: Annotated[Path | None, typer.Option(help="For a team: a TOML file of OIDC settings.")] = None,
    trusted_network: Annotated[bool, typer.Option("--trusted-network", help="Serve a team without sign-in.")] = False,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="For a team: a host that data may be fetched from; may repeat.")
    ] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Genomic selection for plant breeders. Without a command, starts the dashboard."""
    if version:
        print(__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        serving = Serving(address, url, sign_in, trusted_network, tuple(allow_host or ()))
        serve(port, serving, open_browser=not no_browser)
    else:
        from gs_core.methods.devices.threads import within_quota

        context.with_resource(within_quota())


def _print_any_text() -> None:
    """Switch the output to UTF-8, since a pipe or a file on Windows gets a code page that lacks most signs."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and codecs.lookup(stream.encoding).name != "utf-8":
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. Bad input ends it with a message and status 2."""
    _print_any_text()
    try:
        app(arguments, prog_name="winnow")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        fault = Message(
            "output.cannot_write", path=error.filename or Message("output.unnamed"), cause=error.strerror or error
        )
        print(f"Error: {fault}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        sys.exit(f"Error: {Message('memory.ran_out')}")
