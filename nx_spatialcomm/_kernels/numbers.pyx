"""Split text into cells and parse its numbers, which is most of the time of reading a file."""

import numpy as np

from cpython.unicode cimport PyUnicode_AsUTF8, PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.math cimport NAN
from libc.stdint cimport int64_t, uint8_t, uint64_t

cdef enum:
    # A double holds powers of ten up to this one exactly.
    EXACT_POWER = 22
    # Numbers with larger powers, or more digits than 64 bits hold, are left to Python.
    MOST_POWER = 100
    MOST_DIGITS = 19

# How a cell is written.
cdef enum:
    PLAIN = 0
    POINT = 1  # with a decimal point
    COMMA = 2  # with a decimal comma
    NAME_LIKE = 3  # as +5 or 1e5, which may be names
    DIGITS = 4  # as 007, or with more digits than a double holds
    OTHER = 5  # as no number

FORMS = (POINT, COMMA, NAME_LIKE, DIGITS, OTHER)

cdef uint64_t EXACT_WHOLE = 2**53, TOP_BIT = 2**63
cdef double[EXACT_POWER + 1] POWERS = [float(f"1e{n}") for n in range(EXACT_POWER + 1)]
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


def split_cells(str source, char separator):
    """Split delimited text, with quotes as in RFC 4180. A space stands for any run of blanks.

    Returns the cells, stripped and each ended by a zero byte, of which the first is an extra empty
    one; their offsets; for each row that is not blank, its line, its first cell, its number of
    cells and its number up to the last that is filled; and the line of an unclosed quote, or 0.
    """
    cdef Py_ssize_t size, i
    cdef const char* text = PyUnicode_AsUTF8AndSize(source, &size)
    cdef const char* end = text + size
    cdef int64_t most_cells = 3, most_rows = 1
    for i in range(size):
        most_cells += (text[i] == separator) | (<uint8_t>text[i] <= c' ')
        most_rows += text[i] == c'\n'
    arrays = (
        np.zeros(size + 2, np.uint8),
        np.zeros(most_cells, np.int64),
        np.empty((4, most_rows), np.int64),
    )
    cdef uint8_t[::1] packed = arrays[0]
    cdef int64_t[::1] offsets = arrays[1]
    cdef int64_t[:, ::1] rows = arrays[2]
    cdef int64_t length = 1, cells = 1, count = 0, line = 0, unclosed = 0, first, filled, start
    cdef bint spaced = separator == c' ', is_comment
    cdef char stop = 0 if spaced else separator
    offsets[1] = 1
    while text < end:
        line += 1
        start, first, filled = line, cells, 0
        text = past_blanks(text, stop)
        is_comment = text[0] == c'#' or text[0] == c'%'
        while True:
            if text[0] == c'"':
                text = past_blanks(text + 1, 0)
                while text < end and not (is_comment and text[0] == c'\n'):
                    if text[0] == c'"' and text[1] != c'"':
                        break
                    text += text[0] == c'"'
                    line += text[0] == c'\n'
                    packed[length] = text[0]
                    length, text = length + 1, text + 1
                # A quoted cell may go on over several lines, but a stray quote must not swallow
                # them.
                if text[0] != c'"':
                    unclosed = 0 if is_comment else start
                else:
                    text += 1
                    if line > start and text < end and not ends_cell(text[0], separator):
                        unclosed = start
            while text < end and not ends_cell(text[0], separator):
                packed[length] = text[0]
                length, text = length + 1, text + 1
            while length > offsets[cells] and is_blank(packed[length - 1]):
                length -= 1
            if length > offsets[cells]:
                filled = cells + 1 - first
            packed[length] = 0
            length, cells = length + 1, cells + 1
            offsets[cells] = length
            if spaced:
                text = past_blanks(text, stop)
                if text[0] == c'#' and is_blank(text[1]):
                    while text < end and text[0] != c'\n':
                        text += 1
            if text == end or text[0] == c'\n':
                break
            text = past_blanks(text + (not spaced), stop)
        if unclosed:
            break
        text += text < end
        if filled:
            rows[0, count], rows[1, count] = start, first
            rows[2, count], rows[3, count] = cells - first, filled
            count += 1
    return arrays[0], arrays[1][:cells + 1], arrays[2][:, :count], unclosed


def parse_cells(const uint8_t[::1] packed, const int64_t[::1] offsets, const int64_t[::1] cells):
    """Return the number in each of the `cells`, or NaN, and the form in which it is written."""
    arrays = np.empty(cells.shape[0]), np.empty(cells.shape[0], np.uint8)
    cdef double[::1] values = arrays[0]
    cdef uint8_t[::1] forms = arrays[1]
    cdef const char* text = <const char*>&packed[0]
    cdef Py_ssize_t i
    for i in range(cells.shape[0]):
        values[i] = NAN
        forms[i] = parse_number(
            text + offsets[cells[i]], text + offsets[cells[i] + 1] - 1, &values[i]
        )
    return arrays


