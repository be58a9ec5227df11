#include "disk/streaming.h"

#include <string.h>

#include "disk/bands.h"
#include "disk/reads.h"
#include "disk/rewrite.h"
#include "disk/tiles.h"
#include "fusecast/context.h"
#include "fusecast/tree.h"

/* A row is computed ahead if each of its elements is used at least this often. */
enum { LEAST_REUSE = 16 };

typedef struct sweep {
    bool fortran;
    const fc_expr *spare; /* an array that is free to hold one copy */
} sweep;

static const fc_expr *room_for(sweep *order, fc_graph *graph, const fc_view *view) {
    const fc_expr *spare = order->spare;
    fc_shape shape = view->shape;
    if (!spare || fc_expr_dtype(spare) != view->dtype || fc_expr_shape(spare).rank != shape.rank ||
        memcmp(fc_expr_shape(spare).lengths, shape.lengths,
               (size_t)shape.rank * sizeof(ptrdiff_t)) != 0)
        return new_leaf(graph, view->dtype, shape, order->fortran);
    order->spare = NULL;
    return spare;
}

/* In `x + y.T`, each row of the result takes a little from all over `y`. Such an operand is first
 * copied into the order of the others. */
static const fc_expr *reorder_leaf(const fc_expr *node, void *data) {
    sweep *order = data;
    const fc_view *view = large_view(node);
    if (!view || !lies_across(view, order->fortran)) return node;
    ptrdiff_t lengths[FC_MAX_RANK];
    fc_view stored = *view;
    stored.shape.lengths = lengths;
    for (int axis = 0; axis < view->shape.rank; axis++)
        lengths[axis] = view->strides[axis] == 0 ? 1 : view->shape.lengths[axis];

    fc_graph *graph = fc_expr_graph(node);
    const fc_expr *copy = room_for(order, graph, &stored);
    if (fc_expr_status(copy, NULL) != FC_OK) return copy;
    int threads = fc_context_threads(fc_graph_context(graph));
    fc_error error;
    if (copy_in_tiles(fc_expr_view(copy), &stored, threads, &error) != FC_OK)
        return fc_error_node(graph, &error);
    return fc_broadcast_to(copy, view->shape);
}

/* In `x * exp(row)`, the engine would save on `exp` by going down `x` in strips of columns. */
static const fc_expr *compute_rows(const fc_expr *node, bool fortran) {
    enum { MOST_OPERANDS = 3 };
    const fc_expr *operands[MOST_OPERANDS];
    fc_call call;
    if (!fc_expr_call(node, &call) || call.count > MOST_OPERANDS) return node;
    ptrdiff_t most = fc_shape_size(fc_expr_shape(node)) / LEAST_REUSE;
    bool changed = false;
    for (size_t i = 0; i < call.count; i++) {
        const fc_expr *operand = operands[i] = call.operands[i];
        fc_shape shape = fc_expr_shape(operand);
        if (fc_expr_operand_count(operand) == 0 || fc_shape_size(shape) <= STRIP_COLUMNS ||
            fc_shape_size(shape) > most || shape.lengths[fortran ? 0 : shape.rank - 1] == 1)
            continue;
        operands[i] = computed(operand, fortran);
        changed = true;
    }
    call.operands = operands;
    return changed ? fc_broadcasted(&call) : node;
}

static const fc_expr *avoid_strips(const fc_expr *node, const fc_expr *original, void *data) {
    (void)original;
    const sweep *order = data;
    return reduce_in_bands(compute_rows(node, order->fortran), order->fortran);
}

const fc_expr *ready_to_stream(const fc_expr *destination, bool unused, const fc_expr *source) {
    disk_reads reads = disk_reads_of(source);
    sweep order = {.fortran = prefers_fortran_order(reads)};
    const fc_view *written = large_view(destination);
    if (reads.large_leaves == 0 && !written) return source;
    if (written && lies_across(written, order.fortran)) order.fortran = !order.fortran;
    if (written && unused && !reads.reads_other_indices) order.spare = destination;

    add_disk_reads(&reads, destination);
    fc_graph *graph = fc_expr_graph(source);
    fc_rewrite_options reorder = {sizeof reorder, .replace = reorder_leaf, .data = &order};
    fc_rewrite_options unstrip = {sizeof unstrip, .revise = avoid_strips, .data = &order};
    if (reads.strides_differ) source = fc_expr_rewrite(graph, source, &reorder);
    return fc_expr_rewrite(graph, source, &unstrip);
}
