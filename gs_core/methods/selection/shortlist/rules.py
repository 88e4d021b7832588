"""What a breeder decides about a shortlist. Traits are named by their labels in the pool of candidates."""

from dataclasses import dataclass, field
from typing import Literal

from gs_core.domain.errors import counted, listed, quoted

Method = Literal["weights", "smith-hazel", "restricted", "desired-gains", "eigen"]
METHODS: dict[Method, str] = {
    "weights": "Weighted sum",
    "smith-hazel": "Smith-Hazel index",
    "restricted": "Restricted index",
    "desired-gains": "Desired gains",
    "eigen": "Proportional-gains eigen index",
}
# The methods that read a trait's weight as its desired gain, and those that can hold a trait unchanged.
BY_GAINS = ("desired-gains", "eigen")
HOLDING = ("restricted", "desired-gains", "eigen")
FamilyMode = Literal["free", "cap", "quota"]


@dataclass(frozen=True)
class Goal:
    """What is wanted of one trait.

    `weight` is a desired gain under the methods of `BY_GAINS`. `held` counts only under those of `HOLDING`.
    """

    weight: float = 0.0
    lower_is_better: bool = False
    held: bool = False


@dataclass(frozen=True)
class Limit:
    """Culling levels for one trait, in its unit or, with `of_checks`, in per cent of the mean of the rules' checks."""

    least: float | None = None
    most: float | None = None
    of_checks: bool = False

    @property
    def is_active(self) -> bool:
        """Whether either level is given."""
        return self.least is not None or self.most is not None

    def __str__(self) -> str:
        unit = "%" if self.of_checks else ""
        levels = []
        if self.least is not None:
            levels.append(f"at least {self.least:g}{unit}")
        if self.most is not None:
            levels.append(f"at most {self.most:g}{unit}")
        words = " and ".join(levels)
        return f"{words} of the checks" if levels and self.of_checks else words


@dataclass(frozen=True)
class Bounds(Limit):
    """A limit as it was applied, in the trait's unit. Its levels have no default, so a summary always records both."""

    least: float | None = field()
    most: float | None = field()


@dataclass(frozen=True)
class Override:
    """A breeder's decision to keep an entry on the list, or off it, whatever the rules say."""

    keep: bool
    reason: str
    actor: str = ""

    @property
    def direction(self) -> str:
        """The word for the decision: "in" or "out"."""
        return "in" if self.keep else "out"

    def __str__(self) -> str:
        # Without sign-in, the actor is no e-mail address and names nobody.
        by = f" by {self.actor}" if "@" in self.actor else ""
        return f"forced {self.direction}{by}: {self.reason}"


@dataclass(frozen=True)
class Rules:
    """The selection index, the size of the list, the culling levels, the rules on families, and the overrides.

    Weights are per standard deviation of the candidates' values, unless `per_unit`. A family's cap or quota is its
    entry in `by_family`, or else `per_family`. Quotas take the place of `size`.
    """

    goals: dict[str, Goal] = field(default_factory=dict)
    method: Method = "weights"
    per_unit: bool = False
    size: int = 20
    limits: dict[str, Limit] = field(default_factory=dict)
    checks: tuple[str, ...] = ()
    least_reliability: float = 0.0
    family_mode: FamilyMode = "free"
    per_family: int = 5
    by_family: dict[str, int] = field(default_factory=dict)
    overrides: dict[str, Override] = field(default_factory=dict)

    def goal(self, trait: str) -> Goal:
        """Give a trait's goal, which has no weight if none was set."""
        return self.goals.get(trait, Goal())

    def limit(self, trait: str) -> Limit:
        """Give a trait's limit, which bars nobody if none was set."""
        return self.limits.get(trait, Limit())

    @property
    def states_gains(self) -> bool:
        """Whether the method reads the weights as desired gains."""
        return self.method in BY_GAINS

    @property
    def held(self) -> list[str]:
        """The traits that the index is to leave unchanged."""
        return [trait for trait, goal in self.goals.items() if goal.held and self.method in HOLDING]

    @property
    def weights(self) -> dict[str, float]:
        """The weights of the traits that are to change, negative where less is better."""
        changing = {trait: goal for trait, goal in self.goals.items() if goal.weight and trait not in self.held}
        return {trait: -goal.weight if goal.lower_is_better else goal.weight for trait, goal in changing.items()}

    @property
    def active_limits(self) -> dict[str, Limit]:
        """The limits that have a level, by trait."""
        return {trait: limit for trait, limit in self.limits.items() if limit.is_active}

    def in_words(self) -> dict[str, str]:
        """Word every rule that has an effect, under its name. Overrides are not included."""
        unit = "unit" if self.per_unit else "SD"
        noun = "Desired gain in" if self.states_gains else "Weight of"
        measure = f"{unit}s" if self.states_gains else f"per {unit}"
        words = {"Index": METHODS[self.method]}
        for trait, weight in self.weights.items():
            words[f"{noun} {trait}"] = f"{weight:+g} {measure}"
        for trait in self.held:
            words[f"{noun} {trait}"] = "held unchanged"
        for trait, limit in self.active_limits.items():
            words[f"Limit on {trait}"] = str(limit)
        if any(limit.of_checks for limit in self.active_limits.values()):
            words["Checks"] = listed(self.checks, 50)
        if self.least_reliability:
            words["Least reliability"] = f"{self.least_reliability:g}"
        if self.family_mode != "quota":
            words["Size"] = counted(self.size, "place")
        if self.family_mode != "free":
            words[f"Family {self.family_mode}"] = f"{self.per_family:,}"
            for family, places in self.by_family.items():
                words[f"{self.family_mode.capitalize()} of {quoted(family)}"] = f"{places:,}"
        return words
