"""Split text into cells and parse its numbers, which is most of the time of reading a file."""

import numpy as np

from cpython.unicode cimport PyUnicode_AsUTF8, PyUnicode_DecodeUTF8
from libc.math cimport NAN, frexp
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memcmp

cdef enum:
    # A double holds this many digits exactly.
    EXACT_DIGITS = 15
    # Numbers with larger powers, or more digits than 64 bits hold, are left to Python.
    MOST_POWER = 100
    MOST_DIGITS = 19
    # The texts that are remembered, so that a column of a few words needs only a few strings.
    RECENT = 64

# How a cell is written.
cdef enum:
    PLAIN = 0
    POINT = 1  # with a decimal point
    COMMA = 2  # with a decimal comma
    NAME_LIKE = 3  # as +5 or 1e5, which may be names
    DIGITS = 4  # as 007, or with more digits than a double holds
    OTHER = 5  # as no number
    EMPTY = 6

FORMS = (POINT, COMMA, NAME_LIKE, DIGITS, OTHER, EMPTY)

cdef uint64_t EXACT_WHOLE = 2**53
cdef double[EXACT_DIGITS + 1] POWERS = [float(f"1e{n}") for n in range(EXACT_DIGITS + 1)]
# Each power of ten is a little over its 64 leading bits, times 2**-64, times its scale.
cdef uint64_t[2 * MOST_POWER + 1] LEADING_BITS
cdef double[2 * MOST_POWER + 1] SCALES


cdef tabulate_powers():
    cdef object one = 1, ten = 10  # Python's integers, which have no limit
    for i in range(2 * MOST_POWER + 1):
        power = (ten**i << 512) // ten**MOST_POWER
        length = power.bit_length()
        LEADING_BITS[i], SCALES[i] = power >> (length - 64), (one << length) / (one << 512)


tabulate_powers()


cdef struct Cell:
    const char* start  # of its text, without blanks or enclosing quotes
    const char* stop
    const char* next  # the separator or the line end after it
    int64_t lines  # that end within it, or -1 if its quote is not closed
    bint is_quoted


def split_rows(bytes data, Py_ssize_t offset, int64_t line, char separator, Py_ssize_t width):
    """Split delimited text from `offset`, which is on `line`. A space stands for any run of blanks.

    Returns for each row that is not blank its line, its offset, its number of cells, and its number
    up to the last that is filled; for the first `width` columns each cell's offset in its row, its
    number or NaN, and its form; and the line of a quote that is not closed, or 0.
    """
    cdef const char* base = data
    cdef const char* text = base + offset
    cdef const char* end = base + len(data)
    cdef const char* row
    cdef const char* after
    cdef Py_ssize_t most = 1, count = 0, column, filled, i
    cdef const char* found
    for i in b"\n\r":
        found = <const char*>memchr(text, i, end - text)
        while found:
            most += found[0] == c'\n' or found[1] != c'\n'
            found = <const char*>memchr(found + 1, i, end - found - 1)
    arrays = [np.empty((4, most), np.int64)]
    arrays += [np.empty((width, most), kind) for kind in (np.int32, np.float64, np.uint8)]
    cdef int64_t[:, ::1] rows = arrays[0]
    cdef int32_t[:, ::1] starts = arrays[1]
    cdef double[:, ::1] numbers = arrays[2]
    cdef uint8_t[:, ::1] forms = arrays[3]
    cdef double number
    cdef int form
    cdef bint quoted
    cdef Cell cell
    while text < end:
        row = text = past_blanks(text, separator)
        rows[0, count], column, filled = line, 0, 0
        while text:
            quoted = text[0] == c'"'
            form = parse_number(text + quoted, 0 if quoted else separator, &number, &after)
            if form == OTHER or quoted or not ends_cell(after[0], separator):
                cell = find_cell(text, end, row, separator)
                if cell.lines < 0 or cell.next - row >> 31:
                    return *[array[:, :count] for array in arrays], rows[0, count]
                if after != cell.stop or form == OTHER or quoted != cell.is_quoted:
                    form, number = EMPTY if cell.start == cell.stop else OTHER, NAN
                line, after = line + cell.lines, cell.next
            if column < width:
                starts[column, count], forms[column, count] = text - row, form
                numbers[column, count] = number
            column += 1
            filled = filled if form == EMPTY else column
            text = next_cell(&after, end, separator)
        for i in range(column, width):
            starts[i, count], numbers[i, count], forms[i, count] = -1, NAN, EMPTY
        rows[1, count], rows[2, count], rows[3, count] = row - base, column, filled
        text = after if after == end else after + 1 + (after[0] == c'\r' and after[1] == c'\n')
        line, count = line + 1, count + (filled > 0)
    return *[array[:, :count] for array in arrays], 0


