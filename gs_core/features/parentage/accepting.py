"""From a check's findings to corrected data, and back."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from gs_core.features.data import CorrectedParents, DataSpec, Files, swap_of
from gs_core.features.parentage.findings import RECORDED, SIDES, have_other_parents
from gs_core.features.parentage.result import ParentageResult
from gs_core.features.parentage.spec import load_lines, used_part


def is_about(result: ParentageResult, data: DataSpec) -> bool:
    """Whether a check was made on these data, but for corrections since. Only then can its findings be accepted."""
    checked = result.summary.spec.data
    return used_part(data.with_corrections_of(checked)) == used_part(checked)


def _changed_since(result: ParentageResult, data: DataSpec) -> tuple[set[str], set[str]]:
    """Give the lines whose parents, and those whose samples, were corrected or put back since the check."""
    checked = result.summary.spec.data
    corrected = {one.line for one in set(data.corrected_parents) ^ set(checked.corrected_parents)}
    return corrected, {name for swap in set(data.swaps) ^ set(checked.swaps) for name in (swap.line, swap.other)}


def open_corrections(result: ParentageResult, data: DataSpec) -> pd.DataFrame:
    """Give the rows of the lines whose parents can be corrected. An exchange of samples closes all that it touches."""
    lines = result.parents
    corrected, exchanged = _changed_since(result, data)
    is_touched = lines[["line", *SIDES, *RECORDED]].isin(exchanged).any(axis=1)
    return lines[have_other_parents(lines) & ~lines["line"].isin(corrected) & ~is_touched]


def open_swaps(result: ParentageResult, data: DataSpec) -> pd.DataFrame:
    """Give the swapped samples that have not been mended in either way. A sample is exchanged only once."""
    corrected, exchanged = _changed_since(result, data)
    exchanged |= {name for swap in data.swaps for name in (swap.line, swap.other)}
    swaps = result.swaps
    has_corrected_progeny = result.parents.loc[result.parents["line"].isin(corrected), RECORDED].to_numpy().ravel()
    is_mended = swaps[["line", "other"]].isin(corrected | exchanged).any(axis=1)
    is_mended |= swaps["are_parents"] & swaps[["line", "other"]].isin(set(has_corrected_progeny)).any(axis=1)
    return swaps[~is_mended]


def with_parents_accepted(data: DataSpec, rows: pd.DataFrame, files: Files) -> DataSpec:
    """Give these lines of a check the parents that it found. Raises InputError if that makes a loop."""
    earlier = {one.line: one for one in data.corrected_parents}
    for line, mother, father, *recorded in rows[["line", *SIDES, *RECORDED]].to_numpy():
        if line in earlier:
            earlier[line] = replace(earlier[line], mother=mother, father=father)
        else:
            earlier[line] = CorrectedParents(line, mother, father, *recorded)
    corrected = replace(data, corrected_parents=tuple(earlier.values()))
    load_lines(corrected, files)
    return corrected


def with_samples_exchanged(data: DataSpec, pairs: pd.DataFrame, files: Files) -> DataSpec:
    """Exchange the samples of each `line` and its `other`."""
    genotypes = load_lines(data, files).genotypes
    swaps = [swap_of(line, other, genotypes, data) for line, other in pairs[["line", "other"]].to_numpy()]
    return replace(data, swaps=(*data.swaps, *swaps))


def without_corrections(data: DataSpec, lines: Collection[str]) -> DataSpec:
    """Undo the corrections of these lines' parents, and the exchanges of their samples."""
    return replace(
        data,
        corrected_parents=tuple(one for one in data.corrected_parents if one.line not in lines),
        swaps=tuple(swap for swap in data.swaps if swap.line not in lines and swap.other not in lines),
    )


def accepted_corrections(data: DataSpec) -> pd.DataFrame:
    """Tabulate the corrections that the data carry: new parents beside the recorded ones, or an `exchanged_with`."""
    rows = [vars(one) for one in data.corrected_parents]
    rows += [{"line": swap.line, "exchanged_with": swap.other} for swap in data.swaps]
    return pd.DataFrame(rows, columns=["line", *SIDES, *RECORDED, "exchanged_with"], dtype=str).fillna("")
