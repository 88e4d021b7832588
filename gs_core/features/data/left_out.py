"""Trials that the user has left out, each with a reason, and which trials those are in a later version of the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data.files import LeftOut
from gs_core.features.data.identities.snapshot import Snapshot

if TYPE_CHECKING:
    from gs_core.features.data.facts import Facts

LONGEST_REASON = 200


@dataclass(frozen=True)
class TrialsLeftOut:
    """These trials are left out for one `trait` or, if that is None, for all. With `put_back` they count again."""

    trials: tuple[str, ...]
    trait: str | None = None
    reason: str = ""
    put_back: bool = False


@dataclass(frozen=True)
class LeftOutTrial:
    """A trial that is left out for one `trait`, or for all if that is None: why, by whom, and when in Unix time."""

    trial: str
    trait: str | None
    reason: str
    actor: str
    created: float

    @property
    def in_spec(self) -> LeftOut:
        """What an analysis needs to know of it."""
        return LeftOut(self.trial, self.trait, self.reason)

    @property
    def putting_back(self) -> TrialsLeftOut:
        """The fact that lets this trial count again."""
        return TrialsLeftOut((self.trial,), self.trait, put_back=True)


def leaving_out(trials: Sequence[str], trait: str | None, reason: str, phenotypes: Phenotypes) -> TrialsLeftOut:
    """Make the fact that leaves these trials out. Refuse it without a reason, or if no other trial would be left.

    `phenotypes` are those that count so far.
    """
    reason = " ".join(reason.split())[:LONGEST_REASON]
    if not trials:
        raise InputError(Message("left_out.no_trial"))
    if not reason:
        raise InputError(Message("left_out.no_reason"))
    remaining = phenotypes.values[~phenotypes.plots["trial"].isin(trials)]
    concerned = [name for name in phenotypes.traits if trait in (None, name)]
    if concerned and remaining[concerned].isna().all(axis=None):
        raise InputError(Message("left_out.nothing_left", trait=concerned[0]))
    return TrialsLeftOut(tuple(trials), trait, reason)


def still_left_out(facts: "Facts") -> tuple[LeftOutTrial, ...]:
    """Fold the statements into the trials that are left out now. A trial whose file is away is not among them."""
    left_out: dict[tuple[str, str | None], LeftOutTrial] = {}
    for statement in facts.statements:
        fact = statement.fact
        if not isinstance(fact, TrialsLeftOut):
            continue
        trait = facts.trait_name(fact.trait) if fact.trait else None
        trials = list(fact.trials)
        if statement.version != facts.version:
            trials = _present_trials(trials, facts.snapshot_of(statement.version), facts.snapshot_of(facts.version))
        for trial in trials:
            left_out.pop((trial, trait), None)
            if not fact.put_back:
                left_out[trial, trait] = LeftOutTrial(trial, trait, fact.reason, statement.actor, statement.created)
    return tuple(left_out.values())


def _present_trials(trials: Sequence[str], then: Snapshot, now: Snapshot) -> list[str]:
    """Name what has become of some earlier trials: each itself, and any part that was split off as a trial."""
    earlier = then.ids[then.plots.labels["trial"].isin(trials)]
    is_same_trial = now.ids["trial_id"].isin(earlier["trial_id"])
    is_same_plot = now.ids["plot_id"].isin(earlier["plot_id"])
    shares = (is_same_trial | is_same_plot).groupby(now.plots.labels["trial"], sort=False).mean()
    return list(shares.index[shares > 0.5])
