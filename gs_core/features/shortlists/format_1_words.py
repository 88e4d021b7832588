"""Recognises the reasons and rules that a version of format 1 holds as English text, so that they can be translated."""

import re
import string
from dataclasses import replace

from gs_core.domain.catalogues import catalogue
from gs_core.domain.messages import Message, verbatim
from gs_core.features.shortlists.result import ShortlistResult

# The messages that may stand for a reason or a rule, with blank arguments. One that holds others comes before them.
BLANKS = (
    Message("override.despite", override="", faults=""),
    Message("override.by", direction="", actor="", reason=""),
    Message("override.anonymous", direction="", reason=""),
    Message("override.in"),
    Message("override.out"),
    Message("source.genetic_values", source=""),
    Message("source.breeding_values", source=""),
    Message("source.from_run", source="", title="", run=""),
    Message("source.families"),
    Message("source.trials"),
    Message("source.individuals", sibs=""),
    Message("rule.relative_limit", limit="", bounds=""),
    Message("rule.held"),
    Message("rule.places", count=""),
    Message("rule.gain_in_sd", gain=""),
    Message("rule.gain_in_units", gain=""),
    Message("rule.weight_per_sd", weight=""),
    Message("rule.weight_per_unit", weight=""),
    Message("rule.reliability", reliability=""),
    Message("limit.of_checks", levels=""),
    Message("limit.in_units", levels=""),
    Message("limit.least", level="", sign=""),
    Message("limit.most", level="", sign=""),
    Message("shortlist.faults", faults=""),
    Message("shortlist.by_index"),
    Message("shortlist.too_low"),
    Message("shortlist.in_quota"),
    Message("shortlist.quota_reached"),
    Message("shortlist.cap_reached"),
    Message("shortlist.family_without_place"),
    Message("shortlist.lacks_allele", requirement=""),
    Message("shortlist.requirement", count="", kind="", name=""),
    Message("shortlist.no_call", marker=""),
    Message("shortlist.no_value", trait=""),
    Message("shortlist.no_reliability"),
    Message("shortlist.unreliable", least=""),
    Message("shortlist.below", trait="", least=""),
    Message("shortlist.above", trait="", most=""),
    Message("shortlist.entry_type", entry_type=""),
    Message("rule.decision", direction="", reason=""),
    Message("rule.index", title=""),
)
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
    for blank in BLANKS:
        for template in catalogue("en")["", blank.id]:
            arguments = _arguments(template, text)
            if arguments is not None and str(blank.replacing(**arguments)) == text:
                return blank.replacing(**arguments)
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
