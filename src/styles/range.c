/* Ranges: an array type that computes its elements, and a style that answers eagerly. */
#include "fusecast/range.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "fusecast/tree.h"

typedef enum recipe {
    WRAPPING, /* first_bits + i * step_bits, cut to the integer dtype */
    SINGLE,   /* first + i * step in float32, as arange has it */
    DOUBLE,   /* first + i / divisor * step in float64, then rounded to the dtype */
} recipe;

typedef struct range {
    fc_dtype dtype;
    ptrdiff_t count;
    recipe recipe;
    uint64_t first_bits, step_bits;
    double first, step, divisor;
    /* NumPy does not compute every element by the recipe: these are given outright. */
    ptrdiff_t given_at[2];
    double given[2];
    double scale; /* applied last, so that a zero gets the sign that a product would give it */
} range;

static bool is_integer(fc_dtype dtype) { return dtype >= FC_INT8 && dtype <= FC_UINT64; }
static int bits_of(fc_dtype dtype) { return 8 * (int)fc_dtype_size(dtype); }

static double lowest(fc_dtype dtype) {
    return fc_dtype_kind(dtype) == 'u' ? 0 : -ldexp(1, bits_of(dtype) - 1);
}

static double past_highest(fc_dtype dtype) {
    return ldexp(1, bits_of(dtype) - (fc_dtype_kind(dtype) == 'i'));
}

/* The bits of an integer, saturating like a cast. */
static uint64_t to_bits(double value, fc_dtype dtype) {
    if (isnan(value)) return 0;
    if (value >= past_highest(dtype))
        return UINT64_MAX >> (64 - bits_of(dtype) + (fc_dtype_kind(dtype) == 'i'));
    return value < 0 ? (uint64_t)(int64_t)fmax(value, lowest(dtype)) : (uint64_t)value;
}

static double from_bits(uint64_t bits, fc_dtype dtype) {
    int unused = 64 - bits_of(dtype);
    bits <<= unused;
    if (fc_dtype_kind(dtype) == 'u') return (double)(bits >> unused);
    return (double)((int64_t)bits >> unused);
}

/* ---- Elements ---- */

static inline double unscaled(const range *r, ptrdiff_t i) {
    if (i == r->given_at[0]) return r->given[0];
    if (i == r->given_at[1]) return r->given[1];
    if (r->recipe == SINGLE) return (float)r->first + (float)i * (float)r->step;
    return (r->divisor == 1 ? (double)i : (double)i / r->divisor) * r->step + r->first;
}

static void read_integers(const range *r, fc_run run, void *values) {
    size_t size = fc_dtype_size(r->dtype);
    for (ptrdiff_t k = 0; k < run.count; k++) {
        ptrdiff_t i = run.first + k * run.step;
        uint64_t bits = r->recipe == WRAPPING ? r->first_bits + (uint64_t)i * r->step_bits
                                              : to_bits(floor(unscaled(r, i)), r->dtype);
        if (size == 8)
            ((uint64_t *)values)[k] = bits;
        else if (size == 4)
            ((uint32_t *)values)[k] = (uint32_t)bits;
        else if (size == 2)
            ((uint16_t *)values)[k] = (uint16_t)bits;
        else
            ((uint8_t *)values)[k] = (uint8_t)bits;
    }
}

static fc_status read_run(const fc_array *self, fc_run run, void *values, fc_error *error) {
    (void)error;
    const range r = *(const range *)fc_array_state(self);
    if (r.dtype == FC_FLOAT64) {
        for (ptrdiff_t k = 0; k < run.count; k++)
            ((double *)values)[k] = r.scale * unscaled(&r, run.first + k * run.step);
    } else if (r.dtype == FC_FLOAT32) {
        for (ptrdiff_t k = 0; k < run.count; k++)
            ((float *)values)[k] = (float)r.scale * (float)unscaled(&r, run.first + k * run.step);
    } else {
        read_integers(&r, run, values);
    }
    return FC_OK;
}

