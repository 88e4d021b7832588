"""A variant set's genotype calls, from the allele matrix or else call by call, placed by the IDs that they have."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from urllib.parse import quote

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.brapi.client import (
    MOST_RECORDS,
    BadRequest,
    Client,
    NotOffered,
    Record,
    at,
    count_at,
    list_at,
    text_at,
)

MOST_CALLS = 50_000_000
MATRIX = "allelematrix"
MATRIX_PAGE = {"VARIANTS": 5000, "CALLSETS": 200}
CALL_PAGE_SIZES = (50_000, 10_000, 1000)
# Germinate has been seen to write a heterozygote as AnullT, and Breedbase puts a comma between letters.
UNPHASED = ("/", ",", "null")
NO_ALLELE = ("", ".", "N", "NA", "NN", "?")
NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")


@dataclass(frozen=True)
class Call:
    """A genotype as its `alleles`, by number or by letters and "." if unknown, or else as a `dosage`."""

    alleles: tuple[str, ...] = (".",)
    is_phased: bool = False
    dosage: str = ""


@dataclass
class CallGrid:
    """Calls by variant and sample. A sample is a call set's ID, with the number of earlier samples of that ID.

    `variants` and `samples` lead to rows and columns. Cells hold the number that `calls` gives each distinct call, and
    0 where the server gave none. The two `names` are those that came with the calls, by ID.
    """

    variants: dict[str, int] = field(default_factory=dict)
    samples: dict[tuple[str, int], int] = field(default_factory=dict)
    calls: dict[Call, int] = field(default_factory=dict)
    variant_names: dict[str, str] = field(default_factory=dict)
    call_set_names: dict[str, str] = field(default_factory=dict)
    blocks: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = field(default_factory=list)

    def place(self, variants: list[str], samples: list[tuple[str, int]]) -> tuple[np.ndarray, np.ndarray]:
        """Give the rows of these variants and the columns of these samples, and add those that are new."""
        rows = [self.variants.setdefault(variant, len(self.variants)) for variant in variants]
        columns = [self.samples.setdefault(sample, len(self.samples)) for sample in samples]
        refuse_too_many(len(self.variants) * len(self.samples), MOST_CALLS)
        return np.array(rows, np.int32), np.array(columns, np.int32)

    def numbered(self, texts: np.ndarray, result: Record, *, has_dosages: bool = False) -> np.ndarray:
        """Give the number of each cell's call. `result` says which marks the server uses."""
        positions, distinct = pd.factorize(texts.ravel(), use_na_sentinel=False)
        calls = [_call_in("" if pd.isna(text) else str(text), result, has_dosages=has_dosages) for text in distinct]
        numbers = np.array([self.calls.setdefault(call, len(self.calls) + 1) for call in calls], np.int32)
        return numbers[positions].reshape(texts.shape)

    def cells(self) -> np.ndarray:
        """Join the blocks, as variants × samples."""
        cells = np.zeros((len(self.variants), len(self.samples)), np.min_scalar_type(len(self.calls)))
        for rows, columns, numbers in self.blocks:
            cells[rows, columns] = numbers
        return cells


def refuse_too_many(n_calls: int, most: int) -> None:
    """Refuse more genotype calls than can be fetched."""
    if n_calls > most:
        raise InputError(Message("brapi.too_many_calls", count=n_calls, most=most))


def _call_in(text: str, result: Record, *, has_dosages: bool) -> Call:
    """Read one cell. A lone number is an allele, and so a homozygote, unless the server `has_dosages`."""
    text = text.strip()
    unknown = (*NO_ALLELE, text_at(result, "unknownString"))
    if text in unknown:
        return Call()
    if has_dosages and NUMBER.fullmatch(text):
        return Call(dosage=text)
    phased = text_at(result, "sepPhased") or "|"
    unphased = (text_at(result, "sepUnphased") or "/", *UNPHASED)
    alleles = re.split("|".join(map(re.escape, (phased, *unphased))), text)
    is_phased = phased in text and not any(mark in text for mark in unphased)
    return Call(tuple("." if allele in unknown else allele.upper() for allele in alleles), is_phased)


def read_calls(client: Client, variant_set: Record) -> CallGrid:
    """Get all the calls of a variant set, by the first way that the server offers."""
    set_id = text_at(variant_set, "variantSetDbId")
    # Breedbase has no matrix, and its searches are apt to hang.
    if client.server.kind != "breedbase":
        with suppress(NotOffered, BadRequest):
            return _read_matrix(client, variant_set)
    with suppress(NotOffered, BadRequest):
        return _read_call_by_call(client, variant_set, "calls", {"variantSetDbId": set_id})
    with suppress(NotOffered, BadRequest):
        return _read_call_by_call(client, variant_set, f"variantsets/{quote(set_id, safe='')}/calls", {})
    return _read_matrix(client, variant_set)


def stated_calls(variant_set: Record) -> int:
    """Give the number of calls that a server states for a variant set, or 0 if it does not."""
    return count_at(variant_set, "callSetCount") * count_at(variant_set, "variantCount")


