"""The parts of the Genotypes page."""

from pages.common.route import Route

ROUTES = (Route("genotypes", 15, "barcode", shows={"imputation": "imputed", "parentage": "parents", "panel": "panel"}),)
