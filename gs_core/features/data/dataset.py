"""What a data set's files hold together."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import pandas as pd

from gs_core.domain.environments import Environments
from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.matching import spoilt_names, suggest_aliases
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.relationship import Relationship
from gs_core.features.data.corrections import (
    correction_notes,
    sample_names,
    with_corrected_families,
    with_corrected_parents,
)
from gs_core.features.data.derived_values import Derivation
from gs_core.features.data.environments import join_environments
from gs_core.features.data.files import DataSpec, Files
from gs_core.features.data.input_kinds import SITE_READERS
from gs_core.features.data.known_genes import KnownGenes, join_known_genes
from gs_core.features.data.origins import respelled_numbers, with_origins
from gs_core.features.data.relatives import hybrids_in, omics_of, with_inferred, with_recorded_parents
from gs_core.features.data.sibships import with_full_sib_families
from gs_core.features.data.stages_apart import at_one_stage, clone_stage
from gs_core.features.data.stated import (
    absent_location_notes,
    in_trial_set,
    left_out_notes,
    with_checks,
)
from gs_core.ingest.genotypes.formats.calls import GenotypeReading
from gs_core.ingest.genotypes.joining import Samples, gather_samples
from gs_core.ingest.genotypes.marker_map import map_in, with_one_spelling
from gs_core.ingest.genotypes.reading import Known
from gs_core.ingest.phenotypes.reading import PhenotypeReading
from gs_core.ingest.phenotypes.records import join_phenotypes
from gs_core.ingest.relatives.pedigree import refuse_loops
from gs_core.ingest.tables.roled_table import SiteReading
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.methods.models.contract import Inputs

LOW_CALL_RATE = 0.5


@dataclass(frozen=True, eq=False)
class Dataset:
    """All the files of a data set, read and joined.

    `coding` is that of the genotypes, if they were numbers whose coding had to be found. `last_years` has, for every
    line that was ever in a trial, the last year in which it was, or NaN if none of its trials has a year. It counts
    all trials, even where the phenotypes are limited to a set of them, and those that are left out. `traits_of_notes`
    has those of the `notes` that concern only some traits, each with those traits.

    `genotypes` are always the calls as read, followed by those of the `inferred_hybrids`. If a job has imputed their
    panels, models get the `imputed` ones in their place, filtered by the `failure_rates`, and `imputation` says so.
    """

    genotypes: Genotypes | None
    phenotypes: Phenotypes
    genotype_source: str
    notes: tuple[Message, ...]
    environments: Environments
    marker_map: pd.DataFrame | None
    pedigree: pd.DataFrame | None = None
    relationship: Relationship | None = None
    coding: str = ""
    hybrids: pd.DataFrame | None = None
    omics: dict[str, pd.DataFrame] = field(default_factory=dict)
    last_years: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))
    known_genes: KnownGenes = field(default_factory=KnownGenes)
    traits_of_notes: dict[Message, set[str]] = field(default_factory=dict)
    inferred_hybrids: pd.Index = field(default_factory=lambda: pd.Index([], dtype=str))
    imputed: Genotypes | None = None
    failure_rates: pd.Series | None = None
    imputation: Message | None = None

    def notes_on(self, traits: Iterable[str]) -> list[Message]:
        """Give the notes for an analysis of these traits, without those that concern only other traits."""
        used = set()
        for trait in traits:
            # The analysis itself refuses a trait that it cannot have.
            with suppress(InputError):
                used.add(self.phenotypes.find_trait(trait))
        return [note for note in self.notes if note not in self.traits_of_notes or used & self.traits_of_notes[note]]

    def inputs(self, rules: MarkerRules) -> Inputs:
        """Gather what a model may know apart from the phenotypes, with the markers under these rules."""
        return Inputs(
            genotypes=self.imputed or self.genotypes,
            rules=rules,
            failure_rates=self.failure_rates,
            families=self.phenotypes.families,
            environments=self.environments,
            marker_map=self.marker_map,
            maturity_groups=self.phenotypes.plots.groupby("line")["maturity_group"].max(),
            relationship=self.relationship,
            pedigree=self.pedigree,
            hybrids=self.hybrids,
            omics=self.omics,
        )

    @cached_property
    def offers(self) -> set[str]:
        """The needs of models that these data meet, and "ungenotyped" if many tested lines have only a pedigree."""
        inputs = self.inputs(MarkerRules())
        tested = self.phenotyped
        offers = set(inputs.offers)
        if self.phenotypes.records["environment"].nunique() > 1:
            offers.add("environments")
        has_only_pedigree = tested.isin(inputs.related_lines) & ~tested.isin(self.genotyped)
        if has_only_pedigree.mean() > 0.05:
            offers.add("ungenotyped")
        return offers

    @cached_property
    def genotyped(self) -> pd.Index:
        """The lines with markers or, if there are no markers, the lines of the relationship matrix."""
        known = self.genotypes or self.relationship
        return known.line_index if known else pd.Index([], dtype=str)

    @cached_property
    def phenotyped(self) -> pd.Index:
        """The lines with a record of any trait."""
        return pd.Index(self.phenotypes.records["line"].unique())

    @property
    def predictable(self) -> pd.Index:
        """The lines that can be ranked: the genotyped ones or, without markers, those with records."""
        return self.genotyped if len(self.genotyped) else self.phenotyped

    @cached_property
    def line_counts(self) -> dict[str, int]:
        """The numbers of lines that are genotyped, phenotyped, and both."""
        both = int(self.phenotyped.isin(self.genotyped).sum())
        return {"genotyped": len(self.genotyped), "phenotyped": len(self.phenotyped), "both": both}

    def require_genotypes(self) -> Genotypes:
        """Give the genotypes. Refuse data that have none, or whose genotypes share no line with the records."""
        if self.genotypes is None:
            raise InputError(Message("data.no_genotypes"))
        self.require_shared_lines()
        return self.genotypes

    def require_shared_lines(self) -> None:
        """Refuse data in which neither a name nor the pedigree links the genotypes to the records."""
        if self.line_counts["both"]:
            return
        named = self.phenotyped if len(self.phenotyped) else self.phenotypes.lines.index
        if not named.isin(self.genotyped).any() and not self._is_linked_by_pedigree(named):
            cure = self.match_advice(named) or Message("data.spell_alike")
            raise InputError(
                Message(
                    "data.no_shared_lines",
                    genotype_file=self.genotype_source,
                    phenotype_file=self.phenotypes.source,
                    genotyped=self.genotyped,
                    phenotyped=named,
                    cure=cure,
                )
            )

    def _is_linked_by_pedigree(self, named: pd.Index) -> bool:
        """Whether the pedigree has some of these lines, and some genotyped ones."""
        related = self.inputs(MarkerRules()).related_lines
        return bool(named.isin(related).any() and self.genotyped.isin(related).any())

    def match_advice(self, recorded: pd.Index) -> Message | None:
        """Say how many recorded names may be genotyped under another spelling. None if none may be."""
        found = suggest_aliases(recorded, self.genotyped)
        if found.empty:
            return None
        return Message("data.names_may_match", count=len(found), alias=found.at[0, "alias"], line=found.at[0, "line"])


def gene_calls(
    dataset: Dataset, lines: Iterable[str] | None = None, name_now: Callable[[str], str] = str
) -> pd.DataFrame:
    """Tabulate the `KnownGenes.calls` of these lines, or of every line of the data. Empty without known genes.

    In a project, `name_now` is `Facts.line_name`, so that a line keeps the calls that stand under a former name.
    """
    genes = dataset.known_genes.renamed(name_now)
    every_line = dataset.phenotypes.lines.index.union(dataset.genotyped).union(genes.least.index)
    return genes.calls(every_line if lines is None else pd.Index(list(lines)))


def data_for_genes(spec: DataSpec, files: Files) -> DataSpec:
    """Give the part of a spec that `gene_calls` needs. It has genotypes only if a gene is read from a marker."""
    if any(files.site_table("known_genes", entry).by == "gene" for entry in spec.known_genes):
        return spec.as_confirmed
    return replace(spec.as_confirmed.records_only, known_genes=spec.known_genes)


def lines_named(readings: Sequence[PhenotypeReading]) -> Known:
    """Gather the lines that the phenotypes name before filters, so that a new filter has no genotypes read again."""
    return Known(frozenset(line for reading in readings for line in reading.cells[reading.line_column].unique()))


def samples_of(spec: DataSpec, files: Files, known: Known) -> tuple[Samples, list[GenotypeReading]]:
    """Read the genotype files. Give their samples together, and each file's reading."""
    parts = [files.genotypes(entry, known) for entry in spec.genotypes]
    named = [
        replace(part, genotypes=replace(part.genotypes, lines=sample_names(part.genotypes, entry, spec)))
        for entry, part in zip(spec.genotypes, parts, strict=True)
    ]
    return gather_samples(named, [entry.file.name for entry in spec.genotypes], spec.aliases), parts


