/* The tasks that compute each kind of node that is not element-wise, and where they put it. */
#include "core/array.h"
#include "core/dtype.h"
#include "core/layout.h"
#include "core/shape.h"
#include "expr/call.h"
#include "expr/kinds.h"
#include "expr/lookup.h"
#include "expr/sweep.h"
#include "stores/shifts.h"
#include "stores/split.h"

enum { NOT_WORTH_A_FILE = 256 };

static size_t bytes_of(const fc_expr *node) {
    return (size_t)node->elements * fc_item_size(node->dtype);
}

static int level_of(const fc_splitter *s, const fc_expr *node) { return s->marks[node->id].level; }

static bool is_sweep(const fc_expr *node, fc_sweep_op op) {
    return node->kind == FC_EXPR_SWEEP && node->as.sweep.op == op;
}

/* Whether neighbours in a look-up's result are neighbours in its table, as in `x[:, columns]` and
 * `x[mask, :]`. Each piece of the result then needs few pieces of the table. */
static bool goes_through_table(const fc_expr *node) {
    const fc_expr *rows = node->operands[1];
    while (rows->kind == FC_EXPR_LOOKUP && rows->as.lookup.op == FC_TAKE_FLAT)
        rows = rows->operands[0];
    if (is_sweep(rows, FC_SWEEP_SELECT)) rows = rows->operands[0];
    return fc_is_positions(rows) && node->elements > FC_MOST_GATHERED &&
           node->operands[1]->shape.rank == node->shape.rank &&
           node->operands[1]->shape.lengths[0] > 1;
}

/* An impure call is held, so that it is made once for each element, and in order. A look-up reads
 * a table in memory from any piece. */
bool fc_is_element_wise(const fc_expr *node) {
    if (node->kind == FC_EXPR_CALL)
        return !node->as.call.function || !node->as.call.function->impure;
    if (node->kind != FC_EXPR_LOOKUP) return fc_is_leaf(node);
    const fc_expr *table = node->operands[0];
    if (node->as.lookup.op == FC_TAKE_FLAT) return !fc_is_positions(node->operands[1]);
    if (node->as.lookup.op != FC_TAKE || !(table->facts & FC_TREE_OWN_ENGINE)) return true;
    return !fc_is_shift(node) && !goes_through_table(node) &&
           node->elements > fc_lesser(table->elements / 2, FC_MOST_GATHERED);
}

/* ---- Where values are held ---- */

bool fc_fits_in_room(const fc_splitter *s, const fc_expr *node) {
    return s->budget && (bytes_of(node) <= s->room || bytes_of(node) <= NOT_WORTH_A_FILE);
}

static const fc_expr *new_leaf(fc_splitter *s, fc_dtype dtype, fc_shape shape, bool in_memory) {
    fc_error error;
    const fc_context *context = s->graph->context;
    fc_array *array = in_memory ? fc_array_dense(context, dtype, shape, NULL, &error)
                                : fc_array_temporary(context, dtype, shape, &error);
    const fc_expr *leaf = array ? fc_operand(s->graph, array) : fc_error_node(s->graph, &error);
    fc_array_release(array);
    return fc_split_checked(s, leaf);
}

const fc_expr *fc_new_hold(fc_splitter *s, fc_dtype dtype, fc_shape shape) {
    size_t bytes = (size_t)fc_shape_size(shape) * fc_item_size(dtype);
    bool in_memory = s->budget && (bytes <= s->room || bytes <= NOT_WORTH_A_FILE);
    if (bytes <= s->room) s->room -= bytes;
    return new_leaf(s, dtype, shape, in_memory);
}

static const fc_expr *new_memory(fc_splitter *s, const fc_expr *node) {
    if (!s->budget || fc_fits_in_room(s, node)) return fc_new_hold(s, node->dtype, node->shape);
    s->whole_bytes += bytes_of(node);
    if (s->whole_bytes <= s->budget->cap) return new_leaf(s, node->dtype, node->shape, true);
    return fc_split_checked(
        s, fc_refuse(s->graph, FC_ERROR_MEMORY,
                     "a routine needs a value of shape %s in memory, whole: that takes %zu bytes, "
                     "and the memory cap is %zu",
                     FC_SHAPE_TEXT(node->shape), s->whole_bytes, s->budget->cap));
}

