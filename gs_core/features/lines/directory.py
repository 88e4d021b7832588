"""Every line that a project knows of, under all its names."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

import pandas as pd

from gs_core.domain.keys import natural_order
from gs_core.domain.messages import phrase, tr
from gs_core.domain.pedigree import all_parents
from gs_core.domain.phenotypes import CHECK
from gs_core.domain.spelling import plain_spelling
from gs_core.features.clones import origins
from gs_core.features.common.table_words import with_code_words
from gs_core.features.data import Dataset, Facts, line_register, line_statuses

MARKS = re.compile(r"[\W_]+")
HEADINGS = {
    "family": phrase("Family"),
    "entry_type": phrase("Type"),
    "status": phrase("Status"),
    "last_year": phrase("Last grown"),
    "years": phrase("Years"),
    "trials": phrase("Trials"),
}


def _bare(name: str) -> str:
    """Keep only a name's letters and digits, in lower case and without accents."""
    return MARKS.sub("", plain_spelling(name))


class Directory:
    """The lines of the phenotypes, genotypes, pedigree and gene calls, promoted clones, and any that were `scored`.

    `lines` is the `line_register`, with the lines that it lacks added. `other_names` leads from each alias and each
    former name to the line's present name.
    """

    def __init__(self, dataset: Dataset, aliases: Mapping[str, str], facts: Facts, scored: Iterable[str] = ()) -> None:
        former = facts.snapshot_of(facts.version).register.lines if facts.version > 1 else {}
        self.other_names = {other: line for other, line in {**former, **aliases}.items() if other != line}
        register = line_register(dataset, facts.statuses)
        parents = all_parents(dataset.pedigree)
        clones = pd.Series({clone.line: clone.family for clone in origins(facts)}, dtype=str)
        named = pd.Index([*parents, *dataset.known_genes.least.index, *clones.index, *scored], dtype=str).unique()
        further = named.difference([*register.index, *self.other_names, ""])
        statuses = line_statuses(dataset, further, dataset.genotyped, facts.statuses)
        families = clones.reindex(further, fill_value="")
        self.lines = pd.concat([register, statuses.assign(family=families, entry_type="", years=0, trials=0)])

    @property
    def checks(self) -> list[str]:
        """The lines that the files or the user name as checks."""
        return list(self.lines.index[self.lines["entry_type"] == CHECK])

    def present_name(self, name: str) -> str | None:
        """Give the line that has or had exactly this name. None if there is none."""
        line = name if name in self.lines.index else self.other_names.get(name)
        return line if line in self.lines.index else None

    def other_names_of(self, line: str) -> list[str]:
        """List a line's aliases and former names."""
        return sorted(self._other_names_by_line.get(line, ()), key=natural_order)

    def name_among(self, line: str, names: Collection[str]) -> str | None:
        """Give the name by which a line goes among these names, which may be an earlier run's. None if it is absent."""
        return next((name for name in (line, *self.other_names_of(line)) if name in names), None)

    @cached_property
    def _other_names_by_line(self) -> dict[str, list[str]]:
        by_line: dict[str, list[str]] = {}
        for other, line in self.other_names.items():
            by_line.setdefault(line, []).append(other)
        return by_line

    @cached_property
    def _spellings(self) -> pd.DataFrame:
        """Every name with its line and its bare spelling: the present names, the most tested first, then the others."""
        others = [other for other in self.other_names if other not in self.lines.index and self.present_name(other)]
        names = pd.Series([*self.lines.index, *others], dtype=str)
        lines = [*self.lines.index, *(self.other_names[other] for other in others)]
        return pd.DataFrame({"name": names, "line": lines, "bare": names.map(_bare)})

    def search(self, text: str) -> pd.DataFrame:
        """Find the lines that have this text in a name, whatever its case, accents, spaces and hyphens.

        Each line comes once, with the `name` that matched and whether that `is_whole`. A name typed exactly comes
        first, then whole names, then those that start with the text.
        """
        text = text.strip()
        bare = _bare(text)
        names = self._spellings
        found = names[names["bare"].str.contains(bare, regex=False)] if bare else names[names["name"] == text]
        closeness = {
            "is_exact": found["name"] == text,
            "is_whole": found["bare"] == bare,
            "starts_alike": found["bare"].str.startswith(bare),
        }
        found = found.assign(**closeness).sort_values(list(closeness), ascending=False)
        return found.drop_duplicates("line")[["line", "name", "is_whole"]].reset_index(drop=True)

    def line_meant(self, text: str) -> str | None:
        """Give the one line that a search can only mean. None if it finds several that fit equally, or none."""
        found = self.search(text)
        whole = found[found["is_whole"]]
        likeliest = found if whole.empty else whole
        return self.present_name(text.strip()) or (likeliest["line"].iloc[0] if len(likeliest) == 1 else None)

    def sheet(self, text: str = "") -> pd.DataFrame:
        """Tabulate the lines that a search finds or, with no text, all lines, the most tested first."""
        lines = self.lines.loc[self.search(text)["line"]] if text.strip() else self.lines
        other_names = {line: ", ".join(self.other_names_of(line)) for line in self._other_names_by_line}
        table = with_code_words(lines[list(HEADINGS)]).rename(columns=lambda name: tr(HEADINGS[name]))
        table.insert(0, tr("Other names"), pd.Series(other_names, dtype=str).reindex(lines.index).fillna(""))
        return table.reset_index(names=tr("Line"))
