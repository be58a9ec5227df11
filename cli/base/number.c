#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "fusecast/style.h"

static const char *skip_sign(const char *at) { return at + (*at == '+' || *at == '-'); }

static const char *skip_digits(const char *at) {
    while (*at >= '0' && *at <= '9') at++;
    return at;
}

static const char *skip_word(const char *at) {
    if (strncasecmp(at, "infinity", 8) == 0) return at + 8;
    return strncasecmp(at, "inf", 3) == 0 || strncasecmp(at, "nan", 3) == 0 ? at + 3 : NULL;
}

/* The end of the real number that starts here, or NULL. Stricter than strtod, which takes hex. */
static const char *skip_real(const char *text) {
    const char *start = skip_sign(text);
    const char *at = skip_digits(start);
    if (at == start && !(*at == '.' && isdigit((unsigned char)at[1]))) return skip_word(start);
    if (*at == '.') at = skip_digits(at + 1);
    if (*at != 'e' && *at != 'E') return at;
    const char *exponent = skip_sign(at + 1);
    return isdigit((unsigned char)*exponent) ? skip_digits(exponent) : NULL;
}

/* Finds where the real and imaginary parts start; either may be NULL. */
static bool split_parts(const char *text, const char *part[2]) {
    bool bracketed = *text == '(';
    part[0] = text + bracketed;
    part[1] = NULL;
    const char *at = skip_real(part[0]);
    if (!at) return false;
    if (*at == '\0') return !bracketed;
    if (*at == '+' || *at == '-') {
        part[1] = at;
        at = skip_real(at);
    } else {
        part[1] = part[0];
        part[0] = NULL;
    }
    return at && strcmp(at, bracketed ? "j)" : "j") == 0;
}

static bool is_truth(const char *text) {
    return strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0;
}

bool is_number(const char *text) {
    const char *part[2];
    return split_parts(text, part) || is_truth(text);
}

static bool parse_integer(const char *text, number *result) {
    errno = 0;
    *result = (number){.dtype = FC_INT64, .value.integer = strtoll(text, NULL, 10)};
    if (errno == 0) return true;
    errno = 0;
    *result = (number){.dtype = FC_UINT64, .value.natural = strtoull(text, NULL, 10)};
    return errno == 0 && *text != '-';
}

bool number_parse(const char *text, number *result) {
    const char *part[2];
    if (!split_parts(text, part)) {
        *result = (number){.dtype = FC_BOOL, .value.truth = *text == 't' || *text == 'T'};
        return is_truth(text);
    }
    bool whole = *skip_digits(skip_sign(text)) == '\0';
    if (whole && parse_integer(text, result)) return true;
    *result = (number){part[1] ? FC_COMPLEX128 : FC_FLOAT64, whole, {.part = {0, 0}}};
    for (int i = 0; i < 2; i++) {
        if (!part[i]) continue;
        errno = 0;
        result->value.part[i] = strtod(part[i], NULL);
        if (errno == ERANGE && isinf(result->value.part[i])) return false;
    }
    return true;
}

bool number_parse_plain(const char *text, char mark, number *result) {
    enum { MOST_DIGITS = 18 };
    static const double tens[MOST_DIGITS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
                                                 1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
                                                 1e14, 1e15, 1e16, 1e17, 1e18};
    const char *start = text + (*text == '-');
    const char *point = NULL;
    const char *at = start;
    uint64_t digits = 0;
    for (;; at++) {
        if (*at >= '0' && *at <= '9')
            digits = digits * 10 + (uint64_t)(*at - '0');
        else if (*at && *at == mark && !point)
            point = at;
        else
            break;
    }
    ptrdiff_t count = at - start - (point != NULL);
    if (*at != '\0' || count == 0 || (!point && count > MOST_DIGITS)) return false;
    if (!point) {
        *result = (number){.dtype = FC_INT64,
                           .value.integer = start > text ? -(int64_t)digits : (int64_t)digits};
        return true;
    }
    /* If both are exact as doubles, their quotient is rounded correctly. */
    if (count <= MOST_DIGITS && digits <= (uint64_t)1 << 53) {
        double size = (double)digits / tens[at - point - 1];
        *result = (number){.dtype = FC_FLOAT64, .value.part = {start > text ? -size : size, 0}};
        return true;
    }
    if (mark != '.' || count > DBL_MAX_10_EXP) return false;
    *result = (number){.dtype = FC_FLOAT64, .value.part = {strtod(text, NULL), 0}};
    return true;
}

