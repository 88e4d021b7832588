"""Some variant sets of a server, each as a VCF whose samples are named by their germplasm."""

import gzip
import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.ingest.brapi.calls import MOST_CALLS, Call, CallGrid, read_calls, refuse_too_many, stated_calls
from gs_core.ingest.brapi.client import BadRequest, Client, NotOffered, Record, text_at
from gs_core.ingest.brapi.variants import GIGWA_JOINER, Variant, on_one_line, read_variants, vcf_fields

VARIANT_SET_COLUMNS = ("variant_set", "name", "samples", "lines", "markers")
VCF_START = """##fileformat=VCFv4.3
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##FORMAT=<ID=DS,Number=1,Type=Float,Description="Dosage">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"""


@dataclass(frozen=True, eq=False)
class GenotypeTables:
    """The `variant_sets` with their sizes, and `vcf_files` with each variant_set's gzipped content."""

    variant_sets: pd.DataFrame
    vcf_files: pd.DataFrame


def holds_calls(replies: pd.DataFrame) -> pd.Series:
    """Say which of a fetch's replies are to requests for genotype calls."""
    return replies["request"].str.contains(r"/search/allelematrix |/calls\?")


def variant_sets_within_limit(client: Client, set_ids: Sequence[str]) -> list[Record]:
    """Get the records of these variant sets, and refuse them if they state more calls than one fetch can take."""
    if not set_ids:
        return []
    records = {text_at(record, "variantSetDbId"): record for record in client.listed("variantsets", "variantSetDbId")}
    for set_id in set_ids:
        if set_id not in records:
            raise InputError(Message("brapi.no_variant_set", base=client.server.base, variant_set=set_id))
    refuse_too_many(sum(stated_calls(records[set_id]) for set_id in set_ids), MOST_CALLS)
    return [records[set_id] for set_id in set_ids]


def read_genotypes(client: Client, variant_sets: Sequence[Record], on_set: Callable[[int], None]) -> GenotypeTables:
    """Fetch these variant sets. `on_set` is told each one's position as it starts."""
    rows = []
    files = []
    n_calls = 0
    for position, variant_set in enumerate(variant_sets):
        on_set(position)
        set_id = text_at(variant_set, "variantSetDbId")
        name = text_at(variant_set, "variantSetName") or set_id
        grid = read_calls(client, variant_set)
        if not grid.calls:
            raise InputError(Message("brapi.no_calls", name=name))
        n_calls += len(grid.variants) * len(grid.samples)
        refuse_too_many(n_calls, MOST_CALLS)
        if any(call.dosage for call in grid.calls):
            client.notes.append(Message("brapi.dosages", name=name))
        lines = _lines_of_samples(client, set_id, grid)
        rows.append((set_id, name, len(lines), len(set(lines)), len(grid.variants)))
        files.append((set_id, _packed_vcf(grid, lines, read_variants(client, set_id))))
    return GenotypeTables(
        pd.DataFrame(rows, columns=VARIANT_SET_COLUMNS), pd.DataFrame(files, columns=["variant_set", "content"])
    )


def _lines_of_samples(client: Client, set_id: str, grid: CallGrid) -> list[str]:
    """Name each sample by its germplasm or, where the server tells none, by its call set."""
    records = {text_at(record, "callSetDbId"): record for record in _call_sets(client, set_id)}
    call_sets = {call_set: records.get(call_set, {}) for call_set, _ in grid.samples}
    germplasm_names = _germplasm_names(client, call_sets)
    own_names = {
        call_set: text_at(record, "callSetName") or grid.call_set_names.get(call_set) or call_set
        for call_set, record in call_sets.items()
        if not germplasm_names.get(call_set)
    }
    if own_names:
        client.notes.append(Message("brapi.samples_unnamed", count=len(own_names), names=list(own_names.values())))
    return [on_one_line(clean(germplasm_names.get(call_set) or own_names[call_set])) for call_set, _ in grid.samples]


def _call_sets(client: Client, set_id: str) -> list[Record]:
    """Get a set's call sets from their own call or, as Gigwa has only that, from a search."""
    with suppress(NotOffered, BadRequest):
        return client.listed("callsets", "callSetDbId", variantSetDbId=set_id)
    with suppress(NotOffered, BadRequest):
        return client.searched("callsets", "callSetDbId", {"variantSetDbIds": [set_id]})
    return []


def _germplasm_names(client: Client, call_sets: dict[str, Record]) -> dict[str, str]:
    """Follow each call set to its sample, and that to its germplasm's name. The name is "" where a link is absent."""
    germplasm_ids = {key: text_at(record, "additionalInfo", "germplasmDbId") for key, record in call_sets.items()}
    if all(germplasm_ids.values()):
        # In Breedbase a call set is the accession itself, or else a tissue sample of it.
        names = {key: text_at(call_sets[key], "callSetName") for key, of in germplasm_ids.items() if key == of}
        others = client.each("germplasm", "germplasmDbId", sorted(set(germplasm_ids.values()) - names.keys()))
        names |= {text_at(record, "germplasmDbId"): text_at(record, "germplasmName") for record in others}
    else:
        sample_ids = {key: text_at(record, "sampleDbId") for key, record in call_sets.items()}
        of_samples = _looked_up(client, "samples", "sampleDbId", set(sample_ids.values()), "germplasmDbId")
        germplasm_ids = {key: of_samples.get(sample, "") for key, sample in sample_ids.items()}
        names = {key: key.partition(GIGWA_JOINER)[2] for key in germplasm_ids.values() if GIGWA_JOINER in key}
        unnamed = set(germplasm_ids.values()) - names.keys()
        names |= _looked_up(client, "germplasm", "germplasmDbId", unnamed, "germplasmName")
    return {key: names.get(germplasm_id, "") for key, germplasm_id in germplasm_ids.items()}


def _looked_up(client: Client, call: str, id_field: str, ids: set[str], wanted: str) -> dict[str, str]:
    """Give one field of the records with these IDs, by a search or else one by one."""
    try:
        records = client.searched_by_id(call, id_field, sorted(ids - {""}))
    except (NotOffered, BadRequest):
        records = client.each(call, id_field, sorted(ids - {""}))
    return {text_at(record, id_field): text_at(record, wanted) for record in records if text_at(record, id_field)}


def _packed_vcf(grid: CallGrid, lines: list[str], described: dict[str, Variant]) -> bytes:
    """Write a gzipped VCF, in the order of the positions. A line with several samples has a column for each."""
    variants = [described.get(key) or Variant(grid.variant_names.get(key) or key) for key in grid.variants]
    chromosomes = {name: rank for rank, name in enumerate(dict.fromkeys(variant.chromosome for variant in variants))}
    order = sorted(
        range(len(variants)), key=lambda row: (chromosomes[variants[row].chromosome], variants[row].position)
    )
    calls = [Call(), *grid.calls]
    cells = grid.cells()
    content = io.BytesIO()
    with gzip.GzipFile(fileobj=content, mode="wb", compresslevel=4, mtime=0) as file:
        file.write(("\t".join([VCF_START, *lines]) + "\n").encode())
        for row in order:
            positions, numbers = pd.factorize(cells[row])
            fixed, texts = vcf_fields(variants[row], [calls[number] for number in numbers])
            file.write(("\t".join([fixed, *np.array(texts, dtype=object)[positions].tolist()]) + "\n").encode())
    return content.getvalue()
