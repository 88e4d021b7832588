"""`winnow inspect`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plain import to_json
from gs_core.domain.questions import refuse_open
from gs_core.features.common.output import refuse_overwriting, show_notes, write_table
from gs_core.features.common.wording import worded_json, worded_table
from gs_core.features.data.dataset import lines_named, load_dataset, samples_of, under_aliases
from gs_core.features.data.file_kinds import Kind, guess_kind
from gs_core.features.data.file_sorting import sorted_by_kind
from gs_core.features.data.files import DataSpec, FilesInMemory
from gs_core.features.data.flags import Reading, flag, with_flags
from gs_core.features.data.input_kinds import KINDS, SITE_READERS
from gs_core.features.data.inspection import (
    Description,
    describe_genotypes,
    describe_phenotypes,
    describe_table,
    tidy_phenotypes,
    tidy_table,
    trait_problems,
)
from gs_core.features.data.reconciling import Names, checked_parents, compare_names, nearly_identical
from gs_core.features.data.settling import with_matching_lines
from gs_core.ingest.archives import with_its_set
from gs_core.ingest.genotypes.joining import EVERY_LINE, FULLEST
from gs_core.ingest.genotypes.reading import Known
from gs_core.ingest.phenotypes.records import join_phenotypes, open_questions
from gs_core.ingest.phenotypes.same_traits import with_joined_traits
from gs_core.ingest.source import Source
from gs_core.methods.genetics.identity import MOST_PAIRS
from gs_core.methods.genetics.qc import marker_statistics


@with_flags(reading=Reading)
def inspect(
    *,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files of any kind.")],
    export: Annotated[Path | None, flag("Write the data as read, in one tidy table.", metavar="CSV")] = None,
    kind: Annotated[Kind | None, flag("The kind of data in the files. [default: detected]")] = None,
    suggest_aliases: Annotated[
        Path | None, flag("Write suggested matches of line names, for --aliases.", metavar="CSV")
    ] = None,
    check_markers: Annotated[bool, flag("Look for near-identical lines and wrong parents.", "--check-markers")] = False,
    reading: Reading,
) -> None:
    """Print, as JSON, what was read from each file."""
    refuse_overwriting(filter(None, (export, suggest_aliases)), [*files, *(reading.aliases or ())])
    reading = _for_either_kind(reading)
    notes: list[Message] = []
    store = FilesInMemory()
    sources = _with_kinds(files, kind, reading, notes)
    spec = with_matching_lines(reading.data_in(store, sources), store, notes)
    show_notes(notes)
    phenotypes = [store.phenotypes(entry) for entry in spec.phenotypes]
    tables = [(kind, store.site_table(kind, entry)) for kind in SITE_READERS for entry in getattr(spec, kind)]
    reading.check_columns(phenotypes, sites=[table for _, table in tables])
    known = lines_named(phenotypes)
    described: list[Description] = []
    described += [describe_genotypes(entry.file.name, store.genotypes(entry, known)) for entry in spec.genotypes]
    described += [describe_phenotypes(records) for records in phenotypes]
    described += [describe_table(table_kind, table) for table_kind, table in tables]
    order = [source.name for _, source in sources]
    described.sort(key=lambda description: order.index(description.file))
    report: dict[str, Any] = {"files": worded_json(to_json(described))}
    questions = open_questions(phenotypes)
    if questions:
        report["questions"] = list(map(str, questions))
    if export:
        refuse_open(questions)
    try:
        names = compare_names(spec, store)
    except InputError as error:
        if export or suggest_aliases or check_markers:
            raise
        report["not_joined"] = str(error)
    else:
        report |= _name_report(names, spec)
        if suggest_aliases:
            write_table(names.suggestions, suggest_aliases)
    if spec.derived:
        report["derived"] = _derived_report(spec, store)
    if check_markers and spec.genotypes:
        report |= _marker_report(spec, store, known)
    if export:
        write_table(_exported(spec, store, known), export, digits=7 if spec.genotypes else 15)
    print(json.dumps(report, indent=2))


def _for_either_kind(reading: Reading) -> Reading:
    """Let the flags for a sheet and a header row serve genotypes and phenotypes alike, as no file's kind is known."""
    sheets = reading.sheet or []
    if not sheets and reading.genotype_sheet:
        sheets = [reading.genotype_sheet]
    row = reading.header_row or reading.genotype_header_row
    return replace(
        reading, sheet=sheets, genotype_sheet=sheets[0] if sheets else None, header_row=row, genotype_header_row=row
    )


