"""Any line's card, and finding a line by any of its names."""

from gs_core.features.lines.card import Card
from gs_core.features.lines.directory import Directory
from gs_core.features.lines.records import Plots, records_of
from gs_core.features.lines.sources import Run, Sources, newest_by_trait

__all__ = ["Card", "Directory", "Plots", "Run", "Sources", "newest_by_trait", "records_of"]