static const fc_style_type range_style;

static const fc_array_type range_type = {
    .size = sizeof(fc_array_type), .name = "range", .style = &range_style, .read = read_run};

static const fc_expr *range_leaf(fc_graph *graph, const range *r) {
    fc_error error;
    fc_array *array = fc_array_custom(fc_graph_context(graph), &range_type, r->dtype,
                                      FC_SHAPE(r->count), r, sizeof *r, &error);
    const fc_expr *leaf = array ? fc_operand(graph, array) : fc_error_node(graph, &error);
    fc_array_release(array);
    return leaf;
}

static range plain_range(fc_dtype dtype, ptrdiff_t count, double first, double step) {
    return (range){dtype,
                   count,
                   DOUBLE,
                   .first = first,
                   .step = step,
                   .divisor = 1,
                   .given_at = {0, -1},
                   .given = {first},
                   .scale = 1};
}

/* ---- Arithmetic that changes no value ---- */

/* The largest power of two of which `x`, which is finite, is a multiple. */
static double unit_of(double x) {
    if (x == 0) return INFINITY;
    int exponent;
    uint64_t digits = (uint64_t)ldexp(fabs(frexp(x, &exponent)), DBL_MANT_DIG);
    return ldexp(1, exponent - DBL_MANT_DIG + __builtin_ctzll(digits));
}

/* Far from where float32 underflows or overflows, also after a product of two such numbers. */
static bool is_moderate(double x) { return x == 0 || (fabs(x) > 0x1p-40 && fabs(x) < 0x1p62); }

/* Whether `dtype` holds every multiple of `unit` up to `bound`. */
static bool holds_exactly(fc_dtype dtype, double unit, double bound) {
    return bound < ldexp(unit, dtype == FC_FLOAT32 ? FLT_MANT_DIG : DBL_MANT_DIG);
}

static double last_of(const range *r) { return r->first + (double)(r->count - 1) * r->step; }
static double unit_of_range(const range *r) { return fmin(unit_of(r->first), unit_of(r->step)); }
static double bound_of(const range *r) { return fabs(r->first) + fabs(last_of(r)); }

/* Whether no element was rounded or wrapped. Then `r` becomes first + i * step, to be scaled. */
static bool make_exact(range *r) {
    if (r->recipe == WRAPPING) {
        double first = from_bits(r->first_bits, r->dtype);
        double second = from_bits(r->first_bits + r->step_bits, r->dtype);
        *r = plain_range(r->dtype, r->count, first, r->count > 1 ? second - first : 0);
    }
    if (!is_moderate(r->first) || !is_moderate(r->step) || r->divisor != 1) return false;
    for (int k = 0; k < 2; k++)
        if (r->given_at[k] >= 0 && r->given[k] != r->first + (double)r->given_at[k] * r->step)
            return false;
    if (!is_integer(r->dtype)) return holds_exactly(r->dtype, unit_of_range(r), bound_of(r));
    return unit_of_range(r) >= 1 && holds_exactly(FC_FLOAT64, 1, bound_of(r)) &&
           fmin(r->first, last_of(r)) >= lowest(r->dtype) &&
           fmax(r->first, last_of(r)) < past_highest(r->dtype);
}

static bool convert(range *r, fc_dtype dtype) {
    if (r->dtype == dtype && (r->recipe == WRAPPING || !is_integer(dtype))) return true;
    bool from_integer = is_integer(r->dtype);
    if (!make_exact(r)) return false;
    if (from_integer) *r = plain_range(dtype, r->count, r->first + 0.0, r->step);
    r->dtype = dtype;
    if (!is_integer(dtype)) return holds_exactly(dtype, unit_of_range(r), bound_of(r));
    r->recipe = WRAPPING;
    r->first_bits = (uint64_t)(int64_t)r->first;
    r->step_bits = (uint64_t)(int64_t)r->step;
    return true;
}

