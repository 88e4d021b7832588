"""The compiled loop that reads the calls of VCF records from their bytes."""

import numpy as np
from numba import njit

TAB, COLON, COMMA, DOT, SLASH, BAR, ZERO, NINE, SPACE, NEWLINE = b"\t:,./|09 \n"
MOST_COPIES = 127
FIXED_COLUMNS = 9
# In place of a count of alleles: no call, and a call such as 0/0 that rests on no read.
NOT_CALLED = -1
UNREAD_REFERENCE = -2
SOUND = 0
WRONG_WIDTH = 1
NOT_A_CALL = 2
CUT_SHORT = 3


@njit(cache=True, nogil=True)
def scan_records(
    text: np.ndarray, labels: np.ndarray, counts: np.ndarray, copies: np.ndarray, doses: np.ndarray
) -> tuple[int, int, int, int]:
    """Fills a row of each array for each record. `labels` gets where CHROM starts, where ALT ends, whether the
    record has DS, and how many of its calls rest on no read: those with only REF, and those with an ALT allele.

    Returns a fault or SOUND, the records and the rows of text that were read, and the faulty sample.
    """
    tabs = np.empty(FIXED_COLUMNS, np.int64)
    start = 0
    record = 0
    row = 0
    while start < len(text):
        at = start
        n_tabs = 0
        n_alleles = 2
        blank = True
        while at < len(text) and text[at] != NEWLINE and n_tabs < FIXED_COLUMNS:
            blank &= text[at] <= SPACE
            n_alleles += n_tabs == 4 and text[at] == COMMA
            if text[at] == TAB:
                tabs[n_tabs] = at
                n_tabs = n_tabs + 1
            at += 1
        if blank and _content_end(text, start, _line_end(text, at)) == start:
            start = _line_end(text, at) + 1
            row = row + 1
            continue
        if n_tabs < FIXED_COLUMNS:
            return CUT_SHORT, record, row, 0
        keys = text[tabs[7] + 1 : tabs[8]]
        gt = 0 if _place_of(keys, ord("G"), ord("T")) == 0 else -1
        ds = _place_of(keys, ord("D"), ord("S"))
        labels[record, 0] = start
        labels[record, 1] = tabs[4]
        labels[record, 2] = ds >= 0
        labels[record, 3:] = 0
        end = at + 4 * counts.shape[1] - 1
        plain = len(keys) == 2 and gt == 0 and end < len(text) and text[end] <= SPACE
        if (
            plain
            and _content_end(text, end, _line_end(text, end)) == end
            and _plain(text[at : end + 1], counts[record])
        ):
            copies[record] = 2
            start = _line_end(text, end) + 1
        else:
            start = _line_end(text, at) + 1
            if ds >= 0:
                doses[record] = np.nan
            end = _content_end(text, at, start - 1)
            fault, sample = _samples(
                text,
                at,
                end,
                n_alleles,
                keys,
                gt,
                ds,
                counts[record],
                copies[record],
                doses[record],
                labels[record, 3:],
            )
            if fault != SOUND:
                return fault, record, row, sample
        record = record + 1
        row = row + 1
    return SOUND, record, row, 0


@njit(cache=True, nogil=True)
def _line_end(text: np.ndarray, at: int) -> int:
    """Find the next line break from `at` on, or the end of the text."""
    while at < len(text) and text[at] != NEWLINE:
        at += 1
    return at


@njit(cache=True, nogil=True)
def _content_end(text: np.ndarray, start: int, end: int) -> int:
    """Find where text[start:end] ends without its trailing white space."""
    while end > start and text[end - 1] <= SPACE:
        end -= 1
    return end


@njit(cache=True, nogil=True)
def _place_of(keys: np.ndarray, first: int, second: int) -> int:
    """Find the position of a two-letter key among FORMAT's keys, or -1."""
    place = 0
    start = 0
    for at in range(len(keys) + 1):
        if at == len(keys) or keys[at] == COLON:
            if at - start == 2 and keys[start] == first and keys[start + 1] == second:
                return place
            place = place + 1
            start = at + 1
    return -1


@njit(cache=True, nogil=True)
def _plain(text: np.ndarray, counts: np.ndarray) -> bool:
    """Read the usual record, of calls such as 0/1 and nothing else, and tell whether it was one.

    The loop has no branch, so that it is vectorised.
    """
    sound = True
    n_tabs = 0
    for sample in range(len(counts)):
        first = text[4 * sample]
        divider = text[4 * sample + 1]
        second = text[4 * sample + 2]
        sound &= ((first | 1) == ZERO + 1) | (first == DOT)
        sound &= ((second | 1) == ZERO + 1) | (second == DOT)
        sound &= (divider == SLASH) | (divider == BAR)
        n_tabs += text[4 * sample + 3] == TAB
        counts[sample] = NOT_CALLED if (first == DOT) | (second == DOT) else (first & 1) + (second & 1)
    return sound and n_tabs - (text[-1] == TAB) == len(counts) - 1


