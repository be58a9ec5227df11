/* Minima and maxima of real dtypes, and `any` and `all`, which are those of bool. */
#include <math.h>

#include "kernels/isa/reducers_monoid.h"

#define INFINITY_32 UINT32_C(0x7f800000)
#define INFINITY_64 UINT64_C(0x7ff0000000000000)

#define PLAIN_min(a, b) FC_CHOOSE((a) < (b), a, b)
#define PLAIN_max(a, b) FC_CHOOSE((a) > (b), a, b)
#define PLAIN(op, suffix, a, b) PLAIN_##op(a, b)

/* gcc does not see a single instruction in the plain forms, so name it where there is one. */
#define X86_INTEGER(op, suffix, a, b)                                                              \
    FC_X86(op##_##suffix)((fc_native_register)(a), (fc_native_register)(b))
#if FC_REGISTER_BYTES == 64
#define NARROW X86_INTEGER
#define WIDE X86_INTEGER
#elif FC_REGISTER_BYTES == 32
#define NARROW X86_INTEGER
#define WIDE PLAIN
#else
#define NARROW PLAIN
#define WIDE PLAIN
#endif

/* A NaN on either side wins. x86 and the plain forms pass on only their second operand's. On x86
 * both orders are taken: they differ only for zeros and NaNs, and a NaN survives an `or`. */
#if defined(FC_X86)
#define FLOAT(op, suffix, a, b)                                                                    \
    BOTH_WAYS(FC_X86(op##_##suffix), FC_X86(or_##suffix), HELD(a), HELD(b))
#define BOTH_WAYS(pick, either, a, b) either(pick(a, b), pick(b, a))
/* Keeps gcc from loading an operand once for each use, which is slow where it is unaligned. */
#define HELD(x)                                                                                    \
    __extension__({                                                                                \
        __typeof__(x) held = (x);                                                                  \
        __asm__("" : "+v"(held));                                                                  \
        held;                                                                                      \
    })
#elif FC_HAS_LANES
#define NEON_ps(op) v##op##q_f32
#define NEON_pd(op) v##op##q_f64
#define FLOAT(op, suffix, a, b) NEON_##suffix(op)(a, b)
#else
#define FLOAT(op, suffix, a, b) FC_CHOOSE((b) == (b), PLAIN_##op(b, a), b)
#endif

#define EXTREME(op, dtype, lane, identity, FORM, suffix)                                           \
    static inline fc_lanes op##_of_##dtype(fc_lanes a, fc_lanes b) {                               \
        return FC_AS(lane, FORM(op, suffix, a.lane, b.lane));                                      \
    }                                                                                              \
    FC_MONOID_REDUCER(op##_##dtype, FC_LANE_SIZE(lane), identity, op##_of_##dtype)

#define EXTREMES(dtype, lane, lowest, highest, FORM, suffix)                                       \
    EXTREME(min, dtype, lane, highest, FORM, suffix);                                              \
    EXTREME(max, dtype, lane, lowest, FORM, suffix)

EXTREMES(int8, i8, INT8_MIN, INT8_MAX, NARROW, epi8);
EXTREMES(uint8, u8, 0, UINT8_MAX, NARROW, epu8);
EXTREMES(int16, i16, INT16_MIN, INT16_MAX, NARROW, epi16);
EXTREMES(uint16, u16, 0, UINT16_MAX, NARROW, epu16);
EXTREMES(int32, i32, INT32_MIN, INT32_MAX, NARROW, epi32);
EXTREMES(uint32, u32, 0, UINT32_MAX, NARROW, epu32);
EXTREMES(int64, i64, INT64_MIN, INT64_MAX, WIDE, epi64);
EXTREMES(uint64, u64, 0, UINT64_MAX, WIDE, epu64);

/* A NaN comes out plain, or its bits would show the order in which it met the other elements. */
#define FLOAT_EXTREME(op, dtype, real, lane, identity_bits, suffix)                                \
    static inline fc_lanes op##_of_##dtype(fc_lanes a, fc_lanes b) {                               \
        return FC_AS(lane, FLOAT(op, suffix, a.lane, b.lane));                                     \
    }                                                                                              \
    static void op##_##dtype##_finish(void *out, fc_states states, ptrdiff_t count) {              \
        const real *x = states.value;                                                              \
        for (ptrdiff_t i = 0; i < count; i++) ((real *)out)[i] = isnan(x[i]) ? (real)NAN : x[i];   \
    }                                                                                              \
    FC_MONOID_FINISHED_BY(op##_##dtype, sizeof(real), identity_bits, op##_of_##dtype,              \
                          op##_##dtype##_finish)

FLOAT_EXTREME(min, float32, float, f32, INFINITY_32, ps);
FLOAT_EXTREME(max, float32, float, f32, INFINITY_32 | UINT32_C(1) << 31, ps);
FLOAT_EXTREME(min, float64, double, f64, INFINITY_64, pd);
FLOAT_EXTREME(max, float64, double, f64, INFINITY_64 | UINT64_C(1) << 63, pd);

#if FC_HAS_GROUP(ROUTINES)
/* A NaN gives way to the other operand, so it is the identity. */
#define SKIPPING_EXTREME(op, dtype, real, lane)                                                    \
    static inline fc_lanes op##_of_numbers_##dtype(fc_lanes a, fc_lanes b) {                       \
        b = FC_AS(lane, FC_CHOOSE(b.lane == b.lane, b.lane, a.lane));                              \
        return op##_of_##dtype(FC_AS(lane, FC_CHOOSE(a.lane == a.lane, a.lane, b.lane)), b);       \
    }                                                                                              \
    FC_MONOID_FINISHED_BY(skipping_##op##_##dtype, sizeof(real), UINT64_MAX,                       \
                          op##_of_numbers_##dtype, op##_##dtype##_finish)

SKIPPING_EXTREME(min, float32, float, f32);
SKIPPING_EXTREME(max, float32, float, f32);
SKIPPING_EXTREME(min, float64, double, f64);
SKIPPING_EXTREME(max, float64, double, f64);

const fc_reducer *FC_ISA_NAME(fc_extreme_of_numbers_reducer)(fc_dtype dtype, bool largest) {
    if (dtype == FC_FLOAT32) return largest ? &skipping_max_float32 : &skipping_min_float32;
    return largest ? &skipping_max_float64 : &skipping_min_float64;
}
#endif

/* Any nonzero byte is true, so the bytes fold as uint8 and become 0 or 1 at the end. */
static void finish_bool(void *out, fc_states states, ptrdiff_t count) {
    const uint8_t *bytes = states.value;
    for (ptrdiff_t i = 0; i < count; i++) ((uint8_t *)out)[i] = bytes[i] != 0;
}

/* A long row is read in growing pieces, and only as far as its answer. */
static void search_rows(const fc_reducer *bytes, bool seeks_true, const fc_fold *fold) {
    enum { FIRST_PIECE = 256, GROWTH = 8 };
    fc_fold piece = *fold;
    if (FC_HAS_LANES && fold->columns >= 4 * FIRST_PIECE) piece.columns = FIRST_PIECE;
    bytes->along(&piece);
    const ptrdiff_t first = piece.columns;
    piece.rows = 1;
    for (ptrdiff_t row = 0; first < fold->columns && row < fold->rows; row++) {
        const uint8_t *state = piece.states.value = (uint8_t *)fold->states.value + row;
        for (ptrdiff_t i = first; i < fold->columns && (*state != 0) != seeks_true;
             i += piece.columns) {
            piece.in = fc_fold_row(fold, row) + i;
            piece.columns = fc_fewer(fold->columns - i, GROWTH * i);
            bytes->along(&piece);
        }
    }
}

static void all_along(const fc_fold *fold) { search_rows(&min_uint8, false, fold); }
static void any_along(const fc_fold *fold) { search_rows(&max_uint8, true, fold); }

static const fc_reducer all = {
    1, 0, min_uint8_start, all_along, min_uint8_across, min_uint8_merge, finish_bool};
static const fc_reducer any = {
    1, 0, max_uint8_start, any_along, max_uint8_across, max_uint8_merge, finish_bool};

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
