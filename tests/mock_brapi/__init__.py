"""BrAPI servers on loopback, in four dialects. Each shows the faults that are known of the real one."""

from tests.mock_brapi.bms import Bms
from tests.mock_brapi.breedbase import Breedbase
from tests.mock_brapi.gigwa import Gigwa
from tests.mock_brapi.holdings import UNITS, trial_tables
from tests.mock_brapi.specification import PASSWORD, TOKEN, USER, ReferenceServer, Specification

__all__ = [
    "PASSWORD",
    "TOKEN",
    "UNITS",
    "USER",
    "Bms",
    "Breedbase",
    "Gigwa",
    "ReferenceServer",
    "Specification",
    "trial_tables",
]
