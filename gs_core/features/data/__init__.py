"""A data set: its files, what they hold together, and the checks on them."""

from gs_core.domain.formula_words import LONGEST_FORMULA
from gs_core.features.data.corrections import swap_of
from gs_core.features.data.cost import START, adjusting_cost, imputing_cost, kept_markers, reading_cost
from gs_core.features.data.daily_weather import MOST_PAST_YEARS
from gs_core.features.data.dataset import (
    Dataset,
    data_for_genes,
    gene_calls,
    genotypes_of,
    lines_named,
    load_dataset,
    map_of,
    refuse_twice_given,
    samples_of,
    under_aliases,
)
from gs_core.features.data.decisions import Decision, Meeting, Stages
from gs_core.features.data.derived import (
    LONGEST_TRAIT_NAME,
    DerivedTrait,
    deriving,
    first_derived_rows,
    new_trait_name,
    removing,
    with_derived,
    with_inputs,
)
from gs_core.features.data.derived_values import Derivation
from gs_core.features.data.earlier_runs import renamed_trials, unit_in_run
from gs_core.features.data.environments import listed_environments
from gs_core.features.data.facts import (
    FACT_KINDS,
    ExcludedPlots,
    Exclusions,
    Fact,
    Facts,
    LineStatus,
    NamedChecks,
    Statement,
    TraitDirection,
    TraitUnit,
)
from gs_core.features.data.file_sorting import genotypes_and_maps, sorted_by_kind
from gs_core.features.data.files import (
    CorrectedParents,
    DataSpec,
    FileRef,
    Files,
    FilesInMemory,
    GenotypeFile,
    KeptReadings,
    LeftOut,
    Origin,
    PhenotypeFile,
    SiteFile,
    TrialSet,
)
from gs_core.features.data.first_step import first_analysis
from gs_core.features.data.genotype_set import (
    GenotypeSet,
    families_by_parents,
    genotype_data_now,
    load_genotype_set,
    map_unit_in_heading,
    pedigree_in_files,
)
from gs_core.features.data.identities.changes import DataChanges, changes_between, unit_factor
from gs_core.features.data.identities.records import PlotRecords
from gs_core.features.data.identities.snapshot import Register, Snapshot, take_snapshot, without_plots
from gs_core.features.data.input_kinds import ANALYSED_KINDS, INPUT_KINDS, KINDS, LAYOUTS, SITE_READERS
from gs_core.features.data.inspection import dated_environments, tidy_phenotypes, trait_problems
from gs_core.features.data.known_genes import CARRIES, LACKS, UNCALLED, KnownGenes
from gs_core.features.data.left_out import LONGEST_REASON, LeftOutTrial, TrialsLeftOut, leaving_out
from gs_core.features.data.origins import number_key, parents_of_families
from gs_core.features.data.panels import MANY_LACKED, expecting_imputation, has_several_panels, sparse_among
from gs_core.features.data.present import Present, carried_adjustment
from gs_core.features.data.promotions import Clone, ClonesWithdrawn, Promotion, Series, withdrawn_numbers
from gs_core.features.data.quality import KINSHIP_LINES, Structure, line_quality, structure, trait_correlations
from gs_core.features.data.reconciling import Names, checked_parents, compare_names, nearly_identical
from gs_core.features.data.settling import (
    inherited_options,
    refuse_unknown_checks,
    settled,
    spelled_out,
    with_matching_lines,
)
from gs_core.features.data.stages_apart import family_stage, whole_family_plots
from gs_core.features.data.stated import is_in_set, with_checks
from gs_core.features.data.stated_phase import haplotypes_of
from gs_core.features.data.statuses import (
    AVAILABLE,
    CURRENT,
    DROPPED_STATUS,
    KEPT_STATUS,
    NEW,
    NO_LONGER_GROWN,
    ONLY_IN_PEDIGREE,
    StatedStatus,
    likely_checks,
    line_register,
    line_statuses,
    undated_notes,
)
from gs_core.features.data.traits import lost_trait_notes, traits_in
from gs_core.features.data.unrecorded import dataset_for_lines
from gs_core.ingest.archives import with_its_set
from gs_core.ingest.genotypes.coding import CODINGS, MAX_PLOIDY, coding_in_words
from gs_core.ingest.genotypes.formats.calls import GenotypeOptions
from gs_core.ingest.genotypes.joining import EVERY_LINE, FIRST, FULLEST, MERGE
from gs_core.ingest.genotypes.reading import Known
from gs_core.ingest.phenotypes.classes import no_and_yes, words_in
from gs_core.ingest.phenotypes.field_books import FIELD_BOOK, id_position
from gs_core.ingest.phenotypes.options import PhenotypeOptions, SameTrait, entry_type
from gs_core.ingest.phenotypes.proposal import roles_despite_faults
from gs_core.ingest.phenotypes.reading import PhenotypeReading, read_records
from gs_core.ingest.phenotypes.record_formats import Records
from gs_core.ingest.phenotypes.returned_books import LABEL_ROLES
from gs_core.ingest.phenotypes.same_traits import PossibleJoin, possible_joins
from gs_core.ingest.phenotypes.year_location import FROM_NAMES, NOWHERE
from gs_core.ingest.relatives.aliases import read_aliases, resolved_aliases
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import sheet_names, sheet_of_records
from gs_core.ingest.tables.filters import Comparison, RowFilter
from gs_core.ingest.tables.frame import text_frame
from gs_core.ingest.tables.roled_table import IGNORE, PLACE_WORDS, Layout, SiteOptions, SiteReading
from gs_core.ingest.tables.roles import PARENT_WORDS, SINGLE_ROLES, Role, having
from gs_core.ingest.tables.structure import holds_numbers
from gs_core.ingest.tables.table import TableOptions, read_table
from gs_core.ingest.weather.units import UNITS
from gs_core.methods.genetics.identity import MOST_PAIRS
from gs_core.methods.genetics.imputation import SAMPLE_MARKERS, imputation_errors, spread_over
from gs_core.methods.genetics.panel import choose_panel
from gs_core.methods.genetics.qc import (
    CONSTANT,
    KEPT,
    TOO_MANY_MISSING,
    TOO_RARE,
    Imputation,
    MarkerRules,
    marker_counts,
    marker_fates,
    marker_statistics,
    with_failure_rates,
)
from gs_core.methods.weather.derived import TITLES, variable_in_words
from gs_core.methods.weather.scaling import resemblance
from gs_core.methods.weather.seasons import MOST_DAYS, USUAL_DAYS, SeasonRules, Window

