"""Imports the pages' libraries in the background, and keeps them out of the garbage collector's way."""

import gc
import pkgutil
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module

import pages

MODULES_A_FREEZE = 100


def _import_parts() -> None:
    """Import every module of `pages` but the page scripts, with the garbage collector paused."""
    gc.disable()
    try:
        for module in pkgutil.walk_packages(pages.__path__, "pages."):
            # A page's script draws when it runs.
            if not module.name.endswith("page"):
                import_module(module.name)
    finally:
        gc.freeze()
        gc.enable()


@cache
def _freeze_once(n_batches: int) -> None:
    """Exempt all live objects from garbage collection, once for each value of `n_batches`."""
    gc.collect()
    gc.freeze()


def wait_for_libraries() -> None:
    """Wait until the background imports are done, and exempt their objects from garbage collection."""
    _imported.result()
    # Streamlit collects after every click, and would walk all the libraries' objects, also those imported since.
    _freeze_once(len(sys.modules) // MODULES_A_FREEZE)


_imported = ThreadPoolExecutor(1).submit(_import_parts)
