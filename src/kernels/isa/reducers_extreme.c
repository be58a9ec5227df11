/* Minima and maxima of real dtypes, and `any` and `all`, which are those of bool. */
#include "kernels/isa/reducers_monoid.h"

#define INFINITY_32 UINT32_C(0x7f800000)
#define INFINITY_64 UINT64_C(0x7ff0000000000000)

#define EXTREME(name, lane, identity, keeps_first)                                                 \
    FC_SPECIALISED fc_lanes name##_of(fc_lanes first, fc_lanes second) {                           \
        FC_LANES_TYPE(lane) a = first.lane, b = second.lane;                                       \
        return FC_AS(lane, FC_CHOOSE(keeps_first, a, b));                                          \
    }                                                                                              \
    FC_MONOID_REDUCER(name, FC_LANE_SIZE(lane), identity, name##_of)

EXTREME(min_int8, i8, INT8_MAX, a < b);
EXTREME(max_int8, i8, INT8_MIN, a > b);
EXTREME(min_uint8, u8, UINT8_MAX, a < b);
EXTREME(max_uint8, u8, 0, a > b);
EXTREME(min_int16, i16, INT16_MAX, a < b);
EXTREME(max_int16, i16, INT16_MIN, a > b);
EXTREME(min_uint16, u16, UINT16_MAX, a < b);
EXTREME(max_uint16, u16, 0, a > b);
EXTREME(min_int32, i32, INT32_MAX, a < b);
EXTREME(max_int32, i32, INT32_MIN, a > b);
EXTREME(min_uint32, u32, UINT32_MAX, a < b);
EXTREME(max_uint32, u32, 0, a > b);
EXTREME(min_int64, i64, INT64_MAX, a < b);
EXTREME(max_int64, i64, INT64_MIN, a > b);
EXTREME(min_uint64, u64, UINT64_MAX, a < b);
EXTREME(max_uint64, u64, 0, a > b);

/* A NaN on either side wins. */
EXTREME(min_float32, f32, INFINITY_32, (a < b) | (a != a));
EXTREME(max_float32, f32, INFINITY_32 | UINT32_C(1) << 31, (a > b) | (a != a));
EXTREME(min_float64, f64, INFINITY_64, (a < b) | (a != a));
EXTREME(max_float64, f64, INFINITY_64 | UINT64_C(1) << 63, (a > b) | (a != a));

/* Any nonzero byte is true, so the bytes fold as uint8 and become 0 or 1 at the end. */
static void finish_bool(void *out, fc_states states, ptrdiff_t count) {
    const uint8_t *bytes = states.value;
    for (ptrdiff_t i = 0; i < count; i++) ((uint8_t *)out)[i] = bytes[i] != 0;
}

static const fc_reducer all = {
    1, 0, min_uint8_start, min_uint8_along, min_uint8_across, min_uint8_merge, finish_bool};
static const fc_reducer any = {
    1, 0, max_uint8_start, max_uint8_along, max_uint8_across, max_uint8_merge, finish_bool};

const fc_reducer *FC_ISA_NAME(fc_extreme_reducer)(fc_dtype dtype, bool largest) {
    switch (dtype) {
        FC_CASE_IF_BUILT(FC_BOOL, largest ? &any : &all);
        FC_CASE_IF_BUILT(FC_INT8, largest ? &max_int8 : &min_int8);
        FC_CASE_IF_BUILT(FC_UINT8, largest ? &max_uint8 : &min_uint8);
        FC_CASE_IF_BUILT(FC_INT16, largest ? &max_int16 : &min_int16);
        FC_CASE_IF_BUILT(FC_UINT16, largest ? &max_uint16 : &min_uint16);
        FC_CASE_IF_BUILT(FC_INT32, largest ? &max_int32 : &min_int32);
        FC_CASE_IF_BUILT(FC_UINT32, largest ? &max_uint32 : &min_uint32);
        FC_CASE_IF_BUILT(FC_INT64, largest ? &max_int64 : &min_int64);
        FC_CASE_IF_BUILT(FC_UINT64, largest ? &max_uint64 : &min_uint64);
        FC_CASE_IF_BUILT(FC_FLOAT32, largest ? &max_float32 : &min_float32);
        FC_CASE_IF_BUILT(FC_FLOAT64, largest ? &max_float64 : &min_float64);
    default: return NULL;
    }
}