static const fc_expr *copied(fc_splitter *s, const fc_expr *hold, const fc_expr *tree, int level) {
    fc_add_task(s, (fc_task){FC_TASK_ASSIGN, level, hold, tree, .in_order = false});
    return hold;
}

const fc_expr *fc_leaf_in_memory(fc_splitter *s, const fc_expr *node) {
    if (fc_is_leaf(node) && !fc_store_under(node)) return node;
    fc_split_mark *mark = &s->marks[node->id];
    if (!mark->in_memory) mark->in_memory = copied(s, new_memory(s, node), node, mark->level + 1);
    return mark->in_memory;
}

/* The hold of some kinds is a view, which may lie in any order. */
static const fc_expr *hold_in_c_order(fc_splitter *s, const fc_expr *node) {
    bool may_be_view = node->kind == FC_EXPR_LOOKUP || is_sweep(node, FC_SWEEP_QUANTILES);
    if (!may_be_view) return fc_held_leaf(s, node);
    fc_split_mark *mark = &s->marks[node->id];
    if (!mark->in_c_order)
        mark->in_c_order =
            copied(s, fc_new_hold(s, node->dtype, node->shape), node, mark->level + 1);
    return mark->in_c_order;
}

/* `first` and `steps` count the elements of a hold in C order. */
static const fc_expr *view_of_hold(fc_splitter *s, const fc_expr *hold, ptrdiff_t first,
                                   fc_shape shape, const ptrdiff_t *steps) {
    if (s->status) return hold;
    ptrdiff_t unit = fc_store_under(hold) ? 1 : (ptrdiff_t)fc_item_size(hold->dtype);
    ptrdiff_t strides[FC_CONFIG_RANK];
    for (int axis = 0; axis < shape.rank; axis++) strides[axis] = steps[axis] * unit;
    const fc_expr *view = fc_leaf_with_layout(s->graph, hold, first * unit, shape, strides);
    return fc_with_window(s, fc_split_checked(s, view), 0);
}

/* Runs in C order would cross the chunks, so those that are in view are first copied out. */
const fc_expr *fc_with_window(fc_splitter *s, const fc_expr *leaf, int level) {
    const fc_store *store = fc_store_under(leaf);
    fc_span spans[FC_CONFIG_RANK];
    if (!store || !s->budget || fc_expr_window(leaf, spans)) return leaf;
    if (!store->chunks) return fc_split_checked(s, fc_regrouped_leaf(leaf));

    const fc_array_node *own = &leaf->as.array;
    ptrdiff_t low = own->offset, high = own->offset, lengths[FC_CONFIG_RANK];
    for (int axis = 0; axis < leaf->shape.rank; axis++) {
        ptrdiff_t reach = own->view.strides[axis] * (leaf->shape.lengths[axis] - 1);
        *(reach < 0 ? &low : &high) += reach;
    }
    const ptrdiff_t *strides = own->array->view.strides;
    for (int axis = 0; axis < store->shape.rank; axis++) lengths[axis] = store->shape.lengths[axis];
    lengths[0] = high / strides[0] - low / strides[0] + 1;
    ptrdiff_t skipped = low / strides[0] * strides[0];
    fc_shape shape = {store->shape.rank, lengths};
    const fc_expr *rows =
        fc_leaf_with_layout(s->graph, leaf, skipped - own->offset, shape, strides);
    const fc_expr *hold = copied(s, fc_new_hold(s, leaf->dtype, shape), rows, level);
    return view_of_hold(s, hold, own->offset - skipped, leaf->shape, own->view.strides);
}

/* ---- Kinds that can be computed into any leaf ---- */

static void add_reduction(fc_splitter *s, const fc_expr *node, const fc_expr *into, int level) {
    const fc_reduction_node *how = &node->as.reduction;
    fc_shape shape = node->operands[0]->shape;
    ptrdiff_t lengths[FC_CONFIG_RANK], strides[FC_CONFIG_RANK];
    for (int axis = 0, own = 0; axis < shape.rank; axis++) {
        bool is_reduced = how->axes >> axis & 1;
        lengths[axis] = is_reduced ? 1 : shape.lengths[axis];
        strides[axis] = is_reduced ? 0 : into->as.array.view.strides[own];
        own += !is_reduced || how->keepdims;
    }
    into = fc_leaf_with_layout(s->graph, into, 0, (fc_shape){shape.rank, lengths}, strides);
    fc_add_task(s, (fc_task){FC_TASK_REDUCE, level, into, node, shape, .axes = how->axes});
}

