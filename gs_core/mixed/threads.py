"""How many threads linear algebra gets."""

from contextlib import AbstractContextManager
from functools import cache

import scipy.linalg  # noqa: F401  (loads scipy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

SMALL_MATRIX = 1200
_controller = cache(ThreadpoolController)


def threads_for(n_rows: int) -> AbstractContextManager:
    """One for small matrices: numpy and scipy each keep a pool, and the idle one spins while the other works."""
    return _controller().limit(limits=1 if n_rows < SMALL_MATRIX else None, user_api="blas")
