/* Routines that search a sorted vector, or a set. */
#include "broadcast/masks.h"
#include "expr/lookup.h"
#include "expr/sweep.h"
#include "routines/routine.h"

static const fc_expr *read_vector(fc_routine_call *call, const char *name) {
    const fc_expr *x = fc_rereadable(fc_read_array(call, name));
    if (x->shape.rank == 1 || fc_failed(x)) return x;
    return fc_routine_fail(call, FC_ERROR_VALUE, "%s must have one axis", name);
}

static const fc_expr *but_first(const fc_expr *x) {
    return fc_slice_along(x, 0, FC_SLICE(1, FC_OMITTED, 1));
}

static const fc_expr *but_last(const fc_expr *x) {
    return fc_slice_along(x, 0, FC_SLICE(0, -1, 1));
}

static const fc_expr *nearest_at(const fc_expr *table, const fc_expr *index) {
    return fc_taken(table, &index, FC_EDGE_CLIP);
}

const fc_expr *fc_build_searchsorted(fc_routine_call *call) {
    const fc_expr *table = read_vector(call, "a"), *x = fc_read_array(call, "v");
    return fc_searched(table, x,
                       fc_read_choice(call, "side", (const char *const[]){"left", "right", NULL}));
}

const fc_expr *fc_build_digitize(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "x"), *bins = read_vector(call, "bins");
    bool right = fc_read_flag(call, "right", false);
    if (call->failure || bins->elements < 2) return fc_searched(bins, x, !right);
    const fc_expr *earlier = but_last(bins), *later = but_first(bins);
    const fc_expr *ascends = fc_logical_not(fc_reduce(FC_ANY, fc_greater(earlier, later), NULL));
    const fc_expr *descends = fc_reduce(FC_ALL, fc_greater_equal(earlier, later), NULL);
    const fc_expr *table =
        fc_where(ascends, bins, fc_slice_along(bins, 0, FC_SLICE(FC_OMITTED, FC_OMITTED, -1)));
    table = fc_provided(table, fc_logical_or(ascends, descends), FC_NEEDS_MONOTONIC_BINS);
    const fc_expr *place = fc_searched(table, x, !right);
    return fc_where(ascends, place, fc_subtract(fc_int(call->graph, bins->elements), place));
}

static const fc_expr *equals_any(const fc_expr *x, const fc_expr *members) {
    const fc_expr *found = fc_truth(x->graph, false);
    if (members->kind != FC_EXPR_ARRAY) members = fc_held(members);
    for (ptrdiff_t i = 0; i < members->elements; i++) {
        const fc_expr *equal = fc_equal(x, fc_slice_along(members, 0, FC_AT(i)));
        found = i ? fc_logical_or(found, equal) : equal;
    }
    return fc_broadcast_to(found, x->shape);
}

/* Equal numbers get the same 64 bits. Adding zero turns -0.0 into 0.0. */
static const fc_expr *as_key(const fc_expr *x, bool is_float) {
    return is_float ? fc_add(fc_cast(x, FC_FLOAT64), fc_num(x->graph, 0)) : fc_cast(x, FC_INT64);
}

static const fc_expr *set_of(const fc_expr *keys) {
    /* While the table fits in the first cache, spare slots save searches from going on. */
    enum { FEWEST_SLOTS = 1024, CACHED_SLOTS = 4096, MOST_SLOTS_EACH = 16 };
    ptrdiff_t slots = FEWEST_SLOTS;
    while (slots < PTRDIFF_MAX / 4 &&
           slots / (slots < CACHED_SLOTS ? MOST_SLOTS_EACH : 2) < keys->elements)
        slots *= 2;
    return fc_sweep((fc_sweep_node){.op = FC_SWEEP_SET, .name = "set"},
                    (const fc_expr *[]){fc_slice_along(keys, 0, FC_AT(0)), keys}, 2, keys->dtype,
                    FC_SHAPE(slots + slots / 4 + 2));
}