static void add_join(fc_splitter *s, const fc_expr *node, const fc_expr *into, int level) {
    const ptrdiff_t *strides = into->as.array.view.strides;
    ptrdiff_t offset = 0;
    for (size_t i = 0; i < node->operand_count; i++) {
        const fc_expr *part = node->operands[i];
        copied(s, fc_leaf_with_layout(s->graph, into, offset, part->shape, strides), part, level);
        if (node->shape.rank)
            offset += part->shape.lengths[node->as.join_axis] * strides[node->as.join_axis];
    }
}

bool fc_compute_into(fc_splitter *s, const fc_expr *node, const fc_expr *destination, int level) {
    const fc_store *store = fc_store_under(destination);
    bool takes_parts = !store || !store->chunks; /* or a chunk at a seam would be written twice */
    if (node->kind == FC_EXPR_REDUCTION && node->operands[0]->elements) {
        add_reduction(s, node, destination, level);
    } else if (is_sweep(node, FC_SWEEP_SCAN)) {
        fc_add_task(s, (fc_task){FC_TASK_SCAN, level, destination, node, node->shape,
                                 .axes = 1U << node->as.sweep.axis});
    } else if (node->kind == FC_EXPR_JOIN && takes_parts) {
        add_join(s, node, destination, level);
    } else if (node->kind == FC_EXPR_LOOKUP && fc_is_shift(node) && takes_parts) {
        const fc_expr *table = node->operands[0];
        table = fc_is_leaf(table) ? table : hold_in_c_order(s, table);
        if (!s->status) fc_add_shift(s, node, table, destination, level);
    } else {
        return false;
    }
    return true;
}

/* ---- Kinds that need a hold of their own ---- */

/* The same node, with its operands from `first` up to `end` in memory. */
static const fc_expr *over_memory(fc_splitter *s, const fc_expr *node, size_t first, size_t end) {
    const fc_expr *operands[1 + FC_CONFIG_RANK];
    for (size_t i = 0; i < node->operand_count; i++) {
        const fc_expr *operand = operands[i] = node->operands[i];
        if (i < first || i >= end) continue;
        operands[i] = fc_leaf_in_memory(s, operand);
        if (is_sweep(node, FC_SWEEP_QUANTILES) && operand->kind == FC_EXPR_JOIN && !s->status)
            operands[i] = fc_split_checked(s, fc_held(operands[i]));
    }
    if (s->status) return node;
    return fc_split_checked(s, fc_kinds[node->kind].with_operands(s->graph, node, operands));
}

/* The hold has the quantiles of each line side by side, and the node's own order is a view. */
static const fc_expr *hold_quantiles(fc_splitter *s, const fc_expr *node, int level) {
    fc_shape shape = node->operands[0]->shape, fractions = node->operands[1]->shape;
    ptrdiff_t lines = node->operands[2]->elements, count = node->operands[1]->elements;
    ptrdiff_t lengths[FC_CONFIG_RANK], steps[FC_CONFIG_RANK] = {0};
    int kept = 0;
    for (ptrdiff_t product = 1; product < lines; kept++) product *= shape.lengths[kept];
    if (kept == shape.rank) return NULL;
    for (int axis = 0; axis < shape.rank; axis++)
        lengths[axis] = axis < kept ? shape.lengths[axis] : axis == kept ? count : 1;
    const fc_expr *hold = fc_new_hold(s, node->dtype, (fc_shape){shape.rank, lengths});
    fc_add_task(s, (fc_task){FC_TASK_QUANTILES, level, hold, over_memory(s, node, 1, 2), shape,
                             .uncut = fc_all_axes(shape.rank) & ~fc_all_axes(kept)});
    fc_dense_strides(fractions, 1, steps);
    fc_shape rest = {node->shape.rank - fractions.rank, node->shape.lengths + fractions.rank};
    fc_dense_strides(rest, (size_t)count, steps + fractions.rank);
    return view_of_hold(s, hold, 0, node->shape, steps);
}

