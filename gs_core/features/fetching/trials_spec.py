"""What a user asks of a BrAPI server."""

from dataclasses import dataclass

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr, tr_count
from gs_core.ingest.brapi.servers import Server

MOST_STUDIES = 2_000


@dataclass(frozen=True)
class BrapiSpec:
    """The `studies` and the `variant_sets` to fetch from a server, by their IDs. It holds no token.

    With `accepts_incomplete`, fewer records than the server counts are taken, with a note.
    """

    server: Server
    studies: tuple[str, ...] = ()
    variant_sets: tuple[str, ...] = ()
    accepts_incomplete: bool = False

    @property
    def title(self) -> str:
        """The run's name in lists of jobs."""
        host = self.server.host
        studies = tr_count("{count:,} study", "{count:,} studies", len(self.studies))
        if not self.variant_sets:
            return tr("Fetch of {studies} from {host}", studies=studies, host=host)
        if not self.studies:
            return tr("Fetch of genotypes from {host}", host=host)
        return tr("Fetch of {studies} and genotypes from {host}", studies=studies, host=host)

    def check(self) -> None:
        """Refuse a fetch of nothing, or of too much."""
        if not self.studies and not self.variant_sets:
            raise InputError(Message("fetch.nothing_chosen"))
        if len(self.studies) > MOST_STUDIES:
            raise InputError(Message("fetch.too_many_studies", count=len(self.studies), most=MOST_STUDIES))
