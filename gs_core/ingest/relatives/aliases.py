"""A table of accepted aliases, and what such a table may hold."""

from collections.abc import Iterable

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.source import Source
from gs_core.ingest.tables.roled_table import IGNORE, Layout, SiteOptions, SiteTable

ALIASES = Layout(
    {"alias": ("alias", "synonym", "sinonimo", "oldname"), "line": (*names.LINE, "newname")},
    IGNORE,
    lambda cells: False,
)


def read_aliases(source: Source, options: SiteOptions) -> list[tuple[str, str]]:
    """Read the pairs of alias and line from a table."""
    file = SiteTable(source, options, ALIASES)
    return list(zip(file.labels(file.require("alias")), file.labels(file.require("line")), strict=True))


def resolved_aliases(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Map each alias straight to the name that its line goes by. Circles and double meanings are refused."""
    given: dict[str, str] = {}
    for alias, line in pairs:
        if not alias or not line or alias == line:
            continue
        if given.setdefault(alias, line) != line:
            raise InputError(Message("aliases.two_lines", alias=alias, other_line=given[alias], line=line))
    found = {}
    for alias in given:
        passed = set()
        line = alias
        while line in given:
            if line in passed:
                raise InputError(Message("aliases.circle", alias=alias))
            passed.add(line)
            line = given[line]
        found[alias] = line
    return found
