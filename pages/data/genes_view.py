"""How many lines carry each known gene, so that the user can see that its table was read the right way round."""

from gs_core.features.data import KnownGenes
from pages.common.display import show_table
from pages.common.messages import show_notes

COLUMNS = {
    "gene": "Gene",
    "trait": "Trait",
    "markers": "Marker (favourable allele)",
    "carriers": "Lines that carry it",
    "without": "Lines that lack it",
    "first_carriers": "First carriers",
}


def genes_view(genes: KnownGenes) -> None:
    """List the genes that can be called, and say why any other cannot."""
    if genes.names:
        show_table(genes.summary(), COLUMNS)
    show_notes(genes.notes)
