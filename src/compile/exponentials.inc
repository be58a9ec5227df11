/* Lowers exp and tanh for one precision. In a loop, their arithmetic goes on while memory is read
 * and the divider works. They follow kernels/vector/exponential.h and sigmoids.h, rounding for
 * rounding. */
#include "compile/lower.h"
#include "kernels/vector/ranges.h"
#include "kernels/vector/tables.h"

#define FLOATS fc_type_of(b, BY_PRECISION(FC_FLOAT32, FC_FLOAT64))
#define WORDS fc_type_of(b, BY_PRECISION(FC_UINT32, FC_UINT64))

static fc_vector splat(fc_builder *b, real x) { return fc_splat_float(b, FLOATS.dtype, (double)x); }

static fc_vector apply(fc_builder *b, fc_primitive primitive, fc_vector x, fc_vector y) {
    return fc_compute(b, primitive, FLOATS, x, y);
}

static fc_vector fused(fc_builder *b, fc_vector x, fc_vector y, fc_vector z) {
    return fc_compute3(b, FC_P_ADD_PRODUCT, FLOATS, z, x, y);
}

static fc_vector pair_of_terms(fc_builder *b, fc_vector x, const real *terms) {
    return fused(b, x, splat(b, terms[1]), splat(b, terms[0]));
}

static fc_vector polynomial(fc_builder *b, fc_vector x, const real *terms, int count) {
    fc_vector square = apply(b, FC_P_MULTIPLY, x, x);
    int last = (count - 1) & ~1;
    fc_vector total = count % 2 ? splat(b, terms[last]) : pair_of_terms(b, x, terms + last);
    for (int i = last - 2; i >= 2; i -= 2)
        total = fused(b, square, total, pair_of_terms(b, x, terms + i));
    return fused(b, fused(b, total, x, splat(b, terms[1])), x, splat(b, terms[0]));
}

#define SERIES(terms, x) polynomial(b, x, terms, sizeof(terms) / sizeof(real))

static fc_vector nearest_power(fc_builder *b, fc_vector x) {
    return apply(b, FC_P_NEAREST, apply(b, FC_P_MULTIPLY, x, splat(b, inverse_ln2[0])), 0);
}

/* e^x / 2^n */
static fc_vector exp_factor(fc_builder *b, fc_vector x, fc_vector n) {
    fc_vector linear = fused(b, n, splat(b, -ln2[0]), x), r = fused(b, n, splat(b, -ln2[1]), linear);
    fc_vector series = SERIES(long_exp_series, r), square = apply(b, FC_P_MULTIPLY, r, r);
    fc_vector low = BITS == 32 ? r : apply(b, FC_P_MULTIPLY, n, splat(b, -ln2[1]));
    fc_vector rest = fused(b, square, series, low);
    if (BITS == 64) rest = apply(b, FC_P_ADD, linear, rest);
    return apply(b, FC_P_ADD, rest, splat(b, 1));
}

fc_vector BY_PRECISION(fc_lower_exp_float32, fc_lower_exp_float64)(fc_builder *b, fc_vector x) {
    x = apply(b, FC_P_MINIMUM, splat(b, EXP_IS_EXTREME), x);
    x = apply(b, FC_P_MAXIMUM, splat(b, -EXP_IS_EXTREME), x);
    fc_vector n = nearest_power(b, x), factor = exp_factor(b, x, n);
    fc_vector scaled = b->target->apply(b, &(fc_request){FC_P_SCALE, FLOATS, .x = factor, .y = n});
    if (scaled) return scaled;
    /* 2^n is applied in two halves, each of them normal, so that only the second product rounds. */
    n = apply(b, FC_P_ADD, n, splat(b, ROUNDER + 2 * EXPONENT_BIAS));
    fc_vector half = fc_shift_right(b, WORDS, n, 1);
    fc_vector other = fc_compute(b, FC_P_SUBTRACT, WORDS, n, half);
    factor = apply(b, FC_P_MULTIPLY, factor, fc_shift_left(b, WORDS, half, FRACTION_BITS));
    return apply(b, FC_P_MULTIPLY, factor, fc_shift_left(b, WORDS, other, FRACTION_BITS));
}