@njit(cache=True, nogil=True)
def _samples(
    text: np.ndarray,
    at: int,
    end: int,
    n_alleles: int,
    keys: np.ndarray,
    gt: int,
    ds: int,
    counts: np.ndarray,
    copies: np.ndarray,
    doses: np.ndarray,
    n_unread: np.ndarray,
) -> tuple[int, int]:
    """Reads the samples in text[at:end]. `gt` and `ds` are the places of those fields in FORMAT's `keys`, or -1.

    By sample, it fills in the alleles that are not the reference, the alleles in all, and the sum of DS where the call
    is missing. `n_unread` gains the calls that rest on no read, without and with an ALT allele.

    Returns a fault, or SOUND, and the sample at which it stopped.
    """
    dp = _place_of(keys, ord("D"), ord("P"))
    ad = _place_of(keys, ord("A"), ord("D"))
    gp = _place_of(keys, ord("G"), ord("P"))
    depth = dp if dp >= 0 else ad
    for sample in range(len(counts)):
        if at > end:
            return WRONG_WIDTH, sample
        n_other = 0
        n_all = 0
        missing = gt < 0
        field = 0
        while gt == 0:
            if at < end and text[at] == DOT:
                missing = True
                at = at + 1
            elif at < end and ZERO <= text[at] <= NINE:
                allele = 0
                while at < end and ZERO <= text[at] <= NINE and allele < n_alleles:
                    allele = 10 * allele + text[at] - ZERO
                    at = at + 1
                if allele >= n_alleles:
                    return NOT_A_CALL, sample
                n_other += allele > 0
            elif n_all == 0 and at < end and (text[at] == SLASH or text[at] == BAR):
                at += 1
                continue
            else:
                return NOT_A_CALL, sample
            n_all += 1
            if at == end or text[at] == TAB or text[at] == COLON:
                break
            if (text[at] != SLASH and text[at] != BAR) or n_all == MOST_COPIES:
                return NOT_A_CALL, sample
            at += 1
        counts[sample] = NOT_CALLED if missing else n_other
        copies[sample] = n_all
        call_end = at
        has_reads = depth < 0
        while at < end and text[at] != TAB:
            if missing and field == ds:
                doses[sample], at = _sum_of_numbers(text, at, end)
                field += 1
            else:
                has_reads |= (field == depth) & (text[at] > ZERO) & (text[at] <= NINE)
                field += text[at] == COLON
                at += 1
        # Most calls have shown reads by now, and are spared the closer look.
        if not missing and not has_reads and _rests_on_no_read(text, call_end, end, dp, ad, ds, gp):
            if n_other == 0:
                counts[sample] = UNREAD_REFERENCE
            n_unread[min(n_other, 1)] += 1
        at += 1
    return (SOUND if at > end else WRONG_WIDTH), len(counts)


@njit(cache=True, nogil=True)
def _rests_on_no_read(text: np.ndarray, at: int, end: int, dp: int, ad: int, ds: int, gp: int) -> bool:
    """Whether the sample whose GT ends at `at` has a DP of 0 or, with no DP, an AD of only zeros.

    The last four arguments are the places of those fields in FORMAT, or -1. A call with a DS or GP rests on that.
    """
    field = 0
    depth_at = -1
    while at + 1 < end and text[at] != TAB:
        field += text[at] == COLON
        if text[at] == COLON and text[at + 1] != DOT:
            if field in (ds, gp):
                return False
            if field == dp or (field == ad and depth_at < 0):
                depth_at = at + 1
        at += 1
    if depth_at < 0 or text[depth_at] != ZERO:
        return False
    while depth_at < end and (text[depth_at] == ZERO or text[depth_at] == COMMA):
        depth_at += 1
    return depth_at == end or not ZERO < text[depth_at] <= NINE


@njit(cache=True, nogil=True)
def _sum_of_numbers(text: np.ndarray, at: int, end: int) -> tuple[float, int]:
    """Add up a field such as 0.3,1e-2, and find its end. The sum is NaN if the field holds anything but numbers."""
    total = 0.0
    digits = 0
    value = 0.0
    scale = 0.0
    exponent = 0.0
    sign = 0.0
    while True:
        byte = text[at] if at < end else TAB
        if ZERO <= byte <= NINE and sign:
            exponent = 10 * exponent + byte - ZERO
        elif ZERO <= byte <= NINE:
            value = 10 * value + byte - ZERO
            scale = 10 * scale
            digits = digits + 1
        elif byte == DOT and not scale:
            scale = 1.0
        elif (byte == ord("e") or byte == ord("E") or byte == ord("+")) and digits:
            sign = 1.0
        elif byte == ord("-") and sign:
            sign = -1.0
        elif byte in (COMMA, COLON, TAB):
            total += value / max(scale, 1.0) * 10.0 ** (sign * exponent) if digits else np.nan
            if byte != COMMA:
                return total, at
            digits = 0
            value = 0.0
            scale = 0.0
            exponent = 0.0
            sign = 0.0
        else:
            total = np.nan
        at += 1
