"""What a breeder decides about a shortlist. Traits are named by their labels in the table of candidates."""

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
BY_GAINS, HOLDING = ("desired-gains", "eigen"), ("restricted", "desired-gains", "eigen")
FamilyMode = Literal["free", "cap", "quota"]


@dataclass(frozen=True)
class Goal:
    """`weight` is a desired gain under the methods `BY_GAINS`. `held` counts only under those that are `HOLDING`."""

    weight: float = 0.0
    lower_is_better: bool = False
    held: bool = False


@dataclass(frozen=True)
class Limit:
    """In the trait's unit or, with `of_checks`, in per cent of the mean of the rules' checks."""

    least: float | None = None
    most: float | None = None
    of_checks: bool = False

    def __str__(self) -> str:
        sides = [
            f"{word} {value:g}"
            for word, value in (("at least", self.least), ("at most", self.most))
            if value is not None
        ]
        return ("% and " if self.of_checks else " and ").join(sides) + "% of the checks" * (
            self.of_checks and bool(sides)
        )


@dataclass(frozen=True)
class Override:
    keep: bool
    reason: str
    actor: str = ""

    def __str__(self) -> str:
        # Without sign-in, the actor is no e-mail address and names nobody.
        by = f" by {self.actor}" if "@" in self.actor else ""
        return f"forced {'in' if self.keep else 'out'}{by}: {self.reason}"


@dataclass(frozen=True)
class Rules:
    """Weights are per standard deviation of the candidates' values, unless `per_unit`.

    A family's cap or quota is its entry in `by_family`, or else `per_family`. Quotas take the place of `size`.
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

    @property
    def held(self) -> list[str]:
        return [trait for trait, goal in self.goals.items() if goal.held and self.method in HOLDING]

    @property
    def weights(self) -> dict[str, float]:
        """Signed, of the traits that are to change."""
        moving = {trait: goal for trait, goal in self.goals.items() if goal.weight and trait not in self.held}
        return {trait: -goal.weight if goal.lower_is_better else goal.weight for trait, goal in moving.items()}

    @property
    def set_limits(self) -> dict[str, Limit]:
        return {trait: limit for trait, limit in self.limits.items() if str(limit)}

    def in_words(self) -> dict[str, str]:
        """Every rule that has an effect, by its name."""
        noun, unit = "Desired gain in" if self.method in BY_GAINS else "Weight of", "unit" if self.per_unit else "SD"
        unit = f" {unit}s" if self.method in BY_GAINS else f" per {unit}"
        words = {"Index": METHODS[self.method]}
        words |= {f"{noun} {trait}": f"{weight:+g}{unit}" for trait, weight in self.weights.items()}
        words |= {f"{noun} {trait}": "held unchanged" for trait in self.held}
        words |= {f"Limit on {trait}": str(limit) for trait, limit in self.set_limits.items()}
        if any(limit.of_checks for limit in self.set_limits.values()):
            words["Checks"] = listed(self.checks, 50)
        if self.least_reliability:
            words["Least reliability"] = f"{self.least_reliability:g}"
        if self.family_mode != "quota":
            words["Size"] = counted(self.size, "place")
        if self.family_mode != "free":
            words[f"Family {self.family_mode}"] = f"{self.per_family:,}"
            words |= {
                f"{self.family_mode.capitalize()} of {quoted(name)}": f"{n:,}" for name, n in self.by_family.items()
            }
        return words
