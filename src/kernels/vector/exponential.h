/* exp, and the functions that are made from it. */
#ifndef FC_KERNELS_VECTOR_EXPONENTIAL_H
#define FC_KERNELS_VECTOR_EXPONENTIAL_H

#include "kernels/vector/pair.h"
#include "kernels/vector/tables.h"

/* e^x = 2^floor(power) base (1 + linear + rest). `linear` is exact, and `rest` far smaller. */
typedef struct exp_parts {
    vreal power, base, linear, rest;
} exp_parts;

/* Takes off the nearest multiple of log(2) / 16. `x` is tidy and not beyond EXP_IS_EXTREME. */
FC_FOLDED exp_parts split_exp(pair x) {
    vreal sixteenths = shifted_nearest(x.high, 16 * inverse_ln2[0]);
    vreal power = fused(sixteenths, splat((real)1 / 16), splat(-ROUNDER / 16));
    vreal linear = fused(power, splat(-ln2[0]), x.high);
    vreal low = fused(power, splat(-ln2[1]), x.low);
    vreal r = linear + low;
    vreal tail = look_up(exp_tails, (vword)sixteenths);
    vreal rest = fused(r * r, SERIES(exp_series, r), fused(tail, r, tail + low));
    return (exp_parts){power, look_up(exp_bases, (vword)sixteenths), linear, rest};
}

FC_FOLDED vreal leading_factor(exp_parts e) { return times_two_to_the(e.base, e.power); }

FC_FOLDED vreal exp_of(pair x) {
    exp_parts e = split_exp((pair){clamp(x.high, EXP_IS_EXTREME), x.low});
    return times_two_to_the(fused(e.base, e.linear + e.rest, e.base), e.power);
}

/* e^x + offset, for an offset of 1 or -1 and a normal e^x. */
FC_FOLDED pair exp_plus(exp_parts e, real offset) {
    vreal factor = leading_factor(e);
    pair start = exact_sum(factor, splat(offset));
    return plus_small(product_onto(factor, e.linear, start.high), fused(factor, e.rest, start.low));
}

/* e^x / 2^n, by a longer series instead of the tables. Compiled loops do the same operations, in
 * compile/exponentials.inc. */
FC_FOLDED vreal exp_factor(vreal x, vreal n) {
    vreal linear = fused(n, splat(-ln2[0]), x), r = fused(n, splat(-ln2[1]), linear);
    if (BITS == 32) return 1 + fused(r * r, SERIES(long_exp_series, r), r);
    return 1 + (linear + fused(r * r, SERIES(long_exp_series, r), n * -ln2[1]));
}

FC_FOLDED vreal nearest_power(vreal x) { return nearest(x * inverse_ln2[0]); }

/* For an x within EXP_IS_NORMAL. */
FC_FOLDED vreal normal_exp(vreal x) {
    vreal n = nearest_power(x);
    return (vreal)((vword)exp_factor(x, n) + ((vword)(n + ROUNDER) << FRACTION_BITS));
}

/* Both ways give a normal result the same bits. */
FC_FOLDED attempt fast_exp(vreal x) {
    if (!SCALES_IN_ONE_STEP && !any(not_less(magnitude(x), splat(EXP_IS_NORMAL))))
        return (attempt){normal_exp(x), NO_LANES};
    x = clamp(x, EXP_IS_EXTREME);
    vreal n = nearest_power(x);
    return (attempt){times_two_to_the(exp_factor(x, n), n), NO_LANES};
}

FC_FOLDED attempt fast_exp2(vreal x) {
    return (attempt){exp_of(times(constant(ln2), clamp(x, EXP_IS_EXTREME))), NO_LANES};
}

FC_FOLDED attempt fast_expm1(vreal x) {
    exp_parts e = split_exp(exactly(at_least(x, splat(-EXP_IS_NEGLIGIBLE))));
    vreal value = (vreal)((vword)rounded(exp_plus(e, -1)) | sign_of(x));
    return (attempt){value, less(splat(EXP_IS_NORMAL), x)};
}

/* Neither is tidy. */
typedef struct hyperbolic {
    pair sinh, cosh;
} hyperbolic;

/* For x from 0 to EXP_IS_NORMAL. Negating x negates the linear part, and the rest is small. */
FC_FOLDED hyperbolic hyperbolic_of(pair x) {
    exp_parts up = split_exp(x);
    exp_parts down = split_exp(negated(x));
    vreal large = times_two_to_the(up.base, up.power - 1);
    vreal small = times_two_to_the(down.base, down.power - 1);
    pair sum = ordered_sum(large, small);
    pair difference = ordered_sum(large, -small);
    vreal odd_low = fused(sum.low, up.linear, difference.low);
    vreal odd_rest = fused(large, up.rest, fused(-small, down.rest, odd_low));
    vreal even_rest = fused(large, up.rest, fused(small, down.rest, sum.low));
    return (hyperbolic){plus_small(product_onto(sum.high, up.linear, difference.high), odd_rest),
                        {sum.high, fused(difference.high, up.linear, even_rest)}};
}

FC_FOLDED attempt fast_sinh(vreal x) {
    vreal size = rounded(hyperbolic_of(exactly(magnitude(x))).sinh);
    return (attempt){flip_sign(size, sign_of(x)), beyond(x, EXP_IS_NORMAL)};
}

FC_FOLDED attempt fast_cosh(vreal x) {
    return (attempt){rounded(hyperbolic_of(exactly(magnitude(x))).cosh), beyond(x, EXP_IS_NORMAL)};
}

#endif
