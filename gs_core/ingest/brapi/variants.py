"""A variant's name, position and alleles, and its calls as a row of a VCF."""

import re
from contextlib import suppress
from dataclasses import dataclass

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.brapi.calls import Call
from gs_core.ingest.brapi.client import Client, NotOffered, Record, at, count_at, list_at, text_at

BASES = re.compile("[ACGT]+")
# Gigwa puts its database's name before each ID.
GIGWA_JOINER = "§"


@dataclass(frozen=True)
class Variant:
    """A marker. `position` counts from 1, and is 0 if unknown. Of the `alleles`, if any, the reference is first."""

    name: str
    chromosome: str = "0"
    position: int = 0
    alleles: tuple[str, ...] = ()


def on_one_line(text: str) -> str:
    """Replace the tabs and line breaks that no field of a VCF can hold."""
    return re.sub(r"[\t\r\n]+", " ", text)


def read_variants(client: Client, set_id: str) -> dict[str, Variant]:
    """Describe a set's variants, by ID. A server may lack the call."""
    with suppress(NotOffered):
        records = client.listed("variants", "variantDbId", variantSetDbId=set_id)
        return {text_at(record, "variantDbId"): _variant(record) for record in records}
    return {}


def _texts_at(record: Record, name: str) -> list[str]:
    """Read a list of texts, which Breedbase gives as one text."""
    texts = [str(item).strip() for item in list_at(record, name) if item] or [text_at(record, name)]
    return [text for text in texts if text not in ("", ".")]


def _variant(record: Record) -> Variant:
    name = next(iter(_texts_at(record, "variantNames")), text_at(record, "variantDbId").rpartition(GIGWA_JOINER)[2])
    reference = _texts_at(record, "referenceBases")
    alternates = ",".join(_texts_at(record, "alternateBases") or _texts_at(record, "alternate_bases"))
    alleles = tuple(allele.upper() for allele in (*reference, *alternates.split(",")) if allele) if reference else ()
    chromosome = text_at(record, "referenceName")
    if not chromosome or at(record, "start") is None:
        return Variant(name, alleles=alleles)
    # The specification counts from 0, and puts the end after the last base. Gigwa counts from 1, and puts the end on
    # the last base. Breedbase, which has its own name for the alternate bases, counts from 1 too.
    start = count_at(record, "start")
    ends_on_last_base = text_at(record, "end") == str(start + len("".join(reference) or "N") - 1)
    counts_from_one = ends_on_last_base or "alternate_bases" in record
    return Variant(name, chromosome, start if counts_from_one else start + 1, alleles)


def vcf_fields(variant: Variant, calls: list[Call]) -> tuple[str, list[str]]:
    """Give the fixed fields of a variant's row in a VCF, and the text of each of the distinct `calls` in that row.

    Dosages name no allele, since Breedbase does not say which one they count.
    """
    called = [call for call in calls if set(call.alleles) != {"."}]
    if any(call.dosage for call in calls):
        if called:
            raise _unreadable(variant, called[0])
        return _fixed_fields(variant, (), "GT:DS"), [f".:{call.dosage or '.'}" for call in calls]
    alleles = _alleles_of(variant, called)
    return _fixed_fields(variant, alleles, "GT"), [_genotype(variant, alleles, call) for call in calls]


def _alleles_of(variant: Variant, calls: list[Call]) -> tuple[str, ...]:
    """Give the alleles that the server states or, if it states fewer than two, complete them with the calls' bases."""
    if len(variant.alleles) > 1:
        return variant.alleles
    letters = [allele for call in calls for allele in call.alleles if BASES.fullmatch(allele)]
    bases = sorted(set("".join(letters)) - set(variant.alleles))
    return (*variant.alleles, *bases)


def _genotype(variant: Variant, alleles: tuple[str, ...], call: Call) -> str:
    """Write a call with the numbers of its alleles. One with an allele that the variant lacks is refused."""
    numbers = {str(number): str(number) for number in range(max(2, len(alleles)))} | {".": ".", "-": "."}
    numbers |= {allele: str(number) for number, allele in enumerate(alleles) if not allele.isdecimal()}
    parts = call.alleles
    if len(parts) == 1 and parts[0] not in numbers and BASES.fullmatch(parts[0]):
        # Letters with no mark between them, as in AT.
        parts = tuple(parts[0])
    if not numbers.keys() >= set(parts):
        raise _unreadable(variant, call)
    return ("|" if call.is_phased else "/").join(numbers[part] for part in parts)


def _fixed_fields(variant: Variant, alleles: tuple[str, ...], keys: str) -> str:
    reference, *alternates = alleles or ("N",)
    fields = [variant.chromosome, str(variant.position), variant.name, reference, ",".join(alternates) or "."]
    return "\t".join([*map(on_one_line, fields), ".", ".", ".", keys])


def _unreadable(variant: Variant, call: Call) -> InputError:
    return InputError(Message("brapi.call_unreadable", marker=variant.name, call="/".join(call.alleles)))
