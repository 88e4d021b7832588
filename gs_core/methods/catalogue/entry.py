"""What the catalogue says of a model."""

import importlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.catalogue.effort import Effort
from gs_core.methods.catalogue.settings import Setting, Settings, SettingValue
from gs_core.methods.composite.inner_folds import Member
from gs_core.methods.devices.libraries import Library, is_known_to_lack, lack_of
from gs_core.methods.devices.threads import SMALL_MATRIX
from gs_core.methods.models.combined.solution import BASIS_LINES, MOST_EXACT_LINES
from gs_core.methods.models.contract import Model

# The abilities that a model may have.
RELIABILITY = "reliability"
MARKER_EFFECTS = "marker effects"
GPU = "gpu"
NON_ADDITIVE = "non-additive"
BY_ENVIRONMENT = "by environment"
USES_WEATHER = "weather"
ATTENTION = "attention maps"
SEVERAL_TRAITS = "several traits"
LEVELS = "means of new environments"
UNGENOTYPED = "lines without markers"
CLASSES = "classes"
MARKER_MAP = "map along the genome"
CHOOSES = "chooses a model"
FIXED_MARKERS = "fixed markers"
# It gives breeding values beside its predictions, which are of a line's whole genetic value.
BREEDING_VALUES = "breeding values"
# It trains on least-squares line means, as other programs do, and not on line values from the default model.
ON_PLAIN_MEANS = "plain line means"

# The time of a fit is proportional to these settings.
REPEAT_SETTINGS = ("members", "trees", "iterations", "bags")
# For one multiplication and addition within a product of large matrices.
SECONDS_A_PRODUCT = 1.5e-11
# The same for two genotype calls, where they are multiplied as bits.
SECONDS_A_PACKED_PRODUCT = 2e-12
# For reading one genotype call of a line that is scored.
SECONDS_A_SCORED_CALL = 3e-8