def row_text(bytes data, Py_ssize_t offset, char separator):
    """Return the text of each cell in the row at `offset`."""
    cdef const char* row = <const char*>data + offset
    cdef const char* end = <const char*>data + len(data)
    cdef const char* text = row
    cdef Cell cell
    texts = []
    while text:
        cell = find_cell(text, end, row, separator)
        texts.append(decoded(cell))
        text = next_cell(&cell.next, end, separator)
    return texts


def column_text(bytes data, const int64_t[:] rows, const int32_t[:] starts, char separator):
    """Return the text of the cell at each of `starts` from the offsets of `rows`, or "" for -1."""
    texts = np.empty(rows.shape[0], object)
    cdef object[::1] values = texts
    cdef const char* base = data
    cdef const char* end = base + len(data)
    cdef Cell cell
    cdef Cell[RECENT] seen
    cdef list recent = [None] * RECENT
    cdef Py_ssize_t i, size, slot
    for i in range(rows.shape[0]):
        size = 0
        if starts[i] >= 0:
            cell = find_cell(base + rows[i] + starts[i], end, base + rows[i], separator)
            size = cell.stop - cell.start
        if not size:
            values[i] = ""
            continue
        slot = <uint8_t>(cell.start[0] + 7 * cell.start[size - 1] + size) % RECENT
        if (
            recent[slot] is None
            or seen[slot].stop - seen[slot].start != size
            or seen[slot].is_quoted != cell.is_quoted
            or memcmp(seen[slot].start, cell.start, size)
        ):
            seen[slot], recent[slot] = cell, decoded(cell)
        values[i] = recent[slot]
    return texts


cdef str decoded(Cell cell):
    cdef str text = PyUnicode_DecodeUTF8(cell.start, cell.stop - cell.start, NULL)
    if cell.is_quoted:
        text = text.replace('""', '"').replace("\r\n", "\n")
    # Only a cell that is not plain ASCII can still have spaces around it, such as no-break ones.
    return text if len(text) == cell.stop - cell.start and not cell.is_quoted else text.strip()


cdef inline Cell find_cell(
    const char* text, const char* end, const char* row, char separator
) noexcept nogil:
    """Quotes are as in RFC 4180, but in a comment they end with the line."""
    cdef Cell cell = Cell(text, text, text, 0, False)
    cdef const char* closing = NULL
    if text[0] == c'"':
        text += 1
        while text < end and not (text[0] == c'"' and text[1] != c'"'):
            if is_break(text[0]) and row[0] in b"#%":
                break
            cell.lines += text[0] == c'\n' or (text[0] == c'\r' and text[1] != c'\n')
            text += 1 + (text[0] == c'"')
        closing = text if text[0] == c'"' else NULL
    while text < end and not ends_cell(text[0], separator):
        text += 1
    cell.stop = cell.next = text
    while cell.stop > cell.start and is_blank((cell.stop - 1)[0]):
        cell.stop -= 1
    if closing == cell.stop - 1:
        cell.start, cell.stop, cell.is_quoted = cell.start + 1, closing, True
    elif cell.lines or (cell.start[0] == c'"' and not closing and row[0] not in b"#%"):
        cell.lines = -1  # a quoted cell may go on over lines, but a stray quote must not take them
    return cell


cdef inline const char* next_cell(
    const char** after, const char* end, char separator
) noexcept nogil:
    """Return the start of the cell that follows, or else NULL, with `after` at the line's end."""
    cdef const char* text = after[0]
    if separator == c' ':
        text = past_blanks(text, separator)
        if text[0] == c'#' and is_blank(text[1]):
            while text < end and not is_break(text[0]):
                text += 1
        after[0] = text
    if text == end or is_break(text[0]):
        return NULL
    return text if separator == c' ' else past_blanks(text + 1, separator)


def parse_rows(list rows, const uint8_t[::1] is_text):
    """Return an array of columns by rows, and the index of the first faulty row, or -1.

    Cells are parted by white space. Those of text columns are passed over.
    """
    columns = np.zeros((is_text.shape[0], len(rows)))
    cdef double[:, ::1] values = columns
    cdef const char* cell
    cdef const char* end
    cdef const char* after
    cdef Py_ssize_t row, column
    for row in range(len(rows)):
        end = PyUnicode_AsUTF8(rows[row])
        for column in range(is_text.shape[0]):
            cell = end = past_spaces(end)
            while <uint8_t>end[0] > c' ':
                end += 1
            if end == cell:
                return columns, row
            if is_text[column]:
                continue
            if parse_number(cell, c',', &values[column, row], &after) == OTHER or after != end:
                try:
                    values[column, row] = float(cell[:end - cell])  # nan or inf
                except ValueError:
                    return columns, row
        if past_spaces(end)[0]:
            return columns, row
    return columns, -1


