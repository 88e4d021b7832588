"""The words of a field book that is filled in in Portuguese or Spanish.

A book comes back a season after it was written, so these words must never change. They are therefore not in the
catalogues, which anybody may correct.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gs_core.domain.labels import keyword


@dataclass(frozen=True)
class BookWords:
    """What a language calls a book's columns, its types of entry, and the line in a filler plot, by their English."""

    headings: dict[str, str] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    lines: dict[str, str] = field(default_factory=dict)

    def english_heading(self, heading: str) -> str:
        """Give the book's own name for a column. Any other heading stays as it is."""
        return next((name for name, word in self.headings.items() if keyword(word) == keyword(heading)), heading)

    def english_type(self, cell: str) -> str:
        """Give the book's own name for a type of entry. Any other text stays as it is."""
        return next((name for name, word in self.types.items() if word == cell.casefold()), cell)

    def english_line(self, cell: str) -> str:
        """Give a line's name as the design has it."""
        return next((name for name, word in self.lines.items() if word == cell), cell)


# By column, its heading in Portuguese and in Spanish.
HEADINGS = {
    "plot_id": ("ID da parcela", "ID de la parcela"),
    "plant_id": ("ID da planta", "ID de la planta"),
    "location": ("local", "localidad"),
    "plot": ("parcela", "parcela"),
    "plant": ("planta", "planta"),
    "replicate": ("repetição", "repetición"),
    "block": ("bloco", "bloque"),
    "row": ("linha", "fila"),
    "column": ("coluna", "columna"),
    "line": ("linhagem", "línea"),
    "type": ("tipo", "tipo"),
    "trial": ("ensaio", "ensayo"),
    "year": ("ano", "año"),
    "entry": ("tratamento", "entrada"),
    "family": ("família", "familia"),
    "planting_order": ("ordem de plantio", "orden de siembra"),
    "harvest_order": ("ordem de colheita", "orden de cosecha"),
}
BOOK_WORDS = {
    "en": BookWords(),
    "pt_BR": BookWords(
        {name: portuguese for name, (portuguese, _) in HEADINGS.items()},
        {"test": "teste", "check": "testemunha", "filler": "enchimento"},
        {"Filler": "Enchimento"},
    ),
    "es": BookWords(
        {name: spanish for name, (_, spanish) in HEADINGS.items()},
        {"test": "prueba", "check": "testigo", "filler": "relleno"},
        {"Filler": "Relleno"},
    ),
}


def words_of_book(header: Sequence[str]) -> BookWords:
    """Tell a book's language by most of its headings, so that a trait named Tipo in an English book stays a trait."""
    found = set(map(keyword, header))

    def n_found(words: BookWords) -> int:
        return sum(keyword(words.headings.get(name, name)) in found for name in HEADINGS)

    return max(BOOK_WORDS.values(), key=n_found)
