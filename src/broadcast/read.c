/* Reading a tree at one index. Nothing is added to its graph, so any number of threads may. */
#include <string.h>

#include "broadcast/check.h"
#include "broadcast/hooks.h"
#include "core/context.h"
#include "core/dtype.h"
#include "core/shape.h"
#include "expr/view.h"
#include "expr/walk.h"

typedef struct reader {
    int rank;
    ptrdiff_t index[FC_CONFIG_RANK]; /* within range and not negative */
    ptrdiff_t ones[FC_CONFIG_RANK];
    fc_view value;
} reader;

static fc_status store(const reader *r, const fc_expr *element, fc_error *error) {
    fc_expr destination;
    fc_outside_leaf(&destination, element->graph, &r->value, 1);
    return fc_default_copyto(&destination, element, error);
}

static ptrdiff_t offset_in(const reader *r, const fc_expr *leaf) {
    const ptrdiff_t *index = r->index + fc_first_axis(leaf->shape, r->rank, leaf->graph->rules);
    ptrdiff_t offset = 0;
    for (int axis = 0; axis < leaf->shape.rank; axis++)
        if (leaf->shape.lengths[axis] > 1)
            offset += index[axis] * leaf->as.array.view.strides[axis];
    return offset;
}

/* Makes the copy of an element-wise node stand for the one element that is read. It keeps its
 * rank, on which the short cuts of a power depend. */
static void narrow(const reader *r, fc_expr *copy) {
    if (copy->kind == FC_EXPR_ARRAY) {
        fc_array_node *leaf = &copy->as.array;
        ptrdiff_t offset = offset_in(r, copy);
        leaf->view.shape.lengths = r->ones;
        leaf->offset += offset;
        if (leaf->view.data) leaf->view.data = (char *)leaf->view.data + offset;
    }
    copy->shape.lengths = r->ones;
    copy->elements = 1;
}

static bool has_rank_0(const fc_expr *node, const void *data) {
    (void)data;
    return node->shape.rank == 0;
}

static fc_status read_narrowed(const reader *r, const fc_expr *tree, fc_error *error) {
    char buffer[FC_WALK_BYTES];
    fc_arena arena = fc_arena_over(buffer, sizeof buffer, &tree->graph->context->allocator);
    fc_walk walk;
    fc_walk_options options = {.expand = true, .stops_at = has_rank_0};
    bool walked = fc_walk_trees(&walk, &arena, &tree, 1, &options);
    fc_expr *copies = walked ? fc_copy_walk(&walk, &arena) : NULL;
    for (uint32_t i = 0; copies && i < walk.count; i++) narrow(r, &copies[i]);
    fc_status status = copies ? store(r, &copies[walk.count - 1], error) : fc_out_of_memory(error);
    fc_arena_free(&arena);
    return status;
}

/* A reduction must keep some axes whole, which a view knows how to do, in a graph of its own. */
static fc_status read_sliced(const reader *r, const fc_expr *tree, fc_error *error) {
    fc_index indices[FC_CONFIG_RANK];
    for (int axis = 0; axis < r->rank; axis++) indices[axis] = FC_AT(r->index[axis]);
    char buffer[FC_WALK_BYTES];
    fc_graph_options options = {sizeof options, tree->graph->context,
                                tree->graph->rules & FC_ALIGN_LEADING, buffer, sizeof buffer};
    fc_graph *graph = fc_graph_new_with(&options);
    fc_view_request request = {FC_VIEW_SLICE, indices, .count = (size_t)r->rank};
    const fc_expr *element = fc_view_of(fc_expr_rebuild(graph, tree, NULL, NULL), &request);
    fc_status status =
        fc_failed(element) ? fc_expr_status(element, error) : store(r, element, error);
    fc_graph_free(graph);
    return status;
}

fc_status fc_expr_read(const fc_expr *tree, const ptrdiff_t *index, fc_dtype dtype, void *value,
                       fc_error *error) {
    fc_status status = fc_expr_status(tree, error);
    if (status == FC_OK) status = fc_check_dtype(dtype, error);
    if (status != FC_OK) return status;
    if (!value || (!index && tree->shape.rank))
        return fc_fail(error, FC_ERROR_VALUE, "the index or the place for the value is NULL");
    fc_note_computed(tree);
    reader r = {.rank = tree->shape.rank};
    r.value = (fc_view){value, dtype, .strides = r.index};
    for (int axis = 0; axis < r.rank; axis++) {
        fc_selection at;
        status = fc_select(FC_AT(index[axis]), tree->shape.lengths[axis], axis, &at, error);
        if (status != FC_OK) return status;
        r.index[axis] = at.start;
        r.ones[axis] = 1;
    }

    const fc_view *view = fc_expr_view(tree);
    if (view && view->data && dtype == tree->dtype && dtype != FC_BOOL &&
        !(view->flags & FC_BYTE_SWAPPED)) {
        memmove(value, (char *)view->data + offset_in(&r, tree), fc_item_size(dtype));
        return FC_OK;
    }
    if (r.rank == 0) return store(&r, tree, error);
    bool sliced = tree->facts & (FC_TREE_REDUCES | FC_TREE_FOREIGN);
    return sliced ? read_sliced(&r, tree, error) : read_narrowed(&r, tree, error);
}

const ptrdiff_t *fc_expr_steps(const fc_expr *leaf, ptrdiff_t *first) {
    if (fc_expr_kind_of(leaf) != FC_EXPR_ARRAY || !leaf->as.array.indirect) return NULL;
    if (first) *first = leaf->as.array.offset;
    return leaf->as.array.view.strides;
}
