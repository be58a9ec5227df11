/* A kernel is one loop over whole chunks, a chunk being as many elements as fill a vector with the
 * narrowest operand. Single values and the last, partial chunk are padded to whole chunks out of
 * line. So every element meets the same instructions, and the compiler emits no scalar twin. */
#ifndef FC_KERNELS_CHUNKS_H
#define FC_KERNELS_CHUNKS_H

#include "kernels/kernels.h"

#if defined(__AVX512F__)
#define FC_CHUNK_BYTES 64
#elif defined(__AVX2__)
#define FC_CHUNK_BYTES 32
#elif defined(__SSE2__) || defined(__AARCH64EL__)
#define FC_CHUNK_BYTES 16
#else
#define FC_CHUNK_BYTES 0 /* no vectors: a chunk is one element */
#endif

/* Kernels join conditions with & and | to keep branches out, and some call libm lane by lane. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

#define FC_HAS_VECTORS (FC_CHUNK_BYTES > 0)
#if defined(__FMA__) && defined(__AVX2__) || defined(__AARCH64EL__)
#define FC_HAS_VECTOR_FMA 1
#else
#define FC_HAS_VECTOR_FMA 0
#endif

/* Inlined without being folded, it would give each stage of a chain a huge stack frame. */
#ifdef __OPTIMIZE__
#define FC_FOLDED static inline __attribute__((always_inline))
#else
#define FC_FOLDED static inline
#endif

/* For long scalar code. Two copies of it could order operands, and so sign a NaN, differently. */
#define FC_ONE_COPY static __attribute__((noinline, unused))

/* Like fc_kernel_function, but `count` is a multiple of the chunk, and a single value has been
 * repeated to fill one. */
typedef void fc_chunk_loop(ptrdiff_t count, void *out, const void *const *in, unsigned scalars);

typedef struct fc_chunk {
    uint8_t lanes; /* a power of two */
    uint8_t out_size;
    uint8_t arity;
    uint8_t in_size[5]; /* 0 for a pointer that is handed on as it is; padded to fill a register */
} fc_chunk;

bool FC_ISA_NAME(fc_pad_chunks)(ptrdiff_t count, void *out, const void *const *in, unsigned scalars,
                                fc_chunk_loop *loop, fc_chunk chunk);

#define FC_SMALLER(a, b) ((a) < (b) ? (a) : (b)) /* NOLINT(bugprone-branch-clone) */
#define FC_LANES(Out, X) (FC_CHUNK_BYTES ? FC_CHUNK_BYTES / FC_SMALLER(sizeof(Out), sizeof(X)) : 1)

/* Stands before a loop over the lanes of a chunk. Unrolling it first would hide it from the
 * vectoriser, and no lane depends on another even when the kernel runs in place. */
#if !FC_HAS_VECTORS
#define FC_INDEPENDENT
#elif defined(__clang__)
#define FC_INDEPENDENT                                                                             \
    _Pragma("clang loop vectorize(assume_safety) interleave_count(1) unroll(disable)")
#else
#define FC_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

/* Defines the kernel `name`, which runs the statement that follows the types on each chunk. The
 * statement sees `out`, the operands `x`, `y` and `z`, and LANES. */
#define FC_CHUNK_KERNEL(name, arity, lanes, Out, X, Y, Z, ...)                                     \
    static inline void name##_loop(ptrdiff_t count, void *to, const void *const *in,               \
                                   unsigned scalars) {                                             \
        enum { LANES = (lanes) };                                                                  \
        const X *x = in[0];                                                                        \
        const Y *y = in[(arity) > 1];                                                              \
        const Z *z = in[(arity)-1];                                                                \
        Out *out = to, *end = out + count;                                                         \
        do {                                                                                       \
            __VA_ARGS__;                                                                           \
            x += (arity) > 1 && (scalars & 1) ? 0 : LANES;                                         \
            y += scalars & 2 ? 0 : LANES;                                                          \
            z += scalars & 4 ? 0 : LANES;                                                          \
        } while ((out += LANES) != end);                                                           \
        (void)x, (void)y, (void)z;                                                                 \
    }                                                                                              \
    __attribute__((unused)) static bool name(ptrdiff_t count, void *out, const void *const *in,    \
                                             unsigned scalars) {                                   \
        fc_chunk chunk = {lanes, sizeof(Out), arity, {sizeof(X), sizeof(Y), sizeof(Z)}};           \
        if (FC_HAS_VECTORS)                                                                        \
            return FC_ISA_NAME(fc_pad_chunks)(count, out, in, scalars, name##_loop, chunk);        \
        name##_loop(count, out, in, scalars);                                                      \
        return true;                                                                               \
    }

/* Defines the kernel `name` from an expression in x[i], y[i] and z[i]. */
#define FC_KERNEL(name, arity, Out, X, Y, Z, expression)                                           \
    FC_CHUNK_KERNEL(name, arity, FC_LANES(Out, X), Out, X, Y, Z,                                   \
                    FC_INDEPENDENT for (int i = 0; i < LANES; i++) out[i] = (expression))

#endif
