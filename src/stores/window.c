#include "stores/window.h"

#include "core/array.h"
#include "core/dtype.h"
#include "core/layout.h"
#include "stores/store.h"

const fc_expr *fc_leaf_with_layout(fc_graph *graph, const fc_expr *leaf, ptrdiff_t offset,
                                   fc_shape shape, const ptrdiff_t *strides) {
    if (fc_failed(leaf)) return leaf;
    const fc_array_node *source = &leaf->as.array;
    fc_view view = {source->view.data ? (char *)source->view.data + offset : NULL, leaf->dtype,
                    source->view.flags, shape, strides};
    fc_expr *made = fc_leaf_new(graph, &view, fc_shape_size(shape));
    if (!made) return fc_no_node(graph);
    made->facts |= leaf->facts & (FC_TREE_FOREIGN | FC_TREE_OWN_ENGINE);
    made->as.array.copied = source->copied;
    if (!source->indirect) return made;
    made->as.array.array = source->array;
    made->as.array.offset = source->offset + offset;
    made->as.array.indirect = true;
    return made;
}

/* Finds the one axis of the store along which an axis of a leaf moves, if it keeps to one. */
static bool place_axis(const fc_array *array, ptrdiff_t step, ptrdiff_t length, int along,
                       fc_span *spans) {
    for (int axis = 0; axis < array->view.shape.rank; axis++) {
        ptrdiff_t stride = array->view.strides[axis];
        fc_span *span = &spans[axis];
        if (span->along >= 0 || step % stride) continue;
        ptrdiff_t last = span->first + step / stride * (length - 1);
        if (last < 0 || last >= array->view.shape.lengths[axis]) continue;
        *span = (fc_span){span->first, step / stride, length, along};
        return true;
    }
    return false;
}

const fc_array *fc_expr_window(const fc_expr *leaf, fc_span *spans) {
    if (!leaf || !fc_store_under(leaf) || !leaf->elements) return NULL;
    const fc_array *array = leaf->as.array.array;
    const fc_view *whole = &array->view;
    for (int axis = 0; axis < whole->shape.rank; axis++) {
        ptrdiff_t first = leaf->as.array.offset / whole->strides[axis] % whole->shape.lengths[axis];
        spans[axis] = (fc_span){first, 1, 1, -1};
    }
    for (int axis = 0; axis < leaf->shape.rank; axis++) {
        ptrdiff_t step = leaf->as.array.view.strides[axis], length = leaf->shape.lengths[axis];
        if (step && length > 1 && !place_axis(array, step, length, axis, spans)) return NULL;
    }
    return array;
}

void fc_natural_chunks(const fc_store *store, ptrdiff_t *chunks) {
    ptrdiff_t run = FC_SHORTEST_READ / (ptrdiff_t)fc_item_size(store->dtype);
    for (int axis = store->shape.rank; axis-- > 0;) {
        chunks[axis] =
            store->chunks ? store->chunks[axis] : fc_lesser(run, store->shape.lengths[axis]);
        run = fc_larger(run / chunks[axis], 1);
    }
}

static ptrdiff_t distance_along(const fc_expr *leaf, int axis) {
    ptrdiff_t stride = leaf->as.array.view.strides[axis];
    return stride && leaf->shape.lengths[axis] > 1 ? fc_magnitude(stride) : PTRDIFF_MAX;
}

void fc_axes_by_stride(const fc_expr *leaf, int *order) {
    for (int axis = 0; axis < leaf->shape.rank; axis++) {
        int place = axis;
        for (; place && distance_along(leaf, order[place - 1]) < distance_along(leaf, axis);
             place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
}

const fc_expr *fc_regrouped_leaf(const fc_expr *leaf) {
    const ptrdiff_t *strides = leaf->as.array.view.strides;
    int rank = leaf->shape.rank, order[FC_CONFIG_RANK];
    ptrdiff_t lengths[FC_CONFIG_RANK], steps[FC_CONFIG_RANK], new_strides[FC_CONFIG_RANK];
    ptrdiff_t lowest = leaf->as.array.offset, offset = 0, stride = 1;
    fc_axes_by_stride(leaf, order);
    for (int place = rank; place-- > 0;) {
        int axis = order[place];
        lengths[place] = strides[axis] ? leaf->shape.lengths[axis] : 1;
        steps[place] = fc_magnitude(strides[axis]);
        new_strides[axis] = strides[axis] < 0 ? -stride : strides[axis] ? stride : 0;
        if (strides[axis] < 0) {
            lowest += (lengths[place] - 1) * strides[axis];
            offset += (lengths[place] - 1) * stride;
        }
        stride *= lengths[place];
    }
    fc_graph *graph = leaf->graph;
    fc_error error;
    fc_array *store = fc_store_regrouped(graph->context, leaf->as.array.array, lowest, steps,
                                         (fc_shape){rank, lengths}, &error);
    const fc_expr *whole = store ? fc_operand(graph, store) : fc_error_node(graph, &error);
    fc_array_release(store);
    return fc_leaf_with_layout(graph, whole, offset, leaf->shape, new_strides);
}
