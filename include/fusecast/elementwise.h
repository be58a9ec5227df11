/* Makes an element-wise function of a plain C function, in one line:
 *
 *     static double blend(double x, float weight) { return x * weight + (1 - weight); }
 *     FC_ELEMENTWISE(blend, double, double, float);
 *
 * After the name come the type of the result and those of one to four operands. The line defines
 * the builder `blend_each(x, weight)`, and `blend_function` for fc_context_add_function. The C
 * function must be pure. It is called in a loop that the compiler can inline and vectorise.
 *
 * This is for C. In C++, see fusecast::map. */
#ifndef FUSECAST_ELEMENTWISE_H
#define FUSECAST_ELEMENTWISE_H

#include "fusecast/tree.h"

#ifndef __cplusplus

/* clang-format off */
/* The dtype of a real C type. */
#define FC_DTYPE_OF(Type)                                                                          \
    _Generic((Type)0, bool: FC_BOOL, float: FC_FLOAT32, double: FC_FLOAT64,                        \
             signed char: FC_INT8, unsigned char: FC_UINT8,                                        \
             short: FC_INT16, unsigned short: FC_UINT16, int: FC_INT32, unsigned: FC_UINT32,       \
             long: sizeof(long) == 8 ? FC_INT64 : FC_INT32, long long: FC_INT64,                   \
             unsigned long: sizeof(long) == 8 ? FC_UINT64 : FC_UINT32,                             \
             unsigned long long: FC_UINT64)
/* clang-format on */

#define FC_ELEMENTWISE(name, Result, ...)                                                          \
    static fc_status name##_block(ptrdiff_t fc_count, void *fc_results,                            \
                                  const void *const *fc_operands, void *fc_data,                   \
                                  fc_error *fc_failure) {                                          \
        const void *const fc_in[] = {FC_EACH_(FC_POINTER_, __VA_ARGS__)};                          \
        (void)fc_data, (void)fc_failure;                                                           \
        for (ptrdiff_t fc_i = 0; fc_i < fc_count; fc_i++)                                          \
            ((Result *)fc_results)[fc_i] = name(FC_EACH_(FC_ELEMENT_, __VA_ARGS__));               \
        return FC_OK;                                                                              \
    }                                                                                              \
    static const fc_dtype name##_dtypes[] = {FC_EACH_(FC_DTYPE_, __VA_ARGS__)};                    \
    static const fc_signature name##_signature = {FC_DTYPE_OF(Result), name##_dtypes, NULL,        \
                                                  name##_block};                                   \
    static const fc_function name##_function = {sizeof(fc_function),                               \
                                                #name,                                             \
                                                sizeof name##_dtypes / sizeof(fc_dtype),           \
                                                false,                                             \
                                                &name##_signature,                                 \
                                                1,                                                 \
                                                NULL};                                             \
    FC_MAY_BE_UNUSED_ static inline const fc_expr *name##_each(                                    \
        FC_EACH_(FC_PARAMETER_, __VA_ARGS__)) {                                                    \
        const fc_expr *operands[] = {FC_EACH_(FC_ARGUMENT_, __VA_ARGS__)};                         \
        return fc_apply_function(fc_expr_graph(x0), &name##_function, operands,                    \
                                 sizeof operands / sizeof *operands);                              \
    }                                                                                              \
    _Static_assert(true, "this takes the semicolon")

/* ---- The parts of that macro ---- */

#define FC_POINTER_(Type, k) fc_operands[k]
#define FC_DTYPE_(Type, k) FC_DTYPE_OF(Type)
#define FC_PARAMETER_(Type, k) const fc_expr *x##k
#define FC_ARGUMENT_(Type, k) x##k
/* A bool's byte may be any number, which C's bool may not. */
#define FC_ELEMENT_(Type, k)                                                                       \
    (Type)(FC_DTYPE_OF(Type) == FC_BOOL ? (Type)(((const unsigned char *)fc_in[k])[fc_i] != 0)     \
                                        : ((const Type *)fc_in[k])[fc_i])

#define FC_EACH_1_(f, A) f(A, 0)
#define FC_EACH_2_(f, A, B) f(A, 0), f(B, 1)
#define FC_EACH_3_(f, A, B, C) f(A, 0), f(B, 1), f(C, 2)
#define FC_EACH_4_(f, A, B, C, D) f(A, 0), f(B, 1), f(C, 2), f(D, 3)
#define FC_FIFTH_(a, b, c, d, fifth, ...) fifth
#define FC_EACH_(f, ...)                                                                           \
    FC_FIFTH_(__VA_ARGS__, FC_EACH_4_, FC_EACH_3_, FC_EACH_2_, FC_EACH_1_, 0)(f, __VA_ARGS__)

#if defined(__GNUC__) || defined(__clang__)
#define FC_MAY_BE_UNUSED_ __attribute__((unused))
#else
#define FC_MAY_BE_UNUSED_
#endif

#endif

#endif
