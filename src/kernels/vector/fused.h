/* The vector operations that come with fused multiply-add, on which our own maths is built. */
#ifndef FC_KERNELS_VECTOR_FUSED_H
#define FC_KERNELS_VECTOR_FUSED_H

#include "kernels/vector/ranges.h"
#include "kernels/vector/vector.h"

/* at_most and at_least pass on a NaN in `x`. */
#ifdef X86
FC_FOLDED vreal fused(vreal x, vreal y, vreal z) { return X86(fmadd)(x, y, z); }
FC_FOLDED vreal root(vreal x) { return X86(sqrt)(x); }
FC_FOLDED vreal rounded_down(vreal x) { return X86(floor)(x); }
FC_FOLDED vreal at_most(vreal x, vreal limit) { return X86(min)(limit, x); }
FC_FOLDED vreal at_least(vreal x, vreal limit) { return X86(max)(limit, x); }
#else
#define NEON(name) BY_PRECISION(name##_f32, name##_f64)
FC_FOLDED vreal fused(vreal x, vreal y, vreal z) { return NEON(vfmaq)(z, x, y); }
FC_FOLDED vreal root(vreal x) { return NEON(vsqrtq)(x); }
FC_FOLDED vreal rounded_down(vreal x) { return NEON(vrndmq)(x); }
FC_FOLDED vreal at_most(vreal x, vreal limit) { return NEON(vminq)(x, limit); }
FC_FOLDED vreal at_least(vreal x, vreal limit) { return NEON(vmaxq)(x, limit); }
#endif

FC_FOLDED vreal clamp(vreal x, real limit) {
    return at_least(at_most(x, splat(limit)), splat(-limit));
}

/* Whatever the caller's rounding mode. */
FC_FOLDED vreal nearest(vreal x) {
#if defined(__AVX512F__)
    return X86(roundscale)(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#elif defined(X86)
    return X86(round)(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#else
    return NEON(vrndnq)(x);
#endif
}

/* ROUNDER plus the whole number nearest to x `factor`, whatever the caller's rounding mode: a
 * farther one would put what is left outside the range of its polynomial. */
FC_FOLDED vreal shifted_nearest(vreal x, real factor) {
#if defined(__AVX512F__)
    return X86(fmadd_round)(x, splat(factor), splat(ROUNDER),
                            _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#else
    return nearest(x * factor) + ROUNDER;
#endif
}

/* 2^n, for a whole n that leaves it normal. */
FC_FOLDED vreal two_to_the(vreal n) {
    return (vreal)((vword)(n + (ROUNDER + EXPONENT_BIAS)) << FRACTION_BITS);
}

/* The exponent of a positive, normal `x`. */
FC_FOLDED vreal exponent_of(vreal x) {
    return (vreal)((vword)x >> FRACTION_BITS | bits_of(ROUNDER)) - (ROUNDER + EXPONENT_BIAS);
}

/* x 2^floor(n), rounded once, for x near 1 and n up to twice the largest exponent. */
FC_FOLDED vreal times_two_to_the(vreal x, vreal n) {
#ifdef __AVX512F__
    return X86(scalef)(x, n);
#else
    vreal first = rounded_down(n * (real)0.5);
    return x * two_to_the(first) * two_to_the(rounded_down(n) - first);
#endif
}

#ifdef __AVX512F__
#define SCALES_IN_ONE_STEP true
#else
#define SCALES_IN_ONE_STEP false
#endif

FC_FOLDED vmask has_bit(vword x, word bit) {
#ifdef __AVX512F__
    return BY_PRECISION(_mm512_test_epi32_mask,
                        _mm512_test_epi64_mask)((__m512i)x, (__m512i)((vword){0} + bit));
#else
    return (vmask)((x & bit) == bit);
#endif
}

/* Reads a table of 16 by the low four bits of each lane. */
FC_FOLDED vreal look_up(const real *table, vword index) {
#if defined(__AVX512F__) && BITS == 32
    return _mm512_permutexvar_ps((__m512i)index, load(table));
#elif defined(__AVX512F__)
    return _mm512_permutex2var_pd(load(table), (__m512i)index, load(table + 8));
#elif defined(__AVX2__) && BITS == 32
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(load(table), (__m256i)index),
                            _mm256_permutevar8x32_ps(load(table + 8), (__m256i)index),
                            (vreal)(index << 28));
#elif defined(__AVX2__)
    index &= 15;
    return (vreal){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
#elif BITS == 32
    vword bytes = (index & 15) * 0x04040404 + 0x03020100;
    return (vreal)vqtbl4q_u8(vld1q_u8_x4((const uint8_t *)table), (uint8x16_t)bytes);
#else
    return (vreal){table[index[0] & 15], table[index[1] & 15]};
#endif
}

/* Horner's rule on pairs of terms, which halves the chain of dependent operations. */
FC_FOLDED vreal polynomial(vreal x, const real *terms, int count) {
    vreal square = x * x;
    int last = (count - 1) & ~1;
    vreal total =
        count % 2 ? splat(terms[last]) : fused(x, splat(terms[last + 1]), splat(terms[last]));
#pragma GCC unroll 8
    for (int i = last - 2; i >= 2; i -= 2)
        total = fused(total, square, fused(x, splat(terms[i + 1]), splat(terms[i])));
    return fused(fused(total, x, splat(terms[1])), x, splat(terms[0]));
}

#define SERIES(terms, x) polynomial(x, terms, sizeof(terms) / sizeof(real))

/* A function's fast path serves ordinary arguments, and declines the lanes that hold others. */
typedef struct attempt {
    vreal value;
    vmask declined;
} attempt;

#endif
