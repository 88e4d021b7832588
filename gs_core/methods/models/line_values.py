"""Each line's least-squares mean over any number of environments, which takes nothing from its relatives."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.mixed.two_way import fit_two_way

MIN_TRAINING_LINES = 5
MAX_ENVIRONMENTS = 5000


@dataclass(frozen=True)
class LineValues:
    """The fixed effects of lines and environments.

    `table` is indexed by line, in order of name, with value, weight and records. `environments` is indexed by
    environment, with effect and group: groups share no line with each other.
    """

    table: pd.DataFrame
    environments: pd.DataFrame


def check_environments(n_environments: int) -> None:
    """Refuse more environments than the dense equations can hold."""
    if n_environments > MAX_ENVIRONMENTS:
        raise InputError(Message("model.too_many_environments", n_environments=n_environments, most=MAX_ENVIRONMENTS))


def line_values(records: pd.DataFrame) -> LineValues:
    """Fit value = line + environment + error to one trait's records by weighted least squares."""
    lines, line_names = pd.factorize(records["line"], sort=True)
    environments, environment_names = pd.factorize(records["environment"], sort=True)
    check_environments(len(environment_names))
    fit = fit_two_way(lines, environments, records["value"].to_numpy(float), records["weight"].to_numpy(float))
    columns = {"value": fit.line_values, "weight": fit.line_weights, "records": np.bincount(lines)}
    return LineValues(
        pd.DataFrame(columns, index=pd.Index(line_names, name="line")),
        pd.DataFrame({"effect": fit.environment_effects, "group": fit.groups}, index=environment_names),
    )
