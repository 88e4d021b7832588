"""What a data set's files settle for each other, and what is kept from one file for the next."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from gs_core.domain.errors import InputError
from gs_core.domain.labels import find_column, keyword
from gs_core.domain.messages import Message
from gs_core.domain.questions import EntryTypeQuestion, Question, RoleQuestion, TraitQuestion, refuse_open
from gs_core.features.data.dataset import lines_named
from gs_core.features.data.files import DataSpec, FileRef, Files, PhenotypeFile
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.phenotypes.reading import PhenotypeReading
from gs_core.ingest.phenotypes.records import open_questions
from gs_core.ingest.phenotypes.same_traits import are_at_one_level
from gs_core.ingest.tables.roles import SINGLE_ROLES, Role, having
from gs_core.ingest.tables.structure import matching_column


def settled(spec: DataSpec, files: Files, notes: list[Message]) -> DataSpec:
    """Settle a spec for a program, which cannot be asked: match the lines, and refuse an open question."""
    spec = with_matching_lines(spec, files, notes)
    readings = [files.phenotypes(entry) for entry in spec.phenotypes]
    named_traits = [trait for entry in spec.phenotypes for trait in having(entry.options.roles, "trait")]
    questions = open_questions(readings)
    # Any trait may be an input of a formula.
    refuse_open([question for question in questions if spec.derived or _concerns(question, named_traits)])
    refuse_unknown_checks(spec, files, readings)
    return spec


def refuse_unknown_checks(spec: DataSpec, files: Files, readings: list[PhenotypeReading]) -> None:
    """Refuse a check whose name is in none of the phenotypes' `readings`, and in no other file."""
    if not spec.checks:
        return
    known = _known_lines(spec, files, readings, 0) | lines_named(readings).lines
    unknown = [name for name in spec.checks if name not in known]
    if unknown:
        raise InputError(Message("checks.unknown", count=len(unknown), names=unknown))


def _concerns(question: Question, traits: list[str]) -> bool:
    """Whether a question bears on these traits. One about two other traits does not."""
    if isinstance(question, TraitQuestion):
        return any(find_column(trait, [question.trait, question.column]) for trait in traits)
    return True


def with_matching_lines(spec: DataSpec, files: Files, notes: list[Message]) -> DataSpec:
    """Move a proposed role of line names to the column that holds the names of the data set's other files."""
    readings = [files.phenotypes(entry) for entry in spec.phenotypes]
    entries = list(spec.phenotypes)
    for at, reading in enumerate(readings):
        roles = reading.options.roles
        is_chosen = any(find_column(name, list(reading.roles)) for name in having(roles, "line"))
        if is_chosen or reading.returned or "line" not in reading.roles.values():
            continue
        column = matching_column(reading.cells, reading.roles, _known_lines(spec, files, readings, at))
        if column and not find_column(column, list(roles)):
            changed: dict[str, Role] = {reading.line_column: "ignore", column: "line"}
            entries[at] = replace(entries[at], options=replace(reading.options, roles=roles | changed))
            notes.append(
                Message("roles.lines_by_other_files", file=reading.file, column=column, proposed=reading.line_column)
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
    """Write every role and entry type into the spec, so that no later proposal changes confirmed data."""
    entries = []
    for entry in spec.phenotypes:
        reading = files.phenotypes(entry)
        if entry.options.roles.keys() != reading.roles.keys():
            entry = replace(entry, options=replace(entry.options, roles=reading.roles))
        if entry.options.checks is None:
            entry = replace(entry, options=replace(entry.options, entry_types=reading.entry_types))
        entries.append(entry)
    return replace(spec, phenotypes=tuple(entries))


def inherited_options(
    earlier: Sequence[PhenotypeFile], file: FileRef, files: Files, books: tuple[FileRef, ...] = ()
) -> PhenotypeOptions:
    """Carry what the user said of earlier phenotype files over to a new file. The latest choice prevails."""
    readings = []
    options = PhenotypeOptions()
    for entry in earlier:
        reading = _reading_if_any(entry, files)
        if reading:
            readings.append(reading)
            roles = _decided_roles(entry, reading, files)
            taken = roles.values() & SINGLE_ROLES.keys()
            options = PhenotypeOptions(
                roles={column: role for column, role in options.roles.items() if role not in taken} | roles,
                classes=options.classes | entry.options.classes,
                year=entry.options.year or None,
                location=entry.options.location or None,
            )
    new = _reading_if_any(PhenotypeFile(file, options, books), files) if readings else None
    if new:
        for reading in readings:
            options = _with_meanings(options, reading, new)
    return options


def _reading_if_any(entry: PhenotypeFile, files: Files) -> PhenotypeReading | None:
    """Read a phenotype file, or give None if it cannot be read."""
    try:
        return files.phenotypes(entry)
    except InputError:
        return None


def _decided_roles(entry: PhenotypeFile, reading: PhenotypeReading, files: Files) -> dict[str, Role]:
    """The roles that the user changed or was asked for. The others are proposed afresh, from the next file's values."""
    proposal = _reading_if_any(replace(entry, options=replace(entry.options, roles={})), files)
    if proposal is None:
        return {column: role for column, role in reading.roles.items() if role not in ("ignore", "trait")}
    answered = {question.column for question in proposal.questions if isinstance(question, RoleQuestion)}
    answered -= {question.column for question in reading.questions if isinstance(question, RoleQuestion)}
    return {
        column: role for column, role in reading.roles.items() if column in answered or role != proposal.roles[column]
    }


def _with_meanings(options: PhenotypeOptions, old: PhenotypeReading, new: PhenotypeReading) -> PhenotypeOptions:
    """Add what an old file's entry types, joined traits and columns of environments mean, where the new is like it."""
    old_types, new_types = ([keyword(column) for column in having(file.roles, "entry-type")] for file in (old, new))
    if old_types == new_types:
        unclear = {question.value for question in old.questions if isinstance(question, EntryTypeQuestion)}
        meanings = {value: kind for value, kind in old.entry_types.items() if value not in unclear}
        options = replace(options, entry_types=options.entry_types | meanings)
    for column, join in old.options.same_traits.items():
        has_both = join.trait != column and join.trait in new.values
        if column in old.values and column in new.values and not has_both and are_at_one_level(old, new, column):
            options = replace(options, same_traits=options.same_traits | {column: join})
    if old.options.one_trait and new.values.columns.isin(having(old.roles, "trait")).mean() >= 0.5:
        options = replace(options, one_trait=old.options.one_trait)
    return options
