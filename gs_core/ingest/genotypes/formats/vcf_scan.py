"""The compiled loop that reads the calls of VCF records from their bytes."""

import numpy as np
from numba import njit

TAB, COLON, COMMA, DOT, SLASH, BAR, ZERO, NINE, SPACE, NEWLINE = b"\t:,./|09 \n"
MOST_COPIES = 127
FIXED_COLUMNS = 9
# In place of a count of alleles: no call, and a call such as 0/0 that rests on no read.
NOT_CALLED = -1
UNREAD_REFERENCE = -2
# What reading a record came to.
SOUND = 0
WRONG_WIDTH = 1
NOT_A_CALL = 2
CUT_SHORT = 3
# The places of two of the fixed columns.
ALT_COLUMN = 4
FORMAT_COLUMN = 8
# The columns of `labels`: where CHROM starts and ALT ends in the text, whether the record has DS, and how many of its
# calls rest on no read: those with only REF, and those with an ALT allele.
CHROM_START = 0
ALT_END = 1
HAS_DOSES = 2
N_UNREAD_REFERENCE = 3
N_UNREAD_OTHERS = 4
N_LABELS = 5
# A plain call takes this many bytes with the tab after it, as 0/1 does.
PLAIN_WIDTH = 4


@njit(cache=True, nogil=True)
def scan_records(
    text: np.ndarray, labels: np.ndarray, counts: np.ndarray, copies: np.ndarray, doses: np.ndarray
) -> tuple[int, int, int, int]:
    """Read the records in `text`, and fill a row of each array for each.

    `counts`, `copies` and `doses` are records × samples, as `_read_samples` fills them. Returns a fault or SOUND, the
    numbers of records and of rows of text that were read, and the faulty sample.
    """
    tabs = np.empty(FIXED_COLUMNS, np.int64)
    start = 0
    record = 0
    row = 0
    while start < len(text):
        if _is_blank_line(text, start):
            start = _line_end(text, start) + 1
            row += 1
            continue
        if not _find_fixed_tabs(text, start, tabs):
            return CUT_SHORT, record, row, 0
        keys = text[tabs[FORMAT_COLUMN - 1] + 1 : tabs[FORMAT_COLUMN]]
        first_call = tabs[FORMAT_COLUMN] + 1
        has_doses = _place_of(keys, ord("D"), ord("S")) >= 0
        labels[record, CHROM_START] = start
        labels[record, ALT_END] = tabs[ALT_COLUMN]
        labels[record, HAS_DOSES] = has_doses
        labels[record, N_UNREAD_REFERENCE] = 0
        labels[record, N_UNREAD_OTHERS] = 0

        plain_end = first_call + PLAIN_WIDTH * counts.shape[1] - 1
        has_only_gt = len(keys) == 2 and _place_of(keys, ord("G"), ord("T")) == 0
        may_be_plain = has_only_gt and plain_end < len(text) and _is_blank_line(text, plain_end)
        if may_be_plain and _read_plain_calls(text[first_call : plain_end + 1], counts[record]):
            copies[record] = 2
            line_end = _line_end(text, plain_end)
        else:
            line_end = _line_end(text, first_call)
            if has_doses:
                doses[record] = np.nan
            n_alleles = _count_alleles(text[tabs[ALT_COLUMN - 1] + 1 : tabs[ALT_COLUMN]])
            end = _content_end(text, first_call, line_end)
            fault, sample = _read_samples(
                text, first_call, end, n_alleles, keys, counts[record], copies[record], doses[record], labels[record]
            )
            if fault != SOUND:
                return fault, record, row, sample
        start = line_end + 1
        record += 1
        row += 1
    return SOUND, record, row, 0


@njit(cache=True, nogil=True)
def _is_blank_line(text: np.ndarray, at: int) -> bool:
    """Whether there is only white space from `at` to the end of its line."""
    while at < len(text) and text[at] != NEWLINE:
        if text[at] > SPACE:
            return False
        at += 1
    return True


