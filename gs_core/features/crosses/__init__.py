"""The crosses among chosen parents, a mating plan from them, and the lines to phenotype next."""

from gs_core.features.analysis import Analysis
from gs_core.features.crosses.cost import crosses_cost, mating_cost, training_set_cost
from gs_core.features.crosses.description import crosses_in_words, source_in_words
from gs_core.features.crosses.from_shortlist import crosses_from_shortlist, following_hand_over, shortlist_parents
from gs_core.features.crosses.list_column import label_in_words
from gs_core.features.crosses.mating_drafts import drafts_after_edit, rules_of_run
from gs_core.features.crosses.mating_result import MatingResult
from gs_core.features.crosses.mating_rules import DEFAULT_PARENT_LIMIT, among_parents, available_merits, check_rules
from gs_core.features.crosses.mating_run import run_mating
from gs_core.features.crosses.mating_spec import MatingSpec, mating_sources, plan_spec
from gs_core.features.crosses.mating_statuses import plan_with_statuses, present_statuses
from gs_core.features.crosses.parents import gone_lines, gone_notes
from gs_core.features.crosses.proposal import (
    CrossesProposal,
    candidate_families,
    lost_family_notes,
    predictable_lines,
    preferred_traits,
    propose_crosses,
    without_shortlist,
)
from gs_core.features.crosses.result import CrossesResult
from gs_core.features.crosses.run import run_crosses
from gs_core.features.crosses.spec import MAX_PARENTS, CrossesSpec
from gs_core.features.crosses.targets import signed
from gs_core.features.crosses.training_set_candidates import check_sizes, known_and_candidates, propose_training_set
from gs_core.features.crosses.training_set_result import TrainingSetResult
from gs_core.features.crosses.training_set_run import run_training_set
from gs_core.features.crosses.training_set_spec import (
    DEFAULT_HERITABILITY,
    MAX_HERITABILITY,
    MAX_SIZE,
    MIN_HERITABILITY,
    TrainingSetSpec,
)
from gs_core.features.crosses.updating import (
    CROSSES_UPDATING,
    MATING_UPDATING,
    TRAINING_SET_UPDATING,
    under_facts,
    updated_crosses,
)
from gs_core.methods.genetics.linkage import MapRules, Unit
from gs_core.methods.selection.crosses.mating import MAX_CROSSES, MAX_SECONDS, MatingRules
from gs_core.methods.selection.crosses.variance import PROGENY, Progeny

ANALYSES = (
    Analysis("crosses", CrossesSpec, CrossesResult, crosses_cost, run_crosses, CROSSES_UPDATING),
    Analysis("mating", MatingSpec, MatingResult, mating_cost, run_mating, MATING_UPDATING),
    Analysis(
        "training set", TrainingSetSpec, TrainingSetResult, training_set_cost, run_training_set, TRAINING_SET_UPDATING
    ),
)

__all__ = [
    "ANALYSES",
    "DEFAULT_HERITABILITY",
    "DEFAULT_PARENT_LIMIT",
    "MAX_CROSSES",
    "MAX_HERITABILITY",
    "MAX_PARENTS",
    "MAX_SECONDS",
    "MAX_SIZE",
    "MIN_HERITABILITY",
    "PROGENY",
    "CrossesProposal",
    "CrossesResult",
    "CrossesSpec",
    "MapRules",
    "MatingResult",
    "MatingRules",
    "MatingSpec",
    "Progeny",
    "TrainingSetResult",
    "TrainingSetSpec",
    "Unit",
    "among_parents",
    "available_merits",
    "candidate_families",
    "check_rules",
    "check_sizes",
    "crosses_from_shortlist",
    "crosses_in_words",
    "drafts_after_edit",
    "following_hand_over",
    "gone_lines",
    "gone_notes",
    "known_and_candidates",
    "label_in_words",
    "lost_family_notes",
    "mating_sources",
    "plan_spec",
    "plan_with_statuses",
    "predictable_lines",
    "preferred_traits",
    "present_statuses",
    "propose_crosses",
    "propose_training_set",
    "rules_of_run",
    "run_crosses",
    "run_training_set",
    "shortlist_parents",
    "signed",
    "source_in_words",
    "under_facts",
    "updated_crosses",
    "without_shortlist",
]
