/* Numbers held as the sum of two floats, to keep the digits that a rounding would lose. A pair is
 * tidy when its low part is within a few units in the last place of its high part. */
#ifndef FC_KERNELS_VECTOR_PAIR_H
#define FC_KERNELS_VECTOR_PAIR_H

#include "kernels/vector/fused.h"

typedef struct pair {
    vreal high, low;
} pair;

FC_FOLDED pair exactly(vreal x) { return (pair){x, splat(-(real)0)}; }
FC_FOLDED pair constant(const real *parts) { return (pair){splat(parts[0]), splat(parts[1])}; }
FC_FOLDED vreal rounded(pair x) { return x.high + x.low; }
FC_FOLDED pair plus_small(pair x, vreal y) { return (pair){x.high, x.low + y}; }
FC_FOLDED pair negated(pair x) { return (pair){-x.high, -x.low}; }
FC_FOLDED pair halved(pair x) { return (pair){x.high * (real)0.5, x.low * (real)0.5}; }

FC_FOLDED pair flipped(pair x, vword sign) {
    return (pair){flip_sign(x.high, sign), flip_sign(x.low, sign)};
}

FC_FOLDED pair choose_pair(vmask mask, pair x, pair y) {
    return (pair){choose(mask, x.high, y.high), choose(mask, x.low, y.low)};
}

/* x + y exactly, where x is zero or its exponent is no less than y's. */
FC_FOLDED pair ordered_sum(vreal x, vreal y) {
    vreal high = x + y;
    return (pair){high, (x - high) + y};
}

FC_FOLDED pair exact_sum(vreal x, vreal y) {
    vreal high = x + y;
    vreal from_y = high - x;
    return (pair){high, (x - (high - from_y)) + (y - from_y)};
}

FC_FOLDED pair exact_product(vreal x, vreal y) {
    vreal high = x * y;
    return (pair){high, fused(x, y, -high)};
}

/* x y + z, where z is zero or x y is at most about half of it. */
FC_FOLDED pair product_onto(vreal x, vreal y, vreal z) {
    vreal high = fused(x, y, z);
    return (pair){high, fused(x, y, z - high)};
}

FC_FOLDED pair tidied(pair x) { return ordered_sum(x.high, x.low); }
FC_FOLDED pair pair_sum(pair x, pair y) {
    return plus_small(exact_sum(x.high, y.high), x.low + y.low);
}

FC_FOLDED pair times(pair x, vreal y) {
    pair product = exact_product(x.high, y);
    return (pair){product.high, fused(x.low, y, product.low)};
}

/* `y` is tidy. */
FC_FOLDED pair pair_product(pair x, pair y) {
    pair product = times(x, y.high);
    return (pair){product.high, fused(x.high, y.low, product.low)};
}

/* `y` is tidy. */
FC_FOLDED pair pair_quotient(pair x, pair y) {
    vreal inverse = 1 / y.high;
    vreal high = x.high * inverse;
    return (pair){high, (fused(-high, y.high, x.high) + fused(-high, y.low, x.low)) * inverse};
}

/* `x` is tidy and positive. */
FC_FOLDED pair pair_root(pair x) {
    vreal high = root(x.high);
    return (pair){high, (fused(-high, high, x.high) + x.low) / (high + high)};
}

#endif
