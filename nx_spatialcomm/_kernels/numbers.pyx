"""Parse a dump's rows of numbers, which would otherwise take most of the time of reading it."""

import numpy as np

from cpython.unicode cimport PyUnicode_AsUTF8
from libc.stdint cimport int64_t, uint8_t

cdef enum:
    # A double holds this many digits, and powers of ten up to this one, exactly. Their quotient is
    # then correctly rounded (Clinger, 1990).
    EXACT_DIGITS = 15
    EXACT_POWER = 22

cdef double[EXACT_POWER + 1] POWERS = [float(f"1e{n}") for n in range(EXACT_POWER + 1)]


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
            if not is_text[column] and not parse_short(cell, end, &values[column, row]):
                try:
                    values[column, row] = float(cell[:end - cell])
                except ValueError:
                    return columns, row
        if past_spaces(end)[0]:
            return columns, row
    return columns, -1


cdef inline const char* past_spaces(const char* text) noexcept nogil:
    while 0 < <uint8_t>text[0] <= c' ':
        text += 1
    return text


cdef inline bint parse_short(const char* text, const char* end, double* value) noexcept nogil:
    """Read a number such as -1.25e-03. Return False for any that this cannot read exactly."""
    cdef int64_t whole = 0, digits = 0, power = 0, exponent = 0, fractional = 0
    cdef bint negative = text[0] == c'-'
    text += negative
    while digits < EXACT_DIGITS and (is_digit(text[0]) or (text[0] == c'.' and not fractional)):
        if text[0] == c'.':
            fractional = 1
        else:
            whole, digits, power = 10 * whole + (text[0] - c'0'), digits + 1, power - fractional
        text += 1
    if end - text == 4 and text[0] == c'e' and is_digit(text[2]) and is_digit(text[3]):
        exponent = 10 * (text[2] - c'0') + (text[3] - c'0')
        power += -exponent if text[1] == c'-' else exponent
        text += 4 * (text[1] == c'-' or text[1] == c'+')
    if text != end or not digits or not -EXACT_POWER <= power <= EXACT_POWER:
        return False
    value[0] = whole / POWERS[-power] if power < 0 else whole * POWERS[power]
    value[0] *= 1 - 2 * negative
    return True


cdef inline bint is_digit(char character) noexcept nogil:
    return c'0' <= character <= c'9'
