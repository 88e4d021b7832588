"""Columns that matter by their structure, though no heading gave them a role: each is used, or asked about."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from gs_core.domain.keys import natural_order
from gs_core.domain.labels import keyword, words_of
from gs_core.domain.messages import Message
from gs_core.domain.questions import RoleQuestion
from gs_core.ingest import names
from gs_core.ingest.names import HEADINGS
from gs_core.ingest.tables.design import Trials
from gs_core.ingest.tables.roles import ABOUT_A_LINE, NO_TRAIT, Role, entry_column, having
from gs_core.ingest.tables.standard_errors import column_of_means, may_be_error_of
from gs_core.ingest.tables.structure import (
    holds_whole_numbers,
    holds_years,
    is_constant_within,
    numbers_rows,
    rough_numbers,
)
from gs_core.ingest.tables.summaries import summary_columns

TREATMENTS = frozenset(HEADINGS["treatment"] + HEADINGS["management"])
TRAIT_WORDS = frozenset(HEADINGS["scored"]).union(*names.TRAITS.values())
IDENTIFIERS = frozenset(HEADINGS["identifier"])
# One trait's environments seldom differ by so large a factor.
OTHER_SCALE = 5
# A column that is headed as a trait has to part so many pairs of repeats, and all of them, to be doubted.
PAIRS_AGAINST_A_HEADING = 8
TELLS_APART = Message("evidence.tells_apart")


@dataclass(frozen=True)
class Review:
    """The roles after the review. A column that is asked about is not used until the answer."""

    roles: dict[str, Role]
    questions: list[RoleQuestion]
    notes: list[Message]


def review_columns(
    frame: pd.DataFrame, roles: dict[str, Role], settled: Collection[str], file: str, *, one_trait: bool
) -> Review:
    """Look for design factors among the columns that are proposed as traits or as unused, and raise questions on them.

    Columns that the user or the format has `settled` are skipped, and so is a file of fewer than four records. A column
    with an open question is ignored until the user answers. With `one_trait`, the trait columns are one trait's
    environments.
    """
    review = Review(dict(roles), [], [])
    open_columns = [column for column in having(roles, "trait", "ignore") if column not in settled]
    if not open_columns or not having(roles, "trait") or (frame[entry_column(roles)] != "").sum() < 4:
        return review
    if one_trait:
        _review_environments(frame, review, open_columns, file)
    _use_years_and_treatments(frame, review, open_columns, file)
    trials = Trials(frame, review.roles, entry_column(roles))
    asked = {question.column for question in review.questions}
    for column in having(review.roles, "trait", "ignore"):
        if column not in open_columns or column in asked:
            continue
        evidence = _evidence(trials, column)
        if evidence:
            review.questions.append(_question(frame, column, evidence, file))
    review.roles.update({question.column: "ignore" for question in review.questions})
    return review


def _question(frame: pd.DataFrame, column: str, evidence: Message, file: str) -> RoleQuestion:
    """Ask for the role of a column."""
    return RoleQuestion(file, column, evidence, tuple(sorted(frame[column].unique(), key=natural_order)))


def _evidence(trials: Trials, column: str) -> Message | None:
    """Say why a column seems to belong to the trial's design, or return None if nothing suggests that it does."""
    heading = keyword(column)
    traits = having(trials.roles, "trait")
    if heading in names.REMARKS or traits == [column]:
        return None
    is_named_as_trait = column in traits and not TRAIT_WORDS.isdisjoint([heading, *words_of(column)])
    if heading in ABOUT_A_LINE or is_named_as_trait:
        return TELLS_APART if trials.separates_repeats(column, PAIRS_AGAINST_A_HEADING) else None
    if trials.tells_records_apart(column):
        return TELLS_APART
    means = column_of_means(trials.frame, column, traits) if column in traits else None
    if means and may_be_error_of(trials.frame, column, means):
        return Message("evidence.standard_error", trait=means)
    is_factor = trials.is_new_factor(column)
    explained = trials.explained_trait(column, traits) if is_factor else None
    if explained:
        trait, share = explained
        return Message("evidence.explains_trait", share=share, trait=trait)
    # What a known heading holds may well be regular, as a second column of blocks or the rows of a seed tray are.
    if heading in NO_TRAIT:
        return None
    if trials.marks_few_lines(column):
        return Message("evidence.marks_few_lines")
    if is_factor and trials.lays_out_plots(column):
        return Message("evidence.even_as_a_design")
    return None


def _use_years_and_treatments(frame: pd.DataFrame, review: Review, open_columns: list[str], file: str) -> None:
    """Let years under any heading, and treatments, name the environment where lines were grown in several."""
    for column in open_columns:
        is_year = keyword(column) not in NO_TRAIT | ABOUT_A_LINE and holds_years(frame[column])
        if not is_year and keyword(column) not in TREATMENTS:
            continue
        if having(review.roles, "trait") == [column] or ("cycle" in review.roles.values() and is_year):
            continue
        trials = Trials(frame, review.roles, entry_column(review.roles))
        if is_year and is_constant_within(trials.frame[column], trials.trials):
            review.roles[column] = "ignore"
        elif (trials.frame[column] != "").all() and trials.tells_records_apart(column):
            review.roles[column] = "environment"
            review.notes.append(
                Message(
                    "roles.taken_for_environments",
                    file=file,
                    column=column,
                    levels=frame[column].unique(),
                    assignment="ignore=" + column,
                )
            )


def _review_environments(frame: pd.DataFrame, review: Review, open_columns: list[str], file: str) -> None:
    """Keep summaries and identifiers out of one trait's environments, and ask about a column on another scale."""
    traits = having(review.roles, "trait")
    identifiers = [column for column in traits if _is_identifier(frame[column], frame[traits])]
    summaries = summary_columns(frame[[column for column in traits if column not in identifiers]])
    identifiers = [column for column in identifiers if column in open_columns]
    summaries = [column for column in summaries if column in open_columns]
    review.roles.update(dict.fromkeys([*identifiers, *summaries], "ignore"))
    if identifiers:
        review.notes.append(Message("roles.identifiers_left_out", file=file, columns=identifiers))
    if summaries:
        review.notes.append(Message("roles.summaries_left_out", file=file, columns=summaries))
    sizes = frame[having(review.roles, "trait")].apply(rough_numbers).abs().median()
    # Deviations from a mean, and scores that may be near zero, have no scale to compare.
    sizes = sizes[frame[sizes.index].apply(rough_numbers).min() > 0]
    ratios = sizes / sizes.median()
    for column in ratios.index[~ratios.between(1 / OTHER_SCALE, OTHER_SCALE)]:
        if column in open_columns:
            review.questions.append(_question(frame, column, Message("evidence.other_scale"), file))


def _is_identifier(cells: pd.Series, traits: pd.DataFrame) -> bool:
    """Whether the cells are whole numbers under a heading such as `Seed code`, or number the rows."""
    words = words_of(str(cells.name))
    if words and words[-1] in IDENTIFIERS and holds_whole_numbers(cells):
        return True
    return numbers_rows(cells) and traits.apply(numbers_rows).mean() <= 0.5
