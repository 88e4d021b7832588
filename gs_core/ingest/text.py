"""Bytes as text. No reader replaces a byte that it cannot decode."""

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(file: str, content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """Decode bytes, and give the text and its encoding: the one given, or else a usual one that fits."""
    from charset_normalizer import from_bytes

    # The thresholds are lifted, since tables of codes look like no language.
    matches = from_bytes(
        content, cp_isolation=[encoding] if encoding else USUAL_ENCODINGS, threshold=10, language_threshold=1
    )
    if not matches and encoding:
        raise InputError(Message("file.other_encoding", file=file, encoding=encoding))
    if not matches:
        raise InputError(Message("file.not_text", file=file))
    match = max(matches, key=lambda match: match.encoding == "utf_8")
    return str(match), match.encoding
