"""A table of accepted aliases, and what such a table may hold."""

from collections.abc import Iterable

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.source import Source
from gs_core.ingest.tables.roled_table import IGNORE, Layout, SiteOptions, SiteTable

ALIASES = Layout(
    {"alias": ("alias", "synonym", "oldname"), "line": (*names.LINE, "newname")}, IGNORE, lambda cells: False
)


def read_aliases(source: Source, options: SiteOptions) -> list[tuple[str, str]]:
    file = SiteTable(source, options, ALIASES)
    return list(zip(file.labels(file.require("alias")), file.labels(file.require("line")), strict=True))


def resolved_aliases(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From each alias straight to the name that its line goes by."""
    given: dict[str, str] = {}
    for alias, line in pairs:
        if alias and line and alias != line and given.setdefault(alias, line) != line:
            raise InputError(Message("aliases.two_lines", alias=alias, other_line=given[alias], line=line))
    found = {}
    for alias in given:
        passed, line = set(), alias
        while line in given:
            if line in passed:
                raise InputError(Message("aliases.circle", alias=alias))
            passed.add(line)
            line = given[line]
        found[alias] = line
    return found
