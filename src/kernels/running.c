#include "kernels/running.h"

#include <math.h>

#include "core/dtype.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */
#define AT(type, start, i, step) (*(type *)((start) + (i) * (step)))

/* Up to `lanes` lines go at once. A spare lane repeats the first line, and stores the same values.
 */
#define DEFINE_SCAN(name, type, is_integer)                                                        \
    static inline __attribute__((always_inline)) void name##_lanes(fc_scan_lines s, int lanes) {   \
        char *to[FC_RUNNING_LANES];                                                                \
        const char *from[FC_RUNNING_LANES];                                                        \
        type a[FC_RUNNING_LANES];                                                                  \
        for (ptrdiff_t k = 0; k < lanes; k++) {                                                    \
            to[k] = s.to + (k < s.count ? k : 0) * s.to_line;                                      \
            from[k] = s.from + (k < s.count ? k : 0) * s.from_line;                                \
            a[k] = AT(type, to[k], -1, s.back);                                                    \
        }                                                                                          \
        if (is_integer && lanes == 1 && !s.to_step && s.from_step == sizeof(type)) {               \
            for (ptrdiff_t i = 0; i < s.length; i++) *a = name(*a, ((const type *)*from)[i]);      \
            AT(type, *to, 0, 0) = *a;                                                              \
            return;                                                                                \
        }                                                                                          \
        _Pragma("GCC unroll 2") for (ptrdiff_t i = 0; i < s.length; i++) {                         \
            for (int k = 0; k < lanes; k++)                                                        \
                a[k] = name(a[k], AT(const type, from[k], i, s.from_step));                        \
            for (int k = 0; k < lanes; k++) AT(type, to[k], i, s.to_step) = a[k];                  \
        }                                                                                          \
    }                                                                                              \
    static void name##_scan(const fc_scan_lines *lines) {                                          \
        for (fc_scan_lines s = *lines; s.count > 0;) {                                             \
            bool alone = s.count == 1 || (is_integer && s.length >= LONG_LINE);                    \
            if (alone)                                                                             \
                name##_lanes(s, 1);                                                                \
            else                                                                                   \
                name##_lanes(s, FC_RUNNING_LANES);                                                 \
            ptrdiff_t done = alone ? 1 : FC_RUNNING_LANES;                                         \
            if ((s.count -= done) <= 0) break;                                                     \
            s.to += done * s.to_line;                                                              \
            s.from += done * s.from_line;                                                          \
        }                                                                                          \
    }

#define SCATTER_ONE(name, type, start)                                                             \
    do {                                                                                           \
        uint64_t index = AT(const uint64_t, r.indices, i, r.index_step);                           \
        if (__builtin_expect(index >= r.length, 0) && (index += r.wrap) >= r.length) return i;     \
        type *to = (type *)((start) + (ptrdiff_t)index * r.stride);                                \
        *to = name(*to, AT(const type, r.from, i, r.from_step));                                   \
        i++;                                                                                       \
    } while (0)

/* The usual case, of values that move or stay. It leaves any unusual index to the general loop. */
#define SCATTER_CONTIGUOUS(name, type, moves)                                                      \
    for (; i <= r.count - FC_RUNNING_LANES; i += FC_RUNNING_LANES) {                               \
        const uint64_t *next = (const uint64_t *)r.indices + i;                                    \
        uint64_t at[] = {next[0], next[1], next[2], next[3]};                                      \
        if (at[0] >= r.length || at[1] >= r.length || at[2] >= r.length || at[3] >= r.length)      \
            break;                                                                                 \
        for (ptrdiff_t k = 0; k < FC_RUNNING_LANES; k++) {                                         \
            type *lane = (type *)(r.to + k * r.lane_stride);                                       \
            lane[at[k]] = name(lane[at[k]], (moves) ? ((const type *)r.from)[i + k] : same);       \
        }                                                                                          \
    }

