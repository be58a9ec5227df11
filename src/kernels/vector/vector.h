/* A vector of `real`, and the operations on it that C's operators do not give. */
#ifndef FC_KERNELS_VECTOR_VECTOR_H
#define FC_KERNELS_VECTOR_VECTOR_H

#include <string.h>

#include "kernels/scalar/precision.h"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#else
#include <arm_neon.h>
#endif

enum { VECTOR_LANES = FC_CHUNK_BYTES / sizeof(real) };

typedef real vreal __attribute__((vector_size(FC_CHUNK_BYTES)));
typedef word vword __attribute__((vector_size(FC_CHUNK_BYTES)));
typedef signed_word vint __attribute__((vector_size(FC_CHUNK_BYTES)));

/* The x86 intrinsic for this width and precision. */
#if defined(__AVX512F__)
#define X86(name) BY_PRECISION(_mm512_##name##_ps, _mm512_##name##_pd)
#elif defined(__AVX2__)
#define X86(name) BY_PRECISION(_mm256_##name##_ps, _mm256_##name##_pd)
#elif defined(__SSE2__)
#define X86(name) BY_PRECISION(_mm_##name##_ps, _mm_##name##_pd)
#endif

FC_FOLDED vreal splat(real x) { return x - (vreal){0}; }

FC_FOLDED vreal load(const real *from) {
    vreal x;
    memcpy(&x, from, sizeof x);
    return x;
}

FC_FOLDED void store(real *to, vreal x) { memcpy(to, &x, sizeof x); }

FC_FOLDED vreal magnitude(vreal x) { return (vreal)((vword)x & ~SIGN_BIT); }
FC_FOLDED vword sign_of(vreal x) { return (vword)x & SIGN_BIT; }
FC_FOLDED vreal flip_sign(vreal x, vword sign) { return (vreal)((vword)x ^ sign); }

/* A mask is a set of lanes, to be combined with & and |. */
#ifdef __AVX512F__
typedef BY_PRECISION(__mmask16, __mmask8) vmask;
#define NO_LANES ((vmask)0)
#define ALL_LANES ((vmask)-1)
#define COMPARE BY_PRECISION(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)

FC_FOLDED vmask less(vreal x, vreal y) { return COMPARE(x, y, _CMP_LT_OQ); }
FC_FOLDED vmask not_less(vreal x, vreal y) { return COMPARE(x, y, _CMP_NLT_UQ); }
FC_FOLDED vmask equal(vreal x, vreal y) { return COMPARE(x, y, _CMP_EQ_OQ); }
FC_FOLDED bool any(vmask mask) { return mask != 0; }
FC_FOLDED bool has_lane(vmask mask, int lane) { return mask >> lane & 1; }
FC_FOLDED vreal choose(vmask mask, vreal x, vreal y) { return X86(mask_blend)(mask, y, x); }
#else
typedef vint vmask;
#define NO_LANES ((vmask){0})
#define ALL_LANES (~NO_LANES)

FC_FOLDED vmask less(vreal x, vreal y) { return (vmask)(x < y); }
FC_FOLDED vmask not_less(vreal x, vreal y) { return ~less(x, y); }
FC_FOLDED vmask equal(vreal x, vreal y) { return (vmask)(x == y); }
FC_FOLDED bool has_lane(vmask mask, int lane) { return mask[lane]; }

FC_FOLDED bool any(vmask mask) {
#ifdef X86
    return X86(movemask)((vreal)mask);
#else
    return vmaxvq_u32((uint32x4_t)mask);
#endif
}

FC_FOLDED vreal choose(vmask mask, vreal x, vreal y) {
    return (vreal)(((vint)x & mask) | ((vint)y & ~mask));
}
#endif

FC_FOLDED vmask beyond(vreal x, real limit) { return less(splat(limit), magnitude(x)); }

FC_FOLDED vmask between(vreal x, real low, real high) {
    return less(splat(low), x) & less(x, splat(high));
}

/* NaN is outside every range. */
FC_FOLDED vmask outside(vreal x, real low, real high) {
    return not_less(splat(low), x) | not_less(x, splat(high));
}

/* Not zero, but so small that a rounding error of it would be subnormal. */
FC_FOLDED vmask is_tiny(vreal x) {
    return between(magnitude(x), 0, SMALLEST_NORMAL * BY_PRECISION(0x1p26F, 0x1p55));
}

#endif