def genotypes_of(
    spec: DataSpec, files: Files, known: Known, notes: list[Message]
) -> tuple[Genotypes, list[GenotypeReading]]:
    """Read and join the genotype files. Give one row for each line, and each file's reading."""
    samples, parts = samples_of(spec, files, known)
    for entry, part in zip(spec.genotypes, parts, strict=True):
        notes += [*part.notes, *spoilt_names(entry.file.name, part.genotypes.lines)]
    source = ", ".join(entry.file.name for entry in spec.genotypes)
    return _called(samples.joined(spec.repeats, notes), source, notes), parts


def load_dataset(spec: DataSpec, files: Files) -> Dataset:
    """Read the files together. The marker filters play no part, so a change of them has nothing read again."""
    spec = replace(spec, markers=MarkerRules())
    to_read = replace(spec.as_confirmed, clones=spec.clones)
    as_read = files.once(to_read, lambda: _read_dataset(spec, files))
    if spec == to_read and not spec.clones:
        return as_read
    return files.once(("as stated", spec), lambda: _as_stated(as_read, spec))


def _as_stated(dataset: Dataset, spec: DataSpec) -> Dataset:
    """Apply all that the spec says of the records to the data as they were read."""
    phenotypes = dataset.phenotypes
    notes = dataset.notes
    if spec.checks:
        phenotypes = with_checks(phenotypes, spec.checks, dataset.genotyped)
    last_years = dataset.last_years
    if spec.for_families:
        # A later trial of clones does not end the season of the families.
        plots = phenotypes.plots[~clone_stage(phenotypes, spec.clone_names)]
        last_years = plots.groupby("line")["year"].max().astype(float)
    if spec.trial_set:
        notes += absent_location_notes(phenotypes.plots, spec.trial_set)
        phenotypes = in_trial_set(phenotypes, spec.trial_set)
    derivation = Derivation(spec, phenotypes)
    on_traits = left_out_notes(phenotypes, spec.left_out) | derivation.notes
    phenotypes = derivation.phenotypes
    if spec.clones:
        phenotypes, on_stages = at_one_stage(phenotypes, spec.clone_names, for_families=spec.for_families)
        on_traits |= on_stages
    return replace(
        dataset,
        phenotypes=phenotypes,
        last_years=last_years,
        notes=(*notes, *on_traits),
        traits_of_notes={note: derivation.concerned_by(traits) for note, traits in on_traits.items()},
    )


