"""The lines of some studies: their synonyms, and their parents and further ancestors."""

from collections.abc import Sequence

import pandas as pd

from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.ingest.brapi.client import Client, Record, list_at, text_at
from gs_core.ingest.relatives.parents import is_unknown_mark
from gs_core.ingest.relatives.pedigree import purdy_parents

PEDIGREE_DEPTH = 3


def read_germplasm(client: Client, study_ids: Sequence[str]) -> dict[str, Record]:
    """Get the germplasm of these studies, by ID. A server may lack the call."""
    found: dict[str, Record] = {}
    for study_id in study_ids:
        with client.optional():
            records = client.listed("germplasm", "germplasmDbId", studyDbId=study_id)
            found |= {text_at(record, "germplasmDbId"): record for record in records}
    return found


def synonyms_of(record: Record | None) -> str:
    """Give a line's other names, each once, separated by semicolons."""
    synonyms = [
        text_at(item, "synonym") if isinstance(item, dict) else str(item) for item in list_at(record, "synonyms")
    ]
    own_name = clean(text_at(record, "germplasmName"))
    return "; ".join(name for name in dict.fromkeys(map(clean, synonyms)) if name not in ("", own_name))


def read_parents(
    client: Client, study_ids: Sequence[str], lines: dict[str, str], germplasm: dict[str, Record]
) -> pd.DataFrame:
    """Give line, mother and father for these `lines`, by ID, and for their ancestors as far as the server gives them.

    The server's pedigree comes first, and a line's pedigree string stands in where that names no parent. A name that
    the server gives two different pairs of parents gets none.
    """
    nodes = {text_at(node, "germplasmDbId"): node for node in _pedigree_nodes(client, study_ids, list(lines))}
    rows = []
    waiting = dict(lines)
    seen = set(waiting)
    while waiting:
        germplasm_id, name = waiting.popitem()
        node = nodes.get(germplasm_id)
        parents = _parents_in(node)
        if not any(parents):
            written = text_at(germplasm.get(germplasm_id), "pedigree") or text_at(node, "pedigreeString")
            parents = (purdy_parents(written) if written != name else None) or ("", "")
        mother, father = ("" if parent == name or is_unknown_mark(parent) else parent for parent in parents)
        if mother or father:
            rows.append((name, mother, father))
        for parent in list_at(node, "parents"):
            parent_id = text_at(parent, "germplasmDbId")
            if parent_id in nodes and parent_id not in seen:
                seen.add(parent_id)
                waiting[parent_id] = clean(
                    text_at(parent, "germplasmName") or text_at(nodes[parent_id], "germplasmName")
                )
    table = pd.DataFrame(rows, columns=["line", "mother", "father"], dtype=str).drop_duplicates()
    is_doubtful = table["line"].duplicated(keep=False)
    if is_doubtful.any():
        client.notes.append(Message("brapi.parents_differ", names=table.loc[is_doubtful, "line"].unique()))
    return table[~is_doubtful & (table["line"] != "")].sort_values("line", ignore_index=True)


def _pedigree_nodes(client: Client, study_ids: Sequence[str], germplasm_ids: list[str]) -> list[Record]:
    """Get the pedigree from its own call or, as BMS has only that, from a search. A server may have neither."""
    options = {"includeParents": "true", "pedigreeDepth": str(PEDIGREE_DEPTH)}
    nodes = []
    for study in study_ids:
        with client.optional():
            nodes += client.listed("pedigree", "germplasmDbId", studyDbId=study, **options)
    # Breedbase's searches are apt to hang.
    if not nodes and client.server.kind != "breedbase":
        with client.optional():
            search = {"includeParents": True, "pedigreeDepth": PEDIGREE_DEPTH}
            nodes = client.searched_by_id("pedigree", "germplasmDbId", germplasm_ids, **search)
    return nodes


def _parents_in(node: Record | None) -> tuple[str, str]:
    """Give a node's mother and father. A selfed parent is both. A population or a clone's source is neither."""
    by_type = {
        text_at(parent, "parentType").upper(): clean(text_at(parent, "germplasmName"))
        for parent in list_at(node, "parents")
    }
    selfed = by_type.get("SELF", "")
    return by_type.get("FEMALE") or selfed, by_type.get("MALE") or selfed
