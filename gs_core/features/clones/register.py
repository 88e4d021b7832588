"""The register of a project's clones, and the lists that take them to the next stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from gs_core.domain.messages import tr
from gs_core.domain.phenotypes import CANDIDATE, CHECK
from gs_core.domain.plants import FIELD_LABELS
from gs_core.features.common.table_words import column_heading
from gs_core.features.data import (
    DROPPED_STATUS,
    Clone,
    ClonesWithdrawn,
    Dataset,
    Facts,
    Promotion,
    Statement,
    parents_of_families,
)


@dataclass(frozen=True)
class CloneOrigin:
    """Where a clone came from. `line` is its present name, and `number` the one that it was given.

    `plant` has the labels of its mother plant in the records `source`. Promotions are numbered from 1. `who` is ""
    where nobody signs in, and `withdrawn` is the reason for a withdrawal, or "" for a clone that stands.
    """

    line: str
    number: str
    family: str
    mother: str
    father: str
    plant: dict[str, str]
    source: str
    promotion: int
    who: str
    when: datetime
    withdrawn: str

    @property
    def place(self) -> str:
        """The mother plant in words, as in "Hills, plot 101, plant 3"."""
        labels = [(name, self.plant[name]) for name in FIELD_LABELS if name in self.plant]
        return ", ".join(label if name in ("site", "line") else f"{name} {label}" for name, label in labels)


def promotions_of(facts: Facts) -> list[tuple[Promotion, Statement]]:
    """List every promotion with its statement, the oldest first."""
    return [(statement.fact, statement) for statement in facts.statements if isinstance(statement.fact, Promotion)]


def origins(facts: Facts) -> list[CloneOrigin]:
    """List every clone that was ever numbered, in that order, with its family and parents under their present names."""
    withdrawals = [statement.fact for statement in facts.statements if isinstance(statement.fact, ClonesWithdrawn)]
    reasons = {number: withdrawal.reason for withdrawal in withdrawals for number in withdrawal.numbers}
    found = []
    for position, (promotion, statement) in enumerate(promotions_of(facts), start=1):
        families = facts.present_families(list(promotion.scored), statement.version)
        for clone in promotion.clones:
            found.append(
                CloneOrigin(
                    line=facts.line_name(clone.number),
                    number=clone.number,
                    family=families.get(clone.family, clone.family),
                    mother=facts.line_name(clone.mother),
                    father=facts.line_name(clone.father),
                    plant=clone.labels,
                    source=promotion.source,
                    promotion=position,
                    who=statement.actor if "@" in statement.actor else "",
                    when=datetime.fromtimestamp(int(statement.created)),
                    withdrawn=reasons.get(clone.number, ""),
                )
            )
    return found


def origin_of(line: str, facts: Facts) -> CloneOrigin | None:
    """Give the origin of a clone, by its name in any version, with the parents known at its promotion.

    None for any other line. A withdrawn clone has one, which says so.
    """
    name = facts.line_name(line)
    return next((origin for origin in origins(facts) if origin.line == name), None)


def present_parents(clones: Sequence[CloneOrigin], dataset: Dataset) -> pd.DataFrame:
    """Give each clone the `mother` and `father` that the data now give its family, or else those of its promotion."""
    table = pd.DataFrame([(clone.mother, clone.father) for clone in clones], columns=["mother", "father"], dtype=str)
    families = [clone.family for clone in clones]
    now = parents_of_families(families, dataset.phenotypes, dataset.pedigree).loc[families].set_axis(table.index)
    table.update(now[(now != "").any(axis=1)])
    return table


def _plant_headings() -> dict[str, str]:
    """The headings of the labels that say which plant a clone came from."""
    return {label: column_heading(label) for label in FIELD_LABELS if label != "family"} | {"line": tr("Plant's name")}


def register_table(facts: Facts, dataset: Dataset) -> pd.DataFrame:
    """Tabulate the register under readable headings, without the columns that are empty throughout."""
    clones = origins(facts)
    parents = present_parents(clones, dataset)
    columns = {
        tr("Clone"): [clone.line for clone in clones],
        tr("Numbered as"): [clone.number if clone.number != clone.line else "" for clone in clones],
        tr("Family"): [clone.family for clone in clones],
        tr("Mother"): parents["mother"],
        tr("Father"): parents["father"],
        **{heading: [clone.plant.get(label, "") for clone in clones] for label, heading in _plant_headings().items()},
        tr("Records"): [clone.source for clone in clones],
        tr("Promotion"): [clone.promotion for clone in clones],
        tr("Promoted by"): [clone.who for clone in clones],
        tr("Promoted on"): [f"{clone.when:%Y-%m-%d %H:%M}" for clone in clones],
        tr("Withdrawn"): [clone.withdrawn for clone in clones],
    }
    table = pd.DataFrame(columns)
    return table.loc[:, (table != "").any()] if clones else table


def preview_table(clones: Sequence[Clone]) -> pd.DataFrame:
    """Tabulate the clones of a proposed promotion, without the columns that are empty throughout."""
    rows = [
        {tr("Clone"): clone.number, tr("Family"): clone.family, tr("Mother"): clone.mother, tr("Father"): clone.father}
        | {heading: clone.labels.get(label, "") for label, heading in _plant_headings().items()}
        for clone in clones
    ]
    table = pd.DataFrame(rows)
    return table.loc[:, (table != "").any()]


def entry_list(facts: Facts, dataset: Dataset, promotions: Sequence[int]) -> pd.DataFrame:
    """List the checks of the latest year and the standing clones of some promotions, with `line`, `type` and `family`.

    A line that the user has dropped is left off.
    """
    lines = dataset.phenotypes.lines
    checks = lines.index[lines["entry_type"] == CHECK]
    checks = checks[~(dataset.last_years.reindex(checks) < dataset.last_years.max())]
    rows = [(check, CHECK, "") for check in sorted(checks)]
    for clone in origins(facts):
        if clone.promotion in promotions and not clone.withdrawn and clone.line not in checks:
            rows.append((clone.line, CANDIDATE, clone.family))
    table = pd.DataFrame(rows, columns=["line", "type", "family"], dtype=str)
    return table[table["line"].map(facts.statuses) != DROPPED_STATUS].reset_index(drop=True)


def field_sheet(entries: pd.DataFrame, traits: Sequence[str]) -> pd.DataFrame:
    """Make a blank sheet with a row for each entry, with empty columns for its place and these traits."""
    blank = dict.fromkeys(["year", "location", "replicate", "plot", *traits], "")
    return entries[["line", "type"]].assign(**{name: "" for name in blank if name not in ("line", "type")})


def untested_promotions(facts: Facts, dataset: Dataset) -> list[int]:
    """Give the numbers of the promotions that have standing clones, none of which is in a trial yet."""
    standing = [clone for clone in origins(facts) if not clone.withdrawn]
    tested = {clone.promotion for clone in standing if clone.line in dataset.last_years.index}
    return sorted({clone.promotion for clone in standing} - tested)
