/* Lowers shifts, divisions and powers by a number that is known when the loop is compiled. */
#include "compile/lower.h"
#include "kernels/kernels.h"
#include "kernels/vector/ranges.h"

static uint64_t magnitude_of(int64_t number, fc_dtype dtype) {
    bool has_sign = fc_has_sign(dtype) || fc_is_float(dtype);
    return has_sign && number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
}

static int top_bit(uint64_t n) { return 63 - __builtin_clzll(n); }

/* ---- Division (Granlund and Montgomery, "Division by invariant integers using multiplication",
 * 1994) ---- */

/* `halved` says that `x` is at most half the range, which spares the multiplier a bit. */
static fc_vector unsigned_quotient(fc_builder *b, fc_type type, fc_vector x, uint64_t divisor,
                                   bool halved) {
    __extension__ typedef unsigned __int128 wide;
    int shift = top_bit(divisor);
    if (!(divisor & (divisor - 1))) return fc_shift_right(b, type, x, (uint64_t)shift);
    wide scale = (wide)1 << (8 * fc_size_of(type.dtype) + shift);
    uint64_t multiplier = (uint64_t)(scale / divisor), rest = (uint64_t)(scale % divisor);
    if (halved || divisor - rest <= (uint64_t)1 << shift) {
        x = fc_compute_bits(b, FC_P_HIGH_PRODUCT, type, x, multiplier + 1);
        return fc_shift_right(b, type, x, (uint64_t)shift);
    }
    /* One more bit is needed. It falls off the top, and adding x makes up for it. */
    multiplier = 2 * multiplier + (rest >= divisor - rest) + 1;
    fc_vector high = fc_compute_bits(b, FC_P_HIGH_PRODUCT, type, x, multiplier);
    fc_vector half = fc_shift_right(b, type, fc_compute(b, FC_P_SUBTRACT, type, x, high), 1);
    return fc_shift_right(b, type, fc_compute(b, FC_P_ADD, type, high, half), (uint64_t)shift);
}

/* A negative n has floor(n / d) = ~(~n / d), which leaves a division without signs. */
static fc_vector floored_quotient(fc_builder *b, fc_type type, fc_vector x, int64_t divisor) {
    uint64_t size = magnitude_of(divisor, type.dtype);
    if (!fc_has_sign(type.dtype)) return unsigned_quotient(b, type, x, size, false);
    if (divisor > 0 && !(size & (size - 1)))
        return fc_shift_right(b, type, x, (uint64_t)top_bit(size));
    fc_vector below =
        divisor > 0 ? fc_below_zero(b, type, x) : fc_compute_bits(b, FC_P_GREATER, type, x, 0);
    x = fc_compute(b, FC_P_XOR, type, divisor > 0 ? x : fc_negated(b, type, x), below);
    fc_type without_sign = fc_viewed_as(type, fc_integer_of_size(fc_size_of(type.dtype), false));
    return fc_compute(b, FC_P_XOR, type, unsigned_quotient(b, without_sign, x, size, true), below);
}

static fc_vector floored_remainder(fc_builder *b, fc_type type, fc_vector x, int64_t divisor) {
    uint64_t bits = (uint64_t)divisor;
    if (divisor > 0 && !(bits & (bits - 1))) return fc_compute_bits(b, FC_P_AND, type, x, bits - 1);
    fc_vector quotient = floored_quotient(b, type, x, divisor);
    return fc_compute(b, FC_P_SUBTRACT, type, x,
                      fc_compute_bits(b, FC_P_MULTIPLY, type, quotient, bits));
}

/* ---- Powers ---- */

static fc_vector integer_power(fc_builder *b, fc_type type, fc_vector x, uint64_t exponent) {
    fc_vector power = x;
    for (int bit = top_bit(exponent) - 1; bit >= 0; bit--) {
        power = fc_compute(b, FC_P_MULTIPLY, type, power, power);
        if (exponent >> bit & 1) power = fc_compute(b, FC_P_MULTIPLY, type, power, x);
    }
    return power;
}

/* A number as `rounded - excess`, where no excess is 0. These follow kernels/vector/whole_powers.h
 * operation for operation. */
typedef struct inexact {
    fc_vector rounded, excess;
} inexact;

static inexact multiplied(fc_builder *b, fc_type type, inexact x, fc_vector y,
                          fc_vector excess_by) {
    fc_vector rounded = fc_compute(b, FC_P_MULTIPLY, type, x.rounded, y);
    fc_vector excess = fc_compute3(b, FC_P_SUBTRACT_PRODUCT, type, rounded, x.rounded, y);
    if (x.excess) excess = fc_compute3(b, FC_P_ADD_PRODUCT, type, excess, x.excess, excess_by);
    return (inexact){rounded, excess};
}

