/* What several routines are built from. Each passes on an error node. */
#include "expr/lookup.h"
#include "expr/sweep.h"
#include "routines/routine.h"

const fc_expr *fc_with_rank(const fc_expr *x, int rank, int first) {
    if (fc_failed(x) || x->shape.rank == rank) return x;
    if (rank > FC_CONFIG_RANK)
        return fc_refuse(x->graph, FC_ERROR_LIMIT, "the result would have more than %d axes",
                         FC_CONFIG_RANK);
    fc_index indices[FC_CONFIG_RANK];
    for (int axis = 0; axis < rank; axis++)
        indices[axis] = axis >= first && axis < first + x->shape.rank ? FC_WHOLE_AXIS : FC_NEW_AXIS;
    return fc_slice(x, indices, (size_t)rank);
}

const fc_expr *fc_slice_along(const fc_expr *x, int axis, fc_index index) {
    fc_index indices[FC_CONFIG_RANK + 1];
    for (int i = 0; i < axis; i++) indices[i] = FC_WHOLE_AXIS;
    indices[axis] = index;
    return fc_slice(x, indices, (size_t)axis + 1);
}

const fc_expr *fc_flattened(const fc_expr *x) {
    return x->shape.rank == 1 ? x : fc_reshape(x, FC_SHAPE(x->elements));
}

const fc_expr *fc_inexact(const fc_expr *x) {
    return x->dtype < FC_FLOAT16 ? fc_cast(x, FC_FLOAT64) : x;
}

const fc_expr *fc_rereadable(const fc_expr *x) {
    return x->facts & FC_TREE_IMPURE ? fc_held(x) : x;
}

const fc_expr *fc_stacked(const fc_expr **parts, size_t count, int axis, fc_dtype dtype) {
    fc_shape shape = parts[0]->shape;
    for (size_t i = 0; i < count; i++) {
        if (!fc_failed(parts[i]) && !fc_same_shape(parts[i]->shape, shape))
            return fc_refuse(parts[i]->graph, FC_ERROR_SHAPE, "cannot stack %s with %s",
                             FC_SHAPE_TEXT(shape), FC_SHAPE_TEXT(parts[i]->shape));
        parts[i] = fc_slice_along(parts[i], axis, FC_NEW_AXIS);
    }
    return fc_join(parts, count, axis, dtype);
}

const fc_expr *fc_taken(const fc_expr *table, const fc_expr *const *indices, fc_edge edge) {
    return fc_lookup((fc_lookup_node){FC_TAKE, edge}, table, indices, (size_t)table->shape.rank);
}

static fc_dtype searched_dtype(fc_dtype dtype) {
    return dtype < FC_UINT8 ? FC_INT16 : dtype == FC_FLOAT16 ? FC_FLOAT32 : dtype;
}

const fc_expr *fc_searched(const fc_expr *table, const fc_expr *x, bool right) {
    if (fc_failed(table) || fc_failed(x)) return fc_failed(table) ? table : x;
    fc_dtype dtype = searched_dtype(fc_promote(table->dtype, x->dtype));
    if (fc_is_complex(dtype))
        return fc_refuse(x->graph, FC_ERROR_TYPE, "complex numbers cannot be searched");
    if (!table->elements) return fc_broadcast_to(fc_cast(fc_int(x->graph, 0), FC_INT64), x->shape);
    fc_lookup_node how = {.op = right ? FC_SEARCH_RIGHT : FC_SEARCH_LEFT};
    return fc_lookup(how, table->dtype == dtype ? table : fc_cast(table, dtype), &x, 1);
}
