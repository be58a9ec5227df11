/* Weak numbers to and from elements. */
#include "expr/number.h"

#include <math.h>
#include <string.h>

#include "core/element.h"
#include "expr/graph.h"
#include "platform/platform.h"

fc_number_kind fc_number_kind_of(fc_dtype dtype) {
    if (fc_is_complex(dtype)) return FC_NUMBER_COMPLEX;
    if (fc_is_float(dtype)) return FC_NUMBER_FLOAT;
    return dtype == FC_BOOL ? FC_NUMBER_BOOL : FC_NUMBER_INTEGER;
}

fc_dtype fc_number_dtype(fc_number_kind kind) {
    switch (kind) {
    case FC_NUMBER_BOOL: return FC_BOOL;
    case FC_NUMBER_INTEGER: return FC_HAS_DTYPE(FC_INT64) ? FC_INT64 : FC_INT32;
    case FC_NUMBER_FLOAT: return FC_WIDEST_FLOAT;
    default: return FC_HAS_DTYPE(FC_COMPLEX128) ? FC_COMPLEX128 : FC_COMPLEX64;
    }
}

void fc_number_set_limit(fc_number *number, fc_dtype dtype, bool largest) {
    uint64_t most = fc_largest_integer(dtype);
    fc_number_set_integer(number, !largest, largest ? most : fc_has_sign(dtype) ? most + 1 : 0);
}

bool fc_number_fits(const fc_number *number, fc_dtype dtype) {
    const fc_integer *x = &number->integer;
    if (x->count > 2 || (x->negative && !fc_has_sign(dtype))) return false;
    return fc_integer_low_bits(x) - x->negative <= fc_largest_integer(dtype);
}

fc_float fc_number_real(const fc_number *number) {
    return number->kind >= FC_NUMBER_FLOAT ? number->real : fc_integer_to_float(&number->integer);
}

fc_status fc_number_set_digits(fc_number *number, const char *digits, size_t length, unsigned base,
                               fc_error *error) {
    fc_integer *value = &number->integer, radix, digit;
    fc_number_set_integer(number, false, 0);
    fc_integer_set(&radix, false, base);
    for (size_t i = 0; i < length; i++) {
        char c = digits[i];
        if (c == '_') continue;
        fc_integer_set(&digit, false, (unsigned)(c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10));
        if (!fc_integer_multiply(value, &radix, value) || !fc_integer_add(value, &digit, value))
            return fc_report(&fc_integer_too_large, error);
    }
    return FC_OK;
}

/* A float32 build has no other float, and must not link the arithmetic of doubles. */
enum { ONLY_FLOAT32 = !FC_HAS_DTYPE(FC_FLOAT64) && !FC_HAS_DTYPE(FC_FLOAT16) };

static fc_float load_part(const void *part, fc_dtype dtype) {
    fc_float value;
    if (!ONLY_FLOAT32 && fc_part_size(dtype) != sizeof value)
        return (fc_float)fc_load_real(part, dtype);
    memcpy(&value, part, sizeof value);
    return value;
}

static void store_part(void *part, fc_dtype dtype, fc_float value) {
    if (ONLY_FLOAT32 || fc_part_size(dtype) == sizeof value)
        memcpy(part, &value, sizeof value);
    else
        fc_store_real(part, fc_part_dtype(dtype), (double)value);
}

void fc_number_load(fc_number *number, fc_dtype dtype, const void *element) {
    const unsigned char *bytes = element;
    size_t size = fc_part_size(dtype);
    if (fc_is_float(dtype)) {
        fc_number_set_float(number, load_part(bytes, dtype));
    } else if (fc_is_complex(dtype)) {
        fc_number_set_complex(number, load_part(bytes, dtype), load_part(bytes + size, dtype));
    } else if (dtype == FC_BOOL) {
        fc_number_set_bool(number, *bytes != 0);
    } else {
        uint64_t bits = fc_load_bits(element, size), most = fc_largest_integer(dtype);
        fc_number_set_integer(number, bits > most, bits > most ? (~bits & most) + 1 : bits);
    }
}

static void saturate(fc_float value, fc_dtype dtype, fc_number *whole) {
    fc_number_set_integer(whole, false, 0);
    if (isfinite(value)) fc_integer_from_float(&whole->integer, value);
    if (!isfinite(value) || (FC_MATH(fabs)(value) >= 0x1p31F && !fc_number_fits(whole, dtype)))
        fc_warn(FC_WARNING_INVALID_CAST);
    if (isinf(value) || !fc_number_fits(whole, dtype)) fc_number_set_limit(whole, dtype, value > 0);
}

static fc_status store_integer(const fc_number *number, fc_dtype dtype, void *element,
                               fc_error *error) {
    fc_number whole;
    if (number->kind >= FC_NUMBER_FLOAT) {
        saturate(number->real, dtype, &whole);
        number = &whole;
    }
    const fc_integer *x = &number->integer;
    if (!fc_number_fits(number, dtype)) {
        char text[40];
        return fc_fail(error, FC_ERROR_OVERFLOW, "the integer %s is out of bounds for %s",
                       fc_integer_text(x, text, sizeof text), fc_dtype_name(dtype));
    }
    uint64_t magnitude = fc_integer_low_bits(x);
    fc_store_bits(element, fc_item_size(dtype), x->negative ? -magnitude : magnitude);
    return FC_OK;
}

fc_status fc_number_store(const fc_number *number, fc_dtype dtype, void *element, fc_error *error) {
    if (number->failure) return fc_report(number->failure, error);
    unsigned char *bytes = element;
    if (dtype == FC_BOOL) {
        *bytes = fc_number_truth(number);
        return FC_OK;
    }
    if (FC_ROOMY && number->kind == FC_NUMBER_COMPLEX && !fc_is_complex(dtype))
        fc_warn(FC_WARNING_COMPLEX_CAST);
    if (fc_is_integer(dtype)) return store_integer(number, dtype, element, error);

    bool whole = number->kind < FC_NUMBER_FLOAT;
    fc_float real = fc_number_real(number);
    if (whole && isinf(real)) return fc_report(&fc_integer_past_floats, error);
    store_part(bytes, dtype, real);
    if (fc_is_complex(dtype))
        store_part(bytes + fc_part_size(dtype), dtype, whole ? 0 : number->imag);
    return FC_OK;
}
