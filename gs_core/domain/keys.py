"""Seeds and orderings that depend on names alone, never on the order of a file or of the work."""

import hashlib
import re


def seed_for(seed: int, *key: object) -> int:
    digest = hashlib.sha256(repr((seed, *map(str, key))).encode()).digest()
    return int.from_bytes(digest[:4], "little")


def natural_order(name: str) -> tuple[list[tuple[int, str]], str]:
    """A sort key that puts F2 before F10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else (0, p) for i, p in enumerate(parts)], name
