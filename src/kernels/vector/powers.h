/* power and cbrt. */
#ifndef FC_KERNELS_VECTOR_POWERS_H
#define FC_KERNELS_VECTOR_POWERS_H

#include "kernels/vector/logarithm.h"

/* The exponent multiplies the error of the logarithm. Up to here, that stays small. */
#define MODEST_EXPONENT BY_PRECISION(128, 2048)

/* Zero and negative bases are too common to decline: black pixels, or x**3. */
FC_FOLDED attempt with_any_base(vreal x, vreal y, vreal of_magnitude) {
    vmask zero = equal(x, splat(0)) & less(splat(0), y);
    vreal shifted = y + ROUNDER;
    vmask whole = equal(shifted - ROUNDER, y);
    vreal value = choose(zero, splat(0), of_magnitude);
    vreal signed_value = flip_sign(value, (vword)shifted << (BITS - 1) & (vword)x);
    value = choose(whole, signed_value, choose(less(x, splat(0)), splat((real)NAN), value));
    vmask unusual = not_positive_normal(choose(zero, splat(1), magnitude(x)));
    return (attempt){value, unusual | not_less(magnitude(y), splat(MODEST_EXPONENT))};
}

FC_FOLDED attempt fast_power(vreal x, vreal y) {
    vreal value = exp_of(times(tidied(split_log(magnitude(x), BITS == 64)), y));
    if (!any(not_positive_normal(x) | not_less(magnitude(y), splat(MODEST_EXPONENT))))
        return (attempt){value, NO_LANES};
    return with_any_base(x, y, value);
}

/* With |x| = 8^k a and a = 2^j m, a guess at a^(-1/3) is refined without dividing. */
FC_FOLDED attempt fast_cbrt(vreal x) {
    const vreal third = splat((real)1 / 3);
    vreal exponent = exponent_of(magnitude(x));
    vreal k = shifted_nearest(exponent - 1, (real)1 / 3) - ROUNDER;
    vreal j = fused(k, splat(-3), exponent);
    vreal m = (vreal)(((vword)x & FRACTION_MASK) | bits_of(1));
    vreal a = m * two_to_the(j);
    vreal guess = SERIES(inverse_cbrt_series, m) * SERIES(inverse_cbrt_of_two_to_the, j);
    if (BITS == 64) {
        vreal miss = fused(-a * guess, guess * guess, splat(1));
        guess = fused(guess * miss, fused(miss, splat((real)2 / 9), third), guess);
    }
    vreal slope = guess * guess;
    vreal y = a * slope;
    pair square = exact_product(y, y);
    vreal residue = fused(-square.low, y, fused(-square.high, y, a));
    vreal value = fused(residue, slope * third, y) * two_to_the(k);
    vmask plain = equal(x, splat(0)) | not_less(magnitude(x), splat((real)INFINITY));
    return (attempt){choose(plain, x, flip_sign(value, sign_of(x))),
                     between(magnitude(x), 0, SMALLEST_NORMAL)};
}

#endif
