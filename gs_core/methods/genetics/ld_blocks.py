"""Haplotype blocks: by the solid spine of linkage disequilibrium, or by fixed windows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.genetics.ld import ROUNDING, Mapped

BlockMethod = Literal["spine", "windows"]
LONGEST_BLOCK = 200


@dataclass(frozen=True)
class BlockRules:
    """How haplotype blocks and tag markers are defined.

    In a solid spine, the first and last markers reach `least_d_prime` with each other and with all between, and at most
    `most_recombinants` of the haplotypes recombine the two. A fixed window has `window` markers. A tag stands for the
    markers with which it reaches `tag_r2`.
    """

    method: BlockMethod = "spine"
    least_d_prime: float = 0.8
    most_recombinants: float = 0.01
    window: int = 5
    tag_r2: float = 0.8

    def __post_init__(self) -> None:
        if not all(0 <= share <= 1 for share in (self.least_d_prime, self.most_recombinants, self.tag_r2)):
            raise InputError(Message("blocks.shares_out_of_range"))
        if not 2 <= self.window <= LONGEST_BLOCK:
            raise InputError(Message("blocks.window_out_of_range", most=LONGEST_BLOCK))


def find_blocks(mapped: Mapped, rules: BlockRules) -> pd.DataFrame:
    """Return a row for each block of two or more markers, searching each chromosome from its start.

    The column `first` is the row of the map at which the block begins.
    """
    from gs_core.methods.genetics.ld_kernels import spine_end

    ends = mapped.chromosome_ends
    spans = []
    start = 0
    least_d_prime = rules.least_d_prime - ROUNDING
    most_recombinants = rules.most_recombinants + ROUNDING
    while start < len(ends):
        if rules.method == "spine":
            last = spine_end(
                mapped.planes, start, min(ends[start], start + LONGEST_BLOCK), least_d_prime, most_recombinants
            )
        else:
            last = min(ends[start], start + rules.window) - 1
        if last > start:
            spans.append((start, last))
        start = last + 1
    firsts, lasts = np.array(spans, int).reshape(-1, 2).T
    first = mapped.places.iloc[firsts].reset_index()
    last = mapped.places.iloc[lasts].reset_index()
    columns = {
        "block": first["chromosome"] + "-" + (first.groupby("chromosome").cumcount() + 1).astype(str),
        "chromosome": first["chromosome"],
        "first_marker": first["marker"],
        "last_marker": last["marker"],
        "n_markers": lasts - firsts + 1,
        "start": first["position"],
        "end": last["position"],
        "first": firsts,
    }
    # The B keeps a spreadsheet from reading 1-2 as a date.
    return pd.DataFrame(columns).assign(block=lambda table: "B" + table["block"])