#define DEFINE_SCATTER(name, type)                                                                 \
    static ptrdiff_t name##_scatter(const fc_scatter_row *row) {                                   \
        const fc_scatter_row r = *row;                                                             \
        ptrdiff_t i = 0;                                                                           \
        if (!r.index_step) {                                                                       \
            if (fc_scatter_index(&r, 0) >= r.length) return 0;                                     \
            char *to = r.to + (ptrdiff_t)fc_scatter_index(&r, 0) * r.stride;                       \
            if (r.to_step == sizeof(type) && r.from_step == sizeof(type))                          \
                for (; i < r.count; i++)                                                           \
                    ((type *)to)[i] = name(((type *)to)[i], ((const type *)r.from)[i]);            \
            for (; i < r.count; i++)                                                               \
                AT(type, to, i, r.to_step) =                                                       \
                    name(AT(type, to, i, r.to_step), AT(const type, r.from, i, r.from_step));      \
        }                                                                                          \
        if (r.index_step == sizeof(uint64_t) && r.stride == sizeof(type)) {                        \
            const type same = *(const type *)r.from;                                               \
            if (r.from_step == sizeof(type)) SCATTER_CONTIGUOUS(name, type, true)                  \
            if (r.from_step == 0) SCATTER_CONTIGUOUS(name, type, false)                            \
        }                                                                                          \
        while (r.count - i >= FC_RUNNING_LANES) {                                                  \
            SCATTER_ONE(name, type, r.to);                                                         \
            SCATTER_ONE(name, type, r.to + r.lane_stride);                                         \
            SCATTER_ONE(name, type, r.to + 2 * r.lane_stride);                                     \
            SCATTER_ONE(name, type, r.to + 3 * r.lane_stride);                                     \
        }                                                                                          \
        while (i < r.count) SCATTER_ONE(name, type, r.to);                                         \
        return i;                                                                                  \
    }

/* An integer's step takes one cycle, so a line this long gains nothing from others. */
enum { LONG_LINE = 64 };

#define DEFINE(name, type, is_integer, is_exact, COMBINED)                                         \
    static inline type name(type a, type b) { return (type)(COMBINED); }                           \
    DEFINE_SCAN(name, type, is_integer)                                                            \
    DEFINE_SCATTER(name, type)                                                                     \
    static const fc_running_loops name##_loops = {name##_scan, name##_scatter, is_exact};

#define DEFINE_OVERWRITING(name, type)                                                             \
    static inline type name(type a, type b) { return (void)a, b; }                                 \
    DEFINE_SCATTER(name, type)                                                                     \
    static const fc_running_loops name##_loops = {NULL, name##_scatter, true};

/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- Bools and integers. Where the sign makes no difference, the unsigned loops serve. ---- */

DEFINE(either, uint8_t, true, true, (a | b) != 0)
DEFINE(both, uint8_t, true, true, (a != 0) & (b != 0))
DEFINE(unlike, uint8_t, true, true, (a != 0) ^ (b != 0))

static const fc_running_loops *bool_loops(fc_op op) {
    switch (op) {
    case FC_ADD:
    case FC_MAXIMUM:
    case FC_FMAX:
    case FC_BITWISE_OR:
    case FC_LOGICAL_OR: return &either_loops;
    case FC_MULTIPLY:
    case FC_MINIMUM:
    case FC_FMIN:
    case FC_BITWISE_AND:
    case FC_LOGICAL_AND: return &both_loops;
    case FC_NOT_EQUAL:
    case FC_BITWISE_XOR:
    case FC_LOGICAL_XOR: return &unlike_loops;
    default: return NULL;
    }
}