/* 2^(n - 1) */
static fc_vector half_power(fc_builder *b, fc_vector n) {
    n = apply(b, FC_P_ADD, n, splat(b, ROUNDER + (EXPONENT_BIAS - 1)));
    return fc_shift_left(b, WORDS, n, FRACTION_BITS);
}

static fc_vector less_product(fc_builder *b, fc_vector x, fc_vector y, fc_vector z) {
    return fc_compute3(b, FC_P_SUBTRACT_PRODUCT, FLOATS, x, y, z);
}

static fc_vector with_sign_of(fc_builder *b, fc_vector size, fc_vector x) {
    return apply(b, FC_P_XOR, size, fc_compute_bits(b, FC_P_AND, FLOATS, x, SIGN_BIT));
}

#if BITS == 32
fc_vector fc_lower_tanh_float32(fc_builder *b, fc_vector x) {
    fc_vector size = apply(b, FC_P_MINIMUM, splat(b, TANH_IS_ONE), apply(b, FC_P_ABSOLUTE, x, 0));
    fc_vector twice = apply(b, FC_P_ADD, size, size), n = nearest_power(b, twice);
    fc_vector r = fused(b, n, splat(b, -ln2[0]), twice), series = SERIES(long_exp_series, r);
    fc_vector h = fused(b, apply(b, FC_P_MULTIPLY, r, r), series, r), scale = half_power(b, n);
    h = fused(b, scale, h, apply(b, FC_P_SUBTRACT, scale, splat(b, 0.5F)));
    fc_vector lesser = apply(b, FC_P_MINIMUM, splat(b, 1), h);
    fc_vector share = apply(b, FC_P_DIVIDE, lesser, apply(b, FC_P_ADD, h, splat(b, 1)));
    return with_sign_of(b, less_product(b, lesser, lesser, share), x);
}
#else
/* (h + h_low) / (h + h_low + 1) */
static fc_vector share_of(fc_builder *b, fc_vector h, fc_vector h_low) {
    fc_vector one = splat(b, 1), sum = apply(b, FC_P_ADD, h, one);
    fc_vector inverse = apply(b, FC_P_DIVIDE, one, sum);
    fc_vector sum_low = apply(b, FC_P_SUBTRACT, apply(b, FC_P_MAXIMUM, one, h), sum);
    sum_low = apply(b, FC_P_ADD, sum_low, apply(b, FC_P_MINIMUM, one, h));
    sum_low = apply(b, FC_P_ADD, sum_low, h_low);
    fc_vector quotient = apply(b, FC_P_MULTIPLY, h, inverse);
    fc_vector left = apply(b, FC_P_ADD, less_product(b, h, quotient, sum), h_low);
    return fused(b, less_product(b, left, quotient, sum_low), inverse, quotient);
}

fc_vector fc_lower_tanh_float64(fc_builder *b, fc_vector x) {
    fc_vector twice = apply(b, FC_P_ABSOLUTE, apply(b, FC_P_ADD, x, x), 0);
    twice = apply(b, FC_P_MINIMUM, splat(b, EXP_IS_NEGLIGIBLE), twice);
    fc_vector n = nearest_power(b, twice), linear = fused(b, n, splat(b, -ln2[0]), twice);
    fc_vector series = SERIES(long_exp_series, linear);
    fc_vector rest = apply(b, FC_P_MULTIPLY, n, splat(b, -ln2[1]));
    rest = fused(b, rest, linear, rest);
    rest = fused(b, apply(b, FC_P_MULTIPLY, linear, linear), series, rest);
    fc_vector scale = half_power(b, n), start = apply(b, FC_P_SUBTRACT, scale, splat(b, 0.5));
    fc_vector rough = fused(b, scale, linear, start);
    fc_vector first = fused(b, scale, linear, apply(b, FC_P_SUBTRACT, start, rough));
    fc_vector h = fused(b, scale, rest, rough);
    fc_vector second = fused(b, scale, rest, apply(b, FC_P_SUBTRACT, rough, h));
    return with_sign_of(b, share_of(b, h, apply(b, FC_P_ADD, first, second)), x);
}
#endif
