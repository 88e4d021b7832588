"""The record of which files in a folder Winnow wrote, so that it never removes or overwrites a user's file."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from gs_core.features.common.unrecorded_files import recognised_files

RECORD = ".winnow-files.json"


@dataclass(frozen=True)
class WrittenFile:
    """The command that wrote a file, and the hash of what it wrote."""

    command: str
    sha256: str


def content_hash(path: Path) -> str:
    """Compute a file's SHA-256 hash, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class WrittenFiles:
    """The files that Winnow wrote in one folder, by their paths inside it, such as `model/model.json`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[str, WrittenFile] = {}
        if (folder / RECORD).exists():
            self.files = _read_record(folder / RECORD)
        else:
            for name, command in recognised_files(folder).items():
                self.add(name, command)

    def add(self, name: str, command: str) -> None:
        """Record a file, with its present content, as written by this command."""
        self.files[name] = WrittenFile(command, content_hash(self.folder / name))

    def written_by(self, command: str) -> list[str]:
        """List the files that this command wrote."""
        return [name for name, file in self.files.items() if file.command == command]

    def is_unchanged(self, name: str) -> bool:
        """Whether Winnow wrote this file, and it still holds exactly what was written."""
        path = self.folder / name
        return name in self.files and path.is_file() and content_hash(path) == self.files[name].sha256

    def may_replace(self, name: str) -> bool:
        """Whether writing this file loses nothing of the user's: it is absent, empty, or as Winnow wrote it."""
        path = self.folder / name
        if not path.exists():
            return True
        return path.is_file() and (path.stat().st_size == 0 or self.is_unchanged(name))

    def save(self) -> None:
        """Write the record into its folder, replacing the earlier one in a single step."""
        entries = {name: asdict(file) for name, file in self.files.items()}
        draft = self.folder / f"{RECORD}.{os.getpid()}"
        draft.write_text(json.dumps(entries, indent=2) + "\n", encoding="utf-8")
        draft.replace(self.folder / RECORD)


def _read_record(path: Path) -> dict[str, WrittenFile]:
    """Read a folder's record. A damaged one counts as empty, and entries outside the folder are dropped."""
    try:
        files = {name: WrittenFile(**entry) for name, entry in json.loads(path.read_bytes()).items()}
    except (ValueError, TypeError, AttributeError):
        return {}
    return {name: file for name, file in files.items() if not Path(name).anchor and ".." not in Path(name).parts}
