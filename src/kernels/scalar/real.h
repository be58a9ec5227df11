/* The functions on floats whose results are exact, or rounded once. */
#ifndef FC_KERNELS_SCALAR_REAL_H
#define FC_KERNELS_SCALAR_REAL_H

#include "kernels/scalar/precision.h"

typedef real item;
typedef real part;

#include "kernels/scalar/ordered.h"

static inline real scalar_add(real x, real y) { return x + y; }
static inline real scalar_subtract(real x, real y) { return x - y; }
static inline real scalar_multiply(real x, real y) { return x * y; }
static inline real scalar_divide(real x, real y) { return x / y; }
static inline real scalar_negative(real x) { return -x; }
static inline real scalar_absolute(real x) { return MATH(fabs, x); }
static inline real scalar_square(real x) { return x * x; }
static inline real scalar_reciprocal(real x) { return 1 / x; }
static inline real scalar_sqrt(real x) { return MATH(sqrt, x); }
static inline real scalar_deg2rad(real x) { return x * (real)(PI / 180); }
static inline real scalar_rad2deg(real x) { return x * (real)(180 / PI); }

static inline real scalar_floor(real x) { return MATH(floor, x); }
static inline real scalar_ceil(real x) { return MATH(ceil, x); }
static inline real scalar_trunc(real x) { return MATH(trunc, x); }
static inline real scalar_rint(real x) { return MATH(rint, x); }

#define scalar_fabs scalar_absolute
#define scalar_isnan is_nan
#define scalar_isinf is_infinite
#define scalar_isfinite is_finite

static inline real scalar_where(uint8_t condition, real x, real y) { return pick(condition, x, y); }
static inline real scalar_minimum(real x, real y) { return ((x < y) | is_nan(x)) ? x : y; }
static inline real scalar_maximum(real x, real y) { return ((x > y) | is_nan(x)) ? x : y; }
static inline real scalar_fmin(real x, real y) { return ((x < y) | is_nan(y)) ? x : y; }
static inline real scalar_fmax(real x, real y) { return ((x > y) | is_nan(y)) ? x : y; }

/* minimum(maximum(x, low), high), spelled with `pick` so that it vectorises. */
static inline real scalar_clip(real x, real low, real high) {
    real raised = pick((x > low) | is_nan(x), x, low);
    return pick((raised < high) | is_nan(raised), raised, high);
}

static inline bool scalar_signbit(real x) { return (signed_word)bits_of(x) < 0; }
static inline real scalar_copysign(real x, real y) { return MATH2(copysign, x, y); }
static inline real scalar_sign(real x) { return pick(x > 0, 1, pick(x < 0, -1, MATH(fabs, x))); }
static inline real scalar_heaviside(real x, real y) {
    return pick(x == 0, y, pick(x < 0, 0, scalar_sign(x)));
}

static inline real scalar_angle(real x) {
    return pick(is_nan(x), x, pick(scalar_signbit(x), (real)PI, 0));
}

static inline real scalar_fmod(real x, real y) { return MATH2(fmod, x, y); }

/* Whether truncating x / y rounded it up, given what it left over. */
static inline bool rounded_up(real rest, real y) { return rest != 0 && (rest < 0) != (y < 0); }

static inline real scalar_remainder(real x, real y) {
    real rest = scalar_fmod(x, y);
    if (rest == 0) return scalar_copysign(0, y);
    return rounded_up(rest, y) ? rest + y : rest;
}

/* Python's rule, which agrees with the remainder where floor(x / y) would not: 1 // 0.2 is 4. */
static inline real scalar_floor_divide(real x, real y) {
    if (y == 0) return x / y;
    real rest = scalar_fmod(x, y);
    real nearly_whole = (x - rest) / y;
    if (rounded_up(rest, y)) nearly_whole -= 1;
    if (nearly_whole == 0) return scalar_copysign(0, x / y);
    real whole = scalar_floor(nearly_whole);
    return nearly_whole - whole > (real)0.5 ? whole + 1 : whole;
}

static inline real scalar_nextafter(real x, real y) {
    real stepped = from_bits(bits_of(x) + ((x < y) == (x > 0) ? 1 : (word)-1));
    real moved = pick(x == 0, scalar_copysign(from_bits(1), y), stepped);
    return pick(is_nan(x) | is_nan(y), x + y, pick(x == y, y, moved));
}

/* The step away from zero. Both zeros step up. */
static inline real scalar_spacing(real x) {
    return pick(x == 0, from_bits(1), from_bits(bits_of(x) + 1) - x);
}

static inline real power_of_two(fc_exponent n) {
    return from_bits((word)(n + EXPONENT_BIAS) << FRACTION_BITS);
}

static inline fc_exponent limited(fc_exponent n, fc_exponent least, fc_exponent greatest) {
    fc_exponent raised = n > least ? n : least;
    return raised < greatest ? raised : greatest;
}

/* Three factors span every exponent that matters. The last takes as much as it can, so that an
 * earlier product is subnormal only if the result is zero, and nothing is rounded twice. */
static inline real scalar_ldexp(real x, fc_exponent n) {
    enum { LEAST = 1 - EXPONENT_BIAS, GREATEST = EXPONENT_BIAS };
    fc_exponent total = limited(n, 3 * LEAST, 3 * GREATEST);
    fc_exponent last = limited(total, LEAST, GREATEST);
    fc_exponent middle = limited(total - last, LEAST, GREATEST);
    return x * power_of_two(total - last - middle) * power_of_two(middle) * power_of_two(last);
}

#endif
