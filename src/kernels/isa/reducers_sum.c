/* Sums. Integers wrap. float32 adds up in float64. float64 adds small groups as a tree and keeps
 * the rounding error of adding each to the total, as does float32 in a build without float64. */
#include <math.h>

#include "kernels/isa/reducers_monoid.h"

#define ADDITION(lane)                                                                             \
    static inline fc_lanes add_##lane(fc_lanes a, fc_lanes b) {                                    \
        return FC_AS(lane, a.lane + b.lane);                                                       \
    }

ADDITION(u8)
ADDITION(u16)
ADDITION(u32)
ADDITION(u64)
ADDITION(f32)
ADDITION(f64)

FC_MONOID_REDUCER(sum_8, 1, 0, add_u8);
FC_MONOID_REDUCER(sum_16, 2, 0, add_u16);
FC_MONOID_REDUCER(sum_32, 4, 0, add_u32);
FC_MONOID_REDUCER(sum_64, 8, 0, add_u64);

/* ---- Widened ---- */

static inline fc_lanes widen_floats(const char *from, bool whole) {
    const float *x = (const void *)from;
#if FC_REGISTER_BYTES == 64
    if (whole) return FC_AS(f64, _mm512_cvtps_pd(_mm256_loadu_ps(x)));
#elif FC_REGISTER_BYTES == 32
    if (whole) return FC_AS(f64, _mm256_cvtps_pd(_mm_loadu_ps(x)));
#elif defined(FC_X86)
    if (whole) return FC_AS(f64, _mm_cvtps_pd(_mm_castsi128_ps(_mm_loadl_epi64((const void *)x))));
#elif FC_HAS_LANES
    if (whole) return FC_AS(f64, vcvt_f64_f32(vld1_f32(x)));
#endif
    (void)whole;
    return FC_AS(f64, (double)*x - (fc_lanes){{0}}.f64);
}

static void merge_widened(fc_states into, fc_states from, ptrdiff_t count) {
    double *restrict sums = into.value;
    const double *restrict others = from.value;
    for (ptrdiff_t i = 0; i < count; i++) sums[i] += others[i];
}

static void finish_widened(void *out, fc_states states, ptrdiff_t count) {
    const double *sums = states.value;
    for (ptrdiff_t i = 0; i < count; i++) ((float *)out)[i] = (float)sums[i];
}

/* ---- Compensated ---- */

/* Knuth's two-sum: what `sum`, the rounded a + b, lacks. It is NaN once the sum is not finite. */
#define ROUNDING_ERROR(a, b, sum) (((a) - ((sum) - ((sum) - (a)))) + ((b) - ((sum) - (a))))

#define COMPENSATION(lane, real)                                                                   \
    static inline fc_partial compensate_##lane(fc_partial old, fc_lanes x) {                       \
        fc_lanes sum = add_##lane(old.value, x);                                                   \
        fc_lanes error = FC_AS(lane, ROUNDING_ERROR(old.value.lane, x.lane, sum.lane));            \
        return (fc_partial){sum, add_##lane(old.error, error)};                                    \
    }                                                                                              \
    static void merge_##lane(fc_states into, fc_states from, ptrdiff_t count) {                    \
        typedef real item;                                                                         \
        item *restrict sums = into.value, *restrict errors = into.extra;                           \
        const item *restrict later = from.value, *restrict later_errors = from.extra;              \
        for (ptrdiff_t i = 0; i < count; i++) {                                                    \
            errors[i] += later_errors[i] + ROUNDING_ERROR(sums[i], later[i], sums[i] + later[i]);  \
            sums[i] += later[i];                                                                   \
        }                                                                                          \
    }                                                                                              \
    static void finish_##lane(void *out, fc_states states, ptrdiff_t count) {                      \
        for (ptrdiff_t i = 0; i < count; i++) {                                                    \
            real error = ((real *)states.extra)[i];                                                \
            ((real *)out)[i] = ((real *)states.value)[i] + (isfinite(error) ? error : 0);          \
        }                                                                                          \
    }

COMPENSATION(f32, float)
COMPENSATION(f64, double)

/* A complex number is two real sums side by side. */
#define FLOAT_SUM(name, part_count, bytes, extra_bytes, kind, ...)                                 \
    FC_MONOID_LOOPS(name, .size = (bytes), .parts = (part_count), __VA_ARGS__)                     \
    static void name##_merge(fc_states into, fc_states from, ptrdiff_t count) {                    \
        merge_##kind(into, from, (part_count)*count);                                              \
    }                                                                                              \
    static void name##_finish(void *out, fc_states states, ptrdiff_t count) {                      \
        finish_##kind(out, states, (part_count)*count);                                            \
    }                                                                                              \
    static const fc_reducer name = {(part_count) * (bytes), (part_count) * (extra_bytes),          \
                                    name##_start,           name##_along,                          \
                                    name##_across,          name##_merge,                          \
                                    name##_finish}

FLOAT_SUM(sum_float32, 1, 8, 0, widened, .combine = add_f64, .widen = widen_floats);
FLOAT_SUM(sum_complex64, 2, 8, 0, widened, .combine = add_f64, .widen = widen_floats);
FLOAT_SUM(sum_float64, 1, 8, 8, f64, .combine = add_f64, .compensate = compensate_f64);
FLOAT_SUM(sum_complex128, 2, 8, 8, f64, .combine = add_f64, .compensate = compensate_f64);
FLOAT_SUM(narrow_float32, 1, 4, 4, f32, .combine = add_f32, .compensate = compensate_f32);
FLOAT_SUM(narrow_complex64, 2, 4, 4, f32, .combine = add_f32, .compensate = compensate_f32);

const fc_reducer *FC_ISA_NAME(fc_sum_reducer)(fc_dtype dtype) {
    switch (dtype) {
        FC_CASE_IF_BUILT(FC_INT8, &sum_8);
        FC_CASE_IF_BUILT(FC_UINT8, &sum_8);
        FC_CASE_IF_BUILT(FC_INT16, &sum_16);
        FC_CASE_IF_BUILT(FC_UINT16, &sum_16);
        FC_CASE_IF_BUILT(FC_INT32, &sum_32);
        FC_CASE_IF_BUILT(FC_UINT32, &sum_32);
        FC_CASE_IF_BUILT(FC_INT64, &sum_64);
        FC_CASE_IF_BUILT(FC_UINT64, &sum_64);
        FC_CASE_IF_BUILT(FC_FLOAT32, FC_HAS_DTYPE(FC_FLOAT64) ? &sum_float32 : &narrow_float32);
        FC_CASE_IF_BUILT(FC_FLOAT64, &sum_float64);
        FC_CASE_IF_BUILT(FC_COMPLEX64,
                         FC_HAS_DTYPE(FC_FLOAT64) ? &sum_complex64 : &narrow_complex64);
        FC_CASE_IF_BUILT(FC_COMPLEX128, &sum_complex128);
    default: return NULL;
    }
}
