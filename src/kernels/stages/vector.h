/* One vector of STAGE_BITS-bit floats, and the operations on it that C has no operator for. */
#include <math.h>
#include <string.h>

#include "kernels/stages/group.h"

#if STAGE_BITS == 32
typedef float real;
typedef int32_t word;
#define BY_DTYPE(float32, float64) float32
#else
typedef double real;
typedef int64_t word;
#define BY_DTYPE(float32, float64) float64
#endif

#if FC_CHUNK_BYTES
typedef real vector __attribute__((vector_size(FC_CHUNK_BYTES)));
typedef word truth __attribute__((vector_size(FC_CHUNK_BYTES)));
#else
typedef real vector;
typedef bool truth;
#endif

enum { LANES = sizeof(vector) / sizeof(real) };

#if defined(__AVX512F__) || defined(__aarch64__)
#define ROOM_FOR_TWO_VALUES true
#else
#define ROOM_FOR_TWO_VALUES false
#endif

#if defined(__AVX512F__)
#define X86(name) BY_DTYPE(_mm512_##name##_ps, _mm512_##name##_pd)
#elif defined(__AVX2__)
#define X86(name) BY_DTYPE(_mm256_##name##_ps, _mm256_##name##_pd)
#elif defined(__SSE2__)
#define X86(name) BY_DTYPE(_mm_##name##_ps, _mm_##name##_pd)
#endif

FC_FOLDED vector load(const real *from) {
#if FC_CHUNK_BYTES
    vector v;
    memcpy(&v, from, sizeof v);
    return v;
#else
    return *from;
#endif
}

FC_FOLDED void store(real *to, vector v) {
#if FC_CHUNK_BYTES
    memcpy(to, &v, sizeof v);
#else
    *to = v;
#endif
}

/* Has `v` computed here. Left alone, gcc computes arguments from the last, and reading memory
 * backwards defeats the prefetcher. */
FC_FOLDED vector in_turn(vector v) {
#ifdef X86
    __asm__ volatile("" : "+v"(v));
#endif
    return v;
}

FC_FOLDED vector repeat(real value) {
#ifdef X86
    return X86(set1)(value);
#elif FC_CHUNK_BYTES
    return BY_DTYPE(vdupq_n_f32, vdupq_n_f64)(value);
#else
    return value;
#endif
}

FC_FOLDED vector choose(truth test, vector yes, vector no) {
#if FC_CHUNK_BYTES
    return (vector)((test & (truth)yes) | (~test & (truth)no));
#else
    return test ? yes : no;
#endif
}

/* Compilers do not see a blend in `choose`, nor keep a comparison in a mask register for it. */
#if defined(__AVX512F__)
#define IF(a, test, PREDICATE, b, yes, no)                                                         \
    X86(mask_blend)(BY_DTYPE(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)(a, b, PREDICATE), no, yes)
#elif defined(__AVX2__)
#define IF(a, test, PREDICATE, b, yes, no) X86(blendv)(no, yes, X86(cmp)(a, b, PREDICATE))
#else
#define IF(a, test, PREDICATE, b, yes, no) choose((truth)((a)test(b)), yes, no)
#endif

FC_FOLDED vector minimum(vector x, vector y) {
    return IF(x, ==, _CMP_EQ_OQ, x, IF(x, <, _CMP_LT_OQ, y, x, y), x);
}

FC_FOLDED vector maximum(vector x, vector y) {
    return IF(x, ==, _CMP_EQ_OQ, x, IF(y, <, _CMP_LT_OQ, x, x, y), x);
}

FC_FOLDED vector absolute(vector v) {
#if FC_CHUNK_BYTES
    return (vector)((truth)v & BY_DTYPE(INT32_MAX, INT64_MAX));
#else
    return BY_DTYPE(fabsf, fabs)(v);
#endif
}

FC_FOLDED vector square_root(vector v) {
#ifdef X86
    return X86(sqrt)(v);
#elif FC_CHUNK_BYTES
    return BY_DTYPE(vsqrtq_f32, vsqrtq_f64)(v);
#else
    return BY_DTYPE(sqrtf, sqrt)(v);
#endif
}

/* Widening loads. From plain C, gcc builds them one lane at a time. */
#if defined(__AVX2__)
#define WIDENS true

FC_FOLDED __m128i few_bytes(const void *from, size_t size) {
    if (size == 16) return _mm_loadu_si128(from);
    if (size == 8) return _mm_loadl_epi64(from);
    int bits = 0;
    memcpy(&bits, from, sizeof bits);
    return _mm_cvtsi32_si128(bits);
}

#if defined(__AVX512F__) && STAGE_BITS == 32
#define EXTENDED(kind, from) _mm512_cvt##kind##_epi32(NARROW_##kind(from))
#define NARROW_epu8(from) _mm_loadu_si128((const void *)(from))
#define NARROW_epi8 NARROW_epu8
#define NARROW_epu16(from) _mm256_loadu_si256((const void *)(from))
#define NARROW_epi16 NARROW_epu16
#elif defined(__AVX512F__) || STAGE_BITS == 32
#define EXTENDED(kind, from) _mm256_cvt##kind##_epi32(few_bytes(from, LANES * sizeof *(from)))
#else
#define EXTENDED(kind, from) _mm_cvt##kind##_epi32(few_bytes(from, LANES * sizeof *(from)))
#endif
#define WIDEN_INTEGERS(kind, from) X86(cvtepi32)(EXTENDED(kind, from))

#if STAGE_BITS == 32
#define WIDEN_FLOATS(from) load(from)
#elif defined(__AVX512F__)
#define WIDEN_FLOATS(from) _mm512_cvtps_pd(_mm256_loadu_ps(from))
#else
#define WIDEN_FLOATS(from) _mm256_cvtps_pd(_mm_loadu_ps(from))
#endif

#else
/* With narrow vectors a cast kernel does better; without any, a plain conversion does. */
#define WIDENS (!FC_CHUNK_BYTES)
#define WIDEN_INTEGERS(kind, from) repeat((real) * (from))
#define WIDEN_FLOATS(from) repeat((real) * (from))
#endif
