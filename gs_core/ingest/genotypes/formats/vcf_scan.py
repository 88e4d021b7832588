"""The compiled loop that reads the calls of VCF records from their bytes."""

import numpy as np
from numba import njit

TAB, COLON, COMMA, DOT, SLASH, BAR, ZERO, NINE, SPACE, NEWLINE = b"\t:,./|09 \n"
MOST_COPIES, FIXED_COLUMNS = 127, 9
# In place of a count of alleles: no call, and a call such as 0/0 that rests on no read.
NOT_CALLED, UNREAD_REFERENCE = -1, -2
SOUND, WRONG_WIDTH, NOT_A_CALL, CUT_SHORT = 0, 1, 2, 3


@njit(cache=True, nogil=True)
def scan_records(
    text: np.ndarray, labels: np.ndarray, counts: np.ndarray, copies: np.ndarray, doses: np.ndarray
) -> tuple[int, int, int, int]:
    """Fills a row of each array for each record. `labels` gets where CHROM starts, where ALT ends, whether the
    record has DS, and how many of its calls rest on no read: those with only REF, and those with an ALT allele.

    Returns a fault or SOUND, the records and the rows of text that were read, and the faulty sample.
    """
    tabs, start, record, row = np.empty(FIXED_COLUMNS, np.int64), 0, 0, 0
    while start < len(text):
        at, n_tabs, n_alleles, blank = start, 0, 2, True
        while at < len(text) and text[at] != NEWLINE and n_tabs < FIXED_COLUMNS:
            blank &= text[at] <= SPACE
            n_alleles += n_tabs == 4 and text[at] == COMMA
            if text[at] == TAB:
                tabs[n_tabs], n_tabs = at, n_tabs + 1
            at += 1
        if blank and _content_end(text, start, _line_end(text, at)) == start:
            start, row = _line_end(text, at) + 1, row + 1
            continue
        if n_tabs < FIXED_COLUMNS:
            return CUT_SHORT, record, row, 0
        keys = text[tabs[7] + 1 : tabs[8]]
        gt, ds = 0 if _place_of(keys, ord("G"), ord("T")) == 0 else -1, _place_of(keys, ord("D"), ord("S"))
        labels[record, 0], labels[record, 1], labels[record, 2] = start, tabs[4], ds >= 0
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
        record, row = record + 1, row + 1
    return SOUND, record, row, 0


@njit(cache=True, nogil=True)
def _line_end(text: np.ndarray, at: int) -> int:
    while at < len(text) and text[at] != NEWLINE:
        at += 1
    return at


@njit(cache=True, nogil=True)
def _content_end(text: np.ndarray, start: int, end: int) -> int:
    while end > start and text[end - 1] <= SPACE:
        end -= 1
    return end


@njit(cache=True, nogil=True)
def _place_of(keys: np.ndarray, first: int, second: int) -> int:
    """Of a two-letter key in FORMAT, or -1."""
    place, start = 0, 0
    for at in range(len(keys) + 1):
        if at == len(keys) or keys[at] == COLON:
            if at - start == 2 and keys[start] == first and keys[start + 1] == second:
                return place
            place, start = place + 1, at + 1
    return -1


@njit(cache=True, nogil=True)
def _plain(text: np.ndarray, counts: np.ndarray) -> bool:
    """The usual record, of calls such as 0/1 and nothing else. It has no branch, so that it is vectorised."""
    sound, n_tabs = True, 0
    for sample in range(len(counts)):
        first, divider, second = text[4 * sample], text[4 * sample + 1], text[4 * sample + 2]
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
    dp, ad = _place_of(keys, ord("D"), ord("P")), _place_of(keys, ord("A"), ord("D"))
    gp, depth = _place_of(keys, ord("G"), ord("P")), dp if dp >= 0 else ad
    for sample in range(len(counts)):
        if at > end:
            return WRONG_WIDTH, sample
        n_other, n_all, missing, field = 0, 0, gt < 0, 0
        while gt == 0:
            if at < end and text[at] == DOT:
                missing, at = True, at + 1
            elif at < end and ZERO <= text[at] <= NINE:
                allele = 0
                while at < end and ZERO <= text[at] <= NINE and allele < n_alleles:
                    allele, at = 10 * allele + text[at] - ZERO, at + 1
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
        counts[sample], copies[sample] = NOT_CALLED if missing else n_other, n_all
        call_end, has_reads = at, depth < 0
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
    field, depth_at = 0, -1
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
    """Of a field such as 0.3,1e-2, and where it ends. NaN if it holds no number or something else."""
    total, digits, value, scale, exponent, sign = 0.0, 0, 0.0, 0.0, 0.0, 0.0
    while True:
        byte = text[at] if at < end else TAB
        if ZERO <= byte <= NINE and sign:
            exponent = 10 * exponent + byte - ZERO
        elif ZERO <= byte <= NINE:
            value, scale, digits = 10 * value + byte - ZERO, 10 * scale, digits + 1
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
            digits, value, scale, exponent, sign = 0, 0.0, 0.0, 0.0, 0.0
        else:
            total = np.nan
        at += 1
