/* Integer // and % by a single value, as a multiplication and shifts (Granlund and Montgomery,
 * "Division by invariant integers using multiplication", 1994). */
#ifndef FC_KERNELS_GENERATE_DIVISION_H
#define FC_KERNELS_GENERATE_DIVISION_H

#include "kernels/scalar/integer.h"

typedef struct divider {
    item divisor;
    word multiplier;
    word flip; /* all ones for a negative divisor */
    int shift;
    uint16_t inverse; /* just over 2^16 / |divisor|, which is all that 8 bits need */
} divider;

/* For a divisor of magnitude 2 or more. */
static inline divider divider_for(item divisor) {
    word size = magnitude(divisor);
    int shift = 63 - __builtin_clzll(size - 1U);
    uint64_t excess = ((uint64_t)2 << shift) - size;
#if BITS == 64 && defined(__SIZEOF_INT128__)
    word multiplier = (word)(__extension__((unsigned __int128)excess << BITS) / size + 1);
#else
    word multiplier = (word)((excess << BITS / 2 << BITS / 2) / size + 1);
#endif
    return (divider){divisor, multiplier, is_negative(divisor) ? (word)-1 : 0, shift,
                     (uint16_t)(BITS == 8 ? UINT16_MAX / size + 1 : 0)};
}

static inline word high_product(word x, word y) {
#if BITS == 64
    uint64_t x_low = (uint32_t)x;
    uint64_t y_low = (uint32_t)y;
    uint64_t middle = (x >> 32) * y_low + (x_low * y_low >> 32);
    return (x >> 32) * (y >> 32) + (middle >> 32) + ((x_low * (y >> 32) + (uint32_t)middle) >> 32);
#elif BITS == 32
    return (word)((uint64_t)x * y >> BITS);
#else
    return (word)((uint32_t)x * y >> BITS);
#endif
}

/* A negative n has floor(n / d) = ~(~n / d), which leaves an unsigned division. */
static inline item floored_quotient(item x, divider by) {
    word flip = SIGNED ? by.flip : 0;
    word below = SIGNED && (item)((word)x ^ flip) < (item)flip ? (word)-1 : 0;
    word n = (word)((word)((word)x + flip) ^ flip ^ below);
    if (BITS == 8) return (item)((word)((uint32_t)n * by.inverse >> 16) ^ below);
    word high = high_product(n, by.multiplier);
    word halfway = (word)(high + (word)((word)(n - high) >> 1));
    return (item)((word)(halfway >> (by.shift & (BITS - 1))) ^ below);
}

FC_FOLDED void divide_chunks(ptrdiff_t count, item *out, const void *const *in, bool rest) {
    enum { LANES = FC_LANES(item, item) };
    const item *x = in[0];
    const divider by = *(const divider *)in[1];
    for (item *end = out + count; out != end; out += LANES, x += LANES) {
        FC_INDEPENDENT for (int i = 0; i < LANES; i++) {
            item floored = floored_quotient(x[i], by);
            out[i] = rest ? scalar_subtract(x[i], scalar_multiply(floored, by.divisor)) : floored;
        }
    }
}

static void quotient_loop(ptrdiff_t count, void *out, const void *const *in, unsigned scalars) {
    (void)scalars;
    divide_chunks(count, out, in, false);
}

static void remainder_loop(ptrdiff_t count, void *out, const void *const *in, unsigned scalars) {
    (void)scalars;
    divide_chunks(count, out, in, true);
}

static inline bool divide(ptrdiff_t count, void *out, const void *const *in, unsigned scalars,
                          fc_chunk_loop *by_single_value, fc_kernel_function *general) {
    item divisor = *(const item *)in[1];
    if (!(scalars & 2) || magnitude(divisor) < 2) return general(count, out, in, scalars);
    divider by = divider_for(divisor);
    const void *operands[] = {in[0], &by};
    fc_chunk chunk = {FC_LANES(item, item), sizeof(item), 2, {sizeof(item), 0}};
    return FC_ISA_NAME(fc_pad_chunks)(count, out, operands, 0, by_single_value, chunk);
}

static bool floor_divide_quickly(ptrdiff_t count, void *out, const void *const *in,
                                 unsigned scalars) {
    return divide(count, out, in, scalars, quotient_loop, kernel_floor_divide);
}

static bool remainder_quickly(ptrdiff_t count, void *out, const void *const *in, unsigned scalars) {
    return divide(count, out, in, scalars, remainder_loop, kernel_remainder);
}

#endif
