"""How many lines and markers a set of genotypes may have."""

from gs_core.domain.errors import InputError

MAX_LINES, MAX_MARKERS, MAX_CALLS = 500_000, 5_000_000, 4_000_000_000


def check_shape(file: str, n_lines: int, n_markers: int) -> None:
    """Called as a file is read, with what is known so far."""
    for found, limit, what in (
        (n_lines, MAX_LINES, "lines"),
        (n_markers, MAX_MARKERS, "markers"),
        (n_lines * n_markers, MAX_CALLS, "calls"),
    ):
        if found > limit:
            raise InputError(f"{file}: there are more than {limit:,} {what}, which is the limit. Export fewer {what}.")


def check_sides(file: str, n_rows: int, n_columns: int) -> None:
    """For a table that may lie either way round."""
    check_shape(file, min(n_rows, n_columns), max(n_rows, n_columns))
