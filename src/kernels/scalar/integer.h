/* The functions on the integer type `item` of BITS bits, whose unsigned twin is `word`. Results
 * wrap, and nothing traps. */
#ifndef FC_KERNELS_SCALAR_INTEGER_H
#define FC_KERNELS_SCALAR_INTEGER_H

#include "kernels/chunks.h"
#include "kernels/scalar/ordered.h"

typedef item part;

/* Unsigned even after C's promotions, so that arithmetic in it wraps. */
typedef __typeof__((word)0 + 0U) wrapping;

static inline bool is_negative(item x) { return SIGNED && (word)x >> (BITS - 1); }
static inline word magnitude(item x) { return is_negative(x) ? (word)(0U - (word)x) : (word)x; }

static inline item scalar_add(item x, item y) { return (item)((wrapping)x + (wrapping)y); }
static inline item scalar_subtract(item x, item y) { return (item)((wrapping)x - (wrapping)y); }
static inline item scalar_multiply(item x, item y) { return (item)((wrapping)x * (wrapping)y); }
static inline item scalar_negative(item x) { return scalar_subtract(0, x); }
static inline item scalar_square(item x) { return scalar_multiply(x, x); }
static inline item scalar_absolute(item x) { return (item)magnitude(x); }
static inline item scalar_reciprocal(item x) { return magnitude(x) == 1 ? x : 0; }
static inline item scalar_sign(item x) { return (item)((x > 0) - is_negative(x)); }

static inline item scalar_minimum(item x, item y) { return x < y ? x : y; }
static inline item scalar_maximum(item x, item y) { return x > y ? x : y; }

static inline item scalar_bitwise_and(item x, item y) { return x & y; }
static inline item scalar_bitwise_or(item x, item y) { return x | y; }
static inline item scalar_bitwise_xor(item x, item y) { return x ^ y; }
static inline item scalar_invert(item x) { return (item)~x; }

/* With masks, because a compiler may turn a conditional into a branch around the loads. */
static inline item scalar_where(uint8_t condition, item x, item y) {
    item mask = condition ? (item)-1 : 0;
    return (item)((x & mask) | (y & ~mask));
}

static inline item scalar_left_shift(item x, item y) {
    return scalar_where((word)y < BITS, (item)((wrapping)x << (y & (BITS - 1))), 0);
}

static inline item scalar_right_shift(item x, item y) {
    /* Scaled up so that it stays in 32-bit lanes, the narrowest that AVX2 shifts one by one. */
    if (BITS < 32) return (item)((int32_t)x * (1 << 14) >> (14 + FC_SMALLER((word)y, 16)));
    item shifted = (item)(x >> (FC_SMALLER((word)y, BITS - 1) & (BITS - 1)));
    return scalar_where(SIGNED || (word)y < BITS, shifted, 0);
}

static inline uint8_t scalar_bitwise_count(item x) {
    const word ones = (word)-1;
    word n = magnitude(x);
    n = (word)(n - (n >> 1 & ones / 3));
    n = (word)((n & ones / 5) + (n >> 2 & ones / 5));
    n = (word)((n + (n >> 4)) & ones / 17);
    return (uint8_t)((word)((wrapping)n * (ones / 255)) >> (BITS - 8));
}

/* x / y towards zero, for y other than 0 and -1. Vector units divide floats alone, and a float
 * with a few more digits than the integers truncates to the exact quotient. */
static inline item quotient(item x, item y) {
    if (FC_HAS_VECTORS && BITS <= 16) return (item)(int32_t)((float)x / (float)y);
    if (FC_HAS_VECTORS && BITS == 32) return (item)((double)x / (double)y);
    return (item)(x / y);
}

static inline bool is_minus_one(item x) { return SIGNED && x == (item)-1; }
static inline item safe_divisor(item y) { return ((y == 0) | is_minus_one(y)) ? 1 : y; }

static inline item scalar_fmod(item x, item y) {
    item divisor = safe_divisor(y);
    return scalar_subtract(x, scalar_multiply(quotient(x, divisor), divisor));
}

/* Whether truncating x / y rounded it up, given what it left over. */
static inline bool rounded_up(item rest, item y) { return (rest != 0) & is_negative(rest ^ y); }

static inline item scalar_remainder(item x, item y) {
    item rest = scalar_fmod(x, y);
    return scalar_add(rest, scalar_where(rounded_up(rest, y), y, 0));
}

static inline item scalar_floor_divide(item x, item y) {
    item divisor = safe_divisor(y);
    item floored = scalar_subtract(quotient(x, divisor), rounded_up(scalar_fmod(x, y), y));
    return scalar_where(divisor == y, floored, scalar_multiply(x, y));
}

/* The kernel has refused negative exponents. */
static inline item scalar_power(item x, item y) {
    item result = 1;
    for (word rest = (word)y; rest; rest >>= 1, x = scalar_square(x))
        result = scalar_multiply(result, rest & 1 ? x : 1);
    return result;
}

static inline int trailing_zeros(word x) {
    return BITS > 32 ? __builtin_ctzll(x) : __builtin_ctz((unsigned)x);
}

/* Stein's algorithm, after one step of Euclid's in case the two differ much in size. */
static inline word common_divisor(word x, word y) {
    word small = FC_SMALLER(x, y);
    if (!small) return x | y;
    word rest = (word)((x ^ y ^ small) % small);
    if (!rest) return small;
    int twos = trailing_zeros(small | rest);
    small = (word)(small >> trailing_zeros(small));
    do {
        word odd = (word)(rest >> trailing_zeros(rest));
        rest = (word)((odd > small ? odd : small) - FC_SMALLER(odd, small));
        small = FC_SMALLER(odd, small);
    } while (rest);
    return (word)(small << twos);
}

static inline item scalar_gcd(item x, item y) {
    return (item)common_divisor(magnitude(x), magnitude(y));
}

static inline item scalar_lcm(item x, item y) {
    word divisor = common_divisor(magnitude(x), magnitude(y));
    return divisor ? scalar_multiply((item)(magnitude(x) / divisor), scalar_absolute(y)) : 0;
}

#include "kernels/scalar/exact.h"

#endif
