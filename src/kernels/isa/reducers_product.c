/* Products. Integers wrap, so any order will do. Floats multiply in order, as in NumPy: in any
 * other, 0 * 1 * 2 * ... * 999 overflows before it meets the 0, and gives NaN. */
#include <math.h>

#include "kernels/isa/reducers_monoid.h"

#define INTEGER_PRODUCT(name, lane, bytes)                                                         \
    static inline fc_lanes name##_of(fc_lanes a, fc_lanes b) {                                     \
        return FC_AS(lane, a.lane * b.lane);                                                       \
    }                                                                                              \
    FC_MONOID_REDUCER(name, bytes, 1, name##_of)

INTEGER_PRODUCT(product_8, u8, 1);
INTEGER_PRODUCT(product_16, u16, 2);
INTEGER_PRODUCT(product_32, u32, 4);
INTEGER_PRODUCT(product_64, u64, 8);

#define REAL float
#define NAME(name) name##_float
#define COPY_SIGN copysignf
#include "kernels/isa/reducers_product.inc"

#define REAL double
#define NAME(name) name##_double
#define COPY_SIGN copysign
#include "kernels/isa/reducers_product.inc"

const fc_reducer *FC_ISA_NAME(fc_product_reducer)(fc_dtype dtype) {
    switch (dtype) {
        FC_CASE_IF_BUILT(FC_INT8, &product_8);
        FC_CASE_IF_BUILT(FC_UINT8, &product_8);
        FC_CASE_IF_BUILT(FC_INT16, &product_16);
        FC_CASE_IF_BUILT(FC_UINT16, &product_16);
        FC_CASE_IF_BUILT(FC_INT32, &product_32);
        FC_CASE_IF_BUILT(FC_UINT32, &product_32);
        FC_CASE_IF_BUILT(FC_INT64, &product_64);
        FC_CASE_IF_BUILT(FC_UINT64, &product_64);
        FC_CASE_IF_BUILT(FC_FLOAT32, &real_product_float);
        FC_CASE_IF_BUILT(FC_FLOAT64, &real_product_double);
        FC_CASE_IF_BUILT(FC_COMPLEX64, &complex_product_float);
        FC_CASE_IF_BUILT(FC_COMPLEX128, &complex_product_double);
    default: return NULL;
    }
}
