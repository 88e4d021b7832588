"""Where the workspace is, unless a caller names its folder."""

import os
import sys
from pathlib import Path

from gs_core.store.database import FILE_NAME

# The start of the name of each version's package in the Microsoft Store.
STORE_PACKAGE = "PythonSoftwareFoundation.Python."


def default_root() -> Path:
    """Give the default workspace folder: $WINNOW_HOME, or else Winnow's folder in the user's data."""
    from platformdirs import user_data_path

    if chosen := os.environ.get("WINNOW_HOME"):
        return Path(chosen)
    usual = user_data_path("Winnow", appauthor=False)
    if sys.platform != "win32":
        return usual
    return root_on_windows(usual, Path.home(), is_store_python=STORE_PACKAGE in sys.base_prefix)


def root_on_windows(usual: Path, home: Path, *, is_store_python: bool) -> Path:
    """Find the workspace that any of the user's Pythons has made, or else the place for a new one.

    What the Store's Python writes in `usual`, under %LOCALAPPDATA%, lands in a private folder of that Python. No other
    Python looks there, and Windows deletes it along with that Python. So its new workspace goes in the user's `home`.
    """
    in_home = home / ".winnow" / "workspace"
    for root in (usual, in_home):
        if (root / FILE_NAME).exists():
            return root
    private = list(usual.parent.glob(f"Packages/{STORE_PACKAGE}*/LocalCache/Local/{usual.name}/{FILE_NAME}"))
    if private:
        return max(private, key=lambda database: database.stat().st_mtime).parent
    return in_home if is_store_python else usual
