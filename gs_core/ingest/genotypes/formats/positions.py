"""Positions on a chromosome, in plain digits however the file writes them."""

import re

DECIMAL = re.compile(r"[0-9]+(?:\.[0-9]*)?")
# The decimal mark may be a comma, as R's write.csv2 has it.
SCIENTIFIC = re.compile(r"[0-9]+(?:[.,][0-9]*)?[eE][-+]?[0-9]{1,2}")


def plain_position(position: str) -> str:
    """Spell out a position that R or a spreadsheet wrote as 1e+05, 1.5E+07 or 100000.0. Other text is unchanged."""
    if position.isdecimal():
        return position
    position = position.strip()
    if DECIMAL.fullmatch(position) or SCIENTIFIC.fullmatch(position):
        return f"{float(position.replace(',', '.')):.15g}"
    return position


def place_of(chromosome: str, position: str) -> str:
    """Join a chromosome and a position as `Genotypes.places` holds them."""
    return f"{chromosome}:{plain_position(position)}"
