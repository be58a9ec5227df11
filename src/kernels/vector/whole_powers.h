/* Small whole powers, as products that keep their rounding errors. Compiled loops do the same
 * operations, in compile/constants.c. */
#ifndef FC_KERNELS_VECTOR_WHOLE_POWERS_H
#define FC_KERNELS_VECTOR_WHOLE_POWERS_H

#include "kernels/vector/fused.h"

/* The number is `rounded - excess`. No step rounds its excess more than twice, which matters where
 * that is subnormal. */
typedef struct inexact {
    vreal rounded, excess;
} inexact;

FC_FOLDED inexact squared(inexact x) {
    vreal rounded = x.rounded * x.rounded;
    vreal own = fused(-x.rounded, x.rounded, rounded);
    return (inexact){rounded, fused(x.excess, x.rounded + x.rounded, own)};
}

FC_FOLDED inexact multiplied(inexact x, vreal y) {
    vreal rounded = x.rounded * y;
    return (inexact){rounded, fused(x.excess, y, fused(-x.rounded, y, rounded))};
}

FC_FOLDED inexact divided(inexact x, vreal y, vreal inverse) {
    vreal rounded = x.rounded * inverse;
    return (inexact){rounded, (x.excess - fused(-rounded, y, x.rounded)) * inverse};
}

/* Capping the square leaves what it lacks positive wherever the cube overflows. */
FC_FOLDED vreal cube(vreal x) {
    vreal square =
        at_most(x * x, splat(BY_PRECISION(SQUARE_PAST_FLOAT32_CUBES, SQUARE_PAST_FLOAT64_CUBES)));
    return fused(square, x, fused(x, x, -square) * x);
}

FC_FOLDED vreal whole_power(vreal x, int exponent) {
    if (exponent == 3) return cube(x);
    unsigned count = (unsigned)(exponent < 0 ? -exponent : exponent);
    vreal inverse = x;
    inexact power = {x, splat(0)};
    if (exponent < 0) {
        inverse = 1 / x;
        power = divided((inexact){splat(1), splat(0)}, x, inverse);
    }
    for (int bit = 30 - __builtin_clz(count); bit >= 0; bit--) {
        power = squared(power);
        if (count >> bit & 1)
            power = exponent < 0 ? divided(power, x, inverse) : multiplied(power, x);
    }
    /* Zeros, infinities and NaNs need no correction, and would be spoilt by one. An even power has
     * no sign to lose, so it is enough that a NaN compares false. */
    vreal corrected = power.rounded - power.excess, half = power.rounded * (real)0.5;
    if (count % 2 == 0) return choose(less(half, corrected), corrected, half);
    vmask ordinary = less(magnitude(power.excess), magnitude(power.rounded));
    return choose(ordinary, corrected, power.rounded);
}

#endif
