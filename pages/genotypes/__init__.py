"""The parts of the Genotypes page."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (
    Route(
        "genotypes",
        phrase("Genotypes"),
        15,
        "barcode",
        shows={"imputation": "imputed", "parentage": "parents", "panel": "panel"},
    ),
)
