#include "support/kernels.h"

#include <math.h>

#include "core/half.h"
#include "support/testing.h"

#define EACH_PLAIN_DTYPE(X)                                                                        \
    X(FC_BOOL, uint8_t)                                                                            \
    X(FC_INT8, int8_t)                                                                             \
    X(FC_UINT8, uint8_t)                                                                           \
    X(FC_INT16, int16_t)                                                                           \
    X(FC_UINT16, uint16_t)                                                                         \
    X(FC_INT32, int32_t)                                                                           \
    X(FC_UINT32, uint32_t)                                                                         \
    X(FC_INT64, int64_t) X(FC_UINT64, uint64_t) X(FC_FLOAT32, float) X(FC_FLOAT64, double)

static fc_dtype part_of(fc_dtype dtype) {
    return dtype == FC_COMPLEX64 ? FC_FLOAT32 : dtype == FC_COMPLEX128 ? FC_FLOAT64 : dtype;
}

static void put_part(void *items, ptrdiff_t index, fc_dtype dtype, long double value) {
    switch (dtype) {
#define PUT(dtype, Type)                                                                           \
    case dtype: ((Type *)items)[index] = (Type)value; break;
        EACH_PLAIN_DTYPE(PUT)
    default: ((uint16_t *)items)[index] = fc_half_from_double((double)value);
    }
}

static long double get_part(const void *items, ptrdiff_t index, fc_dtype dtype) {
    switch (dtype) {
#define GET(dtype, Type)                                                                           \
    case dtype: return (long double)((const Type *)items)[index];
        EACH_PLAIN_DTYPE(GET)
    default: return fc_half_to_float(((const uint16_t *)items)[index]);
    }
}

void put_number(void *items, ptrdiff_t index, fc_dtype dtype, number value) {
    put_part(items, index << fc_is_complex(dtype), part_of(dtype), value.re);
    if (fc_is_complex(dtype)) put_part(items, 2 * index + 1, part_of(dtype), value.im);
}

number get_number(const void *items, ptrdiff_t index, fc_dtype dtype) {
    if (!fc_is_complex(dtype)) return (number){get_part(items, index, dtype), 0};
    return (number){get_part(items, 2 * index, part_of(dtype)),
                    get_part(items, 2 * index + 1, part_of(dtype))};
}

fc_dtype kernel_operand_dtype(fc_op op, fc_dtype dtype, int operand) {
    if (op == FC_WHERE && operand == 0) return FC_BOOL;
    return op == FC_LDEXP && operand == 1 ? FC_INT64 : dtype;
}

fc_dtype kernel_result_dtype(fc_op op, fc_dtype dtype) {
    enum { SAME, BOOL, PART, COUNT };
    static const uint8_t rules[] = {
#define FC_FUNCTION(number, CONSTANT, name, arity, DOMAIN, RESULT, GROUP) [number] = (RESULT),
#include "fusecast/functions.def"
#undef FC_FUNCTION
    };
    return (fc_dtype[]){dtype, FC_BOOL, part_of(dtype), FC_UINT8}[rules[op]];
}

number apply_kernel(fc_op op, fc_dtype dtype, number x, number y, number z) {
    _Alignas(16) char items[4][FC_LARGEST_ITEM];
    const number operands[] = {x, y, z};
    for (int i = 0; i < 3; i++)
        put_number(items[i], 0, kernel_operand_dtype(op, dtype, i), operands[i]);
    const void *in[] = {items[0], items[1], items[2]};
    assert_true(fc_kernels()->function(op, dtype).run(1, items[3], in, 0));
    return get_number(items[3], 0, kernel_result_dtype(op, dtype));
}

number apply_cast(fc_dtype from, fc_dtype to, number x) {
    _Alignas(16) char items[2][FC_LARGEST_ITEM];
    put_number(items[0], 0, from, x);
    assert_true(fc_kernels()->cast(from, to).run(1, items[1], (const void *[]){items[0]}, 0));
    return get_number(items[1], 0, to);
}

bool is_same_part(long double x, long double y) {
    return isnan(x) ? isnan(y) : x == y && !signbit(x) == !signbit(y);
}
