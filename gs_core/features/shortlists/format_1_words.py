"""Recognises the reasons and rules that a version of format 1 holds as English text, so that they can be translated."""

import re
import string
from dataclasses import replace

from gs_core.domain.catalogues import catalogue
from gs_core.domain.messages import Message, verbatim
from gs_core.features.shortlists.result import ShortlistResult

# The messages that may stand for a reason or a rule. One that holds others comes before them.
KINDS = {
    "override": "despite by anonymous in out",
    "source": "genetic_values breeding_values from_run families trials individuals",
    "rule": "relative_limit held places gain_in_sd gain_in_units weight_per_sd weight_per_unit reliability",
    "limit": "of_checks in_units least most",
    "shortlist": "faults by_index too_low in_quota quota_reached cap_reached family_without_place lacks_allele "
    "requirement no_call no_value no_reliability unreliable below above entry_type",
}
IDS = [*(f"{kind}.{name}" for kind, names in KINDS.items() for name in names.split()), "rule.decision", "rule.index"]
# The arguments that are messages themselves. All others are numbers, codes or the user's words.
NESTED = ("bounds", "direction", "faults", "levels", "limit", "override", "requirement", "source")
SEPARATORS = {"semicolons": "; ", "joined and": " and "}
NUMBER = r"[-+]?[0-9][0-9,]*(?:\.[0-9]+)?(?:e[-+][0-9]+)?"


def with_recognised_words(saved: ShortlistResult) -> ShortlistResult:
    """Give a saved list with messages in the place of plain reasons and rules. Their English stays the same."""
    reasons = saved.entries["reason"]
    texts = {reason for reason in reasons if isinstance(reason, str) and reason}
    if not texts:
        return saved
    messages = {text: recognised(text) for text in texts}
    entries = saved.entries.assign(reason=[messages.get(reason, reason) for reason in reasons])
    rules = {heading: recognised(str(words)) for heading, words in saved.summary.rules.items()}
    return replace(saved, entries=entries, summary=replace(saved.summary, rules=rules))


def recognised(text: str) -> Message:
    """Find the message whose English is exactly this text. Failing that, the text is kept as it is."""
    for id in IDS:
        for template in catalogue("en")["", id]:
            arguments = _arguments(template, text)
            if arguments is not None and str(Message(id, **arguments)) == text:
                return Message(id, **arguments)
    return verbatim(text)


def _arguments(template: str, text: str) -> dict[str, object] | None:
    """Read a template's arguments from a text. None if the text does not fit."""
    pattern = ""
    formats = {}
    for words, name, spec, _ in string.Formatter().parse(template):
        pattern += re.escape(words)
        if name:
            formats[name] = spec or ""
            pattern += f"(?P<{name}>{NUMBER if _is_numeric(formats[name]) else '.*?'})"
    found = re.fullmatch(pattern, text)
    if found is None:
        return None
    arguments: dict[str, object] = {}
    for name, value in found.groupdict().items():
        if _is_numeric(formats[name]):
            number = float(value.replace(",", ""))
            arguments[name] = int(number) if number.is_integer() else number
        elif name in NESTED:
            parts = value.split(SEPARATORS[formats[name]]) if formats[name] in SEPARATORS else [value]
            if parts == [text]:
                return None
            messages = [recognised(part) for part in parts]
            arguments[name] = messages if formats[name] in SEPARATORS else messages[0]
        else:
            arguments[name] = value
    return arguments


def _is_numeric(spec: str) -> bool:
    return spec.endswith(("g", ","))