@njit(cache=True, nogil=True)
def _find_fixed_tabs(text: np.ndarray, at: int, tabs: np.ndarray) -> bool:
    """Fill `tabs` with the place of the tab after each fixed column, and tell whether the line has them all."""
    n_tabs = 0
    while at < len(text) and text[at] != NEWLINE and n_tabs < FIXED_COLUMNS:
        if text[at] == TAB:
            tabs[n_tabs] = at
            n_tabs += 1
        at += 1
    return n_tabs == FIXED_COLUMNS


@njit(cache=True, nogil=True)
def _count_alleles(alt: np.ndarray) -> int:
    """Count a record's alleles, with REF, from the bytes of its ALT field."""
    n_alleles = 2
    for byte in alt:
        if byte == COMMA:
            n_alleles += 1
    return n_alleles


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
            place += 1
            start = at + 1
    return -1


@njit(cache=True, nogil=True)
def _read_plain_calls(text: np.ndarray, counts: np.ndarray) -> bool:
    """Read the usual record, of calls such as 0/1 and nothing else, and tell whether it was one.

    The loop has no branch, so that it is vectorised.
    """
    sound = True
    n_tabs = 0
    for sample in range(len(counts)):
        first = text[PLAIN_WIDTH * sample]
        divider = text[PLAIN_WIDTH * sample + 1]
        second = text[PLAIN_WIDTH * sample + 2]
        # With its last bit set, the byte of 0 becomes that of 1. That bit is also the allele.
        sound &= ((first | 1) == ZERO + 1) | (first == DOT)
        sound &= ((second | 1) == ZERO + 1) | (second == DOT)
        sound &= (divider == SLASH) | (divider == BAR)
        n_tabs += text[PLAIN_WIDTH * sample + 3] == TAB
        counts[sample] = NOT_CALLED if (first == DOT) | (second == DOT) else (first & 1) + (second & 1)
    # White space may follow the last call.
    if text[-1] == TAB:
        n_tabs -= 1
    return sound and n_tabs == len(counts) - 1


@njit(cache=True, nogil=True)
def _read_samples(
    text: np.ndarray,
    at: int,
    end: int,
    n_alleles: int,
    keys: np.ndarray,
    counts: np.ndarray,
    copies: np.ndarray,
    doses: np.ndarray,
    labels: np.ndarray,
) -> tuple[int, int]:
    """Read the samples of one record, in text[at:end], whose fields are named by FORMAT's `keys`.

    By sample, `counts` gets the alleles that are not the reference, `copies` the alleles in all, and `doses` the sum of
    DS where the call is missing. The record's `labels` gain the calls that rest on no read.

    Returns a fault, or SOUND, and the sample at which it stopped.
    """
    has_gt = _place_of(keys, ord("G"), ord("T")) == 0
    ds = _place_of(keys, ord("D"), ord("S"))
    dp = _place_of(keys, ord("D"), ord("P"))
    ad = _place_of(keys, ord("A"), ord("D"))
    gp = _place_of(keys, ord("G"), ord("P"))
    depth = dp if dp >= 0 else ad
    for sample in range(len(counts)):
        if at > end:
            return WRONG_WIDTH, sample
        n_other = 0
        n_all = 0
        missing = not has_gt
        # GT: an allele or a dot at each turn, and the slash or bar after it.
        while has_gt:
            if at < end and text[at] == DOT:
                missing = True
                at += 1
            elif at < end and ZERO <= text[at] <= NINE:
                allele = 0
                while at < end and ZERO <= text[at] <= NINE and allele < n_alleles:
                    allele = 10 * allele + text[at] - ZERO
                    at += 1
                if allele >= n_alleles:
                    return NOT_A_CALL, sample
                if allele > 0:
                    n_other += 1
            elif n_all == 0 and at < end and (text[at] == SLASH or text[at] == BAR):
                # VCF 4.4 may put a slash or bar before the first allele too.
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
        # The further fields. Where bytes are only passed over, branches are avoided for speed.
        call_end = at
        field = 0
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
                labels[N_UNREAD_REFERENCE] += 1
            else:
                labels[N_UNREAD_OTHERS] += 1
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
        if text[at] == COLON:
            field += 1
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
    # Of the number being read: `scale` is 0 until its decimal point, and `sign` is 0 until its exponent.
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
            digits += 1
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
