"""Where a data set's files disagree about who a line is: by their names, and by their markers."""

from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.genotypes import Genotypes
from gs_core.domain.keys import natural_order
from gs_core.domain.matching import suggest_aliases
from gs_core.features.data.dataset import lines_named, pedigree_of, samples_of, under_aliases
from gs_core.features.data.files import DataSpec, Files
from gs_core.features.data.genotype_set import load_genotype_set
from gs_core.features.data.relatives import hybrids_in, with_recorded_parents
from gs_core.methods.genetics.identity import near_identical
from gs_core.methods.genetics.parentage import parent_checks
from gs_core.methods.genetics.qc import KEPT, MarkerRules, marker_fates


@dataclass(frozen=True, eq=False)
class Names:
    """The line names of a data set under its accepted aliases, with further suggestions and repeated samples."""

    recorded: frozenset[str]
    genotyped: frozenset[str]
    suggestions: pd.DataFrame
    repeats: pd.DataFrame

    @property
    def without_genotype(self) -> list[str]:
        """The lines that have records and no genotype."""
        return sorted(self.recorded - self.genotyped, key=natural_order)

    @property
    def without_records(self) -> list[str]:
        """The lines that have a genotype and no records."""
        return sorted(self.genotyped - self.recorded, key=natural_order)


def compare_names(spec: DataSpec, files: Files) -> Names:
    """Compare the names in the records and the genotypes, and suggest aliases: for those, then for the pedigree."""
    readings = [files.phenotypes(entry) for entry in spec.phenotypes]
    aliases = spec.aliases
    repeats = pd.DataFrame()
    recorded = frozenset(
        aliases.get(line, line)
        for reading in readings
        for line in reading.rows["line"][reading.values.notna().any(axis=1)].unique()
    )
    if spec.genotypes:
        samples, _ = samples_of(spec, files, lines_named(readings))
        genotyped = frozenset(samples.table["line"])
        repeats = samples.repeats
    else:
        matrices = [files.site_table("relationship", entry).rows for entry in spec.relationship]
        genotyped = frozenset(aliases.get(line, line) for matrix in matrices for line in matrix.index)
    synonyms = {synonym: aliases.get(line, line) for reading in readings for synonym, line in reading.synonyms.items()}
    pedigree = pedigree_of([files.site_table("pedigree", entry) for entry in spec.pedigree], aliases)
    if spec.genotypes and readings:
        rows = pd.concat(reading.rows for reading in readings)
        parents = with_recorded_parents(
            pedigree, rows.assign(line=under_aliases(rows["line"], aliases)), "", aliases, []
        )
        # Hybrids without markers of their own are matched through their parents.
        hybrids = hybrids_in(parents, pd.Index(recorded), pd.Index(genotyped))
        if hybrids is not None:
            inferred = hybrids[hybrids.index.isin(recorded - genotyped)]
            recorded = recorded.difference(inferred.index).union(inferred.to_numpy().ravel())
    suggestions = suggest_aliases(recorded, genotyped, synonyms)
    if pedigree is not None:
        listed = {*pedigree.index, *pedigree.to_numpy().ravel()} - {""}
        others = (recorded | genotyped) - set(suggestions["alias"])
        further = suggest_aliases(others, listed - set(suggestions["alias"]))
        suggestions = pd.concat([suggestions, further[~further["alias"].isin(others)]], ignore_index=True)
    return Names(recorded, genotyped, suggestions, repeats)


def nearly_identical(genotypes: Genotypes, statistics: pd.DataFrame) -> pd.DataFrame:
    """Find nearly identical pairs of lines. Only common markers are used, since rare ones make all lines look alike."""
    return near_identical(genotypes.at_markers(statistics.index[marker_fates(statistics, MarkerRules()) == KEPT]))


def checked_parents(spec: DataSpec, files: Files) -> pd.DataFrame:
    """Check the genotyped lines against their recorded parents, on the same data as `winnow parents` does."""
    loaded = load_genotype_set(replace(spec, map=()), files)
    return parent_checks(loaded.genotypes, loaded.pedigree)
