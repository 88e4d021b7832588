"""What the catalogue says of a model."""

import importlib
import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass

from gs_core.domain.errors import InputError, listed, quoted
from gs_core.methods.catalogue.settings import Setting, Settings, SettingValue
from gs_core.methods.composite.inner_folds import Member
from gs_core.methods.mixed.threads import SMALL_MATRIX
from gs_core.methods.models.combined.solution import BASIS_LINES, MOST_EXACT_LINES
from gs_core.methods.models.contract import Model

RELIABILITY, MARKER_EFFECTS, GPU, NON_ADDITIVE = "reliability", "marker effects", "gpu", "non-additive"
BY_ENVIRONMENT, USES_WEATHER, ATTENTION = "by environment", "weather", "attention maps"
SEVERAL_TRAITS, LEVELS = "several traits", "means of new environments"
UNGENOTYPED, CLASSES, MARKER_MAP = "lines without markers", "classes", "map along the genome"
CHOOSES = "chooses a model"
FIXED_MARKERS = "fixed markers"
# Apart from its predictions, which are of a line's whole genetic value.
BREEDING_VALUES = "breeding values"
# It trains on least-squares line means, as other programs do, and not on line values from the default model.
ON_PLAIN_MEANS = "plain line means"

# Settings to which the time of a fit is proportional.
REPEATING = ("members", "trees", "iterations", "bags")
# For one multiplication and addition within a product of large matrices.
SECONDS_A_PRODUCT = 1.5e-11


@dataclass(frozen=True)
class Effort:
    """Seconds for a fit: `fixed`, for a million `calls`, for the `cube` of a thousand lines, for that cube in a
    `sample` of the lines, and for a thousand `records`. Each member is fitted `member_fits` times.

    A fit holds so many bytes for each `pair` of lines, each `call` and each `record`. With `in_markers`, it turns to
    the markers' equations when those are fewer than the lines'. With `through_sample`, it relates very many lines
    through a sample of them.
    """

    fixed: float = 0.05
    calls: float = 0.0
    cube: float = 0.0
    sample: float = 0.0
    records: float = 0.0
    member_fits: float = 0.0
    pair: float = 0.0
    call: float = 0.0
    record: float = 0.0
    in_markers: bool = False
    through_sample: bool = False


@dataclass(frozen=True)
class Entry:
    """`needs` may hold genotypes, relationships (genotypes or a ready matrix), pedigree (or such a matrix), parents (of
    hybrids), omics, environments (several) and weather. `saved_members` are found only in saved fits of format 1."""

    name: str
    title: str
    description: str
    paper: str
    implementation: str
    needs: tuple[str, ...] = ("genotypes",)
    abilities: tuple[str, ...] = ()
    settings: tuple[Setting, ...] = ()
    effort: Effort = Effort()
    members: tuple["Entry", ...] = ()
    saved_members: tuple["Entry", ...] = ()

    def seconds(
        self, n_lines: int, n_markers: int, n_records: int = 0, settings: Mapping[str, SettingValue] | None = None
    ) -> float:
        """Roughly, for one fit on two cores."""
        given, own = self.complete(settings or {}), self.effort
        repeats = math.prod(
            float(given[setting.name]) / float(setting.default)
            for setting in self.settings
            if setting.name in REPEATING
        )
        n_equations = self._equations(n_lines, n_markers)
        cubes = (n_equations / 1000) ** 3, (min(n_equations, 1500) / 1000) ** 3
        sizes = 1, n_lines * n_markers / 1e6, *cubes, n_records / 1000
        total = repeats * sum(size * rate for size, rate in zip(sizes, astuple(own), strict=False))
        if self._is_sampled(n_lines):
            total += n_lines * n_equations * (n_markers + 2 * n_equations) * SECONDS_A_PRODUCT
        elif n_equations < n_lines:
            total += n_lines * n_markers**2 * SECONDS_A_PRODUCT / 2
        parts = [own.member_fits * member.seconds(n_lines, n_markers, n_records) for member in self.members]
        return total + min(sum(parts), 60 * float(given.get("minutes", math.inf)))

    def scoring_seconds(self, n_trained: int, n_markers: int, n_candidates: int) -> float:
        """To reload a fit, and predict new lines."""
        n_equations = self._equations(n_trained, n_markers)
        products = n_equations * (n_equations / 2 + n_markers * (n_equations != n_markers))
        if not self.effort.pair and not self.members:
            return 3e-8 * n_candidates * n_markers
        return self.seconds(n_trained, n_markers) / 2 + n_candidates * (products * SECONDS_A_PRODUCT + 3e-8 * n_markers)

    def gigabytes(self, n_lines: int, n_markers: int, n_records: int = 0) -> float:
        """Roughly, at the peak of one fit, without the data."""
        own, n_equations = self.effort, self._equations(n_lines, n_markers)
        held = own.pair * n_equations**2 + own.call * n_lines * n_markers + own.record * n_records
        held += self._is_sampled(n_lines) * (4 * n_lines + 24 * n_equations) * n_equations
        members = (member.gigabytes(n_lines, n_markers) for member in self.members)
        return held / 1e9 + max(members, default=0)

    def cores(self, n_lines: int, n_markers: int) -> float:
        """How many one fit can keep busy."""
        algebra = self._equations(n_lines, n_markers) / SMALL_MATRIX if self.effort.cube else 1
        return max([algebra, *(member.cores(n_lines, n_markers) for member in self.members)])

    def relates_lines(self, n_lines: int, n_markers: int) -> bool:
        """Whether a fit takes products between its lines."""
        own = self.effort.pair > 0 and self._equations(n_lines, n_markers) == n_lines
        return own or any(member.relates_lines(n_lines, n_markers) for member in self.members)

    def _is_sampled(self, n_lines: int) -> bool:
        return self.effort.through_sample and n_lines > MOST_EXACT_LINES

    def _equations(self, n_lines: int, n_markers: int) -> int:
        if self._is_sampled(n_lines):
            return BASIS_LINES
        return n_markers if self.effort.in_markers and 0 < n_markers < n_lines else n_lines

    def classifies(self, settings: Mapping[str, SettingValue]) -> bool:
        return CLASSES in self.abilities and self.complete(settings).get("classify", "yes") == "yes"

    @property
    def scores_new_lines(self) -> bool:
        """From their markers alone."""
        return self.needs not in (("pedigree",), ("parents",))

    def complete(self, given: Mapping[str, SettingValue]) -> Settings:
        """All settings, checked, with defaults for those not given."""
        known = {setting.name: setting for setting in self.settings}
        for name in given.keys() - known.keys():
            choices = f"Choose from {listed(known, 20)}." if known else "It has none."
            raise InputError(f"The model {self.name} has no setting {quoted(name)}. {choices}")
        return {name: setting.check(given.get(name, setting.default), self.name) for name, setting in known.items()}

    def build(self, given: Mapping[str, SettingValue] | None = None) -> Model:
        module, _, name = self.implementation.rpartition(".")
        arguments: dict = self.complete(given or {})
        if self.members:
            arguments["members"] = _as_members(self.members)
        if self.saved_members:
            arguments["saved_members"] = _as_members(self.saved_members)
        return getattr(importlib.import_module(f"gs_core.methods.{module}"), name)(**arguments)


def _as_members(entries: tuple[Entry, ...]) -> dict[str, Member]:
    return {own.name: Member(own.title, own.build, own.seconds, NON_ADDITIVE in own.abilities) for own in entries}