# The library that a model needs beyond those that all do, by the start of its `implementation`.
LIBRARY_OF: dict[str, Library] = {
    "models.nets.": "torch",
    "models.across.": "torch",
    "models.learners.trees.XGBoost": "xgboost",
}


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One model in the catalogue: what it needs, what it can do, what it costs, and how to build it.

    `implementation` is the path of its class under `gs_core.methods`. `needs` may hold genotypes, relationships
    (genotypes or a ready matrix), pedigree (or such a matrix), parents (of hybrids), omics, environments (several) and
    weather. An ensemble has `members`. `title` and `description` are English phrases, which `tr` translates.
    """

    name: str
    title: str
    description: str = ""
    paper: str = ""
    implementation: str
    needs: tuple[str, ...] = ("genotypes",)
    abilities: tuple[str, ...] = ()
    settings: tuple[Setting, ...] = ()
    effort: Effort = field(default_factory=Effort)
    members: tuple["Entry", ...] = ()

    @property
    def scores_new_lines(self) -> bool:
        """Whether a saved fit can predict new lines from their markers alone."""
        return self.needs not in (("pedigree",), ("parents",))

    @property
    def library(self) -> Library | None:
        """The library that the model needs and a computer may lack, if there is one."""
        return next((name for start, name in LIBRARY_OF.items() if self.implementation.startswith(start)), None)

    def known_lack(self) -> Message | None:
        """Give the model's `lack` if that is known without loading its library, which takes seconds."""
        return self.lack() if self.library and is_known_to_lack(self.library) else None

    def lack(self) -> Message | None:
        """Load the model's library. If that fails, say so, and how to get it."""
        return lack_of(self.library, self.title) if self.library else None

    def check_library(self) -> None:
        """Raise an InputError if the model's library does not load."""
        if lack := self.lack():
            raise InputError(lack)

    def classifies(self, settings: Mapping[str, SettingValue]) -> bool:
        """Whether the model predicts classes with these settings. A classifier without `classify` always does."""
        return CLASSES in self.abilities and self.complete(settings).get("classify", "yes") == "yes"

    def complete(self, given: Mapping[str, SettingValue]) -> Settings:
        """Check the given settings, and add the defaults of the others. Raises an InputError for a bad one."""
        known = {setting.name: setting for setting in self.settings}
        unknown = [name for name in given if name not in known]
        if unknown:
            if not known:
                raise InputError(Message("model.has_no_settings", model=self.name, setting=unknown[0]))
            raise InputError(Message("model.unknown_setting", model=self.name, setting=unknown[0], known=known))
        return {name: setting.check(given.get(name, setting.default), self.name) for name, setting in known.items()}

    def build(self, given: Mapping[str, SettingValue] | None = None) -> Model:
        """Make an unfitted model with the given settings. Its module, which may need torch, is imported only now."""
        self.check_library()
        arguments: dict[str, object] = dict(self.complete(given or {}))
        if self.members:
            arguments["members"] = as_members(self.members)
        module_name, _, class_name = self.implementation.rpartition(".")
        module = importlib.import_module(f"gs_core.methods.{module_name}")
        return getattr(module, class_name)(**arguments)

    def seconds(
        self, n_lines: int, n_markers: int, n_records: int = 0, settings: Mapping[str, SettingValue] | None = None
    ) -> float:
        """Estimate the time of one fit on two cores."""
        settings = self.complete(settings or {})
        n_equations = self._n_equations(n_lines, n_markers)
        seconds = self.effort.seconds(n_calls=n_lines * n_markers, n_equations=n_equations, n_records=n_records)
        for setting in self.settings:
            if setting.name in REPEAT_SETTINGS:
                seconds *= float(settings[setting.name]) / float(setting.default)

        if self._is_sampled(n_lines):
            seconds += (
                n_lines * n_equations * (n_markers * SECONDS_A_PACKED_PRODUCT + 2 * n_equations * SECONDS_A_PRODUCT)
            )
        elif n_equations < n_lines:
            seconds += n_lines * n_markers**2 * SECONDS_A_PRODUCT / 2

        member_seconds = sum(member.seconds(n_lines, n_markers, n_records) for member in self.members)
        budget_seconds = 60 * float(settings.get("minutes", math.inf))
        return seconds + min(self.effort.member_fits * member_seconds, budget_seconds)

    def scoring_seconds(self, n_trained: int, n_markers: int, n_candidates: int) -> float:
        """Estimate the time to reload a fit and predict new lines."""
        reading_seconds = SECONDS_A_SCORED_CALL * n_candidates * n_markers
        if not self.effort.pair_bytes and not self.members:
            return reading_seconds
        n_equations = self._n_equations(n_trained, n_markers)
        products_a_line = n_equations**2 / 2
        if n_equations != n_markers:
            # Each candidate is first related to the training lines.
            products_a_line += n_equations * n_markers
        reloading_seconds = self.seconds(n_trained, n_markers) / 2
        return reloading_seconds + reading_seconds + n_candidates * products_a_line * SECONDS_A_PRODUCT

    def gigabytes(self, n_lines: int, n_markers: int, n_records: int = 0) -> float:
        """Estimate the memory at the peak of one fit, without that of the data."""
        n_equations = self._n_equations(n_lines, n_markers)
        n_bytes = self.effort.peak_bytes(n_calls=n_lines * n_markers, n_equations=n_equations, n_records=n_records)
        if self._is_sampled(n_lines):
            # The covariances with the sample and their factors, and the calls at two bits each.
            n_bytes += (4 * n_lines + 24 * n_equations) * n_equations + n_lines * n_markers / 4
        largest_member = max((member.gigabytes(n_lines, n_markers) for member in self.members), default=0)
        return n_bytes / 1e9 + largest_member

    def cores(self, n_lines: int, n_markers: int) -> float:
        """Estimate how many cores one fit can keep busy."""
        for_algebra = self._n_equations(n_lines, n_markers) / SMALL_MATRIX if self.effort.cube_seconds else 1
        return max([for_algebra, *(member.cores(n_lines, n_markers) for member in self.members)])

    def relates_lines(self, n_lines: int, n_markers: int) -> bool:
        """Whether a fit, or that of a member, takes the marker products of all pairs of its lines, if they are kept."""
        among_lines = self._is_sampled(n_lines) or self._n_equations(n_lines, n_markers) == n_lines
        if self.effort.pair_bytes > 0 and among_lines:
            return True
        return any(member.relates_lines(n_lines, n_markers) for member in self.members)

    def _is_sampled(self, n_lines: int) -> bool:
        """Whether a fit to so many lines relates them through a sample."""
        return self.effort.through_sample and n_lines > MOST_EXACT_LINES

    def _n_equations(self, n_lines: int, n_markers: int) -> int:
        """The size of the system that a fit solves: one equation a line, a sampled line or a marker."""
        if self._is_sampled(n_lines):
            return BASIS_LINES
        if self.effort.in_markers and 0 < n_markers < n_lines:
            return n_markers
        return n_lines


def as_members(entries: tuple[Entry, ...]) -> dict[str, Member]:
    """Describe these models, by name, in the form that an ensemble takes."""
    return {
        entry.name: Member(
            title=entry.title,
            build=entry.build,
            seconds=entry.seconds,
            is_non_additive=NON_ADDITIVE in entry.abilities,
        )
        for entry in entries
    }
