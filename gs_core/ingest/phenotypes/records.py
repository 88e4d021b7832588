"""Joins phenotype files into one set of records."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from gs_core.domain.labels import spelling_key
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE, CHECK, DESIGN, PARENT, Phenotypes, long_records
from gs_core.domain.questions import Question
from gs_core.ingest import names
from gs_core.ingest.phenotypes.book_parts import with_books_joined
from gs_core.ingest.phenotypes.reading import PhenotypeReading
from gs_core.ingest.phenotypes.repeated_rows import without_repeats
from gs_core.ingest.phenotypes.same_traits import unjoined_traits, with_joined_traits
from gs_core.ingest.phenotypes.unassigned import TREATMENTS
from gs_core.ingest.phenotypes.year_location import dated_by_series
from gs_core.ingest.tables.roles import having, named
from gs_core.ingest.tables.structure import levels_of


def join_phenotypes(
    readings: Sequence[PhenotypeReading], listed_families: Mapping[str, str]
) -> tuple[Phenotypes, list[Message]]:
    """Join the files' records, and give the notes on them.

    `listed_families`, from the genotype files, serve the lines to which the phenotypes give none.
    """
    notes = [note for reading in readings for note in reading.notes]
    readings = _dated_together(readings, notes)
    questions = _questions(readings, notes)
    readings = with_books_joined(with_joined_traits(readings, notes), notes)
    source = ", ".join(reading.file for reading in readings)
    problems = {trait: problem for reading in readings for trait, problem in reading.problems.items()}
    traits = tuple(dict.fromkeys(t for reading in readings for t in reading.values if t not in problems))
    rows = pd.concat([_rows(reading) for reading in readings])
    rows["position"] = range(len(rows))
    values = pd.concat([reading.values for reading in readings]).set_axis(rows.index).reindex(columns=list(traits))
    errors = pd.concat([reading.errors for reading in readings]).set_axis(rows.index)
    released = _release_years(rows, source, notes)
    rows = rows.drop(columns="released")
    books = {reading.key for reading in readings if reading.returned}
    if len(readings) > 1 and traits:
        rows, values, errors = without_repeats(rows, values, errors, books, notes)
        rows["environment"] = _environments_by_year(rows)
    rows["trial"] = _trials(rows, values, notes)
    notes += _spelling_notes(rows, traits, source)
    # In a field book, the plots' IDs leave no doubt about the lines.
    notes += _duplicate_notes(rows[~rows["part"].isin(books)], values, source)
    lines = _lines(rows, source, notes)
    placed = set(rows.loc[rows["family"] != "", "line"].unique().tolist())
    further = pd.Series({line: family for line, family in listed_families.items() if line not in placed}, dtype=str)
    lines = lines.reindex(lines.index.union(further.index, sort=False)).fillna({"entry_type": CANDIDATE})
    lines.loc[further.index, "family"] = further
    lines["released"] = released.reindex(lines.index)
    reported = {
        trait: pd.DataFrame({"value": values[trait], "se": errors[trait]}).dropna()
        for trait in errors
        if trait in traits
    }
    phenotypes = Phenotypes(
        records=long_records(rows, values),
        lines=lines.rename_axis("line"),
        traits=traits,
        problems=problems,
        source=source,
        plots=rows,
        values=values,
        reported_errors=reported,
        questions=tuple(questions),
    )
    return phenotypes, notes


def open_questions(readings: Sequence[PhenotypeReading]) -> list[Question]:
    """List the questions of each file, and those that the files raise together, without joining their records."""
    return _questions(_dated_together(readings, []), [])


def _questions(dated: Sequence[PhenotypeReading], notes: list[Message]) -> list[Question]:
    return [*(question for reading in dated for question in reading.questions), *unjoined_traits(dated, notes)]


def _dated_together(readings: Sequence[PhenotypeReading], notes: list[Message]) -> Sequence[PhenotypeReading]:
    """Give undated files the years that their trials' names hold when read with the other files' names."""
    if len(readings) == 1:
        return readings
    return [_dated_by_others(reading, readings, notes) for reading in readings]


def _spelling_notes(rows: pd.DataFrame, traits: Sequence[str], source: str) -> list[Message]:
    """Name the traits, lines, environments, locations and families that are spelled almost alike."""
    notes = [
        Message("records.alike_traits", file=source, names=_alike(traits)),
        Message("records.alike_lines", file=source, names=_alike(rows["line"].unique())),
        Message("records.alike_environments", file=source, names=_alike(rows["environment"].unique())),
        Message("records.alike_locations", file=source, names=_alike(rows["location"].unique())),
        Message("records.alike_families", file=source, names=_alike(rows["family"].unique())),
    ]
    return [note for note in notes if note.arguments["names"]]


def _duplicate_notes(rows: pd.DataFrame, values: pd.DataFrame, source: str) -> list[Message]:
    """Name the candidates with two values in one plot's place. Checks and parents are repeated on purpose."""
    # In a trial of whole families, the rows of one plot are its plants.
    if (rows["line"] == rows["family"]).all():
        return []
    labels = ["line", "trial", *DESIGN]
    are_set_apart = rows["line"].isin(rows.loc[rows["entry_type"] != CANDIDATE, "line"])
    repeats = rows[rows.duplicated(labels, keep=False) & ~are_set_apart]
    n_values = values.loc[repeats.index].notna().groupby([repeats[label] for label in labels]).sum()
    repeated = n_values.index[(n_values > 1).any(axis=1)].get_level_values("line").unique()
    if repeated.empty:
        return []
    return [Message("records.duplicate_ids", file=source, count=len(repeated), lines=repeated)]


