"""The libraries that only some models need, and which this computer may lack or fail to load."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Literal

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

Library = Literal["torch", "xgboost"]
SETUP_COMMAND = "python run.py setup"
# The outcome of each library's loading in this process.
_troubles: dict[Library, Message | None] = {}


def is_known_to_lack(library: Library) -> bool:
    """Tell whether a library is absent or has failed to load, without the seconds that loading it takes."""
    return _troubles.get(library) is not None or find_spec(library) is None


def trouble_loading(library: Library) -> Message | None:
    """Load a library. Returns why that failed and what to do about it, or None if it worked."""
    if library not in _troubles:
        _troubles[library] = _load(library)
    return _troubles[library]


def _load(library: Library) -> Message | None:
    if find_spec(library) is None:
        return Message("library.absent", command=SETUP_COMMAND)
    try:
        import_module(library)
    # For a system library that is missing, torch raises an OSError, and xgboost a kind of ValueError.
    except (ImportError, OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return Message("library.not_loaded", cause=cause, cure=_cure(library))
    return None


def _cure(library: Library) -> Message:
    if sys.platform == "win32":
        return Message("library.get_visual_cpp")
    if sys.platform == "darwin" and library == "xgboost":
        return Message("library.get_libomp")
    return Message("library.set_up_again", command=SETUP_COMMAND)


def lack_of(library: Library, user: str | Message) -> Message | None:
    """Say that the `user` of a library, such as a model, cannot work here, and why. None if the library loads."""
    trouble = trouble_loading(library)
    return None if trouble is None else Message("library.needed", user=user, library=library, trouble=trouble)


def require(library: Library, user: str | Message) -> None:
    """Raise an InputError if a library does not load."""
    if lack := lack_of(library, user):
        raise InputError(lack)
