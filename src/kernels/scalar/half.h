/* float16 as its bits: conversions, and the functions that cannot go through float32. */
#ifndef FC_KERNELS_SCALAR_HALF_H
#define FC_KERNELS_SCALAR_HALF_H

#define BITS 32
#include "core/half.h"
#include "kernels/scalar/precision.h"

typedef uint16_t half;

enum { HALF_SIGN = 0x8000, HALF_MAGNITUDE = 0x7fff, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00 };
enum { HALF_LOST_BITS = 13, HALF_REBIAS = (127 - 15) << FRACTION_BITS };

/* Rounds to nearest, ties to even. Adding 0.5 leaves a subnormal's digits at the low end. */
static inline half float_to_half(float x) {
    float size = fabsf(x);
    word bits = bits_of(size);
    word normal = (bits - HALF_REBIAS + 0xfff + (bits >> HALF_LOST_BITS & 1)) >> HALF_LOST_BITS;
    word subnormal = bits_of(size + 0.5F) - bits_of(0.5F);
    word finite = size < 0x1p-14F ? subnormal : normal;
    word beyond = is_nan(x) ? HALF_NAN : HALF_INFINITY;
    return (half)((size < 0x1p16F ? finite : beyond) | (bits_of(x) >> 16 & HALF_SIGN));
}

/* Cuts `x` to float32, setting the last bit if anything is lost. Rounding that to float16 gives
 * what rounding `x` itself would. */
static inline float rounded_to_odd(double x) {
    const uint64_t lost = ((uint64_t)1 << (DBL_MANT_DIG - FLT_MANT_DIG)) - 1;
    union {
        double value;
        uint64_t bits;
    } both = {.value = x};
    both.bits = (both.bits | ((both.bits & lost) + lost)) & ~lost;
    return (float)both.value;
}

static inline half half_nextafter(half x, half y) {
    float from = fc_half_to_float(x);
    float to = fc_half_to_float(y);
    half stepped = (half)(x + ((from < to) == (from > 0) ? 1 : -1));
    half moved = from == 0 ? (half)((y & HALF_SIGN) | 1) : stepped;
    return (is_nan(from) | is_nan(to)) ? HALF_NAN : from == to ? x : moved;
}

/* NumPy measures towards +inf in float16, but away from zero in the wider floats. */
static inline half half_spacing(half x) {
    float step = fc_half_to_float(half_nextafter(x, HALF_INFINITY)) - fc_half_to_float(x);
    return (x & HALF_INFINITY) == HALF_INFINITY ? HALF_NAN : float_to_half(step);
}

#endif