__all__ = [
    "ANALYSED_KINDS",
    "AVAILABLE",
    "CARRIES",
    "CODINGS",
    "CONSTANT",
    "CURRENT",
    "DROPPED_STATUS",
    "EVERY_LINE",
    "FACT_KINDS",
    "FIELD_BOOK",
    "FIRST",
    "FROM_NAMES",
    "FULLEST",
    "IGNORE",
    "INPUT_KINDS",
    "KEPT",
    "KEPT_STATUS",
    "KINDS",
    "KINSHIP_LINES",
    "LABEL_ROLES",
    "LACKS",
    "LAYOUTS",
    "LONGEST_FORMULA",
    "LONGEST_REASON",
    "LONGEST_TRAIT_NAME",
    "MANY_LACKED",
    "MAX_PLOIDY",
    "MERGE",
    "MOST_DAYS",
    "MOST_PAIRS",
    "MOST_PAST_YEARS",
    "NEW",
    "NOWHERE",
    "NO_LONGER_GROWN",
    "ONLY_IN_PEDIGREE",
    "PARENT_WORDS",
    "PLACE_WORDS",
    "SAMPLE_MARKERS",
    "SINGLE_ROLES",
    "SITE_READERS",
    "START",
    "TITLES",
    "TOO_MANY_MISSING",
    "TOO_RARE",
    "UNCALLED",
    "UNITS",
    "USUAL_DAYS",
    "Clone",
    "ClonesWithdrawn",
    "Comparison",
    "CorrectedParents",
    "DataChanges",
    "DataSpec",
    "Dataset",
    "Decision",
    "Derivation",
    "DerivedTrait",
    "ExcludedPlots",
    "Exclusions",
    "Fact",
    "Facts",
    "FileRef",
    "Files",
    "FilesInMemory",
    "GenotypeFile",
    "GenotypeOptions",
    "GenotypeSet",
    "Imputation",
    "KeptReadings",
    "Known",
    "KnownGenes",
    "Layout",
    "LeftOut",
    "LeftOutTrial",
    "LineStatus",
    "MarkerRules",
    "Meeting",
    "NamedChecks",
    "Names",
    "Origin",
    "PhenotypeFile",
    "PhenotypeOptions",
    "PhenotypeReading",
    "PlotRecords",
    "PossibleJoin",
    "Present",
    "Promotion",
    "Records",
    "Register",
    "Role",
    "RowFilter",
    "SameTrait",
    "SeasonRules",
    "Series",
    "SiteFile",
    "SiteOptions",
    "SiteReading",
    "Snapshot",
    "Source",
    "Stages",
    "StatedStatus",
    "Statement",
    "Structure",
    "TableOptions",
    "TraitDirection",
    "TraitUnit",
    "TrialSet",
    "TrialsLeftOut",
    "Window",
    "adjusting_cost",
    "carried_adjustment",
    "changes_between",
    "checked_parents",
    "choose_panel",
    "coding_in_words",
    "compare_names",
    "data_for_genes",
    "dataset_for_lines",
    "dated_environments",
    "deriving",
    "entry_type",
    "expecting_imputation",
    "families_by_parents",
    "family_stage",
    "first_analysis",
    "first_derived_rows",
    "gene_calls",
    "genotype_data_now",
    "genotypes_and_maps",
    "genotypes_of",
    "haplotypes_of",
    "has_several_panels",
    "having",
    "holds_numbers",
    "id_position",
    "imputation_errors",
    "imputing_cost",
    "inherited_options",
    "is_in_set",
    "kept_markers",
    "leaving_out",
    "likely_checks",
    "line_quality",
    "line_register",
    "line_statuses",
    "lines_named",
    "listed_environments",
    "load_dataset",
    "load_genotype_set",
    "lost_trait_notes",
    "map_of",
    "map_unit_in_heading",
    "marker_counts",
    "marker_fates",
    "marker_statistics",
    "nearly_identical",
    "new_trait_name",
    "no_and_yes",
    "number_key",
    "parents_of_families",
    "pedigree_in_files",
    "possible_joins",
    "read_aliases",
    "read_records",
    "read_table",
    "reading_cost",
    "refuse_twice_given",
    "refuse_unknown_checks",
    "removing",
    "renamed_trials",
    "resemblance",
    "resolved_aliases",
    "roles_despite_faults",
    "samples_of",
    "settled",
    "sheet_names",
    "sheet_of_records",
    "sorted_by_kind",
    "sparse_among",
    "spelled_out",
    "spread_over",
    "structure",
    "swap_of",
    "take_snapshot",
    "text_frame",
    "tidy_phenotypes",
    "trait_correlations",
    "trait_problems",
    "traits_in",
    "undated_notes",
    "under_aliases",
    "unit_factor",
    "unit_in_run",
    "variable_in_words",
    "whole_family_plots",
    "with_checks",
    "with_derived",
    "with_failure_rates",
    "with_inputs",
    "with_its_set",
    "with_matching_lines",
    "withdrawn_numbers",
    "without_plots",
    "words_in",
]