def _dated_by_others(
    reading: PhenotypeReading, readings: Sequence[PhenotypeReading], notes: list[Message]
) -> PhenotypeReading:
    """Give an undated file the years that its trials' names show beside those of the other files."""
    rows = dated_by_series(reading.rows, reading.origins, [other.rows for other in readings])
    if rows is None:
        return reading
    years = [int(year) for year in sorted(rows["year"].dropna().unique())]
    notes.append(Message("years.from_other_files", file=reading.file, years=years))
    return replace(reading, rows=rows)


def _rows(reading: PhenotypeReading) -> pd.DataFrame:
    """Add to a file's rows where they came from, and index them by the file's key and their row numbers."""
    rows = reading.rows.assign(file=reading.file, part=reading.key, file_row=reading.rows.index)
    rows["one_trial"] = reading.options.one_trial or reading.returned is not None
    # A file may say only once, in a column that names no environment, which season or treatment it holds.
    occasions = named((*names.YEAR, *TREATMENTS), having(reading.roles, "ignore", "trait"), {})
    labels = [levels_of(reading.cells.loc[reading.rows.index, column]) for column in occasions]
    rows["occasion"] = " / ".join(spelling_key(levels[0]) for levels in labels if len(levels) == 1)
    again = rows.groupby(level=0).cumcount()
    return rows.set_axis([f"{reading.key}:{row}{f'.{n}' if n else ''}" for row, n in again.items()])


