"""A user's file as bytes, within the size limit."""

import gzip
import hashlib
import io
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gs_core.data.errors import InputError

MAX_BYTES = 2**30


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name}: the file holds more than {MAX_BYTES / 2**30:g} GB, which is the limit, packed or unpacked. "
        "Thin the markers, or split the file and give the parts together."
    )


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    content: bytes

    @classmethod
    def from_path(cls, path: Path) -> "Source":
        try:
            if path.stat().st_size > MAX_BYTES:
                raise _too_large(path.name)
            return cls(path.name, path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: the file cannot be opened ({error.strerror}). Check its path.") from error

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def unpacked(self) -> bytes:
        content = self.content
        if content.startswith(b"\x1f\x8b"):
            try:
                content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
            except (OSError, EOFError, zlib.error) as error:
                raise InputError(
                    f"{self.name}: the packed file is damaged or cut short. Copy or download it again."
                ) from error
        self.check_size(len(content))
        return content

    def check_size(self, n_bytes: int) -> None:
        if n_bytes > MAX_BYTES:
            raise _too_large(self.name)
