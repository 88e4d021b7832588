"""The register of clones, the funnel through the stages, and the parents' combining abilities."""

from pages.common.route import Route

ROUTES = (Route("clones", 75, "filter_alt"),)
