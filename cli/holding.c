#include "holding.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/report.h"
#include "fusecast/tree.h"

#define MOST_IN_MEMORY ((size_t)48 << 20)

fc_array *hold_new(fc_dtype dtype, fc_shape shape, fc_error *error) {
    static size_t in_memory;
    size_t count = (size_t)fc_shape_size(shape);
    size_t size = fc_dtype_size(dtype);
    if (count >= SMALL_ARRAY / size) {
        if (count > (MOST_IN_MEMORY - in_memory) / size)
            return fc_array_temporary(NULL, dtype, shape, error);
        in_memory += count * size;
    }
    return fc_array_empty(NULL, dtype, shape, error);
}

static bool draw_bar(void *activity, uint64_t done, uint64_t total) {
    progress_show(activity, done, total);
    return true;
}

void show_progress_as(fc_context *context, const char *activity) {
    fc_context_set_progress(context, draw_bar, (void *)activity);
}

/* The user's caps are for the formula, so this has a context of its own. */
fc_status copy_array(const fc_array *to, const fc_array *from, const char *activity,
                     fc_error *error) {
    fc_context *context = must_have(fc_context_new(NULL));
    fc_context_set_threads(context, 1);
    show_progress_as(context, activity);
    fc_graph *graph = fc_graph_new(context);
    fc_status status = fc_assign(fc_operand(graph, to), fc_operand(graph, from), error);
    fc_graph_free(graph);
    fc_context_free(context);
    return status;
}

static fc_array *kept_if_ok(fc_array *held, fc_status status) {
    if (status == FC_OK) return held;
    fc_array_release(held);
    return NULL;
}

fc_array *hold_copy(const fc_array *array, fc_error *error) {
    fc_array *held = hold_new(fc_array_dtype(array), fc_array_shape(array), error);
    return held ? kept_if_ok(held, copy_array(held, array, "reading", error)) : NULL;
}

/* `block` has one axis. */
static fc_status put_block(const fc_array *held, ptrdiff_t first, const fc_view *block,
                           fc_error *error) {
    fc_graph *graph = fc_graph_new(NULL);
    const fc_expr *flat = fc_reshape(fc_operand(graph, held), FC_SHAPE(-1));
    const fc_expr *part =
        fc_slice(flat, FC_INDICES(FC_SLICE(first, first + block->shape.lengths[0], 1)));
    fc_status status = fc_assign(part, fc_wrap_view(graph, block), error);
    fc_graph_free(graph);
    return status;
}

fc_array *hold_sequence(const fc_npy_header *layout, element_source *source, void *data,
                        fc_error *error) {
    enum { BLOCK_BYTES = 256 << 10 };
    fc_npy_header stored = in_c_order(layout);
    fc_array *held = hold_new(stored.dtype, layout_shape(&stored), error);
    if (!held) return NULL;
    size_t size = fc_dtype_size(stored.dtype);
    size_t total = layout_bytes(&stored);
    ptrdiff_t count = 0;
    fc_view block = {
        must_have(malloc(BLOCK_BYTES)), stored.dtype, store_like(&stored).flags, {1, &count}, NULL};
    fc_status status = FC_OK;
    for (size_t done = 0; done < total && status == FC_OK; done += BLOCK_BYTES) {
        size_t bytes = total - done < BLOCK_BYTES ? total - done : BLOCK_BYTES;
        count = (ptrdiff_t)(bytes / size);
        progress_show("reading", done, total);
        status = source(data, done, bytes, block.data, error);
        if (status == FC_OK) status = put_block(held, (ptrdiff_t)(done / size), &block, error);
    }
    free(block.data);
    return kept_if_ok(held, status);
}

const fc_expr *leaf_as_laid_out(fc_graph *graph, fc_array *array, const fc_npy_header *layout) {
    if (!array) return NULL;
    const fc_expr *leaf = fc_operand(graph, array);
    fc_array_release(array);
    return layout->fortran_order ? fc_transpose(leaf, NULL) : leaf;
}

const fc_expr *leaf_without_elements(fc_graph *graph, const fc_npy_header *layout) {
    fc_npy_header stored = in_c_order(layout);
    fc_view view = {NULL, stored.dtype, store_like(&stored).flags, layout_shape(&stored), NULL};
    const fc_expr *leaf = fc_wrap_view(graph, &view);
    return layout->fortran_order ? fc_wrap_view(graph, fc_expr_view(fc_transpose(leaf, NULL)))
                                 : leaf;
}