def _trials(rows: pd.DataFrame, values: pd.DataFrame, notes: list[Message]) -> pd.Series:
    """Name each row's trial: its environment, split by file and by experiment where it would hold several trials.

    Experiments laid out in plots are always trials of their own.
    """

    def retested(trial: pd.Series, by: str) -> pd.Series:
        measured = values.notna().groupby([trial, rows["line"], rows[by]]).any()
        again = (measured.groupby(level=[0, 1]).sum() > 1).any(axis=1)
        return trial.isin(again.index[again].get_level_values(0))

    trial = rows["environment"]
    if (rows["experiment"] != "").any():
        in_plots = (rows[["replicate", "block", "row"]] != "").any(axis=1).groupby(trial).transform("any")
        apart = retested(trial, "experiment") | in_plots | (trial == "")
        several = rows.groupby("environment")["experiment"].transform("nunique") > 1
        trial = trial.mask(apart & several, (trial + " / " + rows["experiment"]).str.removeprefix(" / "))
    if rows["part"].nunique() == 1:
        return trial
    apart = (retested(trial, "part") | _may_be_seasons(rows, values, trial)) & ~rows["one_trial"]
    if apart.any():
        notes.append(Message("records.files_are_trials", files=rows.loc[apart, "file"].unique()))
        number = pd.Series(pd.factorize(rows["part"])[0] + 1, index=rows.index).astype(str)
        trial = trial.mask(apart, (trial + " / " + rows["file"] + " (file " + number + ")").str.removeprefix(" / "))
    return trial


def _may_be_seasons(rows: pd.DataFrame, values: pd.DataFrame, trial: pd.Series) -> pd.Series:
    """The rows of trials in which several files measure one trait, unless they all say that it is of one season."""
    n_occasions = rows["occasion"].replace("", None).groupby(trial).transform("nunique")
    is_in_doubt = rows["year"].isna() | (n_occasions > 1)
    n_files = values.notna().groupby([trial, rows["part"]]).any().groupby(level=0).sum()
    return trial.isin(n_files.index[(n_files > 1).any(axis=1)]) & trial.isin(trial[is_in_doubt])


def _environments_by_year(rows: pd.DataFrame) -> pd.Series:
    """Add the year to an environment that files of different years name alike, unless they are a crop's harvests."""
    environments = rows["environment"]
    years = rows["year"].where(rows["cycle"] == "")
    is_one_year_a_file = years.groupby([environments, rows["part"]]).transform("nunique") == 1
    in_several = years.where(is_one_year_a_file).groupby(environments).transform("nunique") > 1
    dated = (environments + " / " + years.map("{:.0f}".format)).str.removeprefix(" / ")
    return environments.mask(in_several & years.notna(), dated)


def _lines(rows: pd.DataFrame, source: str, notes: list[Message]) -> pd.DataFrame:
    """Tabulate each line's family and entry type. A line that is listed in several families gets none."""
    lines = pd.DataFrame({"family": "", "entry_type": CANDIDATE}, index=pd.Index(rows["line"].unique(), name="line"))
    for entry_type in (CHECK, PARENT):
        lines.loc[rows.loc[rows["entry_type"] == entry_type, "line"].unique(), "entry_type"] = entry_type
    pairs = rows.loc[rows["family"] != "", ["line", "family"]].drop_duplicates()
    several = pairs["line"].duplicated(keep=False)
    lines.loc[pairs.loc[~several, "line"], "family"] = pairs.loc[~several, "family"].to_numpy()
    # A check is often listed under each family that it stood beside.
    in_several = [line for line in pairs.loc[several, "line"].unique() if lines.at[line, "entry_type"] == CANDIDATE]
    if in_several:
        notes.append(Message("records.several_families", file=source, lines=in_several))
    return lines


def _release_years(rows: pd.DataFrame, source: str, notes: list[Message]) -> pd.Series:
    """Give the year of release by line. One row may give it for all, and a line with several years gets none."""
    pairs = rows[["line", "released"]].dropna().drop_duplicates()
    several = pairs["line"].duplicated(keep=False)
    if several.any():
        lines = pairs.loc[several, "line"].unique()
        years = sorted(pairs.loc[pairs["line"] == lines[0], "released"].astype(int))
        notes.append(Message("released.several", file=source, count=len(lines), lines=lines, years=years))
    return pairs[~several].set_index("line")["released"]


def _alike(labels: Iterable[str]) -> list[str]:
    """List the labels that differ from another only in letter case, spaces or the like."""
    groups = defaultdict(list)
    for label in labels:
        groups[spelling_key(label)].append(label)
    return [label for group in groups.values() if len(group) > 1 for label in group]
