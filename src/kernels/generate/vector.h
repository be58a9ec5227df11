/* The kernels of float32 or float64 that are written with vectors. Their file first defines BITS.
 */
#ifndef FC_KERNELS_GENERATE_VECTOR_H
#define FC_KERNELS_GENERATE_VECTOR_H

#include "kernels/dtypes.h"

#if FC_HAS_VECTORS
#include "kernels/vector/library.h"

/* clang-format off */
#define EACH_FUNCTION(OURS, THEIRS) \
    OURS(FC_EXP, exp, 1)         OURS(FC_EXP2, exp2, 1)       OURS(FC_EXPM1, expm1, 1)     \
    OURS(FC_LOG, log, 1)         OURS(FC_LOG2, log2, 1)       OURS(FC_LOG10, log10, 1)     \
    OURS(FC_LOG1P, log1p, 1)     OURS(FC_POWER, power, 2)     OURS(FC_CBRT, cbrt, 1)       \
    OURS(FC_SIN, sin, 1)         OURS(FC_COS, cos, 1)         OURS(FC_TAN, tan, 1)         \
    OURS(FC_ARCSIN, arcsin, 1)   OURS(FC_ARCCOS, arccos, 1)   OURS(FC_ARCTAN, arctan, 1)   \
    OURS(FC_SINH, sinh, 1)       OURS(FC_COSH, cosh, 1)       OURS(FC_TANH, tanh, 1)       \
    OURS(FC_ARCSINH, arcsinh, 1) OURS(FC_ARCCOSH, arccosh, 1) OURS(FC_ARCTANH, arctanh, 1) \
    OURS(FC_ARCTAN2, arctan2, 2) OURS(FC_SINC, sinc, 1)       OURS(FC_FMOD, fmod, 2)       \
    OURS(FC_REMAINDER, remainder, 2)      OURS(FC_FLOOR_DIVIDE, floor_divide, 2)           \
    OURS(FC_LOGADDEXP, logaddexp, 2)      OURS(FC_LOGADDEXP2, logaddexp2, 2)               \
    THEIRS(FC_HYPOT, hypot, 2)   OURS(FC_ERF, erf, 1)         THEIRS(FC_ERFC, erfc, 1)     \
    THEIRS(FC_GAMMA, gamma, 1)   THEIRS(FC_GAMMALN, gammaln, 1)
/* clang-format on */

#define LOADS_1 load(x)
#define LOADS_2 load(x), load(y)

#define LIBRARY_KERNEL(op, name, arity)                                                            \
    FC_CHUNK_KERNEL(kernel_##name, arity, VECTOR_LANES, real, real, real, real,                    \
                    store(out, library_##name(splat(0), ALL_LANES, LOADS_##arity)))

#if FC_HAS_VECTOR_FMA
#include "kernels/vector/angles.h"
#include "kernels/vector/powers.h"
#include "kernels/vector/remainders.h"
#include "kernels/vector/sigmoids.h"
#include "kernels/vector/trigonometry.h"
#include "kernels/vector/whole_powers.h"

#define FAST_KERNEL(op, name, arity)                                                               \
    FC_CHUNK_KERNEL(kernel_##name, arity, VECTOR_LANES, real, real, real, real, {                  \
        attempt fast = fast_##name(LOADS_##arity);                                                 \
        if (__builtin_expect(any(fast.declined), 0))                                               \
            fast.value = library_##name(fast.value, fast.declined, LOADS_##arity);                 \
        store(out, fast.value);                                                                    \
    })
EACH_FUNCTION(FAST_KERNEL, LIBRARY_KERNEL)
FC_CHUNK_KERNEL(kernel_whole_power, 2, VECTOR_LANES, real, real, real, real,
                store(out, whole_power(load(x), (int)*y)))
#else
EACH_FUNCTION(LIBRARY_KERNEL, LIBRARY_KERNEL)
#define kernel_whole_power NULL
#endif

static fc_kernel_function *vector_kernel(fc_op op) {
    if (op == FC_POWER_BY_NUMBER) return kernel_whole_power;
    switch (op) {
#define CHOOSE_KERNEL(op, name, arity)                                                             \
    case op: return kernel_##name;
        EACH_FUNCTION(CHOOSE_KERNEL, CHOOSE_KERNEL)
    case FC_FLOAT_POWER: return kernel_power;
    default: return NULL;
    }
}
#else
static fc_kernel_function *vector_kernel(fc_op op) { return (void)op, NULL; }
#endif

#endif
