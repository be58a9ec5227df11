#include "disk/reads.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "disk/pager.h"
#include "fusecast/tree.h"

/* Reading this many distant parts of a file side by side costs no more than reading one. */
enum { MOST_STREAMS = 8 };

/* What spans less than this stays resident, in whatever order it is read. */
#define SMALL_SPAN (16 * PAGER_WINDOW)

static size_t span_along(const fc_view *view, int axis) {
    return (size_t)llabs(view->strides[axis]) * (size_t)(view->shape.lengths[axis] - 1);
}

static size_t span_of(const fc_view *view) {
    size_t span = 0;
    for (int axis = 0; axis < view->shape.rank; axis++) span += span_along(view, axis);
    return span;
}

const fc_view *large_view(const fc_expr *node) {
    const fc_view *view = fc_expr_view(node);
    if (!view || fc_shape_size(view->shape) == 0) return NULL;
    return span_of(view) > SMALL_SPAN && pager_holds(view->data) ? view : NULL;
}

bool lies_across(const fc_view *view, bool fortran) {
    size_t streams = 1;
    ptrdiff_t smallest_outer = PTRDIFF_MAX;
    for (int i = 0; i < view->shape.rank; i++) {
        int axis = fortran ? view->shape.rank - 1 - i : i;
        if (span_along(view, axis) == 0) continue;
        ptrdiff_t stride = llabs(view->strides[axis]);
        size_t length = (size_t)view->shape.lengths[axis];
        size_t windows = span_along(view, axis) / PAGER_WINDOW + 1;
        if (stride > smallest_outer) streams *= windows < length ? windows : length;
        if (stride < smallest_outer) smallest_outer = stride;
    }
    return streams > MOST_STREAMS;
}

void add_disk_reads(disk_reads *reads, const fc_expr *node) {
    reads->reads_other_indices |= fc_expr_kind_of(node) > FC_EXPR_CALL;
    const fc_view *view = large_view(node);
    if (!view) return;
    if (reads->large_leaves++ == 0) reads->first = view;
    if (span_of(view) > reads->widest_span) reads->widest_span = span_of(view);
    reads->strides_differ |= view->shape.rank != reads->first->shape.rank ||
                             memcmp(view->strides, reads->first->strides,
                                    (size_t)view->shape.rank * sizeof(ptrdiff_t)) != 0;
    size_t bytes = (size_t)fc_shape_size(view->shape) * fc_dtype_size(view->dtype);
    for (int fortran = 0; fortran < 2; fortran++)
        if (lies_across(view, fortran)) reads->across[fortran] += bytes;
}

static fc_status add_node(const fc_expr *node, void *reads) {
    add_disk_reads(reads, node);
    return FC_OK;
}

disk_reads disk_reads_of(const fc_expr *tree) {
    disk_reads reads = {0};
    if (fc_expr_walk(tree, add_node, &reads, NULL) == FC_ERROR_MEMORY) must_have(NULL);
    return reads;
}