static inexact squared(fc_builder *b, fc_type type, inexact x) {
    return multiplied(b, type, x, x.rounded, fc_compute(b, FC_P_ADD, type, x.rounded, x.rounded));
}

static inexact divided(fc_builder *b, fc_type type, inexact x, fc_vector y, fc_vector inverse) {
    fc_vector rounded = fc_compute(b, FC_P_MULTIPLY, type, x.rounded, inverse);
    fc_vector rest = fc_compute3(b, FC_P_SUBTRACT_PRODUCT, type, x.rounded, rounded, y);
    fc_vector excess = fc_compute(b, FC_P_SUBTRACT, type, x.excess, rest);
    return (inexact){rounded, fc_compute(b, FC_P_MULTIPLY, type, excess, inverse)};
}

static fc_vector cube(fc_builder *b, fc_type type, fc_vector x) {
    double cap =
        type.dtype == FC_FLOAT32 ? (double)SQUARE_PAST_FLOAT32_CUBES : SQUARE_PAST_FLOAT64_CUBES;
    fc_vector square =
        fc_compute_float(b, FC_P_MINIMUM, type, fc_compute(b, FC_P_MULTIPLY, type, x, x), cap);
    fc_vector lacks = fc_compute3(b, FC_P_ADD_PRODUCT, type, fc_negated(b, type, square), x, x);
    return fc_compute3(b, FC_P_ADD_PRODUCT, type, fc_compute(b, FC_P_MULTIPLY, type, lacks, x),
                       square, x);
}

static fc_vector float_power(fc_builder *b, fc_type type, fc_vector x, int64_t exponent) {
    if (exponent == 3) return cube(b, type, x);
    uint64_t count = magnitude_of(exponent, type.dtype);
    fc_vector inverse = 0;
    inexact power = {x, 0};
    if (exponent < 0) {
        inexact one = {fc_splat_float(b, type.dtype, 1), fc_splat_float(b, type.dtype, 0)};
        inverse = fc_compute(b, FC_P_DIVIDE, type, one.rounded, x);
        power = divided(b, type, one, x, inverse);
    }
    for (int bit = top_bit(count) - 1; bit >= 0; bit--) {
        power = squared(b, type, power);
        if (!(count >> bit & 1)) continue;
        power = inverse ? divided(b, type, power, x, inverse) : multiplied(b, type, power, x, x);
    }
    fc_vector corrected = fc_compute(b, FC_P_SUBTRACT, type, power.rounded, power.excess);
    if (count % 2 == 0) {
        fc_vector half = fc_compute_float(b, FC_P_MULTIPLY, type, power.rounded, 0.5);
        return fc_compute(b, FC_P_MAXIMUM, type, corrected, half);
    }
    fc_vector size = fc_compute(b, FC_P_ABSOLUTE, type, power.rounded, 0);
    fc_vector ordinary = fc_compute(b, FC_P_GREATER, type, size,
                                    fc_compute(b, FC_P_ABSOLUTE, type, power.excess, 0));
    return fc_compute3(b, FC_P_SELECT, type, ordinary, corrected, power.rounded);
}

/* ---- The calls ---- */

int fc_weight_with_number(const fc_instruction *call) {
    fc_dtype dtype = call->computes_in;
    uint64_t size = magnitude_of(call->number, dtype);
    switch (call->op) {
    case FC_LEFT_SHIFT:
    case FC_RIGHT_SHIFT: return 1;
    case FC_FLOOR_DIVIDE:
    case FC_REMAINDER: return fc_is_integer(dtype) && size >= 2 ? 4 : 0;
    case FC_POWER:
        if (fc_is_float(dtype)) return fc_is_multiplied_out(call->number) ? 4 : 0;
        return fc_is_integer(dtype) && call->number > 0 && size <= FC_LARGEST_WHOLE_POWER ? 4 : 0;
    default: return 0;
    }
}

fc_vector fc_lower_with_number(fc_builder *b, const fc_instruction *call, fc_vector x) {
    fc_type type = fc_type_of(b, call->computes_in);
    switch (call->op) {
    case FC_LEFT_SHIFT: return fc_shift_left(b, type, x, (uint64_t)call->number);
    case FC_RIGHT_SHIFT: return fc_shift_right(b, type, x, (uint64_t)call->number);
    case FC_FLOOR_DIVIDE: return floored_quotient(b, type, x, call->number);
    case FC_REMAINDER: return floored_remainder(b, type, x, call->number);
    default:
        return fc_is_float(type.dtype) ? float_power(b, type, x, call->number)
                                       : integer_power(b, type, x, (uint64_t)call->number);
    }
}
