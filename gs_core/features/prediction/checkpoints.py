"""Encodes finished fits for a monitor to store, so that a job that is tried again can skip them."""

from dataclasses import dataclass

import pandas as pd

from gs_core.domain.context import Monitor
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json
from gs_core.features.common.encoded import EncodedResult, encode_summary
from gs_core.features.prediction.held_out import HeldOut
from gs_core.features.prediction.ranking import Ranking
from gs_core.features.prediction.summary import FitSummary


@dataclass(frozen=True)
class _FoldSummary:
    """The part of a `HeldOut` that is not a table. Parquet cannot hold `masked_columns`, which have two levels."""

    notes: tuple[Message, ...]
    seconds: float
    secondary: bool
    masked_columns: tuple[tuple[str, str], ...]


class CheckpointingMonitor(Monitor):
    """Passes everything on to another monitor, which gets and returns each finished fit as an `EncodedResult`."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor

    def progress(self, done: float, stage: Message) -> None:
        """Pass the progress on."""
        self.monitor.progress(done, stage)

    def loss(self, curve: Message, epoch: int, training: float, validation: float) -> None:
        """Pass a network's losses on."""
        self.monitor.loss(curve, epoch, training, validation)

    def keep(self, name: str, result: HeldOut | Ranking) -> None:
        """Encode a finished fit, and hand it over to be stored."""
        self.monitor.keep(name, encode_fit(result))

    def recall(self, name: str) -> HeldOut | Ranking | None:
        """Decode the fit that an earlier attempt stored under this name, if there is one."""
        stored = self.monitor.recall(name)
        return None if stored is None else decode_fit(stored)


def encode_fit(fit: HeldOut | Ranking) -> EncodedResult:
    """Turn the output of one task into tables, a summary and, for a ranking, its fitted model."""
    if isinstance(fit, Ranking):
        return EncodedResult(fit.tables, encode_summary(fit.summary), (fit.fitted,))
    tables = {"rows": fit.rows}
    if fit.parts is not None:
        tables["parts"] = fit.parts
    masked_columns: tuple[tuple[str, str], ...] = ()
    if fit.masked is not None:
        masked_columns = tuple(fit.masked.columns)
        tables["masked"] = fit.masked.set_axis([str(column) for column in masked_columns], axis=1)
    return EncodedResult(tables, encode_summary(_FoldSummary(fit.notes, fit.seconds, fit.secondary, masked_columns)))


def decode_fit(stored: EncodedResult) -> HeldOut | Ranking:
    """Rebuild the output of one task from what `encode_fit` made of it."""
    if stored.models:
        return Ranking(stored.tables, from_json(FitSummary, stored.summary_json), stored.models[0])
    fold = from_json(_FoldSummary, stored.summary_json)
    masked = stored.tables.get("masked")
    if masked is not None:
        masked = masked.set_axis(pd.MultiIndex.from_tuples(fold.masked_columns), axis=1)
    return HeldOut(stored.tables["rows"], masked, fold.notes, fold.seconds, fold.secondary, stored.tables.get("parts"))
