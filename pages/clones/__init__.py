"""The register of clones, the funnel through the stages, and the parents' combining abilities."""

from gs_core.domain.messages import phrase
from pages.common.route import Route

ROUTES = (Route("clones", phrase("Clones"), 75, "filter_alt"),)
