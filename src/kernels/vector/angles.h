/* arcsin, arccos, arctan and arctan2. */
#ifndef FC_KERNELS_VECTOR_ANGLES_H
#define FC_KERNELS_VECTOR_ANGLES_H

#include "kernels/vector/pair.h"
#include "kernels/vector/tables.h"

/* quarters pi/4 + x, for a whole number of quarters. The result is not tidy. */
FC_FOLDED pair after_quarters(vreal quarters, pair x) {
    pair sum = ordered_sum(quarters * short_quarter_pi[0], x.high);
    return plus_small(sum, fused(quarters, splat(short_quarter_pi[1]), x.low));
}

/* arcsin |x| where |x| is `small`, and otherwise arccos |x| = 2 arcsin sqrt((1 - |x|) / 2). */
FC_FOLDED pair nearer_angle(vreal x, vmask small) {
    vreal size = magnitude(x);
    vreal half_gap = fused(size, splat((real)-0.5), splat((real)0.5));
    vreal z = choose(small, x * x, half_gap);
    vreal chord = root(4 * half_gap);
    /* Subtracting the bits gives 1 / (2 chord) to 6%, enough to scale a rounding error. */
    vreal slope = (vreal)(bits_of((real)0.5) + bits_of((real)0.95) - (vword)chord);
    vreal low = choose(small, splat(0), fused(-chord, chord, 4 * half_gap) * slope);
    vreal high = choose(small, size, chord);
    return (pair){high, fused(high * z, SERIES(arcsin_series, z), low)};
}

FC_FOLDED attempt fast_arcsin(vreal x) {
    vmask small = less(magnitude(x), splat((real)0.5));
    pair angle = nearer_angle(x, small);
    vreal size = choose(small, rounded(angle), rounded(after_quarters(splat(2), negated(angle))));
    return (attempt){flip_sign(size, sign_of(x)), NO_LANES};
}

FC_FOLDED attempt fast_arccos(vreal x) {
    vmask small = less(magnitude(x), splat((real)0.5));
    vreal quarters = choose(small, splat(2), choose(less(x, splat(0)), splat(4), splat(0)));
    pair angle = flipped(nearer_angle(x, small), sign_of(choose(small, -x, x)));
    return (attempt){rounded(after_quarters(quarters, angle)), NO_LANES};
}

/* arctan(y / x) for 0 <= y <= x, as arctan c + arctan((y - c x) / (x + c y)). With c the nearest
 * of 0, 1/2 and 1, the products and the difference are exact. */
FC_FOLDED pair octant_angle(vreal y, vreal x) {
    vmask shallow = less(4 * y, x);
    vmask steep = less((real)0.75 * x, y);
    vreal c = choose(shallow, splat(0), choose(steep, splat(1), splat((real)0.5)));
    pair start = choose_pair(steep, constant(short_quarter_pi), constant(short_arctan_half));
    start = choose_pair(shallow, exactly(splat(0)), start);
    pair t = pair_quotient(exactly(fused(-c, x, y)), product_onto(c, y, x));
    vreal z = t.high * t.high;
    vreal rest = fused(z, fused(t.high, SERIES(arctan_series, z), -t.low), t.low + start.low);
    return plus_small(ordered_sum(start.high, t.high), rest);
}

/* The angle of (x, |y|). It is not tidy. */
FC_FOLDED pair upper_angle(vreal y, vreal x) {
    vmask upright = less(magnitude(x), magnitude(y));
    pair angle =
        octant_angle(at_most(magnitude(y), magnitude(x)), at_least(magnitude(x), magnitude(y)));
    vreal quarters = choose(upright, splat(2), 2 - flip_sign(splat(2), sign_of(x)));
    return after_quarters(quarters, flipped(angle, sign_of(choose(upright, -x, x))));
}

#define MODEST_SIDE BY_PRECISION(0x1p60F, 0x1p500)

FC_FOLDED attempt fast_arctan2(vreal y, vreal x) {
    /* On the x axis only the sign of x matters, so the origin need not be declined. */
    x = choose(equal(magnitude(x) + magnitude(y), splat(0)), flip_sign(splat(1), sign_of(x)), x);
    vmask extreme = outside(at_least(magnitude(x), magnitude(y)), 1 / MODEST_SIDE, MODEST_SIDE);
    return (attempt){flip_sign(rounded(upper_angle(y, x)), sign_of(y)), extreme | is_tiny(y)};
}

FC_FOLDED attempt fast_arctan(vreal x) {
    vreal size = rounded(upper_angle(at_most(magnitude(x), splat(MODEST_SIDE)), splat(1)));
    return (attempt){flip_sign(size, sign_of(x)), NO_LANES};
}

#endif