static bool is_power_of_two(double x) { return is_moderate(x) && fabs(x) == unit_of(x); }

static bool scale_floats(range *r, double factor) {
    double scale = r->scale * factor;
    if (scale == 0 || !is_moderate(factor) || !is_moderate(scale)) return false;
    bool safe = is_power_of_two(factor) && is_moderate(r->first) && is_moderate(r->step) &&
                is_moderate(r->given[1]) && is_moderate(last_of(r)) && r->divisor == 1;
    if (!safe && !(make_exact(r) &&
                   holds_exactly(r->dtype, unit_of_range(r) * unit_of(r->scale) * unit_of(factor),
                                 bound_of(r) * fabs(scale))))
        return false;
    r->scale = scale;
    return true;
}

static bool shift_floats(range *r, double offset) {
    if (offset == 0 && signbit(offset)) return true;
    if (!is_moderate(offset) || !make_exact(r)) return false;
    double unit = fmin(unit_of_range(r) * unit_of(r->scale), unit_of(offset));
    if (!holds_exactly(r->dtype, unit, bound_of(r) * fabs(r->scale) + fabs(offset))) return false;
    *r = plain_range(r->dtype, r->count, r->first * r->scale + offset, r->step * r->scale);
    return true;
}

/* `reversed` says that the constant stands on the left. */
static bool fold_floats(range *r, fc_op op, double constant, bool reversed) {
    switch (op) {
    case FC_ADD: return shift_floats(r, constant);
    case FC_MULTIPLY: return scale_floats(r, constant);
    case FC_DIVIDE: return !reversed && is_power_of_two(constant) && scale_floats(r, 1 / constant);
    default:
        return reversed ? scale_floats(r, -1) && shift_floats(r, constant)
                        : shift_floats(r, -constant);
    }
}

static void fold_integers(range *r, fc_op op, uint64_t constant, bool reversed) {
    uint64_t factor = op == FC_MULTIPLY ? constant : op == FC_SUBTRACT && reversed ? UINT64_MAX : 1;
    r->first_bits *= factor;
    r->step_bits *= factor;
    if (op != FC_MULTIPLY) r->first_bits += op == FC_SUBTRACT && !reversed ? -constant : constant;
}

/* Negation is a product with -1, and has no constant. */
static bool fold(range *r, fc_op op, const fc_expr *constant, bool reversed) {
    if (is_integer(r->dtype)) {
        uint64_t bits = UINT64_MAX;
        if (constant && fc_expr_read(fc_cast(constant, r->dtype), NULL, FC_UINT64, &bits, NULL))
            return false;
        fold_integers(r, op, bits, reversed);
        return true;
    }
    double value = -1;
    if (constant && fc_expr_read(fc_cast(constant, r->dtype), NULL, FC_FLOAT64, &value, NULL))
        return false;
    return fold_floats(r, op, value, reversed);
}

/* ---- The style ---- */

static const fc_style dense_vector = {.rank = 1};

static bool is_supported(fc_dtype dtype) {
    return is_integer(dtype) || dtype == FC_FLOAT32 || dtype == FC_FLOAT64;
}

static const fc_expr *broadcasted(fc_style self, const fc_call *call) {
    (void)self;
    const fc_expr *lazy = fc_default_broadcasted(dense_vector, call);
    fc_op op = call->op == FC_NEGATIVE ? FC_MULTIPLY : call->op;
    if (op != FC_ADD && op != FC_SUBTRACT && op != FC_MULTIPLY && op != FC_DIVIDE) return lazy;
    bool reversed = !fc_is_range(call->operands[0]);
    const fc_array *array = fc_expr_array(call->operands[reversed && call->count == 2]);
    const fc_expr *constant = call->count == 2 ? call->operands[!reversed] : NULL;
    if (fc_array_type_of(array) != &range_type || !is_supported(fc_expr_dtype(lazy)) ||
        (constant && !fc_expr_is_constant(constant)))
        return lazy;
    range r = *(const range *)fc_array_state(array);
    bool folded = convert(&r, fc_expr_dtype(lazy)) && fold(&r, op, constant, reversed);
    return folded ? range_leaf(call->graph, &r) : lazy;
}

