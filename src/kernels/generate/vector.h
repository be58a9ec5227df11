/* The kernels of float32 or float64 that are written with vectors. Their file first defines BITS.
 */
#ifndef FC_KERNELS_GENERATE_VECTOR_H
#define FC_KERNELS_GENERATE_VECTOR_H

#include "kernels/dtypes.h"

#if FC_CHUNK_BYTES && FC_HAVE_SLEEF
#include "kernels/vector/library.h"

#define EACH_VECTOR_FUNCTION(X)                                                                    \
    X(EXP, 1, library_exp)                                                                         \
    X(EXP2, 1, library_exp2) X(EXPM1, 1, library_expm1) X(LOG, 1, library_log)                     \
        X(LOG2, 1, library_log2) X(LOG10, 1, library_log10) X(LOG1P, 1, library_log1p)             \
            X(CBRT, 1, library_cbrt) X(SIN, 1, library_sin) X(COS, 1, library_cos)                 \
                X(TAN, 1, library_tan) X(ARCSIN, 1, library_arcsin) X(ARCCOS, 1, library_arccos)   \
                    X(ARCTAN, 1, library_arctan) X(SINH, 1, library_sinh) X(COSH, 1, library_cosh) \
                        X(TANH, 1, library_tanh) X(ARCSINH, 1, library_arcsinh)                    \
                            X(ARCCOSH, 1, library_arccosh) X(ARCTANH, 1, library_arctanh)          \
                                X(ERF, 1, library_erf) X(ERFC, 1, library_erfc)                    \
                                    X(GAMMA, 1, library_gamma) X(GAMMALN, 1, library_gammaln)      \
                                        X(POWER, 2, library_power) X(ARCTAN2, 2, library_arctan2)  \
                                            X(HYPOT, 2, library_hypot)

#define APPLY_1(function) function(load(x))
#define APPLY_2(function) function(load(x), load(y))
#define DEFINE_KERNEL(OP, arity, function)                                                         \
    FC_CHUNK_KERNEL(kernel_##OP, arity, real, real, real, real, store(out, APPLY_##arity(function)))
EACH_VECTOR_FUNCTION(DEFINE_KERNEL)

static fc_kernel_function *vector_kernel(fc_op op) {
    switch (op) {
#define CHOOSE_KERNEL(OP, arity, function)                                                         \
    case FC_##OP: return kernel_##OP;
        EACH_VECTOR_FUNCTION(CHOOSE_KERNEL)
    case FC_FLOAT_POWER: return kernel_POWER;
    default: return NULL;
    }
}
#else
static fc_kernel_function *vector_kernel(fc_op op) { return (void)op, NULL; }
#endif

#endif