def _read_dataset(spec: DataSpec, files: Files) -> Dataset:
    if not spec.phenotypes:
        raise InputError(Message("data.no_phenotypes"))
    readings = [files.phenotypes(entry) for entry in spec.phenotypes]
    refuse_twice_given(readings)
    notes: list[Message] = []
    if spec.clones:
        spec = replace(spec, aliases=spec.aliases | respelled_numbers(readings, spec.clones, spec.aliases, notes))
    aliases = spec.aliases
    genotypes = None
    parts: list[GenotypeReading] = []
    if spec.genotypes:
        genotypes, parts = genotypes_of(spec, files, lines_named(readings), notes)
    families = {aliases.get(line, line): family for part in parts for line, family in part.families.items()}
    renamed = [
        replace(reading, rows=reading.rows.assign(line=under_aliases(reading.rows["line"], aliases)))
        for reading in readings
    ]
    phenotypes, phenotype_notes = join_phenotypes(renamed, families)
    sites = {kind: [files.site_table(kind, entry) for entry in getattr(spec, kind)] for kind in SITE_READERS}
    environments = join_environments(
        phenotypes, sites["environments"], sites["soil"], sites["weather"], spec.seasons, notes
    )
    for kind in ("map", "pedigree", "relationship", "omics"):
        for table in sites[kind]:
            notes += table.notes
    marker_map = map_of(sites["map"], genotypes, notes) if genotypes else None
    if genotypes and spec.relationship:
        notes.append(Message("relationship.stands_for_pedigree", file=spec.relationship[0].file.name))
    source = ", ".join(entry.file.name for entry in spec.genotypes or spec.relationship)
    pedigree = with_recorded_parents(
        pedigree_of(sites["pedigree"], aliases), phenotypes.plots, phenotypes.source, aliases, notes
    )
    tested = pd.Index(phenotypes.records["line"].unique())
    genotyped = pd.Index(genotypes.lines if genotypes else [])
    if spec.clones:
        phenotypes, pedigree = with_origins(phenotypes, pedigree, spec.clones, aliases, genotyped, notes)
    pedigree = with_corrected_parents(pedigree, spec)
    notes += correction_notes(spec)
    if pedigree is not None and spec.corrected_parents:
        phenotypes = with_corrected_families(phenotypes, pedigree, spec)
    hybrids = None if tested.isin(spec.clone_names).any() else hybrids_in(pedigree, tested, genotyped)
    if pedigree is not None and hybrids is None:
        phenotypes = with_full_sib_families(phenotypes, pedigree)
    codings = {part.coding for part in parts if not part.genotypes.counted_alleles}
    named = phenotypes.lines.index.union(genotyped).union(pedigree.index if pedigree is not None else [])
    known_genes = join_known_genes(sites["known_genes"], genotypes, codings, aliases, named, hybrids)
    n_typed = len(genotyped)
    if hybrids is not None and genotypes:
        genotypes = with_inferred(genotypes, hybrids, notes)
        genotyped = genotypes.line_index
    omics = omics_of(sites["omics"], tested.union(genotyped), aliases, notes)
    coding = next((part.coding for part in parts if not part.genotypes.counted_alleles), "")
    return Dataset(
        genotypes=genotypes,
        phenotypes=phenotypes,
        genotype_source=source,
        notes=(*phenotype_notes, *notes),
        environments=environments,
        marker_map=marker_map,
        pedigree=pedigree,
        relationship=relationship_of(sites["relationship"], aliases),
        coding=coding,
        hybrids=hybrids,
        omics=omics,
        known_genes=known_genes,
        inferred_hybrids=genotyped[n_typed:],
        last_years=phenotypes.plots.groupby("line")["year"].max().astype(float),
    )


