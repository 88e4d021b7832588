"""Names that may be one line's, and names that a spreadsheet has spoilt. Nothing here merges anything."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import accumulate

import pandas as pd

from gs_core.domain.labels import unaccented
from gs_core.domain.messages import Message

PREFIX = re.compile(
    r"^(?:(?:parent|check|chk|line|sample|geno|genotype|entry|clone|cv)[\s_.:-]+|X(?=[0-9]))", re.IGNORECASE
)
SUFFIX = re.compile(
    r"(?:[:|].*|\.[A-Z]?[0-9]{5,}|\.0|_S[0-9]+(?:_L[0-9]{3})?|(?:\.sorted)?\.(?:bam|cel|fastq|fq)(?:\.gz)?)$",
    re.IGNORECASE,
)
MONTH = "(?:jan|feb|fev|mar|apr|abr|may|mai|jun|jul|aug|ago|sep|set|oct|okt|out|nov|dec|dez|dic|ene)"
SPOILT = re.compile(
    rf"[0-9](?:[.,][0-9]+)?E\+[0-9]+|[0-9]{{1,2}}[-/. ]+{MONTH}(?:-[0-9]{{2}})?|{MONTH}[-/][0-9]{{2}}"
    r"|(?:19|20)[0-9]{2}-[01][0-9]-[0-3][0-9](?: 00:00:00)?|[0-9]{1,2}/[0-9]{1,2}/(?:19|20)[0-9]{2}",
    re.IGNORECASE,
)


def _parts(name: str) -> list[str]:
    """Split a name into its runs of digits and of letters, without case or accents."""
    plain = unaccented(name.casefold())
    return re.findall(r"[0-9]+|[^\W0-9_]+", plain)


def _spelling(name: str, *, zeros: bool = False) -> str:
    """Write a name without case, accents or punctuation. Numbers stay apart, so that 1-11 is not 11-1."""
    return "".join(f"<{part if zeros else part.lstrip('0')}>" if part.isdigit() else part for part in _parts(name))


def _run_together(name: str) -> str:
    return "".join(_parts(name))


def _divided_alike(name: str, others: Iterable[str]) -> bool:
    """Whether the other names have only lost or gained separators: 1-11 may be 111, but is not 11-1."""

    def breaks_in(text: str) -> set[int]:
        return set(accumulate(map(len, _parts(text))))

    breaks = breaks_in(name)
    return all(breaks <= other_breaks or breaks >= other_breaks for other_breaks in map(breaks_in, others))


# From the surest to the least sure: a reason, and the forms of a name that it compares.
RULES: dict[Message, Callable[[str], str]] = {
    Message("names.differ_by_case"): lambda name: " ".join(name.casefold().split()),
    Message("names.differ_by_punctuation"): lambda name: _spelling(name, zeros=True),
    Message("names.differ_by_zeros"): _spelling,
    Message("names.differ_by_suffix"): lambda name: _spelling(SUFFIX.sub("", name)),
    Message("names.differ_by_prefix"): lambda name: _spelling(PREFIX.sub("", SUFFIX.sub("", name))),
    Message("names.differ_by_numbers"): _run_together,
}
# So many of the first rules are sure enough to match several spellings to one line.
N_SURE_RULES = 2
SYNONYM = Message("names.differ_by_synonym")


def suggest_aliases(
    recorded: Collection[str], genotyped: Collection[str], synonyms: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Suggest matches for the recorded names that have no genotype, as a table of alias, line and reason.

    `synonyms` lead from a synonym to a recorded name.

    The records' spelling is kept where it can be. A sample that fits several recorded names is left to the user.
    """
    known = set(recorded)
    samples = set(genotyped)
    found = []
    free_samples = samples - known
    unmatched = known - samples
    for alias, line in (synonyms or {}).items():
        if alias in free_samples and line in unmatched:
            found.append((alias, line, SYNONYM))
    free_samples -= {alias for alias, _, _ in found}
    unmatched -= {line for _, line, _ in found}
    for at, (reason, form) in enumerate(RULES.items()):
        if not unmatched:
            break
        is_sure = at < N_SURE_RULES
        by_form = _grouped(free_samples, form)
        # A second spelling of a line that is matched already. Other differences are as likely to be other lines.
        twins = _grouped(known & samples, form) if is_sure else {}
        for key, names in _grouped(unmatched, form).items():
            if form is _run_together and not _divided_alike(names[0], by_form.get(key, ())):
                continue
            if len(twins.get(key, ())) == 1:
                found += [(name, twins[key][0], reason) for name in names]
            elif key in by_form and (len(names) == 1 or is_sure):
                found += [(alias, names[0], reason) for alias in (*by_form[key], *names[1:])]
                free_samples -= set(by_form[key])
            else:
                continue
            unmatched -= set(names)
    return pd.DataFrame(sorted(found, key=lambda row: row[1]), columns=["alias", "line", "reason"])


def _grouped(names: Iterable[str], form: Callable[[str], str]) -> dict[str, list[str]]:
    """Group the names by their `form`. A name whose form is empty is left out."""
    groups = defaultdict(list)
    for name in sorted(names):
        groups[form(name)].append(name)
    return {key: group for key, group in groups.items() if key}


def spoilt_names(file: str, names: Iterable[str]) -> list[Message]:
    """Warn of names that a spreadsheet seems to have made dates or rounded numbers. The list has one note or none."""
    spoilt = [name for name in dict.fromkeys(names) if SPOILT.fullmatch(name)]
    if not spoilt:
        return []
    return [Message("names.spoilt_by_excel", file=file, count=len(spoilt), names=spoilt)]