cdef inline bint is_blank(char character) noexcept nogil:
    return character in b" \t\v\f"


cdef inline bint is_break(char character) noexcept nogil:
    return character in b"\n\r"


cdef inline bint ends_cell(char character, char separator) noexcept nogil:
    if character == separator or is_break(character):
        return True
    return separator == c' ' and is_blank(character)


cdef inline const char* past_blanks(const char* text, char separator) noexcept nogil:
    while <uint8_t>text[0] <= c' ' and is_blank(text[0]) and not text[0] == separator == c'\t':
        text += 1
    return text


cdef inline const char* past_spaces(const char* text) noexcept nogil:
    while 0 < <uint8_t>text[0] <= c' ':
        text += 1
    return text


cdef inline bint is_digit(char character) noexcept nogil:
    return c'0' <= character <= c'9'


cdef inline const char* past_digits(const char* text, uint64_t* whole) noexcept nogil:
    cdef uint64_t value = whole[0]
    while is_digit(text[0]):
        value, text = 10 * value + <uint64_t>(text[0] - c'0'), text + 1
    whole[0] = value
    return text


cdef inline int parse_number(
    const char* start, char separator, double* value, const char** after
) except -1:
    """Read such as -1.25e-03, 1,5 or 1d3 to the nearest double, and return its form.

    `after` is set to where the number stops. A comma is decimal unless it is the `separator`.
    """
    cdef const char* first = start + ((start[0] == c'-') | (start[0] == c'+'))
    cdef const char* mark
    cdef uint64_t whole = 0
    cdef const char* text = past_digits(first, &whole)
    cdef int64_t digits = text - first, power = 0
    cdef int form = NAME_LIKE if start[0] == c'+' else PLAIN
    if text[0] == c'.' or (text[0] == c',' and separator != c',' and is_digit(text[1])):
        form, mark = POINT if text[0] == c'.' else COMMA, text + 1
        text = past_digits(mark, &whole)
        digits, power = digits + (text - mark), mark - text
    elif whole >= EXACT_WHOLE or digits > 16 or (first[0] == c'0' and digits > 1):
        form = DIGITS
    after[0] = text
    if not digits:
        return OTHER
    if digits > EXACT_DIGITS or text[0] >= c'D':
        return parse_rest(start, after, whole, digits, power, form, value)
    # Both are exact, so their quotient is correctly rounded (Clinger, 1990).
    value[0] = <int64_t>whole / POWERS[-power] * (1 - 2 * (start[0] == c'-'))
    return form


cdef int parse_rest(
    const char* start, const char** after, uint64_t whole, int64_t digits, int64_t power, int form,
    double* value
) except -1:
    """Go on with a number that is long or has an exponent."""
    cdef const char* mark = after[0]
    cdef const char* first = start
    cdef uint64_t exponent = 0
    if mark[0] in b"eEdD" and is_digit(mark[1 + (mark[1] in b"+-")]):
        form = NAME_LIKE if form == PLAIN and is_digit(mark[1]) else form
        after[0] = past_digits(mark + 1 + (mark[1] in b"+-"), &exponent)
        power += <int64_t>(exponent % 10_000) * (1 - 2 * (mark[1] == c'-'))
    while digits > MOST_DIGITS and first < mark and first[0] in b"+-0.,":
        digits, first = digits - (first[0] == c'0'), first + 1
    if after[0] - mark < 6 and digits <= MOST_DIGITS and scale(whole, power, value):
        value[0] *= 1 - 2 * (start[0] == c'-')
    else:
        value[0] = float(start[:after[0] - start].lower().replace(b",", b".").replace(b"d", b"e"))
    return form


cdef inline bint scale(uint64_t whole, int64_t power, double* value) noexcept nogil:
    """Find the double nearest to whole × 10**power, or return False where that is in doubt.

    The leading bits of the product nearly always settle its rounding (Lemire, 2021). What is
    dropped here, from the power and from the partial products, is less than 3 in the last place.
    """
    if not whole or not -MOST_POWER <= power <= MOST_POWER:
        value[0] = 0
        return not whole
    cdef int length
    frexp(<double>whole, &length)
    cdef uint64_t bits = LEADING_BITS[power + MOST_POWER], filled = whole << (64 - length)
    cdef uint64_t product = (filled >> 32) * (bits >> 32)
    product += (filled >> 32) * (bits << 32 >> 32) >> 32
    product += (filled << 32 >> 32) * (bits >> 32) >> 32
    cdef int64_t half = product >> 1  # which converts faster than an unsigned number
    value[0] = <double>half * SCALES[power + MOST_POWER] * (2.0 / (<uint64_t>1 << (64 - length)))
    return <double>half == <double>(half + 3)
