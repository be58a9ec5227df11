#include "core/dtype.h"

#include <string.h>

static const char *const names[FC_DTYPE_COUNT] = {
    "no dtype", "bool",   "int8",    "uint8",   "int16",   "uint16",    "int32",     "uint32",
    "int64",    "uint64", "float16", "float32", "float64", "complex64", "complex128"};

#define ONLY(dtype) (1 << (dtype))
#define FROM(dtype) ((1 << FC_DTYPE_COUNT) - ONLY(dtype))
#define SIGNED (ONLY(FC_INT8) | ONLY(FC_INT16) | ONLY(FC_INT32) | ONLY(FC_INT64))
#define DOUBLES (ONLY(FC_FLOAT64) | ONLY(FC_COMPLEX128))
#define INTEGERS_FROM(dtype) (FROM(dtype) & ~FROM(FC_FLOAT16))

/* The dtypes to which each casts safely. NumPy counts 64-bit integers to float64 as safe. */
static const uint16_t safe_targets[FC_DTYPE_COUNT] = {
    [FC_BOOL] = FROM(FC_BOOL),
    [FC_INT8] = SIGNED | FROM(FC_FLOAT16),
    [FC_UINT8] = FROM(FC_UINT8),
    [FC_INT16] = (SIGNED & FROM(FC_INT16)) | FROM(FC_FLOAT32),
    [FC_UINT16] = INTEGERS_FROM(FC_UINT16) | FROM(FC_FLOAT32),
    [FC_INT32] = (SIGNED & FROM(FC_INT32)) | DOUBLES,
    [FC_UINT32] = INTEGERS_FROM(FC_UINT32) | DOUBLES,
    [FC_INT64] = ONLY(FC_INT64) | DOUBLES,
    [FC_UINT64] = ONLY(FC_UINT64) | DOUBLES,
    [FC_FLOAT16] = FROM(FC_FLOAT16),
    [FC_FLOAT32] = FROM(FC_FLOAT32),
    [FC_FLOAT64] = DOUBLES,
    [FC_COMPLEX64] = FROM(FC_COMPLEX64),
    [FC_COMPLEX128] = FROM(FC_COMPLEX128),
};

static bool is_dtype(fc_dtype dtype) { return dtype >= FC_BOOL && dtype <= FC_COMPLEX128; }

size_t fc_dtype_size(fc_dtype dtype) { return is_dtype(dtype) ? fc_item_size(dtype) : 0; }

const char *fc_dtype_name(fc_dtype dtype) { return names[is_dtype(dtype) ? dtype : FC_NO_DTYPE]; }

char fc_dtype_kind(fc_dtype dtype) { return "\0biuiuiuiufffcc"[is_dtype(dtype) ? dtype : 0]; }

fc_dtype fc_dtype_named(const char *name) {
    for (int dtype = FC_BOOL; name && dtype < FC_DTYPE_COUNT; dtype++)
        if (strcmp(name, names[dtype]) == 0) return (fc_dtype)dtype;
    return FC_NO_DTYPE;
}

/* A cast within a kind, or to a later one, is of the same kind. */
static int kind_order(fc_dtype dtype) {
    static const uint8_t order[FC_DTYPE_COUNT] = {0, 0, 2, 1, 2, 1, 2, 1, 2, 1, 3, 3, 3, 4, 4};
    return order[dtype];
}

bool fc_can_cast(fc_dtype from, fc_dtype to, fc_casting casting) {
    if (!is_dtype(from) || !is_dtype(to)) return false;
    switch (casting) {
    case FC_CASTING_NO:
    case FC_CASTING_EQUIV: return from == to;
    case FC_CASTING_SAFE: return (safe_targets[from] & ONLY(to)) != 0;
    case FC_CASTING_SAME_KIND: return kind_order(from) <= kind_order(to);
    case FC_CASTING_UNSAFE: return true;
    }
    return false;
}

/* Dtypes are numbered so that the first that holds both is the smallest. */
fc_dtype fc_promote(fc_dtype a, fc_dtype b) {
    unsigned common = safe_targets[a] & safe_targets[b];
    return common ? (fc_dtype)__builtin_ctz(common) : FC_NO_DTYPE;
}

fc_status fc_check_dtype(fc_dtype dtype, fc_error *error) {
    if (!is_dtype(dtype)) return fc_fail(error, FC_ERROR_TYPE, "%d is not a dtype", (int)dtype);
    if (!FC_HAS_DTYPE(dtype))
        return fc_fail(error, FC_ERROR_UNSUPPORTED, "this build has no %s", names[dtype]);
    return FC_OK;
}