static const fc_expr *hold_whole(fc_splitter *s, const fc_expr *node, int level) {
    const fc_expr *hold = new_memory(s, node);
    fc_task task = {FC_TASK_WHOLE, level, hold, .tree = node};
    bool adds_up = is_sweep(node, FC_SWEEP_SCATTER) && node->as.sweep.function == FC_ADD &&
                   node->operands[1]->elements / 2 > node->elements;
    if (adds_up) {
        copied(s, hold, node->operands[0], level - 1);
        task.kind = FC_TASK_UPDATE;
        task.shape = node->operands[1]->shape;
    } else if (node->kind == FC_EXPR_LOOKUP) {
        task.kind = FC_TASK_GATHER;
        task.shape = node->operands[0]->shape;
        task.tree = over_memory(s, node, 1, node->operand_count);
    } else {
        task.tree = over_memory(s, node, 0, node->operand_count);
    }
    fc_add_task(s, task);
    return hold;
}

static bool is_view(const fc_expr *node) {
    return node->kind == FC_EXPR_LOOKUP && node->as.lookup.op == FC_TAKE_FLAT &&
           !fc_is_element_wise(node);
}

/* The table stays a store, so each piece of the result is an evaluation over stores of its own. */
static const fc_expr *hold_by_gathers(fc_splitter *s, const fc_expr *node, int level) {
    const fc_expr *operands[1 + FC_CONFIG_RANK], *table = node->operands[0];
    operands[0] = fc_is_leaf(table) ? fc_with_window(s, table, 0) : hold_in_c_order(s, table);
    for (size_t i = 1; i < node->operand_count; i++) operands[i] = node->operands[i];
    const fc_expr *hold = fc_new_hold(s, node->dtype, node->shape);
    if (!s->status)
        fc_add_task(s,
                    (fc_task){FC_TASK_ASSIGN, level, hold, fc_lookup_with(s->graph, node, operands),
                              .in_order = true, .makes_root = true});
    return hold;
}

static const fc_expr *new_held(fc_splitter *s, const fc_expr *node) {
    int level = level_of(s, node);
    if (is_view(node)) {
        const fc_array_node *positions = &node->operands[1]->as.array;
        return view_of_hold(s, hold_in_c_order(s, node->operands[0]), positions->offset,
                            node->shape, positions->view.strides);
    }
    if (fc_is_element_wise(node))
        return copied(s, fc_new_hold(s, node->dtype, node->shape), node, level + 1);
    if (node->kind == FC_EXPR_LOOKUP && !fc_is_shift(node) && goes_through_table(node))
        return hold_by_gathers(s, node, level);
    const fc_expr *hold =
        is_sweep(node, FC_SWEEP_QUANTILES) ? hold_quantiles(s, node, level) : NULL;
    if (hold) return hold;
    bool streams = node->kind == FC_EXPR_CALL || node->kind == FC_EXPR_JOIN ||
                   (node->kind == FC_EXPR_REDUCTION && node->operands[0]->elements) ||
                   (node->kind == FC_EXPR_LOOKUP && fc_is_shift(node)) ||
                   is_sweep(node, FC_SWEEP_SCAN) || is_sweep(node, FC_SWEEP_SELECT);
    if (!streams) return hold_whole(s, node, level);

    hold = fc_new_hold(s, node->dtype, node->shape);
    if (s->status || fc_compute_into(s, node, hold, level)) return hold;
    fc_task task = {FC_TASK_ASSIGN, level, hold, node, .in_order = true, .makes_root = true};
    if (node->kind == FC_EXPR_SWEEP) {
        task.kind = FC_TASK_SELECT;
        task.shape = node->operands[1]->shape;
    }
    fc_add_task(s, task);
    return hold;
}

const fc_expr *fc_held_leaf(fc_splitter *s, const fc_expr *node) {
    fc_split_mark *mark = &s->marks[node->id];
    if (!mark->held) mark->held = new_held(s, node);
    return mark->held;
}
