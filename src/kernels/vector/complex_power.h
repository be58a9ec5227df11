/* power on vectors of complex numbers. */
#ifndef FC_KERNELS_VECTOR_COMPLEX_POWER_H
#define FC_KERNELS_VECTOR_COMPLEX_POWER_H

#include "kernels/vector/complex.h"

typedef struct complex_pair {
    pair re, im;
} complex_pair;

FC_FOLDED complex_pair complex_product(complex_pair x, complex_pair y) {
    return (complex_pair){
        tidied(pair_sum(pair_product(x.re, y.re), negated(pair_product(x.im, y.im)))),
        tidied(pair_sum(pair_product(x.re, y.im), pair_product(x.im, y.re)))};
}

/* By squaring and multiplying. The scalar function decides the sign of a zero part. */
FC_FOLDED complex_attempt to_whole_power(vcomplex x, vreal n) {
    vword bits = (vword)(magnitude(n) + ROUNDER);
    complex_pair base = {exactly(x.re), exactly(x.im)};
    complex_pair z = {exactly(choose(has_bit(bits, 1), x.re, splat(1))),
                      exactly(choose(has_bit(bits, 1), x.im, splat(0)))};
    for (word bit = 2; any(beyond(n, (real)(bit - 1))); bit *= 2) {
        base = complex_product(base, base);
        complex_pair next = complex_product(z, base);
        z.re = choose_pair(has_bit(bits, bit), next.re, z.re);
        z.im = choose_pair(has_bit(bits, bit), next.im, z.im);
    }
    vcomplex value = {z.re.high, z.im.high};
    vmask declined = has_extreme_size(value) | equal(value.re * value.im, splat(0));
    vreal norm = rounded(pair_sum(pair_product(z.re, z.re), pair_product(z.im, z.im)));
    vmask inverted = less(n, splat(0));
    value = (vcomplex){choose(inverted, value.re / norm, value.re),
                       choose(inverted, -value.im / norm, value.im)};
    return (complex_attempt){value, declined};
}

/* exp(y log x) */
FC_FOLDED complex_attempt to_any_power(vcomplex x, vcomplex y) {
    pair norm = norm_of(x);
    pair log_size = tidied(halved(plus_small(split_log(norm.high, true), norm.low / norm.high)));
    pair angle = angle_of(x);
    complex_attempt result =
        exp_of_pairs(tidied(pair_sum(times(log_size, y.re), times(angle, -y.im))),
                     tidied(pair_sum(times(log_size, y.im), times(angle, y.re))));
    vmask large = not_less(magnitude(y.re) + magnitude(y.im), splat(32));
    result.declined |= has_extreme_size(x) | is_tiny(x.im) | large;
    return result;
}

FC_FOLDED complex_attempt fast_complex_power(vcomplex x, vcomplex y) {
    vmask whole =
        equal(y.im, splat(0)) & equal(rounded_down(y.re), y.re) & between(y.re, -100, 100);
    vmask other = whole ^ ALL_LANES;
    complex_attempt a = {x, NO_LANES};
    complex_attempt b = a;
    if (any(whole)) a = to_whole_power(x, choose(whole, y.re, splat(0)));
    if (any(other)) b = to_any_power(x, y);
    vcomplex value = {choose(whole, a.value.re, b.value.re), choose(whole, a.value.im, b.value.im)};
    return (complex_attempt){value, (vmask)((a.declined & whole) | (b.declined & other))};
}

#endif
