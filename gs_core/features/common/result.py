"""What an analysis hands back: a typed summary, and tables with declared columns."""

import dataclasses
import typing
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json
from gs_core.features.common.encoded import EncodedResult, encode_summary
from gs_core.features.common.fitted import FittedModel
from gs_core.features.common.versions import software_versions


class Columns:
    """Declares a field of a result as a table that has these columns, as in `Annotated[pd.DataFrame, Columns("line")]`.

    A table may have further columns that depend on the data. A `working` table serves only later analyses: a project
    stores it, and no command writes it.
    """

    def __init__(self, *names: str, working: bool = False) -> None:
        self.names = names
        self.working = working


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The numbers and notes of a result. A subclass adds its `spec`.

    Its fields are the keys of `summary.json`, which commands write and projects store. So a field is never renamed,
    and a new one needs a default. One that is None by default is left out of the file while it is None.
    """

    notes: tuple[Message, ...] = ()
    versions: dict[str, str] = field(default_factory=software_versions)


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """The base class of every analysis's result: a summary, tables and fitted models.

    A subclass narrows `summary`, and adds a field for each table, which is None by default if a run may lack it.

    `models` are the fits to save. A result that is read from a project comes without them, since they are large.
    """

    summary: Summary
    models: tuple[FittedModel, ...] = ()

    def __post_init__(self) -> None:
        for name, columns in self._declared().items():
            table = getattr(self, name)
            if table is None:
                continue
            absent = [column for column in columns.names if column not in table]
            if absent:
                raise ValueError(f"the table {name} of {type(self).__name__} lacks the columns {absent}")

    @property
    def notes(self) -> list[Message]:
        """The notes to show to the user."""
        return list(self.summary.notes)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables for the user, by name."""
        return self._tables(working=False)

    def encoded(self) -> EncodedResult:
        """Turn the result into the form in which it is written to files."""
        return EncodedResult(self.tables, encode_summary(self.summary), self.models, self._tables(working=True))

    @classmethod
    def decoded(cls, stored: EncodedResult) -> Self:
        """Rebuild a result from what `encoded` gave. Tables that the class does not declare are ignored."""
        summary = from_json(typing.get_type_hints(cls)["summary"], stored.summary_json)
        tables: dict[str, Any] = {name: table for name, table in stored.all_tables.items() if name in cls._declared()}
        return cls(summary=summary, models=stored.models, **tables)

    def _tables(self, *, working: bool) -> dict[str, pd.DataFrame]:
        names = [name for name, columns in self._declared().items() if columns.working == working]
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    @classmethod
    def _declared(cls) -> dict[str, Columns]:
        """Map the name of each table field to the `Columns` in its annotation."""
        declared = {}
        for result_field in dataclasses.fields(cls):
            for annotation in getattr(result_field.type, "__metadata__", ()):
                if isinstance(annotation, Columns):
                    declared[result_field.name] = annotation
        return declared
