"""The compute package under Winnow. Names outside `__all__` are internal and may change."""

from gs_core.api import predict, validate
from gs_core.domain.errors import InputError

__version__ = "0.1.0"
__all__ = ["InputError", "__version__", "predict", "validate"]
