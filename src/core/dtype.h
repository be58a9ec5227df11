#ifndef FC_CORE_DTYPE_H
#define FC_CORE_DTYPE_H

#include "core/config.h"

enum { FC_DTYPE_COUNT = FC_COMPLEX128 + 1, FC_LARGEST_ITEM = 16 };

/* fc_dtype_size without the call or the check, for hot paths. */
static inline size_t fc_item_size(fc_dtype dtype) {
    static const uint8_t sizes[FC_DTYPE_COUNT] = {0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 8, 16};
    return sizes[dtype];
}

static inline bool fc_is_integer(fc_dtype dtype) { return dtype >= FC_INT8 && dtype <= FC_UINT64; }
static inline bool fc_has_sign(fc_dtype dtype) {
    return fc_is_integer(dtype) && dtype % 2 == FC_INT8 % 2;
}
static inline bool fc_is_float(fc_dtype dtype) {
    return dtype >= FC_FLOAT16 && dtype <= FC_FLOAT64;
}
static inline bool fc_is_complex(fc_dtype dtype) { return dtype >= FC_COMPLEX64; }

/* The dtype of the parts of a complex dtype; any other is its own. */
static inline fc_dtype fc_part_dtype(fc_dtype dtype) {
    return !fc_is_complex(dtype) ? dtype : dtype == FC_COMPLEX64 ? FC_FLOAT32 : FC_FLOAT64;
}

/* The alignment that kernels need, which is also the unit of a byte swap. */
static inline size_t fc_part_size(fc_dtype dtype) {
    return fc_item_size(dtype) >> fc_is_complex(dtype);
}

/* What this build takes where NumPy's rules choose `dtype`. */
static inline fc_dtype fc_dtype_in_build(fc_dtype dtype) {
    return FC_CONFIG_ONLY_FLOAT32 && fc_is_float(dtype) ? FC_FLOAT32 : dtype;
}

/* NumPy's `promote_types`. */
fc_dtype fc_promote(fc_dtype a, fc_dtype b);

/* Refuses a value that is no dtype, or one that this build lacks. */
fc_status fc_check_dtype(fc_dtype dtype, fc_error *error);

#endif
