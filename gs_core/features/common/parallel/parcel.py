"""What a run hands its workers, packed once and unpacked once by each. It never holds a user's own pickle."""

import io
import pickle
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gs_core.domain.messages import Message
from gs_core.features.common.versions import exact_versions, require_same

LARGE_BYTES = 2**20


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Pickle a memory map as a plain array, so that NumPy does not copy it into the stream."""
        return np.asarray(value).__reduce_ex__(5) if isinstance(value, np.memmap) else NotImplemented


@dataclass(frozen=True, eq=False)
class Parcel:
    """Pickled tasks, with the versions of the software that packed them.

    Large arrays lie in `buffers`, uncopied, so that joblib can share them and Dask can send them as they are.
    """

    stream: np.ndarray
    buffers: tuple[np.ndarray, ...]
    versions: dict[str, str]

    @classmethod
    def of(cls, contents: Any) -> "Parcel":
        """Pack any picklable contents."""
        stream = io.BytesIO()
        buffers = []

        def stays_in_stream(buffer: pickle.PickleBuffer) -> bool:
            is_large = buffer.raw().nbytes >= LARGE_BYTES
            if is_large:
                buffers.append(np.frombuffer(buffer.raw(), np.uint8))
            return not is_large

        _Packer(stream, protocol=5, buffer_callback=stays_in_stream).dump(contents)
        return cls(np.frombuffer(stream.getvalue(), np.uint8), tuple(buffers), exact_versions())

    @cached_property
    def contents(self) -> Any:
        """The unpacked contents. Raises InputError if this process has other software than the packer."""
        require_same(self.versions, exact_versions(), Message("cluster.a_worker"))
        return pickle.loads(self.stream.data, buffers=self.buffers)

    @property
    def n_bytes(self) -> int:
        """The size of the packed parcel."""
        return sum(part.nbytes for part in (self.stream, *self.buffers))

    def __reduce__(self) -> tuple:
        """Pickle only the packed form, even after this copy has been unpacked."""
        return Parcel, (self.stream, self.buffers, self.versions)
