/* sin, cos, tan and sinc. */
#ifndef FC_KERNELS_VECTOR_TRIGONOMETRY_H
#define FC_KERNELS_VECTOR_TRIGONOMETRY_H

#include "kernels/vector/pair.h"
#include "kernels/vector/tables.h"

/* Up to here, three parts of pi/2 leave enough digits of every angle. */
#define MODEST_ANGLE BY_PRECISION(0x1p16F, 0x1p40)

/* An angle as a number of right angles, in the low bits of `quadrant`, and the sine and cosine of
 * the rest. Neither is tidy. */
typedef struct turn {
    vword quadrant;
    pair sine, cosine;
} turn;

FC_FOLDED turn turn_from(vword quadrant, pair r) {
    vreal z = r.high * r.high;
    pair start = product_onto(r.high * (real)-0.5, r.high, splat(1));
    vreal sine_rest = fused(r.high * z, SERIES(sin_series, z), r.low * start.high);
    vreal cosine_rest = fused(z * z, SERIES(cos_series, z), fused(-r.high, r.low, start.low));
    return (turn){quadrant, {r.high, sine_rest}, {start.high, cosine_rest}};
}

/* `shifted` holds the nearest number of right angles, which this takes off. */
FC_FOLDED pair angle_left(vreal angle, vreal shifted) {
    vreal n = ROUNDER - shifted;
    pair second = exact_product(n, splat(half_pi[1]));
    pair r = ordered_sum(fused(n, splat(half_pi[0]), angle), second.high);
    return plus_small(r, fused(n, splat(half_pi[2]), second.low));
}

FC_FOLDED vreal right_angles(vreal angle) { return shifted_nearest(angle, (real)(2 / PI)); }

FC_FOLDED turn turn_of(vreal angle) {
    vreal shifted = right_angles(angle);
    return turn_from((vword)shifted, angle_left(angle, shifted));
}

FC_FOLDED turn turn_of_pair(pair angle) {
    vreal shifted = right_angles(angle.high);
    pair r = angle_left(angle.high, shifted);
    return turn_from((vword)shifted, exact_sum(r.high, r.low + angle.low));
}

#define HALVES_ARE_COUNTED (ROUNDER / 8)

/* The turn of pi x, whose reduction is exact for x within HALVES_ARE_COUNTED. */
FC_FOLDED turn half_turns(vreal x) {
    vreal shifted = shifted_nearest(x, 2);
    return turn_from((vword)shifted, times(constant(pi), x - (shifted - ROUNDER) / 2));
}

FC_FOLDED vword quadrant_sign(vword quadrant) { return quadrant << (BITS - 2) & SIGN_BIT; }

FC_FOLDED vreal sine_of(turn t) {
    vreal size = choose(has_bit(t.quadrant, 1), rounded(t.cosine), rounded(t.sine));
    return flip_sign(size, quadrant_sign(t.quadrant));
}

FC_FOLDED pair sine_pair(turn t) {
    pair size = tidied(choose_pair(has_bit(t.quadrant, 1), t.cosine, t.sine));
    return flipped(size, quadrant_sign(t.quadrant));
}

FC_FOLDED turn quarter_on(turn t) { return (turn){t.quadrant + 1, t.sine, t.cosine}; }
FC_FOLDED vreal cosine_of(turn t) { return sine_of(quarter_on(t)); }
FC_FOLDED pair cosine_pair(turn t) { return sine_pair(quarter_on(t)); }

FC_FOLDED attempt fast_sin(vreal x) {
    return (attempt){flip_sign(sine_of(turn_of(magnitude(x))), sign_of(x)),
                     beyond(x, MODEST_ANGLE)};
}

FC_FOLDED attempt fast_cos(vreal x) {
    return (attempt){cosine_of(turn_of(magnitude(x))), beyond(x, MODEST_ANGLE)};
}

FC_FOLDED attempt fast_tan(vreal x) {
    turn t = turn_of(magnitude(x));
    vmask odd = has_bit(t.quadrant, 1);
    pair sine = tidied(t.sine);
    pair cosine = tidied(t.cosine);
    vreal size =
        rounded(pair_quotient(choose_pair(odd, cosine, sine), choose_pair(odd, sine, cosine)));
    return (attempt){flip_sign(size, sign_of(x) ^ t.quadrant << (BITS - 1)),
                     beyond(x, MODEST_ANGLE)};
}

FC_FOLDED attempt fast_sinc(vreal x) {
    vreal size = at_least(magnitude(x), splat(BY_PRECISION(0x1p-20F, 0x1p-40)));
    vreal ratio = rounded(pair_quotient(sine_pair(half_turns(size)), times(constant(pi), size)));
    return (attempt){ratio + 0, beyond(x, HALVES_ARE_COUNTED)};
}

#endif
