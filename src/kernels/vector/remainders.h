/* fmod, % and // on floats, with the very bits that the scalar functions give. */
#ifndef FC_KERNELS_VECTOR_REMAINDERS_H
#define FC_KERNELS_VECTOR_REMAINDERS_H

#include "kernels/vector/fused.h"

/* While the quotient's units are among its digits, it is right or one too large, and what it
 * leaves is exact. */
FC_FOLDED attempt fast_fmod(vreal x, vreal y) {
    vreal size = magnitude(y);
    vreal quotient = rounded_down(magnitude(x) / size);
    vreal rest = fused(-quotient, size, magnitude(x));
    rest = magnitude(choose(less(rest, splat(0)), rest + size, rest));
    vmask declined = not_less(quotient, splat(ROUNDER)) | not_less(rest, size);
    return (attempt){flip_sign(rest, sign_of(x)), declined};
}

FC_FOLDED vmask lanes_rounded_up(vreal rest, vreal y) {
    return less(flip_sign(rest, sign_of(y)), splat(0));
}

FC_FOLDED attempt fast_remainder(vreal x, vreal y) {
    attempt rest = fast_fmod(x, y);
    vreal value = choose(lanes_rounded_up(rest.value, y), rest.value + y, rest.value);
    return (attempt){flip_sign(magnitude(value), sign_of(y)), rest.declined};
}

FC_FOLDED attempt fast_floor_divide(vreal x, vreal y) {
    attempt rest = fast_fmod(x, y);
    vreal nearly_whole = (x - rest.value) / y;
    nearly_whole = choose(lanes_rounded_up(rest.value, y), nearly_whole - 1, nearly_whole);
    vreal whole = rounded_down(nearly_whole);
    whole = choose(less(splat((real)0.5), nearly_whole - whole), whole + 1, whole);
    return (attempt){flip_sign(magnitude(whole), sign_of(x) ^ sign_of(y)), rest.declined};
}

#endif
