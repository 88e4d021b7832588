"""How many lines carry each known gene, so that the user can see that its table was read the right way round."""

from gs_core.domain.messages import phrase, tr
from gs_core.features.data import KnownGenes
from pages.common.display import show_table
from pages.common.messages import show_notes

COLUMNS = {
    "gene": phrase("Gene"),
    "trait": phrase("Trait"),
    "markers": phrase("Marker (favourable allele)"),
    "carriers": phrase("Lines that carry it"),
    "without": phrase("Lines that lack it"),
    "first_carriers": phrase("First carriers"),
}


def genes_view(genes: KnownGenes) -> None:
    """List the genes that can be called, and say why any other cannot."""
    if genes.names:
        show_table(genes.summary(), {name: tr(heading) for name, heading in COLUMNS.items()})
    show_notes(genes.notes)
