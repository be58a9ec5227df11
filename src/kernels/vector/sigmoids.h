/* tanh and erf, which rise from 0 to 1 and stay there. */
#ifndef FC_KERNELS_VECTOR_SIGMOIDS_H
#define FC_KERNELS_VECTOR_SIGMOIDS_H

#include "kernels/vector/exponential.h"

#if BITS == 32
/* One polynomial for each half binade from 1/16 to 12, and one for all below. */
FC_FOLDED attempt fast_erf(vreal x) {
    enum { LAST_ROW = sizeof erf_pieces / sizeof *erf_pieces - 1 };
    vreal size = at_most(magnitude(x), splat(10));
    vword piece = (vword)at_least(size, splat(0.05F)) >> (FRACTION_BITS - 1);
    vreal r = size - look_up(erf_pieces[0], piece);
    vreal total = look_up(erf_pieces[LAST_ROW], piece);
#pragma GCC unroll 8
    for (int i = LAST_ROW - 1; i > 1; i--) total = fused(total, r, look_up(erf_pieces[i], piece));
    vreal leading = choose(less(size, splat(0.0625F)), size, look_up(erf_pieces[1], piece));
    return (attempt){flip_sign(fused(total, r, leading), sign_of(x)), NO_LANES};
}

/* It is h / (h + 1), for h = (e^2x - 1) / 2. That is written as a small correction
 * to h or to 1, whichever is less, so that the quotient's rounding counts for less. */
FC_FOLDED attempt fast_tanh(vreal x) {
    vreal size = at_most(magnitude(x), splat(TANH_IS_ONE)), twice = size + size;
    vreal n = nearest_power(twice), r = fused(n, splat(-ln2[0]), twice), scale = two_to_the(n - 1);
    vreal h = fused(scale, fused(r * r, SERIES(long_exp_series, r), r), scale - 0.5F);
    vreal lesser = at_most(h, splat(1));
    return (attempt){flip_sign(fused(-lesser, lesser / (h + 1), lesser), sign_of(x)), NO_LANES};
}
#else
/* h / (h + 1) for h = (e^y - 1) / 2, where each has its rounding errors beside it. */
FC_FOLDED vreal tanh_of_half(vreal y) {
    vreal n = nearest_power(y), scale = two_to_the(n - 1);
    vreal linear = fused(n, splat(-ln2[0]), y), low = n * -ln2[1];
    vreal rest = fused(linear * linear, SERIES(long_exp_series, linear), fused(low, linear, low));
    vreal start = scale - 0.5, rough = fused(scale, linear, start), h = fused(scale, rest, rough);
    vreal h_low = fused(scale, linear, start - rough) + fused(scale, rest, rough - h);
    vreal sum = h + 1, sum_low = ((at_least(h, splat(1)) - sum) + at_most(h, splat(1))) + h_low;
    vreal inverse = 1 / sum, quotient = h * inverse;
    return fused(fused(-quotient, sum_low, fused(-quotient, sum, h) + h_low), inverse, quotient);
}

/* (e^2x - 1) / (e^2x + 1) */
FC_FOLDED attempt fast_tanh(vreal x) {
    vreal twice = at_most(magnitude(x + x), splat(EXP_IS_NEGLIGIBLE));
    return (attempt){flip_sign(tanh_of_half(twice), sign_of(x)), NO_LANES};
}

FC_FOLDED attempt fast_erf(vreal x) { return (attempt){x, ALL_LANES}; }
#endif

#endif
