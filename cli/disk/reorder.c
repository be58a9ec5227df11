#include "disk/reorder.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "disk/pager.h"
#include "disk/tiles.h"
#include "fusecast/context.h"
#include "fusecast/tree.h"

/* Reading this many distant parts of a file side by side costs no more than reading one. */
enum { MOST_STREAMS = 8 };

/* A file that spans less than this stays resident, in whatever order it is read. */
#define SMALL_SPAN (16 * PAGER_WINDOW)

static size_t span_of(const fc_view *view, int axis) {
    return (size_t)labs(view->strides[axis]) * (size_t)(view->shape.lengths[axis] - 1);
}

static const fc_view *large_view(const fc_expr *node) {
    const fc_view *view = fc_expr_view(node);
    if (!view || fc_shape_size(view->shape) == 0) return NULL;
    size_t span = 0;
    for (int axis = 0; axis < view->shape.rank; axis++) span += span_of(view, axis);
    return span > SMALL_SPAN && pager_holds(view->data) ? view : NULL;
}

/* Whether a walk in this order keeps jumping between many windows. */
static bool lies_across(const fc_view *view, bool fortran) {
    size_t streams = 1;
    ptrdiff_t smallest_outer = PTRDIFF_MAX;
    for (int i = 0; i < view->shape.rank; i++) {
        int axis = fortran ? view->shape.rank - 1 - i : i;
        if (span_of(view, axis) == 0) continue;
        ptrdiff_t stride = labs(view->strides[axis]);
        size_t length = (size_t)view->shape.lengths[axis];
        size_t windows = span_of(view, axis) / PAGER_WINDOW + 1;
        if (stride > smallest_outer) streams *= windows < length ? windows : length;
        if (stride < smallest_outer) smallest_outer = stride;
    }
    return streams > MOST_STREAMS;
}

typedef struct census {
    const fc_view *first;
    bool strides_differ;
    size_t across[2]; /* bytes that lie across C order, and across Fortran order */
    bool has_reduction;
} census;

static fc_status count_node(const fc_expr *node, void *data) {
    census *count = data;
    count->has_reduction |= fc_expr_kind_of(node) == FC_EXPR_REDUCTION;
    const fc_view *view = large_view(node);
    if (!view) return FC_OK;
    if (!count->first) count->first = view;
    count->strides_differ |= view->shape.rank != count->first->shape.rank ||
                             memcmp(view->strides, count->first->strides,
                                    (size_t)view->shape.rank * sizeof(ptrdiff_t)) != 0;
    for (int fortran = 0; fortran < 2; fortran++)
        if (lies_across(view, fortran))
            count->across[fortran] +=
                (size_t)fc_shape_size(view->shape) * fc_dtype_size(view->dtype);
    return FC_OK;
}

static census take_census(const fc_expr *tree) {
    census count = {0};
    if (fc_expr_walk(tree, count_node, &count, NULL) == FC_ERROR_MEMORY) must_have(NULL);
    return count;
}

bool prefers_fortran_order(const fc_expr *tree) {
    census count = take_census(tree);
    return count.across[true] < count.across[false];
}

bool has_reduction(const fc_expr *tree) { return take_census(tree).has_reduction; }

typedef struct rewrite {
    bool fortran;
    const fc_expr *spare; /* an array that is free to hold one copy */
    void *replacements;   /* a search tree of them */
    const fc_expr *last;
} rewrite;

typedef struct replacement {
    const fc_expr *node, *by;
} replacement;

static int compare_nodes(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const replacement *)left)->node;
    uintptr_t b = (uintptr_t)((const replacement *)right)->node;
    return (a > b) - (a < b);
}

static const fc_expr *replacement_of(const rewrite *work, const fc_expr *node) {
    replacement *const *found =
        tfind(&(replacement){node, NULL}, &work->replacements, compare_nodes);
    return found ? (*found)->by : node;
}