static const fc_expr *is_found_in(fc_routine_call *call, const fc_expr *x, const fc_expr *members) {
    fc_dtype dtype = fc_promote(x->dtype, members->dtype);
    if (fc_is_complex(dtype))
        return fc_routine_fail(call, FC_ERROR_TYPE, "so many complex numbers cannot be searched");
    bool is_float = fc_is_float(x->dtype) || fc_is_float(members->dtype);
    const fc_expr *key = as_key(x, is_float), *keys = as_key(members, is_float);
    if (fc_failed(keys)) return keys;
    const fc_expr *found = fc_lookup((fc_lookup_node){.op = FC_CONTAINS}, set_of(keys), &key, 1);
    if (is_float) return fc_logical_and(found, fc_equal(key, key));
    /* Between uint64 and a signed integer, the same bits are the same number below 2**63 alone. */
    return fc_is_float(dtype) ? fc_logical_and(found, fc_greater_equal(key, fc_int(call->graph, 0)))
                              : found;
}

const fc_expr *fc_build_isin(fc_routine_call *call) {
    enum { MOST_COMPARISONS = 32 };
    const fc_expr *x = fc_read_array(call, "element");
    const fc_expr *members = fc_read_array(call, "test_elements");
    bool inverted = fc_read_flag(call, "invert", false);
    if (call->failure) return NULL;
    members = fc_rereadable(fc_flattened(members));
    const fc_expr *found = members->elements <= MOST_COMPARISONS ? equals_any(x, members)
                                                                 : is_found_in(call, x, members);
    return inverted ? fc_logical_not(found) : found;
}

/* From an infinite value the line stays infinite, unless it goes to the opposite one. */
static const fc_expr *slope_between(const fc_expr *x0, const fc_expr *x1, const fc_expr *y0,
                                    const fc_expr *y1) {
    const fc_expr *stays = fc_logical_and(fc_isinf(y0), fc_logical_not(fc_isnan(fc_add(y0, y1))));
    return fc_where(stays, fc_int(x0->graph, 0),
                    fc_divide(fc_subtract(y1, y0), fc_subtract(x1, x0)));
}

const fc_expr *fc_build_interp(fc_routine_call *call) {
    const fc_expr *x = fc_read_array(call, "x"), *xs = read_vector(call, "xp");
    const fc_expr *ys = read_vector(call, "fp");
    if (xs->elements != ys->elements || !xs->elements)
        fc_routine_fail(call, FC_ERROR_VALUE, "xp and fp must have the same length, and not 0");
    if (fc_is_complex(x->dtype) || fc_is_complex(xs->dtype))
        fc_routine_fail(call, FC_ERROR_TYPE, "only fp may be complex");
    if (call->failure) return NULL;
    fc_dtype dtype = fc_promote(ys->dtype, FC_FLOAT64);
    x = fc_cast(x, FC_FLOAT64);
    xs = fc_as(xs, FC_FLOAT64);
    ys = fc_as(ys, dtype);
    const fc_expr *last = fc_slice_along(ys, 0, FC_AT(-1)), *end = fc_slice_along(xs, 0, FC_AT(-1));
    const fc_expr *result = last;
    if (xs->elements > 1) {
        const fc_expr *j = fc_searched(but_first(xs), x, true);
        const fc_expr *x0 = nearest_at(xs, j), *y0 = nearest_at(ys, j);
        /* A table of slopes pays only if each is used several times. */
        const fc_expr *slope =
            x->elements / 4 > xs->elements
                ? nearest_at(fc_held(slope_between(but_last(xs), but_first(xs), but_last(ys),
                                                   but_first(ys))),
                             j)
                : slope_between(x0, nearest_at(but_first(xs), j), y0, nearest_at(but_first(ys), j));
        const fc_expr *line = fc_add(fc_multiply(slope, fc_subtract(x, x0)), y0);
        result = fc_where(fc_equal(x, x0), y0, line);
    }
    const fc_expr *left = fc_read_optional(call, "left", fc_slice_along(ys, 0, FC_AT(0)));
    result = fc_where(fc_less(x, fc_slice_along(xs, 0, FC_AT(0))), fc_cast(left, dtype), result);
    return fc_where(fc_greater(x, end), fc_cast(fc_read_optional(call, "right", last), dtype),
                    result);
}