def decode_cells(const uint8_t[::1] packed, const int64_t[::1] offsets, const int64_t[::1] cells):
    """Return the text of each of the `cells`."""
    texts = np.empty(cells.shape[0], object)
    cdef object[::1] values = texts
    cdef const char* text = <const char*>&packed[0]
    cdef Py_ssize_t i, start
    for i in range(cells.shape[0]):
        start = offsets[cells[i]]
        cell = PyUnicode_DecodeUTF8(text + start, offsets[cells[i] + 1] - 1 - start, NULL)
        # Only a cell that is not ASCII can still have spaces around it, such as no-break ones.
        values[i] = cell if len(cell) == offsets[cells[i] + 1] - 1 - start else cell.strip()
    return texts


def parse_rows(list rows, const uint8_t[::1] is_text):
    """Return an array of columns by rows, and the index of the first faulty row, or -1.

    Cells are parted by white space. Those of text columns are passed over.
    """
    columns = np.zeros((is_text.shape[0], len(rows)))
    cdef double[:, ::1] values = columns
    cdef const char* cell
    cdef const char* end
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
            if parse_number(cell, end, &values[column, row]) in (COMMA, OTHER):
                try:
                    values[column, row] = float(cell[:end - cell])  # nan or inf
                except ValueError:
                    return columns, row
        if past_spaces(end)[0]:
            return columns, row
    return columns, -1


cdef inline bint is_blank(uint8_t character) noexcept nogil:
    return character == c' ' or (c'\t' <= character <= c'\r' and character != c'\n')


cdef inline bint ends_cell(char character, char separator) noexcept nogil:
    if <uint8_t>character > c' ':
        return character == separator
    return character in (separator, c'\n') or (separator == c' ' and is_blank(character))


cdef inline const char* past_blanks(const char* text, char stop) noexcept nogil:
    while is_blank(text[0]) and text[0] != stop:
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


cdef inline int parse_number(const char* start, const char* end, double* value) except -1:
    """Read a number such as -1.25e-03, 1,5 or 1d3 to the nearest double, and return its form."""
    cdef const char* first = start + (start[0] == c'-' or start[0] == c'+')
    cdef const char* mark
    cdef uint64_t whole = 0, exponent = 0
    cdef const char* text = past_digits(first, &whole)
    cdef int64_t digits = text - first, power = 0, sign
    cdef int form = NAME_LIKE if start[0] == c'+' else PLAIN
    cdef bint is_short = True, is_signed
    if text[0] == c'.' or (text[0] == c',' and is_digit(text[1])):
        form, mark = POINT if text[0] == c'.' else COMMA, text + 1
        text = past_digits(mark, &whole)
        digits, power = digits + (text - mark), mark - text
    elif text == end and (whole >= EXACT_WHOLE or digits > 16 or (first[0] == c'0' and digits > 1)):
        form = DIGITS
    if text < end and text[0] in b"eEdD":
        is_signed = text[1] == c'-' or text[1] == c'+'
        mark = text + 1 + is_signed
        if form == PLAIN and not is_signed:
            form = NAME_LIKE
        if is_digit(mark[0]):
            sign = -1 if text[1] == c'-' else 1
            text = past_digits(mark, &exponent)
            is_short = text - mark < 5
            power += is_short * <int64_t>exponent * sign
    if text != end or not digits:
        return OTHER
    while digits > MOST_DIGITS and first[0] in b"0.,":
        digits, first = digits - (first[0] == c'0'), first + 1
    if is_short and digits <= MOST_DIGITS and scale(whole, power, value):
        value[0] *= -1 if start[0] == c'-' else 1
    else:
        value[0] = float(start[:end - start].lower().replace(b",", b".").replace(b"d", b"e"))
    return form


cdef inline bint scale(uint64_t whole, int64_t power, double* value) noexcept nogil:
    """Find the double nearest to whole × 10**power, or return False where that is in doubt."""
    if whole <= EXACT_WHOLE and -EXACT_POWER <= power <= EXACT_POWER:
        # Both are exact, so their product or quotient is correctly rounded (Clinger, 1990).
        value[0] = whole / POWERS[-power] if power < 0 else whole * POWERS[power]
        return True
    if not whole or not -MOST_POWER <= power <= MOST_POWER:
        return False
    # The leading 64 bits of the product nearly always settle its rounding (Lemire, 2021). What is
    # dropped here, from the power and from three partial products, adds up to less than 5.
    cdef uint64_t bits = LEADING_BITS[power + MOST_POWER], product
    cdef double factor = SCALES[power + MOST_POWER]
    while whole < TOP_BIT:
        whole, factor = whole << 1, factor / 2
    product = (whole >> 32) * (bits >> 32)
    product += (whole >> 32) * (bits << 32 >> 32) >> 32
    product += (whole << 32 >> 32) * (bits >> 32) >> 32
    value[0] = <double>product * factor
    return <double>product == <double>(product + 5)