def _read_matrix(client: Client, variant_set: Record) -> CallGrid:
    """Walk through the matrix, a strip of variants at a time, with the page sizes that the server first returns."""
    grid = CallGrid()
    sizes = MATRIX_PAGE
    n_variants = count_at(variant_set, "variantCount")
    n_call_sets = count_at(variant_set, "callSetCount")
    n_cells = 0
    for variant_page in count():
        n_variants_before = len(grid.variants)
        call_sets_of_strip: set[str] = set()
        for call_set_page in count():
            pages = {"VARIANTS": variant_page, "CALLSETS": call_set_page}
            result = _matrix_page(client, text_at(variant_set, "variantSetDbId"), pages, sizes)
            if not variant_page and not call_set_page:
                paging = {text_at(side, "dimension").upper(): side for side in list_at(result, "pagination")}
                sizes = {side: count_at(paging, side, "pageSize") or size for side, size in sizes.items()}
                n_variants = count_at(paging, "VARIANTS", "totalCount") or n_variants
                n_call_sets = count_at(paging, "CALLSETS", "totalCount") or n_call_sets
                refuse_too_many(n_variants * n_call_sets, MOST_CALLS)
            call_sets = set(map(str, list_at(result, "callSetDbIds")))
            if call_sets <= call_sets_of_strip or not list_at(result, "variantDbIds"):
                break
            call_sets_of_strip |= call_sets
            n_cells += _add_matrix(client, grid, result)
            client.on_page(MATRIX, n_cells, n_variants * n_call_sets)
            if len(call_sets_of_strip) == n_call_sets:
                break
        if len(grid.variants) in (n_variants_before, n_variants):
            break
    n_expected = (n_variants or len(grid.variants)) * (n_call_sets or len(grid.samples))
    client.check_count(MATRIX, int(np.count_nonzero(grid.cells())), [n_expected])
    return grid


def _matrix_page(client: Client, set_id: str, pages: dict[str, int], sizes: dict[str, int]) -> Record:
    body = {
        "variantSetDbIds": [set_id],
        "dataMatrixAbbreviations": ["GT"],
        "expandHomozygotes": True,
        "pagination": [{"dimension": side, "page": pages[side], "pageSize": sizes[side]} for side in sizes],
    }
    return client.search_once(MATRIX, body)["result"]


def _add_matrix(client: Client, grid: CallGrid, result: Record) -> int:
    """Add a page's matrix of GT to the grid, and count its cells. One that does not fit its IDs is refused."""
    variants = [str(variant) for variant in result["variantDbIds"]]
    samples = [(str(call_set), 0) for call_set in result["callSetDbIds"]]
    matrices = {text_at(matrix, "dataMatrixAbbreviation"): matrix for matrix in list_at(result, "dataMatrices")}
    texts = np.array(list_at(matrices, "GT", "dataMatrix"), dtype=object)
    if texts.shape != (len(variants), len(samples)):
        raise InputError(Message("brapi.matrix_unfit", host=client.server.host))
    rows, columns = grid.place(variants, samples)
    grid.blocks.append((rows[:, None], columns[None, :], grid.numbered(texts, result)))
    return texts.size


def _read_call_by_call(client: Client, variant_set: Record, call: str, filters: dict[str, str]) -> CallGrid:
    """Get calls as records of one cell each.

    Breedbase gives all samples of an accession one call set's ID, so a cell that comes again is of a further sample.
    """
    set_id = text_at(variant_set, "variantSetDbId")
    page = partial(client.page_of, call, filters | {"expandHomozygotes": "true"})
    first = page({"page": 0, "pageSize": 1})
    refuse_too_many(count_at(first, "metadata", "pagination", "totalCount") or stated_calls(variant_set), MOST_RECORDS)
    grid = CallGrid()
    n_seen: Counter[tuple[str, str]] = Counter()

    def identify(record: Record) -> tuple[tuple[str, str], int]:
        cell = text_at(record, "variantDbId"), text_at(record, "callSetDbId")
        n_seen[cell] += 1
        return cell, n_seen[cell] - 1

    for answer, records in client.pages(call, page, identify, CALL_PAGE_SIZES):
        of_set = {key: record for key, record in records.items() if text_at(record, "variantSetDbId") in ("", set_id)}
        _add_records(grid, answer["result"], list(of_set.values()), [copy for _, copy in of_set])
    _check_samples(client, grid, call, variant_set)
    return grid


def _add_records(grid: CallGrid, result: Record, records: list[Record], copies: list[int]) -> None:
    """Add a page of calls to the grid. `copies` counts, for each, the earlier calls of its call set and variant."""
    variants = [text_at(record, "variantDbId") for record in records]
    call_sets = [text_at(record, "callSetDbId") for record in records]
    grid.variant_names.update(zip(variants, (text_at(record, "variantName") for record in records), strict=True))
    grid.call_set_names.update(zip(call_sets, (text_at(record, "callSetName") for record in records), strict=True))
    # Version 2.0 has a list of values. Breedbase has a lone one, which may be a dosage.
    has_dosages = any(text_at(record, "genotype", "values") for record in records)
    texts = np.array([_genotype_of(record) for record in records], dtype=object)
    samples = list(zip(call_sets, copies, strict=True))
    grid.blocks.append((*grid.place(variants, samples), grid.numbered(texts, result, has_dosages=has_dosages)))


def _genotype_of(record: Record) -> str:
    values = at(record, "genotype", "values")
    in_version_2_0 = "/".join(map(str, values)) if isinstance(values, list) else text_at(record, "genotype", "values")
    return text_at(record, "genotypeValue") or in_version_2_0


def _check_samples(client: Client, grid: CallGrid, call: str, variant_set: Record) -> None:
    """Refuse fewer samples or variants than the set states, and a sample that is only an overlap of two pages."""
    n_stated = count_at(variant_set, "callSetCount")
    if len(grid.samples) < n_stated:
        client.check_count("callsets", len(grid.samples), [n_stated])
    n_stated = count_at(variant_set, "variantCount")
    if len(grid.variants) < n_stated:
        client.check_count("variants", len(grid.variants), [n_stated])
    n_cells = np.count_nonzero(grid.cells(), axis=0)
    for (call_set, copy), column in grid.samples.items():
        if copy and n_cells[column] != n_cells[grid.samples[call_set, 0]]:
            raise InputError(Message("brapi.pages_overlap", host=client.server.host, call=call))
