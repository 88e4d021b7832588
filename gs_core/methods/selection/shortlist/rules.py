"""What a breeder decides about a shortlist. Traits are named by their labels in the pool of candidates."""

from dataclasses import dataclass, field
from typing import Literal

from gs_core.domain.messages import Message, phrase
from gs_core.domain.traits import Target

Method = Literal["weights", "smith-hazel", "restricted", "desired-gains", "eigen"]
METHODS: dict[Method, str] = {
    "weights": phrase("Weighted sum"),
    "smith-hazel": phrase("Smith-Hazel index"),
    "restricted": phrase("Restricted index"),
    "desired-gains": phrase("Desired gains"),
    "eigen": phrase("Proportional-gains eigen index"),
}
# The methods that read a trait's weight as its desired gain, and those that can hold a trait unchanged.
BY_GAINS = ("desired-gains", "eigen")
HOLDING = ("restricted", "desired-gains", "eigen")
# The methods that can rank on the distance from an optimum. The others solve for gains that are linear in the weights.
WITH_OPTIMA = ("weights", "smith-hazel")
FamilyMode = Literal["free", "cap", "quota", "field list"]


@dataclass(frozen=True)
class Goal:
    """What is wanted of one trait.

    `weight` is a desired gain under the methods of `BY_GAINS`. `held` counts only under those of `HOLDING`.
    An `optimum`, on the scale of the trait's values, overrules `lower_is_better`. With `follows_project`, both give
    way to the project's target for the trait, if it has one.
    """

    weight: float = 0.0
    lower_is_better: bool = False
    held: bool = False
    optimum: float | None = None
    follows_project: bool = False

    @property
    def target(self) -> Target:
        """Whether more is wanted, or less, or a value near the optimum."""
        return Target.of(lower_is_better=self.lower_is_better, optimum=self.optimum)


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

    @property
    def description(self) -> Message:
        """The levels, as in "at least 95% of the checks"."""
        sign = "%" if self.of_checks else ""
        levels = []
        if self.least is not None:
            levels.append(Message("limit.least", level=self.least, sign=sign))
        if self.most is not None:
            levels.append(Message("limit.most", level=self.most, sign=sign))
        if levels and self.of_checks:
            return Message("limit.of_checks", levels=levels)
        return Message("limit.in_units", levels=levels)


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
    def direction(self) -> Message:
        """The word for the decision: "in" or "out"."""
        return Message("override.in") if self.keep else Message("override.out")

    @property
    def description(self) -> Message:
        """The decision with its reason, and with who made it if that is known."""
        # Without sign-in, the actor is no e-mail address and names nobody.
        if "@" in self.actor:
            return Message("override.by", direction=self.direction, actor=self.actor, reason=self.reason)
        return Message("override.anonymous", direction=self.direction, reason=self.reason)


@dataclass(frozen=True)
class Rules:
    """The selection index, the size of the list, the culling levels, the rules on families, and the overrides.

    Weights are per standard deviation of the candidates' values, unless `per_unit`. A family's cap or quota is its
    entry in `by_family`, or else `per_family`. Quotas take the place of `size`, and so do the plants of a `field_list`.

    `checks` take the place of the pool's. With `checks_by_records`, limits rest on these checks' adjusted means, and
    not on their predictions.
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
    checks_by_records: bool = True
    field_list: tuple[str, ...] = ()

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
        """The weights of the traits that are to change, negative where less is better.

        A trait with an optimum has a negative weight, which applies to the distance from that.
        """
        changing = {trait: goal for trait, goal in self.goals.items() if goal.weight and trait not in self.held}
        return {
            trait: goal.weight if goal.target.direction == "more" else -goal.weight for trait, goal in changing.items()
        }

    @property
    def optima(self) -> dict[str, float]:
        """The optimum of each trait that has one and a weight."""
        return {trait: optimum for trait in self.weights if (optimum := self.goals[trait].optimum) is not None}

    @property
    def has_size(self) -> bool:
        """Whether `size` sets the length of the list."""
        return self.family_mode in ("free", "cap")

    @property
    def active_limits(self) -> dict[str, Limit]:
        """The limits that have a level, by trait."""
        return {trait: limit for trait, limit in self.limits.items() if limit.is_active}

    def in_words(self) -> dict[str, Message]:
        """Word the index and every rule that has an effect, each under its heading. Overrides are not included."""
        words = {phrase("Index"): Message("rule.index", title=METHODS[self.method])}
        return words | {heading_of(name): rule for name, rule in self.by_name().items()}

    def by_name(self) -> dict[Message, Message]:
        """Word every rule that has an effect under its name, such as "at least 5" under "limit on yield"."""
        words = {self._name_of_goal(trait): self._weight_in_words(weight) for trait, weight in self.weights.items()}
        for trait, optimum in self.optima.items():
            name = self._name_of_goal(trait)
            words[name] = Message("rule.on_distance", weight=words[name], optimum=optimum)
        for trait in self.held:
            words[self._name_of_goal(trait)] = Message("rule.held")
        for trait, limit in self.active_limits.items():
            words[Message("rule.limit_on", trait=trait)] = limit.description
        if self.checks and any(limit.of_checks for limit in self.active_limits.values()):
            words[Message("rule.checks")] = Message("rule.check_names", checks=self.checks)
        if self.least_reliability:
            words[Message("rule.least_reliability")] = Message("rule.reliability", reliability=self.least_reliability)
        if self.has_size:
            words[Message("rule.size")] = Message("rule.places", count=self.size)
        if self.family_mode == "field list":
            words[Message("rule.size")] = Message("rule.field_list", count=len(self.field_list))
        elif self.family_mode != "free":
            for name, places in self._places_by_name().items():
                words[name] = Message("rule.family_places", places=places)
        return words

    def _name_of_goal(self, trait: str) -> Message:
        if self.states_gains:
            return Message("rule.gain_in", trait=trait)
        return Message("rule.weight_of", trait=trait)

    def _weight_in_words(self, weight: float) -> Message:
        if self.states_gains and self.per_unit:
            return Message("rule.gain_in_units", gain=weight)
        if self.states_gains:
            return Message("rule.gain_in_sd", gain=weight)
        if self.per_unit:
            return Message("rule.weight_per_unit", weight=weight)
        return Message("rule.weight_per_sd", weight=weight)

    def _places_by_name(self) -> dict[Message, int]:
        """Give the usual cap or quota of a family, and then those of the families that have their own."""
        if self.family_mode == "cap":
            own = {Message("rule.cap_of", family=family): cap for family, cap in self.by_family.items()}
            return {Message("rule.family_cap"): self.per_family} | own
        own = {Message("rule.quota_of", family=family): quota for family, quota in self.by_family.items()}
        return {Message("rule.family_quota"): self.per_family} | own


def heading_of(name: Message) -> str:
    """Turn a rule's name into the heading of its row in a table. It is a key and is stored, so it is English."""
    words = str(name)
    return words[0].upper() + words[1:]