def _with_kinds(
    paths: list[Path], kind: Kind | None, reading: Reading, notes: list[Message]
) -> list[tuple[str, Source]]:
    """Give each distinct file with its kind: the one that the flags state or imply, or else the one that it seems."""
    given = {source.sha256: source for source in map(with_its_set, paths)}
    stated = kind or ("phenotypes" if reading.all_sheets else "")
    sources = []
    for file in given.values():
        for known_kind, source in sorted_by_kind([file], stated, notes):
            if known_kind:
                sources.append((known_kind, source))
            elif len(given) == 1 and reading.one_trait:
                sources.append(("phenotypes", source))
            else:
                sources.append((guess_kind(source, reading.table), source))
    return sources


def _rows(table: pd.DataFrame) -> list[dict]:
    """Convert a table to a list of rows that JSON can hold."""
    return json.loads(worded_table(table, "command line").to_json(orient="records"))


def _name_report(names: Names, spec: DataSpec) -> dict[str, Any]:
    """Report how the files' line names match, and which lines were genotyped twice."""
    report: dict[str, Any] = {}
    if names.genotyped and spec.phenotypes:
        both = len(names.genotyped & names.recorded)
        report["lines"] = {"genotyped": len(names.genotyped), "phenotyped": len(names.recorded), "both": both}
        report["without_genotype"] = names.without_genotype
        report["without_records"] = names.without_records
    if len(names.suggestions):
        report["suggested_matches"] = _rows(names.suggestions)
    if len(names.repeats):
        report["duplicate_samples"] = _rows(names.repeats[["line", "sample", "key", "calls", "concordance"]])
    return report


def _derived_report(spec: DataSpec, store: FilesInMemory) -> dict[str, Any]:
    """Report each derived trait's values, and how its formula was read. Refuse one that cannot be derived."""
    dataset = load_dataset(spec.records_only, store)
    report = {}
    for name in spec.derived:
        values = dataset.phenotypes.values[dataset.phenotypes.find_trait(name)].dropna()
        notes = [str(note) for note, traits in dataset.traits_of_notes.items() if name in traits]
        report[name] = {
            "n": len(values),
            "mean": values.mean(),
            "min": values.min(),
            "max": values.max(),
            "notes": notes,
        }
    return report


def _marker_report(spec: DataSpec, store: FilesInMemory, known: Known) -> dict[str, Any]:
    """Report the lines that are nearly identical, and the parents that the markers contradict."""
    spec = replace(spec, repeats={EVERY_LINE: FULLEST} | spec.repeats)
    genotypes = samples_of(spec, store, known)[0].joined(spec.repeats, [])
    pairs = nearly_identical(genotypes, marker_statistics(genotypes))
    parents = checked_parents(spec, store)
    return {
        "near_identical": _rows(pairs),
        "near_identical_complete": len(pairs) < MOST_PAIRS,
        "parents_checked": len(parents),
        "contradicted_parents": _rows(parents[parents["contradicted"]]),
    }


def _exported(spec: DataSpec, store: FilesInMemory, known: Known) -> pd.DataFrame:
    """Join files of one kind into one tidy table."""
    kinds = [kind for kind in KINDS if getattr(spec, kind)]
    if len(kinds) != 1:
        raise InputError(Message("export.several_kinds", kinds=kinds))
    if spec.genotypes:
        samples, parts = samples_of(spec, store, known)
        as_read = len(parts) == 1 and not spec.repeats and not spec.aliases
        genotypes = parts[0].genotypes if as_read else samples.joined(spec.repeats, [])
        return genotypes.to_frame().reset_index(allow_duplicates=True)
    if not spec.phenotypes:
        return pd.concat([tidy_table(store.site_table(kinds[0], entry)) for entry in getattr(spec, kinds[0])])
    readings = [store.phenotypes(entry) for entry in spec.phenotypes]
    problems = [problem for reading in readings for problem in trait_problems(reading)]
    if problems:
        raise InputError(problems[0])
    table = pd.concat(map(tidy_phenotypes, with_joined_traits(readings, [])), ignore_index=True)
    if len(readings) > 1:
        table = table.iloc[join_phenotypes(readings, {})[0].plots["position"]]
    if spec.derived:
        derived = load_dataset(spec.records_only, store).phenotypes.values[list(spec.derived)]
        table = table.assign(**{name: derived[name].to_numpy() for name in spec.derived})
    return table.assign(line=under_aliases(table["line"], spec.aliases))


COMMANDS = (inspect,)