static fc_status yields_to_arrays(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                                  fc_error *error) {
    if (right.type || right.rank > 0)
        return fc_style_combine(graph, dense_vector, right, winner, error);
    *winner = left;
    return FC_OK;
}

static const fc_style_type range_style = {.size = sizeof(fc_style_type),
                                          .name = "range",
                                          .rule = yields_to_arrays,
                                          .broadcasted = broadcasted};

bool fc_is_range(const fc_expr *x) {
    return fc_expr_kind_of(x) == FC_EXPR_ARRAY && fc_expr_find(x, &range_type);
}

/* ---- Making ranges ---- */

static const fc_expr *refuse(fc_graph *graph, fc_status status, const char *message) {
    fc_error error;
    fc_fail(&error, status, "%s", message);
    return fc_error_node(graph, &error);
}

static const char unsupported[] = "a range has an integer dtype, float32 or float64";

const fc_expr *fc_arange(fc_graph *graph, fc_dtype dtype, double start, double stop, double step) {
    if (!is_supported(dtype)) return refuse(graph, FC_ERROR_TYPE, unsupported);
    double steps = (stop - start) / step;
    if (step == 0 || isnan(steps))
        return refuse(graph, FC_ERROR_VALUE, "arange: the step is 0 or the length is not a number");
    if (steps >= (double)PTRDIFF_MAX)
        return refuse(graph, FC_ERROR_LIMIT, "arange: the length overflows");
    bool underflowed = steps == 0 && stop != start && !signbit(steps);
    ptrdiff_t count = steps > 0 ? (ptrdiff_t)ceil(steps) : underflowed;

    /* The first two elements are rounded to the dtype, and the rest follow from them. */
    double two[2] = {start, start + step};
    for (int i = 0; i < 2; i++) {
        if (dtype == FC_FLOAT32) two[i] = (float)two[i];
        if (is_integer(dtype) && i < count &&
            !(trunc(two[i]) >= lowest(dtype) && two[i] < past_highest(dtype)))
            return refuse(graph, FC_ERROR_OVERFLOW,
                          "arange: the dtype cannot hold the first values");
    }
    if (is_integer(dtype) && fabs(start) + fabs(step) >= 0x1p53)
        return refuse(graph, FC_ERROR_VALUE,
                      "arange: a double rounds integers this large: start from 0 in steps of 1, "
                      "and multiply and add with fc_int");
    double rounded_step = dtype == FC_FLOAT32 ? (float)two[1] - (float)two[0] : two[1] - two[0];
    range r = plain_range(dtype, count, two[0], rounded_step);
    r.given_at[1] = 1;
    r.given[1] = two[1];
    if (dtype == FC_FLOAT32) r.recipe = SINGLE;
    if (is_integer(dtype)) {
        r.recipe = WRAPPING;
        r.first_bits = to_bits(two[0], dtype);
        r.step_bits = to_bits(two[1], dtype) - r.first_bits;
    }
    return range_leaf(graph, &r);
}

const fc_expr *fc_linspace(fc_graph *graph, fc_dtype dtype, double start, double stop,
                           ptrdiff_t count) {
    if (!is_supported(dtype)) return refuse(graph, FC_ERROR_TYPE, unsupported);
    if (count < 0) return refuse(graph, FC_ERROR_VALUE, "linspace: the count cannot be negative");
    double intervals = count > 1 ? (double)(count - 1) : 1;
    range r = plain_range(dtype, count, start, (stop - start) / intervals);
    if (r.step == 0 && stop != start) {
        r.step = stop - start;
        r.divisor = intervals;
    }
    r.given_at[0] = -1;
    r.given_at[1] = count > 1 ? count - 1 : -1;
    r.given[1] = stop;
    return range_leaf(graph, &r);
}
