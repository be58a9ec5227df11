/* Exponentials, logarithms and square roots on vectors of complex numbers, made from the real ones.
 */
#ifndef FC_KERNELS_VECTOR_COMPLEX_H
#define FC_KERNELS_VECTOR_COMPLEX_H

#include "kernels/vector/angles.h"
#include "kernels/vector/logarithm.h"
#include "kernels/vector/trigonometry.h"

typedef struct vcomplex {
    vreal re, im;
} vcomplex;

typedef struct complex_attempt {
    vcomplex value;
    vmask declined;
} complex_attempt;

/* Where a real part is to be exponentiated and an imaginary one is an angle. */
FC_FOLDED vmask is_immodest(vreal growth, vreal angle) {
    return not_less(magnitude(growth), splat(EXP_IS_NORMAL)) |
           not_less(magnitude(angle), splat(MODEST_ANGLE));
}

FC_FOLDED vmask has_extreme_size(vcomplex z) {
    return outside(magnitude(z.re) + magnitude(z.im), BY_PRECISION(0x1p-40F, 0x1p-400),
                   MODEST_SIDE);
}

/* cos x + i sin x */
FC_FOLDED vcomplex unit_at(vreal x) {
    turn t = turn_of(magnitude(x));
    return (vcomplex){cosine_of(t), flip_sign(sine_of(t), sign_of(x))};
}

FC_FOLDED complex_attempt fast_complex_exp(vcomplex z) {
    vreal size = exp_of(exactly(z.re));
    vcomplex unit = unit_at(z.im);
    return (complex_attempt){{size * unit.re, size * unit.im}, is_immodest(z.re, z.im)};
}

/* Both pairs are tidy. */
FC_FOLDED complex_attempt exp_of_pairs(pair re, pair im) {
    vreal size = exp_of(re);
    turn t = turn_of_pair(flipped(im, sign_of(im.high)));
    vcomplex value = {size * cosine_of(t), size * flip_sign(sine_of(t), sign_of(im.high))};
    return (complex_attempt){value, is_immodest(re.high, im.high)};
}

FC_FOLDED complex_attempt fast_complex_exp2(vcomplex z) {
    return exp_of_pairs(times(constant(ln2), z.re), times(constant(ln2), z.im));
}

/* (e^x - 1) cos y + (cos y - 1) + i e^x sin y, where cos y - 1 comes from a pair. */
FC_FOLDED complex_attempt fast_complex_expm1(vcomplex z) {
    turn t = turn_of(magnitude(z.im));
    pair cosine = cosine_pair(t);
    vreal growth = fast_expm1(z.re).value;
    vreal re = fused(growth, cosine.high, (cosine.high - 1) + cosine.low);
    vreal im = exp_of(exactly(z.re)) * flip_sign(sine_of(t), sign_of(z.im));
    return (complex_attempt){{choose(equal(z.im, splat(0)), growth, re), im},
                             is_immodest(z.re, z.im)};
}

FC_FOLDED pair norm_of(vcomplex z) {
    return pair_sum(exact_product(z.re, z.re), exact_product(z.im, z.im));
}

FC_FOLDED pair angle_of(vcomplex z) {
    return flipped(tidied(upper_angle(z.im, z.re)), sign_of(z.im));
}

FC_FOLDED complex_attempt fast_complex_log(vcomplex z) {
    vcomplex value = {rounded(log_of(norm_of(z))) * (real)0.5, angle_of(z).high};
    return (complex_attempt){value, has_extreme_size(z) | is_tiny(z.im)};
}

FC_FOLDED complex_attempt complex_log_in_base(vcomplex z, const real *unit) {
    complex_attempt natural = fast_complex_log(z);
    natural.value = (vcomplex){natural.value.re * unit[0], natural.value.im * unit[0]};
    return natural;
}

FC_FOLDED complex_attempt fast_complex_log2(vcomplex z) {
    return complex_log_in_base(z, inverse_ln2);
}
FC_FOLDED complex_attempt fast_complex_log10(vcomplex z) {
    return complex_log_in_base(z, inverse_ln10);
}

/* What 1 + x loses is added back through the derivative. That is not enough very near zero. */
FC_FOLDED complex_attempt fast_complex_log1p(vcomplex z) {
    pair re = exact_sum(splat(1), z.re);
    vcomplex shifted = {re.high, z.im};
    complex_attempt result = fast_complex_log(shifted);
    vreal change = re.low / norm_of(shifted).high;
    result.value.re = fused(change, re.high, result.value.re);
    result.value.im = flip_sign(magnitude(fused(-change, z.im, result.value.im)), sign_of(z.im));
    result.declined |= less(magnitude(z.re) + magnitude(z.im), splat(SQUARE_IS_NEGLIGIBLE));
    return result;
}

FC_FOLDED complex_attempt fast_complex_sqrt(vcomplex z) {
    vreal larger = root((root(fused(z.re, z.re, z.im * z.im)) + magnitude(z.re)) * (real)0.5);
    vreal smaller = magnitude(z.im) / (larger + larger);
    vmask left = less(z.re, splat(0));
    vcomplex value = {choose(left, smaller, larger),
                      flip_sign(choose(left, larger, smaller), sign_of(z.im))};
    return (complex_attempt){value, has_extreme_size(z)};
}

#endif
