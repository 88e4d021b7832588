"""The flags that overrule the screening of records, which every command that fits records shares."""

from dataclasses import dataclass, replace
from typing import Annotated

from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import DataSpec, Files
from gs_core.features.data.flags import flag
from gs_core.methods.trials.corrections import Adjustment
from gs_core.methods.trials.set_aside import records_at


@dataclass(frozen=True)
class Keeping:
    """The flags that keep records from being set aside, as a group for `with_flags`."""

    keep: Annotated[
        list[str] | None, flag("Exempt this record from screening for errors; may repeat.", metavar="FILE:ROW")
    ] = None
    keep_all: Annotated[bool, flag("Skip screening for errors: drop no record, rescale no trial.", "--keep-all")] = (
        False
    )

    def records(self, data: DataSpec, files: Files) -> tuple[str, ...]:
        """The keys of the records that --keep names."""
        if not self.keep:
            return ()
        return records_at(self.keep, load_dataset(data.records_only, files).phenotypes.plots)

    def applied_to(self, adjustment: Adjustment, data: DataSpec, files: Files) -> Adjustment:
        """The adjustment, with the records to keep and with screening off under --keep-all."""
        return replace(adjustment, kept=self.records(data, files), screened=not self.keep_all)
