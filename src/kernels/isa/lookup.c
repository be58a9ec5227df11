/* Finds the kernel for a function or a cast. */
#include "kernels/costs.h"
#include "kernels/dtypes.h"

#define ROW(dtype, name) [dtype] = (FC_HAS_DTYPE(dtype) ? &FC_KERNELS_OF(name) : NULL)

static const fc_dtype_kernels *const by_dtype[FC_DTYPE_COUNT] = {
    ROW(FC_BOOL, boolean),        ROW(FC_INT8, int8),
    ROW(FC_UINT8, uint8),         ROW(FC_INT16, int16),
    ROW(FC_UINT16, uint16),       ROW(FC_INT32, int32),
    ROW(FC_UINT32, uint32),       ROW(FC_INT64, int64),
    ROW(FC_UINT64, uint64),       ROW(FC_FLOAT16, float16),
    ROW(FC_FLOAT32, float32),     ROW(FC_FLOAT64, float64),
    ROW(FC_COMPLEX64, complex64), ROW(FC_COMPLEX128, complex128),
};

_Static_assert(FC_HAS_DTYPE(FC_FLOAT32) || !FC_HAS_DTYPE(FC_FLOAT16), "float16 needs float32");

fc_kernel FC_ISA_NAME(fc_function_kernel)(fc_op op, fc_dtype dtype) {
    static const uint8_t operand_masks[] = {
#define FC_FUNCTION(number, CONSTANT, name, arity, ...)                                            \
    [number] = (arity) > 1 ? (1 << (arity)) - 1 : 0,
#include "fusecast/functions.def"
#undef FC_FUNCTION
    };
    fc_kernel_function *run = by_dtype[dtype] ? by_dtype[dtype]->function(op) : NULL;
    if (!run) return (fc_kernel){0};
    if (op == FC_POWER_BY_NUMBER) op = FC_POWER;
    return (fc_kernel){run, operand_masks[op],
                       FC_CONFIG_THREADS > 1 ? fc_function_cost(op, dtype) : 1};
}

fc_kernel FC_ISA_NAME(fc_cast_kernel)(fc_dtype from, fc_dtype to) {
    if (!by_dtype[from] || !by_dtype[to]) return (fc_kernel){0};
    bool to_half = FC_HAS_DTYPE(FC_FLOAT16) && to == FC_FLOAT16;
    fc_kernel_function *run =
        to_half ? FC_ISA_NAME(fc_cast_to_half)(from) : by_dtype[from]->cast_to(to);
    return (fc_kernel){run, 0, FC_CONFIG_THREADS > 1 ? fc_cast_cost(from, to) : 1};
}
