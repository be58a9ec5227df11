/* Prints an Array as NumPy's `print` does, without the doubles and stdio of the library's own. */
#include <math.h>
#include <stdarg.h>

#include "binding.h"
#include "platform/bare/decimal.h"
#include "platform/platform.h"

enum { LINE_WIDTH = 75, MOST_IN_FULL = 1000, EDGE_ITEMS = 3, MOST_PLACES = 8, LONGEST_WORD = 32 };

/* The shown elements are gone over three times. */
typedef enum phase { FINDING_RANGE, MEASURING, WRITING } phase;

typedef struct printer {
    const py_printer *out;
    const layout *at;
    phase now;
    bool abridged, scientific;
    float smallest, largest; /* finite sizes other than 0 */
    int before, places;      /* the most characters before the point, and digits after it */
    int width;
    int column, blanks; /* the blanks are held back, since a line that wraps ends in none */
} printer;

static int larger(int a, int b) { return a > b ? a : b; }

static FC_PRINTF(2, 3) int format(char *word, const char *pattern, ...) {
    va_list rest;
    va_start(rest, pattern);
    int length = fc_platform_format(word, LONGEST_WORD / 4 * 3, pattern, rest);
    va_end(rest);
    return length;
}

/* ---- Elements ---- */

typedef struct decimal {
    char digits[MOST_PLACES + 2];
    int count, exponent;
} decimal;

static decimal rounded(float size, int count) {
    decimal d = {"0", 1, 0};
    if (size == 0) return d;
    d.exponent = fc_digits_of_float(size, d.digits, count);
    for (d.count = count; d.digits[d.count - 1] == '0';) d.count--;
    return d;
}

static decimal shortest(float size, bool scientific) {
    decimal d = rounded(size, 1);
    for (int count = 2;
         count <= MOST_PLACES + 1 + (scientific || d.exponent > 0 ? 0 : d.exponent) &&
         fc_float_of_digits(d.digits, d.count, d.exponent + 1 - d.count) != size;
         count++)
        d = rounded(size, count);
    return d;
}

/* Returns the blanks that must follow the word. */
static int spell_float(printer *p, float value, char *word) {
    if (signbit(value) && !isnan(value)) *word++ = '-';
    if (!isfinite(value)) return format(word, isnan(value) ? "nan" : "inf"), 0;
    decimal d = shortest(fabsf(value), p->scientific);
    int first = p->scientific ? 0 : d.exponent, places = larger(d.count - 1 - first, 0);
    p->before = larger(p->before, (signbit(value) != 0) + 1 + larger(first, 0));
    p->places = larger(p->places, places);
    /* In scientific notation a short number is filled out with its true digits. */
    if (p->scientific && places < p->places) d = rounded(fabsf(value), (places = p->places) + 1);
    for (int place = larger(first, 0); place >= -places; place--) {
        *word++ = place <= first && first - place < d.count ? d.digits[first - place] : '0';
        if (place == 0) *word++ = '.';
    }
    *word = '\0';
    int size = larger(d.exponent, -d.exponent);
    if (p->scientific) format(word, "e%c%d%d", d.exponent < 0 ? '-' : '+', size / 10, size % 10);
    return p->places - places;
}

static void spell_integer(const char *address, fc_dtype dtype, char *word) {
    uint64_t bits = 0;
    int spare = 64 - 8 * (int)fc_dtype_size(dtype);
    memcpy(&bits, address, fc_dtype_size(dtype));
    if (dtype == FC_BOOL) {
        format(word, bits ? " True" : "False");
    } else if (fc_dtype_kind(dtype) == 'i') {
        format(word, "%lld", (long long)(bits << spare) >> spare);
    } else {
        format(word, "%llu", (unsigned long long)bits);
    }
}

/* ---- Lines ---- */

static void repeat(printer *p, char character, int count) {
    for (; p->now == WRITING && count > 0; count--, p->column++)
        p->out->write(p->out->data, &character, 1);
}

static void start_line(printer *p, int newlines, int indent) {
    repeat(p, '\n', newlines);
    p->column = p->blanks = 0;
    repeat(p, ' ', indent);
}

static void put_word(printer *p, const char *word, int width, int blanks_after) {
    int rank = p->at->shape.rank, length = (int)strlen(word);
    if (p->column > rank && p->column + ++p->blanks + width > LINE_WIDTH - rank)
        start_line(p, 1, rank);
    repeat(p, ' ', p->blanks + width - length - blanks_after);
    for (; *word; word++) repeat(p, *word, 1);
    p->blanks = blanks_after;
}

static void put_element(printer *p, const char *address) {
    char word[LONGEST_WORD];
    int blanks = 0;
    if (p->at->dtype == FC_FLOAT32) {
        float value;
        memcpy(&value, address, sizeof value);
        float size = fabsf(value);
        if (isfinite(size) && size != 0 && (p->largest == 0 || size < p->smallest))
            p->smallest = size;
        if (isfinite(size) && size > p->largest) p->largest = size;
        if (p->now == FINDING_RANGE) return;
        blanks = spell_float(p, value, word);
        if (isfinite(value))
            p->width = larger(p->width, p->before + 1 + p->places + 4 * p->scientific);
    } else {
        spell_integer(address, p->at->dtype, word);
    }
    p->width = larger(p->width, (int)strlen(word));
    put_word(p, word, p->width, blanks);
}

static void put_axis(printer *p, int axis, const char *address) {
    int below = p->at->shape.rank - 1 - axis;
    if (below < 0) {
        put_element(p, address);
        return;
    }
    ptrdiff_t length = p->at->shape.lengths[axis];
    repeat(p, '[', 1);
    for (ptrdiff_t i = 0; i < length; i++) {
        if (i && below) start_line(p, below, axis + 1);
        if (p->abridged && i == EDGE_ITEMS && length > 2 * EDGE_ITEMS) {
            if (below) repeat(p, '.', 3), start_line(p, below, axis + 1);
            if (!below) put_word(p, "...", 3, 0);
            i = length - EDGE_ITEMS;
        }
        put_axis(p, axis + 1, address + i * p->at->strides[axis]);
    }
    repeat(p, ' ', p->blanks);
    repeat(p, ']', 1);
    p->blanks = 0;
}

void array_print(const py_printer *out, object self, int kind) {
    (void)kind;
    const layout *at = &((const array *)self)->at;
    ptrdiff_t size = fc_shape_size(shape_of(&at->shape));
    printer p = {out, at, .abridged = size > MOST_IN_FULL};
    if (!FC_HAS_DTYPE(at->dtype))
        raise_new(NAME_NotImplementedError, "%s is left out of this build",
                  fc_dtype_name(at->dtype));
    if (!size) out->write(out->data, "[]", 2);
    for (bool writable; size && p.now <= WRITING; p.now++) {
        put_axis(&p, 0, address_of(at, &writable));
        p.scientific = p.largest != 0 &&
                       (p.largest >= 1e6F || p.smallest < 1e-4F || p.largest / p.smallest > 1000);
    }
}
