"""Seeds and orderings that depend on names alone, never on the order of a file or of the work."""

import hashlib
import re


def seed_for(seed: int, *key: object) -> int:
    """Derive a 32-bit seed from the run's seed and the key of one task."""
    digest = hashlib.sha256(repr((seed, *map(str, key))).encode()).digest()
    return int.from_bytes(digest[:4], "little")


def natural_order(name: str) -> tuple[list[tuple[int, str]], str]:
    """A sort key that puts F2 before F10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    key = []
    for at, part in enumerate(parts):
        is_number = at % 2 == 1
        if is_number:
            digits = part.lstrip("0")
            key.append((len(digits), digits))
        else:
            key.append((0, part))
    return key, name