static const fc_expr *room_for(rewrite *work, fc_graph *graph, const fc_view *view) {
    const fc_expr *spare = work->spare;
    int rank = view->shape.rank;
    if (spare && fc_expr_dtype(spare) == view->dtype && fc_expr_shape(spare).rank == rank &&
        memcmp(fc_expr_shape(spare).lengths, view->shape.lengths,
               (size_t)rank * sizeof(ptrdiff_t)) == 0) {
        work->spare = NULL;
        return spare;
    }
    ptrdiff_t lengths[FC_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        lengths[axis] = view->shape.lengths[work->fortran ? rank - 1 - axis : axis];
    fc_error error;
    fc_array *array =
        fc_array_empty(fc_graph_context(graph), view->dtype, (fc_shape){rank, lengths}, &error);
    const fc_expr *room = array ? fc_operand(graph, array) : fc_error_node(graph, &error);
    fc_array_release(array);
    return work->fortran ? fc_transpose(room, NULL) : room;
}

static const fc_expr *reorder_leaf(rewrite *work, const fc_expr *leaf) {
    const fc_view *view = large_view(leaf);
    if (!view || !lies_across(view, work->fortran)) return leaf;
    ptrdiff_t lengths[FC_MAX_RANK];
    fc_view stored = *view;
    stored.shape.lengths = lengths;
    for (int axis = 0; axis < view->shape.rank; axis++)
        lengths[axis] = view->strides[axis] == 0 ? 1 : view->shape.lengths[axis];

    fc_graph *graph = fc_expr_graph(leaf);
    const fc_expr *copy = room_for(work, graph, &stored);
    fc_error error;
    if (fc_expr_status(copy, NULL) != FC_OK) return copy;
    int threads = fc_context_threads(fc_graph_context(graph));
    if (copy_in_tiles(fc_expr_view(copy), &stored, threads, &error) != FC_OK)
        return fc_error_node(graph, &error);
    return fc_broadcast_to(copy, view->shape);
}

static const fc_expr *rebuild_node(const rewrite *work, const fc_expr *node) {
    size_t count = fc_expr_operand_count(node);
    const fc_expr **operands =
        must_have(fc_graph_allocate(fc_expr_graph(node), count * sizeof *operands));
    bool changed = false;
    for (size_t i = 0; i < count; i++) {
        operands[i] = replacement_of(work, fc_expr_operand(node, i));
        changed |= operands[i] != fc_expr_operand(node, i);
    }
    if (!changed) return node;
    fc_call call;
    if (fc_expr_call(node, &call)) {
        call.operands = operands;
        return fc_broadcasted(&call);
    }
    fc_reduction reduction = FC_SUM;
    fc_reduce_options options = {.size = sizeof options};
    fc_expr_reduction(node, &reduction, &options);
    return fc_reduce(reduction, operands[0], &options);
}

/* fc_expr_rebuild will not do here: it replaces `x` under `x.T`, and not the view itself. */
static fc_status rewrite_node(const fc_expr *node, void *data) {
    rewrite *work = data;
    work->last = fc_expr_operand_count(node) ? rebuild_node(work, node) : reorder_leaf(work, node);
    if (work->last != node) {
        replacement *entry = must_have(malloc(sizeof *entry));
        *entry = (replacement){node, work->last};
        must_have(tsearch(entry, &work->replacements, compare_nodes));
    }
    return fc_expr_status(work->last, NULL);
}

const fc_expr *reorder_operands(const fc_expr *destination, bool unused, const fc_expr *source) {
    census count = take_census(source);
    rewrite work = {.fortran = count.across[true] < count.across[false], .last = source};
    const fc_view *written = large_view(destination);
    if (written && lies_across(written, work.fortran)) work.fortran = !work.fortran;
    if (count.across[work.fortran] == 0) return source;
    count_node(destination, &count);
    if (!count.strides_differ) return source;

    if (written && unused && !count.has_reduction) work.spare = destination;
    if (fc_expr_walk(source, rewrite_node, &work, NULL) == FC_ERROR_MEMORY &&
        fc_expr_status(work.last, NULL) == FC_OK)
        must_have(NULL);
    tdestroy(work.replacements, free);
    return work.last;
}
