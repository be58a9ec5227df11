/* log, and the functions that are made from it. */
#ifndef FC_KERNELS_VECTOR_LOGARITHM_H
#define FC_KERNELS_VECTOR_LOGARITHM_H

#include "kernels/vector/exponential.h"

/* Below the first, x^2 is lost beside 1. Below the second, it does not overflow. */
#define SQUARE_IS_NEGLIGIBLE BY_PRECISION(0x1p-13F, 0x1p-28)
#define SQUARE_IS_FINITE BY_PRECISION(0x1p60F, 0x1p500)

#define FRACTION_MASK (((word)1 << FRACTION_BITS) - 1)

FC_FOLDED vmask not_positive_normal(vreal x) { return outside(x, SMALLEST_NORMAL, LARGEST); }

/* With x = 2^k m and c from a table near 1 / m, log x = k log 2 - log c + log(m c). `finest`
 * gains six more bits. The result is not tidy. */
FC_FOLDED pair split_log(vreal x, bool finest) {
    vword nearest = (vword)x + ((word)1 << (FRACTION_BITS - 5));
    vword index = nearest >> (FRACTION_BITS - 4);
    vreal k = exponent_of((vreal)nearest);
    vreal m = (vreal)((vword)x + bits_of(1) - (nearest & ~FRACTION_MASK));
    vreal r = fused(m, look_up(log_inverses, index), splat(-1));
    pair sum = ordered_sum(fused(k, splat(short_ln2[0]), look_up(log_highs, index)), r);
    vreal low = sum.low + fused(k, splat(short_ln2[1]), look_up(log_lows, index));
    vreal series = SERIES(log_series, r);
    if (!finest) return (pair){sum.high, fused(r * r, fused(r, series, splat((real)-0.5)), low)};
    return plus_small(product_onto(r * (real)-0.5, r, sum.high), fused(r * r * r, series, low));
}

/* `x` is tidy. */
FC_FOLDED pair log_of(pair x) { return plus_small(split_log(x.high, false), x.low / x.high); }

FC_FOLDED vreal in_base(pair logarithm, const real *unit) {
    vreal small = fused(logarithm.high, splat(unit[1]), logarithm.low * unit[0]);
    return fused(logarithm.high, splat(unit[0]), small);
}

FC_FOLDED attempt fast_log(vreal x) {
    return (attempt){rounded(split_log(x, false)), not_positive_normal(x)};
}

FC_FOLDED attempt fast_log2(vreal x) {
    return (attempt){in_base(split_log(x, false), inverse_ln2), not_positive_normal(x)};
}

FC_FOLDED attempt fast_log10(vreal x) {
    return (attempt){in_base(split_log(x, false), inverse_ln10), not_positive_normal(x)};
}

/* Where 1 + x keeps few of the digits of x, two terms of the series do better. */
FC_FOLDED attempt fast_log1p(vreal x) {
    vreal value = rounded(log_of(exact_sum(splat(1), x)));
    vmask small = less(magnitude(x), splat(SQUARE_IS_NEGLIGIBLE));
    return (attempt){choose(small, fused(x * (real)-0.5, x, x), value), outside(x, -1, LARGEST)};
}

/* For an odd function that starts as x + O(x^3), from its value at |x|. */
FC_FOLDED vreal odd_from(vreal x, vreal at_magnitude) {
    vmask small = less(magnitude(x), splat(SQUARE_IS_NEGLIGIBLE));
    return choose(small, x, flip_sign(at_magnitude, sign_of(x)));
}

/* log(x + sqrt(x^2 + 1)) */
FC_FOLDED attempt fast_arcsinh(vreal x) {
    pair hypotenuse = pair_root(pair_sum(exact_product(x, x), exactly(splat(1))));
    pair sum = plus_small(ordered_sum(hypotenuse.high, magnitude(x)), hypotenuse.low);
    return (attempt){odd_from(x, rounded(log_of(sum))),
                     not_less(magnitude(x), splat(SQUARE_IS_FINITE))};
}

/* log(x + sqrt(x^2 - 1)) */
FC_FOLDED attempt fast_arccosh(vreal x) {
    pair square = exact_product(x, x);
    pair side = pair_root(tidied(plus_small(ordered_sum(square.high, splat(-1)), square.low)));
    pair sum = plus_small(ordered_sum(x, side.high), side.low);
    return (attempt){rounded(log_of(sum)), outside(x, 1, SQUARE_IS_FINITE)};
}

/* log((1 + x) / (1 - x)) / 2 */
FC_FOLDED attempt fast_arctanh(vreal x) {
    vreal size = magnitude(x);
    pair ratio = pair_quotient(ordered_sum(splat(1), size), ordered_sum(splat(1), -size));
    return (attempt){odd_from(x, rounded(log_of(ratio)) * (real)0.5), not_less(size, splat(1))};
}

/* log(1 + e^x) for x from -EXP_IS_EXTREME to 0, to a little over the working precision. */
FC_FOLDED pair log_one_plus_exp(pair x) {
    exp_parts e = split_exp(x);
    vreal alone = times_two_to_the(fused(e.base, e.linear + e.rest, e.base), e.power);
    vreal factor = leading_factor(e);
    pair term = tidied((pair){factor, factor * (e.linear + e.rest)});
    pair sum = plus_small(ordered_sum(splat(1), term.high), term.low);
    pair series = {alone, fused(alone * (real)-0.5, alone, (term.high - alone) + term.low)};
    return choose_pair(less(alone, splat(SQUARE_IS_NEGLIGIBLE)), series, log_of(sum));
}

FC_FOLDED attempt log_of_powers(vreal x, vreal y, bool binary) {
    vreal larger = at_least(x, y);
    pair gap = exact_sum(at_most(y, x), -larger);
    /* A subnormal excess would be rounded again by the change of base. */
    vmask declined =
        binary ? between(-gap.high, EXPONENT_BIAS - 2 * FRACTION_BITS, EXP_IS_EXTREME) : NO_LANES;
    gap = choose_pair(less(gap.high, splat(-EXP_IS_EXTREME)), exactly(splat(-EXP_IS_EXTREME)), gap);
    pair excess = log_one_plus_exp(binary ? pair_product(gap, constant(ln2)) : gap);
    if (binary) excess = pair_product(excess, constant(inverse_ln2));
    vreal value = rounded(pair_sum(exactly(larger), excess));
    vmask unbounded = equal(magnitude(larger), splat((real)INFINITY)) & equal(y, y);
    return (attempt){choose(unbounded, larger, value), declined};
}

FC_FOLDED attempt fast_logaddexp(vreal x, vreal y) { return log_of_powers(x, y, false); }
FC_FOLDED attempt fast_logaddexp2(vreal x, vreal y) { return log_of_powers(x, y, true); }

#endif
