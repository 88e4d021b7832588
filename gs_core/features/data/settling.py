"""What a data set's files settle for each other, and what is kept from one file for the next."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from gs_core.domain.errors import InputError, quoted
from gs_core.domain.labels import find_column
from gs_core.domain.questions import EntryTypeQuestion, Question, RoleQuestion, refuse_open
from gs_core.features.data.dataset import lines_named
from gs_core.features.data.files import DataSpec, Files, PhenotypeFile
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.phenotypes.reading import PhenotypeReading
from gs_core.ingest.phenotypes.records import join_phenotypes
from gs_core.ingest.tables.roles import Role, having
from gs_core.ingest.tables.structure import matching_column


def settled(spec: DataSpec, files: Files, notes: list[str]) -> DataSpec:
    """The spec for a program, which cannot be asked: the lines are matched, and an open question is refused."""
    spec = with_matching_lines(spec, files, notes)
    readings = [files.phenotypes(entry) for entry in spec.phenotypes]
    refuse_open(open_questions(readings))
    return spec


def open_questions(readings: list[PhenotypeReading]) -> tuple[Question, ...]:
    """Those of each file, and those that the files raise together."""
    if len(readings) > 1:
        return join_phenotypes(readings, {})[0].questions
    return tuple(question for reading in readings for question in reading.questions)


def with_matching_lines(spec: DataSpec, files: Files, notes: list[str]) -> DataSpec:
    """Move a proposed role of line names to the column that holds the names of the data set's other files."""
    readings = [files.phenotypes(entry) for entry in spec.phenotypes]
    entries = list(spec.phenotypes)
    for at, reading in enumerate(readings):
        roles = reading.options.roles
        is_chosen = any(find_column(name, list(reading.roles)) for name in having(roles, "line"))
        if is_chosen or "line" not in reading.roles.values():
            continue
        column = matching_column(reading.cells, reading.roles, _known_lines(spec, files, readings, at))
        if column and not find_column(column, list(roles)):
            changed: dict[str, Role] = {reading.line_column: "ignore", column: "line"}
            entries[at] = PhenotypeFile(entries[at].file, replace(reading.options, roles=roles | changed))
            notes.append(
                f"{reading.file}: the column {quoted(column)} was taken for the line names, and not "
                f"{quoted(reading.line_column)}, since it has the names that the other files have."
            )
    return replace(spec, phenotypes=tuple(entries))


def _known_lines(spec: DataSpec, files: Files, readings: list[PhenotypeReading], at: int) -> set[str]:
    """The lines of the genotypes, pedigrees and relationships or, with none of those, of the earlier phenotypes."""
    known: set[str] = set()
    for entry in spec.genotypes:
        # Genotypes that cannot be read are reported when they are needed.
        with suppress(InputError):
            known.update(files.genotypes(entry, lines_named(readings)).genotypes.lines)
    for kind in ("pedigree", "relationship"):
        for table in getattr(spec, kind):
            known.update(files.site_table(kind, table).rows.index)
    known = known or {line for reading in readings[:at] for line in reading.rows["line"].unique()}
    return known | set(spec.aliases) | set(spec.aliases.values())


def spelled_out(spec: DataSpec, files: Files) -> DataSpec:
    """The spec with every role and entry type written down, so that no later proposal changes confirmed data."""
    entries = []
    for entry in spec.phenotypes:
        reading = files.phenotypes(entry)
        if entry.options.roles.keys() != reading.roles.keys():
            entry = replace(entry, options=replace(entry.options, roles=reading.roles))
        if entry.options.checks is None:
            entry = replace(entry, options=replace(entry.options, entry_types=reading.entry_types))
        entries.append(entry)
    return replace(spec, phenotypes=tuple(entries))


def inherited_options(earlier: Sequence[PhenotypeFile], files: Files) -> PhenotypeOptions:
    """The roles and meanings of a project's phenotype files, for its next one. A later file overrules an earlier."""
    options = PhenotypeOptions()
    for entry in earlier:
        with suppress(InputError):
            reading = files.phenotypes(entry)
            roles = _roles_worth_keeping(entry, reading, files)
            taken = set(roles.values()) - {"environment", "trait", "standard-error", "ignore"}
            earlier_roles = {column: role for column, role in options.roles.items() if role not in taken}
            unclear = {question.value for question in reading.questions if isinstance(question, EntryTypeQuestion)}
            meanings = {value: kind for value, kind in reading.entry_types.items() if value not in unclear}
            options = PhenotypeOptions(
                roles=earlier_roles | roles,
                entry_types=options.entry_types | meanings,
                classes=options.classes | entry.options.classes,
                same_traits=options.same_traits | entry.options.same_traits,
                year=entry.options.year or None,
                location=entry.options.location or None,
            )
    return options


def _roles_worth_keeping(entry: PhenotypeFile, reading: PhenotypeReading, files: Files) -> dict[str, Role]:
    """Leave out the columns that were unused or traits merely by default: they may matter in the next file."""
    try:
        proposal = files.phenotypes(replace(entry, options=replace(entry.options, roles={})))
    except InputError:
        proposal = reading
    asked = {question.column for question in proposal.questions}
    unanswered = {question.column for question in reading.questions if isinstance(question, RoleQuestion)}
    return {
        column: role
        for column, role in reading.roles.items()
        if column not in unanswered
        and (role not in ("ignore", "trait") or column in asked or role != proposal.roles[column])
    }
