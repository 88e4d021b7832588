"""What was fetched from a BrAPI server."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.fetching.trials_spec import BrapiSpec
from gs_core.ingest.brapi.genotypes import VARIANT_SET_COLUMNS
from gs_core.ingest.brapi.trials import ENVIRONMENT_COLUMNS
from gs_core.ingest.brapi.variables import TRAIT_COLUMNS
from gs_core.ingest.servers.replies import REPLY_COLUMNS


@dataclass(frozen=True, kw_only=True)
class BrapiSummary(Summary):
    """`fetched` is the time of the last reply. A fetch is not `complete` if it took fewer records than were counted."""

    spec: BrapiSpec
    fetched: str
    complete: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class BrapiResult(Result):
    """The tables of the studies, which are None if only genotypes were fetched, and the server's `replies`.

    `vcf_files` has the gzipped VCF of each of the `variant_sets`. The replies that hold genotype calls stand apart, as
    `call_replies`. An export without genotypes leaves out those two tables.
    """

    summary: BrapiSummary
    replies: Annotated[pd.DataFrame, Columns(*REPLY_COLUMNS, working=True)]
    phenotypes: Annotated[pd.DataFrame | None, Columns("line", "environment")] = None
    environments: Annotated[pd.DataFrame | None, Columns(*ENVIRONMENT_COLUMNS)] = None
    pedigree: Annotated[pd.DataFrame | None, Columns("line", "mother", "father")] = None
    traits: Annotated[pd.DataFrame | None, Columns(*TRAIT_COLUMNS)] = None
    lines: Annotated[pd.DataFrame | None, Columns("line", "germplasm")] = None
    studies: Annotated[pd.DataFrame | None, Columns("study", "name", "location", "year", "plots", "values")] = None
    variant_sets: Annotated[pd.DataFrame | None, Columns(*VARIANT_SET_COLUMNS)] = None
    vcf_files: Annotated[pd.DataFrame | None, Columns("variant_set", "content", working=True)] = None
    call_replies: Annotated[pd.DataFrame | None, Columns(*REPLY_COLUMNS, working=True)] = None

    @property
    def all_replies(self) -> pd.DataFrame:
        """The replies with and without calls."""
        return pd.concat([self.replies, self.call_replies], ignore_index=True)

    @property
    def vcf_by_set(self) -> dict[str, bytes]:
        """The gzipped VCF of each variant set, by its ID."""
        return {} if self.vcf_files is None else dict(self.vcf_files[["variant_set", "content"]].to_numpy())