double number_real(number item) {
    switch (item.dtype) {
    case FC_BOOL: return item.value.truth;
    case FC_INT64: return (double)item.value.integer;
    case FC_UINT64: return (double)item.value.natural;
    default: return item.value.part[0];
    }
}

/* Stores `item` as element `index`, in the list's dtype, which is at least as wide. */
static void store(number_list *list, size_t index, number item) {
    if (item.dtype == FC_BOOL && list->dtype != FC_BOOL)
        item = (number){.dtype = FC_INT64, .value.integer = item.value.truth};
    if (item.dtype < FC_FLOAT64 && list->dtype >= FC_FLOAT64) {
        bool negative = item.dtype == FC_INT64 && item.value.integer < 0;
        uint64_t size = negative ? 0 - item.value.natural : item.value.natural;
        double real = (double)size;
        item = (number){.rounded = real >= 0x1p64 || (uint64_t)real != size,
                        .value.part = {negative ? -real : real, 0}};
    }
    list->summary.rounded |= item.rounded;
    size_t size = fc_dtype_size(list->dtype);
    memcpy((char *)list->elements.data + index * size, &item.value, size);
}

static void widen(number_list *list, fc_dtype dtype) {
    fc_dtype narrow = list->dtype;
    size_t size = fc_dtype_size(narrow);
    list->dtype = dtype;
    buffer_extend(&list->elements, list->count * (fc_dtype_size(dtype) - size));
    for (size_t index = list->count; index-- > 0;) {
        number item = {.dtype = narrow, .value.part = {0, 0}};
        memcpy(&item.value, (char *)list->elements.data + index * size, size);
        store(list, index, item);
    }
}

void number_list_add(number_list *list, const number *item) {
    list->has_negative |= item->dtype == FC_INT64 && item->value.integer < 0;
    double size = item->dtype == FC_INT64    ? fabs((double)item->value.integer)
                  : item->dtype < FC_FLOAT64 ? number_real(*item)
                                             : 0;
    if (size > list->summary.largest) list->summary.largest = size;
    list->summary.has_gaps |= item->dtype >= FC_FLOAT64 && isnan(item->value.part[0]);
    fc_dtype dtype = item->dtype > list->dtype ? item->dtype : list->dtype;
    if (dtype == FC_UINT64 && list->has_negative) dtype = FC_FLOAT64;
    if (dtype != list->dtype) widen(list, dtype);
    if (item->dtype == dtype && (dtype == FC_INT64 || dtype == FC_FLOAT64) && !item->rounded) {
        memcpy(buffer_extend(&list->elements, sizeof(double)), &item->value, sizeof(double));
    } else {
        buffer_extend(&list->elements, fc_dtype_size(dtype));
        store(list, list->count, *item);
    }
    list->count++;
}

number number_list_at(const number_list *list, size_t index) {
    size_t size = fc_dtype_size(list->dtype);
    number item = {.dtype = list->dtype, .value.part = {0, 0}};
    memcpy(&item.value, (const char *)list->elements.data + index * size, size);
    return item;
}

static void free_elements(void *state) { free(*(void **)state); }

fc_array *number_list_array(number_list *list, fc_shape shape, fc_error *error) {
    static const fc_array_type owner = {
        .size = sizeof owner, .name = "numbers", .release = free_elements};
    if (list->count == 0) return fc_array_empty(NULL, FC_FLOAT64, shape, error);
    fc_array *memory =
        fc_array_wrap(NULL, &(fc_view){list->elements.data, list->dtype, 0, shape, NULL}, error);
    fc_array *array =
        memory ? fc_array_typed(&owner, memory, (void *)&list->elements.data, sizeof(void *), error)
               : NULL;
    fc_array_release(memory);
    if (array) list->elements = (byte_buffer){0};
    return array;
}
