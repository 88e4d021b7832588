"""How many threads a fit gets."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache

import scipy.linalg  # noqa: F401  (loads scipy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController, threadpool_limits

SMALL_MATRIX = 1200
_controller = cache(ThreadpoolController)
_granted: ContextVar[int] = ContextVar("cores", default=0)


def usable_cores() -> int:
    """A worker's share, or else all that affinity and a container's quota allow."""
    from joblib import cpu_count

    return _granted.get() or cpu_count()


@contextmanager
def only_cores(n_cores: int) -> Iterator[None]:
    """Limits BLAS and OpenMP, and whatever asks `usable_cores`."""
    before = _granted.set(n_cores)
    try:
        with threadpool_limits(n_cores):
            yield
    finally:
        _granted.reset(before)


def within_quota() -> AbstractContextManager:
    """BLAS starts a thread for every core that it sees, whatever a container's quota."""
    started = max((library["num_threads"] for library in _controller().info()), default=1)
    return _controller().limit(limits=usable_cores() if started > usable_cores() else None)


def threads_for(n_rows: int) -> AbstractContextManager:
    """One for small matrices: numpy and scipy each keep a pool, and the idle one spins while the other works."""
    return _controller().limit(limits=1 if n_rows < SMALL_MATRIX else None, user_api="blas")