#define DEFINE_INTEGERS(bits)                                                                      \
    DEFINE(add_u##bits, uint##bits##_t, true, true, a + b)                                         \
    DEFINE(subtract_u##bits, uint##bits##_t, true, true, a - b)                                    \
    DEFINE(multiply_u##bits, uint##bits##_t, true, true, 1U * a * b)                               \
    DEFINE(and_u##bits, uint##bits##_t, true, true, (a & b))                                       \
    DEFINE(or_u##bits, uint##bits##_t, true, true, a | b)                                          \
    DEFINE(xor_u##bits, uint##bits##_t, true, true, a ^ b)                                         \
    DEFINE(least_u##bits, uint##bits##_t, true, true, a < b ? a : b)                               \
    DEFINE(greatest_u##bits, uint##bits##_t, true, true, a > b ? a : b)                            \
    DEFINE(least_i##bits, int##bits##_t, true, true, a < b ? a : b)                                \
    DEFINE(greatest_i##bits, int##bits##_t, true, true, a > b ? a : b)                             \
    static const fc_running_loops *integer_loops_##bits(fc_op op, bool has_sign) {                 \
        switch (op) {                                                                              \
        case FC_ADD: return &add_u##bits##_loops;                                                  \
        case FC_SUBTRACT: return &subtract_u##bits##_loops;                                        \
        case FC_MULTIPLY: return &multiply_u##bits##_loops;                                        \
        case FC_BITWISE_AND: return &and_u##bits##_loops;                                          \
        case FC_BITWISE_OR: return &or_u##bits##_loops;                                            \
        case FC_BITWISE_XOR: return &xor_u##bits##_loops;                                          \
        case FC_FMIN:                                                                              \
        case FC_MINIMUM: return has_sign ? &least_i##bits##_loops : &least_u##bits##_loops;        \
        case FC_FMAX:                                                                              \
        case FC_MAXIMUM: return has_sign ? &greatest_i##bits##_loops : &greatest_u##bits##_loops;  \
        default: return NULL;                                                                      \
        }                                                                                          \
    }

DEFINE_INTEGERS(8)
DEFINE_INTEGERS(16)
DEFINE_INTEGERS(32)
DEFINE_INTEGERS(64)

/* ---- Floats and complex numbers ---- */

static inline double log_of_sum(double x, double y) {
    return (x > y ? x : y) + log1p(exp(x == y ? 0 : -fabs(x - y)));
}

#define DEFINE_FLOATS(real)                                                                        \
    DEFINE(add_##real, real, false, true, a + b)                                                   \
    DEFINE(subtract_##real, real, false, true, a - b)                                              \
    DEFINE(multiply_##real, real, false, true, (a * b))                                            \
    DEFINE(divide_##real, real, false, true, a / b)                                                \
    DEFINE(least_##real, real, false, true, isnan(a) ? a : a < b ? a : b)                          \
    DEFINE(greatest_##real, real, false, true, isnan(a) ? a : a > b ? a : b)                       \
    DEFINE(least_number_##real, real, false, true, isnan(b) ? a : a < b ? a : b)                   \
    DEFINE(greatest_number_##real, real, false, true, isnan(b) ? a : a > b ? a : b)                \
    DEFINE(log_of_sum_##real, real, false, false, log_of_sum(a, b))                                \
    static const fc_running_loops *real##_loops(fc_op op) {                                        \
        switch (op) {                                                                              \
        case FC_ADD: return &add_##real##_loops;                                                   \
        case FC_SUBTRACT: return &subtract_##real##_loops;                                         \
        case FC_MULTIPLY: return &multiply_##real##_loops;                                         \
        case FC_DIVIDE: return &divide_##real##_loops;                                             \
        case FC_MINIMUM: return &least_##real##_loops;                                             \
        case FC_MAXIMUM: return &greatest_##real##_loops;                                          \
        case FC_FMIN: return &least_number_##real##_loops;                                         \
        case FC_FMAX: return &greatest_number_##real##_loops;                                      \
        case FC_LOGADDEXP: return &log_of_sum_##real##_loops;                                      \
        default: return NULL;                                                                      \
        }                                                                                          \
    }                                                                                              \
    typedef real real##_pair                                                                       \
        __attribute__((vector_size(2 * sizeof(real)), aligned(sizeof(real)), may_alias));          \
    DEFINE(add_##real##_pair, real##_pair, false, true, a + b)                                     \
    DEFINE(subtract_##real##_pair, real##_pair, false, true, a - b)                                \
    DEFINE(multiply_##real##_pair, real##_pair, false, false,                                      \
           ((real##_pair){a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]}))                  \
    static const fc_running_loops *real##_pair_loops(fc_op op) {                                   \
        return op == FC_ADD        ? &add_##real##_pair_loops                                      \
               : op == FC_SUBTRACT ? &subtract_##real##_pair_loops                                 \
               : op == FC_MULTIPLY ? &multiply_##real##_pair_loops                                 \
                                   : NULL;                                                         \
    }

DEFINE_FLOATS(float)
DEFINE_FLOATS(double)

DEFINE_OVERWRITING(overwrite_1, uint8_t)
DEFINE_OVERWRITING(overwrite_2, uint16_t)
DEFINE_OVERWRITING(overwrite_4, uint32_t)
DEFINE_OVERWRITING(overwrite_8, float_pair)
DEFINE_OVERWRITING(overwrite_16, double_pair)

const fc_running_loops *fc_running_loops_for(fc_op op, fc_dtype dtype) {
    static const fc_running_loops *const overwriting[] = {&overwrite_1_loops, &overwrite_2_loops,
                                                          &overwrite_4_loops, &overwrite_8_loops,
                                                          &overwrite_16_loops};
    static const fc_running_loops *(*const integers[])(fc_op, bool) = {
        integer_loops_8, integer_loops_16, integer_loops_32, integer_loops_64};
    int log_size = __builtin_ctz((unsigned)fc_item_size(dtype));
    if (op == FC_POSITIVE) return overwriting[log_size];
    if (fc_is_integer(dtype)) return integers[log_size](op, fc_has_sign(dtype));
    switch (dtype) {
    case FC_BOOL: return bool_loops(op);
    case FC_FLOAT32: return float_loops(op);
    case FC_FLOAT64: return double_loops(op);
    case FC_COMPLEX64: return float_pair_loops(op);
    case FC_COMPLEX128: return double_pair_loops(op);
    default: return NULL;
    }
}
