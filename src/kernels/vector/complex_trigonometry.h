/* The circular and hyperbolic functions on vectors of complex numbers. */
#ifndef FC_KERNELS_VECTOR_COMPLEX_TRIGONOMETRY_H
#define FC_KERNELS_VECTOR_COMPLEX_TRIGONOMETRY_H

#include "kernels/vector/complex.h"

FC_FOLDED complex_attempt fast_complex_sinh(vcomplex z) {
    vcomplex unit = unit_at(z.im);
    vcomplex value = {fast_sinh(z.re).value * unit.re, fast_cosh(z.re).value * unit.im};
    return (complex_attempt){value, is_immodest(z.re, z.im)};
}

FC_FOLDED complex_attempt fast_complex_cosh(vcomplex z) {
    vcomplex unit = unit_at(z.im);
    vcomplex value = {fast_cosh(z.re).value * unit.re, fast_sinh(z.re).value * unit.im};
    return (complex_attempt){value, is_immodest(z.re, z.im)};
}

/* For a function that is odd in each part, from its value in the first quadrant. */
FC_FOLDED vcomplex with_signs_of(vcomplex z, vreal re, vreal im) {
    return (vcomplex){flip_sign(re, sign_of(z.re)), flip_sign(im, sign_of(z.im))};
}

/* (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y) */
FC_FOLDED complex_attempt fast_complex_tanh(vcomplex z) {
    hyperbolic h = hyperbolic_of(exactly(magnitude(z.re)));
    turn t = turn_of(magnitude(z.im));
    pair odd = tidied(h.sinh);
    pair cosine = cosine_pair(t);
    vreal below = rounded(pair_sum(pair_product(odd, odd), pair_product(cosine, cosine)));
    vreal re = rounded(pair_product(h.cosh, odd)) / below;
    vreal im = rounded(pair_product(sine_pair(t), cosine)) / below;
    return (complex_attempt){with_signs_of(z, re, im), is_immodest(2 * z.re, z.im)};
}

/* log(1 + 4x / ((1 - x)^2 + y^2)) / 4 + i arctan2(2y, 1 - x^2 - y^2) / 2 */
FC_FOLDED complex_attempt fast_complex_arctanh(vcomplex z) {
    vreal x = magnitude(z.re);
    pair gap = exact_sum(splat(1), -x);
    vreal distance = rounded(pair_sum(pair_product(gap, gap), exact_product(z.im, z.im)));
    attempt re = fast_log1p(4 * x / distance);
    attempt im = fast_arctan2(magnitude(2 * z.im),
                              rounded(pair_sum(exactly(splat(1)), negated(norm_of(z)))));
    return (complex_attempt){with_signs_of(z, re.value * (real)0.25, im.value * (real)0.5),
                             re.declined | im.declined | has_extreme_size(z)};
}

/* sin(pi z) conj(z) / (pi |z|^2), in pairs throughout. */
FC_FOLDED complex_attempt fast_complex_sinc(vcomplex z) {
    vreal x = magnitude(z.re);
    vreal y = magnitude(z.im);
    turn t = half_turns(x);
    hyperbolic h = hyperbolic_of(times(constant(pi), y));
    pair a = pair_product(h.cosh, sine_pair(t));
    pair b = pair_product(h.sinh, cosine_pair(t));
    vreal below = rounded(pair_product(norm_of(z), constant(pi)));
    vreal re = rounded(pair_sum(times(a, x), times(b, y))) / below;
    vreal im = rounded(pair_sum(times(b, x), times(a, -y))) / below;
    vmask declined =
        has_extreme_size(z) | beyond(x, HALVES_ARE_COUNTED) | beyond(y, (real)EXP_IS_NORMAL / 4);
    return (complex_attempt){{re, flip_sign(im, sign_of(z.re) ^ sign_of(z.im))}, declined};
}

FC_FOLDED vcomplex times_i(vcomplex z) { return (vcomplex){-z.im, z.re}; }

FC_FOLDED complex_attempt over_i(complex_attempt z) {
    return (complex_attempt){{z.value.im, -z.value.re}, z.declined};
}

FC_FOLDED complex_attempt fast_complex_sin(vcomplex z) {
    return over_i(fast_complex_sinh(times_i(z)));
}
FC_FOLDED complex_attempt fast_complex_cos(vcomplex z) { return fast_complex_cosh(times_i(z)); }
FC_FOLDED complex_attempt fast_complex_tan(vcomplex z) {
    return over_i(fast_complex_tanh(times_i(z)));
}
FC_FOLDED complex_attempt fast_complex_arctan(vcomplex z) {
    return over_i(fast_complex_arctanh(times_i(z)));
}

#endif