def under_aliases(names: pd.Series, aliases: Mapping[str, str]) -> pd.Series:
    """Replace each alias by the name of its line."""
    return names.map(lambda name: aliases.get(name, name)) if aliases else names


def pedigree_of(readings: Sequence[SiteReading], aliases: Mapping[str, str]) -> pd.DataFrame | None:
    """Join the pedigree files, under the aliases. None if there are none."""
    if not readings:
        return None
    files = ", ".join(reading.file for reading in readings)
    rows = pd.concat([reading.rows for reading in readings]).reset_index().apply(under_aliases, args=(aliases,))
    by_line = rows.replace("", None).groupby("name")
    disagree = by_line.nunique().max(axis=1) > 1
    if disagree.any():
        line = disagree.idxmax()
        raise InputError(Message("pedigree.files_disagree", files=files, line=line))
    pedigree = by_line.first().fillna("")
    refuse_loops(pedigree, files)
    return pedigree


def relationship_of(readings: Sequence[SiteReading], aliases: Mapping[str, str]) -> Relationship | None:
    """Take the one relationship matrix, under the aliases. None if there is none."""
    if len(readings) > 1:
        raise InputError(Message("relationship.several", files=(reading.file for reading in readings)))
    if not readings:
        return None
    lines = pd.Index([aliases.get(name, name) for name in readings[0].rows.index])
    if lines.has_duplicates:
        line = lines[lines.duplicated()][0]
        raise InputError(Message("relationship.aliases_collide", file=readings[0].file, line=line))
    return Relationship(lines, readings[0].rows.to_numpy())


def map_of(maps: Sequence[SiteReading], genotypes: Genotypes, notes: list[Message]) -> pd.DataFrame | None:
    """Join the map files. With none, use the positions that the genotype files give."""
    if not maps:
        found = map_in(genotypes)
        return None if found is None else with_one_spelling(found)
    rows = pd.concat([reading.rows for reading in maps]).groupby(level=0).first()
    unplaced = pd.Index(genotypes.markers).difference(rows.index)
    if len(unplaced) == len(genotypes.markers):
        raise InputError(Message("map.no_marker_shared", file=maps[0].file, mapped=rows.index, genotyped=unplaced))
    if len(unplaced):
        notes.append(Message("map.unplaced", file=maps[0].file, count=len(unplaced), markers=unplaced))
    return with_one_spelling(rows)


def refuse_twice_given(readings: Sequence[PhenotypeReading]) -> None:
    """Refuse two phenotype files that are the same table."""
    for first, second in combinations(readings, 2):
        if first.key == second.key:
            raise InputError(Message("data.same_table_twice", file=first.file, other_file=second.file))


def _called(genotypes: Genotypes, source: str, notes: list[Message]) -> Genotypes:
    """Leave out the lines that have no call: imputed whole, they would be ranked on nothing."""
    rates = genotypes.call_rates
    lines = genotypes.line_index
    few = lines[(rates > 0) & (rates < LOW_CALL_RATE)]
    if len(few):
        notes.append(Message("calls.mostly_missing", file=source, count=len(few), lines=few))
    empty = lines[rates == 0]
    if len(empty):
        notes.append(Message("calls.lines_left_out", file=source, count=len(empty), lines=empty))
        return genotypes.select(lines[rates > 0])
    return genotypes
