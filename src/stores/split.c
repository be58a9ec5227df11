/* From assignments to tasks. holds.c knows what each kind of node needs. */
#include "stores/split.h"

#include <string.h>

#include "core/context.h"
#include "core/dtype.h"
#include "core/shape.h"
#include "expr/alias.h"
#include "expr/call.h"
#include "expr/kinds.h"
#include "expr/sweep.h"

const fc_expr *fc_split_checked(fc_splitter *s, const fc_expr *x) {
    if (!s->status) s->status = fc_expr_status(x, s->error);
    return x;
}

static void *allocate(fc_splitter *s, size_t bytes) {
    void *memory = fc_graph_allocate(s->graph, bytes);
    if (!memory && !s->status) s->status = fc_out_of_memory(s->error);
    return memory ? memset(memory, 0, bytes) : NULL;
}

fc_task *fc_add_task(fc_splitter *s, fc_task task) {
    fc_split_checked(s, task.destination);
    fc_split_checked(s, task.tree);
    fc_task *added = s->status || !task.destination->elements ? NULL : allocate(s, sizeof task);
    if (!added) return NULL;
    if (task.kind == FC_TASK_ASSIGN || task.kind == FC_TASK_WHOLE)
        task.shape = task.destination->shape;
    *added = task;
    *s->end = added;
    s->end = &added->next;
    return added;
}

const fc_expr *const *fc_task_streams(const fc_task *task, size_t *count) {
    const fc_expr *tree = task->tree;
    *count = task->kind == FC_TASK_WHOLE ? 0 : 1;
    if (task->kind == FC_TASK_SELECT || task->kind == FC_TASK_UPDATE) *count = 2;
    switch (task->kind) {
    case FC_TASK_ASSIGN: return &task->tree;
    case FC_TASK_QUANTILES: return tree->operands[0]->operands;
    case FC_TASK_UPDATE: return tree->operands + 1;
    default: return tree->operands;
    }
}

/* ---- The trees again, in the splitter's graph and without styles ---- */

static const fc_expr *adopted(fc_graph *graph, const fc_expr *node, const fc_expr **operands) {
    static const max_align_t nothing;
    if (!node->elements) return fc_wrap(graph, node->dtype, (void *)&nothing, node->shape);
    if (node->kind == FC_EXPR_NUMBER) return fc_leaf_copy(graph, node);
    if (node->kind == FC_EXPR_ARRAY) return fc_same_leaf(graph, node);
    const fc_expr *made = fc_kinds[node->kind].with_operands(graph, node, operands);
    if (made->kind == FC_EXPR_CALL && made->as.call.op == FC_USER_FUNCTION)
        ((fc_expr *)made)->as.call.first_id = node->as.call.first_id;
    /* With an integer dtype NumPy truncates the mean and each square, so no state merges. */
    fc_reduction how = made->kind == FC_EXPR_REDUCTION ? made->as.reduction.reduction : FC_SUM;
    return (how == FC_VAR || how == FC_STD) && made->dtype < FC_FLOAT16 ? made->expansion : made;
}

static bool walk(fc_splitter *s, fc_walk *nodes, fc_arena *arena, const fc_expr *const *roots,
                 size_t count, const fc_walk_options *options) {
    if (!s->status && !fc_walk_trees(nodes, arena, roots, count, options))
        s->status = fc_out_of_memory(s->error);
    return !s->status;
}

static const fc_expr **take_nodes(fc_splitter *s, fc_arena *arena, size_t count) {
    const fc_expr **nodes = FC_ARENA_NEW(arena, const fc_expr *, count);
    if (!nodes && !s->status) s->status = fc_out_of_memory(s->error);
    return nodes;
}

static void adopt(fc_splitter *s, const fc_expr **trees, size_t count) {
    fc_arena arena = fc_arena_over(NULL, 0, &s->graph->context->allocator);
    fc_walk nodes;
    const fc_expr **made = walk(s, &nodes, &arena, trees, count, &(fc_walk_options){0})
                               ? take_nodes(s, &arena, nodes.count)
                               : NULL;
    for (uint32_t i = 0; made && i < nodes.count && !s->status; i++) {
        const fc_expr *node = nodes.nodes[i];
        const fc_expr **operands = take_nodes(s, &arena, node->operand_count);
        for (size_t k = 0; operands && k < node->operand_count; k++)
            operands[k] = made[fc_walk_position(&nodes, node->operands[k])];
        if (operands) made[i] = fc_split_checked(s, adopted(s->graph, node, operands));
    }
    for (size_t i = 0; made && i < count && !s->status; i++)
        trees[i] = made[fc_walk_position(&nodes, trees[i])];

    s->mark_count = s->graph->node_count;
    s->marks = allocate(s, s->mark_count * sizeof *s->marks);
    walk(s, &nodes, &arena, trees, count, &(fc_walk_options){0});
    for (uint32_t i = 0; !s->status && i < nodes.count; i++) {
        const fc_expr *node = nodes.nodes[i];
        int level = 0;
        for (size_t k = 0; k < node->operand_count; k++)
            level = (int)fc_larger(level, s->marks[node->operands[k]->id].level);
        bool waits = node->kind == FC_EXPR_LOOKUP || !fc_is_element_wise(node);
        s->marks[node->id].level = level + (waits ? FC_LEVELS_PER_NODE : 0);
    }
    fc_arena_free(&arena);
}

/* ---- Making a task's tree element-wise ---- */

typedef struct flattening {
    fc_splitter *splitter;
    const fc_task *task;
    bool keeps_reductions;
} flattening;

static const fc_split_mark *mark_of(const fc_splitter *s, const fc_expr *node) {
    static const fc_split_mark of_a_new_node;
    return node->id < s->mark_count ? &s->marks[node->id] : &of_a_new_node;
}

/* As in a softmax: a piece that spans the reduced axes has all that the reduction needs. */
static bool could_stay(const fc_task *task, const fc_expr *node) {
    if (node->kind != FC_EXPR_REDUCTION || !node->as.reduction.keepdims || node->elements == 1 ||
        node->shape.rank != task->shape.rank || !node->operands[0]->elements)
        return false;
    uint32_t axes = node->as.reduction.axes;
    for (int axis = 0; axis < task->shape.rank; axis++)
        if (!(axes >> axis & 1) && node->shape.lengths[axis] != task->shape.lengths[axis])
            return false;
    return true;
}

static bool stops_flattening(const fc_expr *node, const void *data) {
    const flattening *f = data;
    if (!f->keeps_reductions) return mark_of(f->splitter, node)->flat || !fc_is_element_wise(node);
    return !fc_is_element_wise(node) && !could_stay(f->task, node);
}

/* The bytes of the least piece of a leaf that spans these axes and splits no chunk. */
static double least_piece(const fc_task *task, const fc_expr *leaf, uint32_t uncut) {
    const fc_store *store = fc_store_under(leaf);
    int first = fc_first_axis(leaf->shape, task->shape.rank, leaf->graph->rules);
    double bytes = (double)fc_item_size(leaf->dtype);
    for (int axis = 0; axis < leaf->shape.rank; axis++)
        if (first + axis >= 0 && uncut >> (first + axis) & 1)
            bytes *= (double)leaf->shape.lengths[axis];
    fc_span spans[FC_CONFIG_RANK];
    ptrdiff_t chunks[FC_CONFIG_RANK];
    if (!store || !fc_expr_window(leaf, spans)) return bytes;
    fc_natural_chunks(store, chunks);
    for (int axis = 0; axis < store->shape.rank; axis++)
        if (spans[axis].along >= 0 && !(uncut >> (first + spans[axis].along) & 1))
            bytes *= (double)fc_lesser(chunks[axis], spans[axis].length);
    return bytes;
}

/* The axes of the reductions that could stay in the task, if a piece can span them. Else 0. */
static uint32_t axes_to_span(const flattening *f, const fc_walk *nodes) {
    const fc_task *task = f->task;
    uint32_t uncut = 0, all = fc_all_axes(task->shape.rank);
    for (uint32_t i = 0; i < nodes->count; i++)
        if (could_stay(task, nodes->nodes[i])) uncut |= nodes->nodes[i]->as.reduction.axes;
    bool are_last = ((uncut + (uncut & -uncut)) & all) == 0;
    if (!uncut || (task->in_order && (!are_last || task->destination->facts & FC_TREE_PERMUTED)))
        return 0;
    double bytes = task->kind == FC_TASK_ASSIGN ? least_piece(task, task->destination, uncut) : 0;
    for (uint32_t i = 0; i < nodes->count; i++) {
        const fc_expr *node = nodes->nodes[i];
        if (node->facts & FC_TREE_OWN_ENGINE && (fc_is_leaf(node) || stops_flattening(node, f)))
            bytes += least_piece(task, node, uncut);
    }
    return 2 * bytes <= (double)f->splitter->budget->pieces ? uncut : 0;
}

static const fc_expr *flat_node(const flattening *f, const fc_expr *node, const fc_walk *nodes,
                                const fc_expr **made, fc_arena *arena) {
    fc_splitter *s = f->splitter;
    const fc_expr *known = mark_of(s, node)->flat;
    if (known && (!f->keeps_reductions || fc_is_leaf(node))) return known;
    if (fc_is_leaf(node)) return fc_with_window(s, node, 0);
    if (stops_flattening(node, f)) return fc_held_leaf(s, node);
    const fc_expr **operands = take_nodes(s, arena, node->operand_count);
    for (size_t i = 0; i < node->operand_count && !s->status; i++)
        operands[i] = i < fc_whole_operands(node)
                          ? fc_leaf_in_memory(s, node->operands[i])
                          : made[fc_walk_position(nodes, node->operands[i])];
    return s->status ? node : fc_kinds[node->kind].with_operands(s->graph, node, operands);
}

static void flatten_trees(fc_splitter *s, fc_task *task, const fc_expr **trees, size_t count,
                          bool may_span) {
    fc_arena arena = fc_arena_over(NULL, 0, &s->graph->context->allocator);
    flattening f = {s, task, may_span};
    fc_walk_options options = {.stops_at = stops_flattening, .data = &f, .skips_whole = true};
    fc_walk nodes;
    if (may_span && walk(s, &nodes, &arena, trees, count, &options))
        task->uncut = axes_to_span(&f, &nodes);
    f.keeps_reductions = may_span && task->uncut;
    const fc_expr **made =
        walk(s, &nodes, &arena, trees, count, &options) ? take_nodes(s, &arena, nodes.count) : NULL;
    for (uint32_t i = 0; made && i < nodes.count && !s->status; i++) {
        const fc_expr *node = nodes.nodes[i];
        made[i] = fc_split_checked(s, flat_node(&f, node, &nodes, made, &arena));
        if (node->id < s->mark_count && (!f.keeps_reductions || fc_is_leaf(node)))
            s->marks[node->id].flat = made[i];
    }
    for (size_t i = 0; made && i < count && !s->status; i++)
        trees[i] = made[fc_walk_position(&nodes, trees[i])];
    fc_arena_free(&arena);
}

static fc_status decline_overlap(const fc_expr *node, void *destination) {
    bool overlaps = node->kind == FC_EXPR_ARRAY && fc_leaves_may_overlap(node, destination);
    return overlaps ? FC_DECLINED : FC_OK;
}

static bool reads(const fc_expr *tree, const fc_expr *destination) {
    return fc_expr_walk(tree, decline_overlap, (void *)destination, NULL) != FC_OK;
}

static void flatten(fc_splitter *s, fc_task *task) {
    const fc_expr *tree = task->tree;
    if (task->kind == FC_TASK_ASSIGN && !task->makes_root) {
        bool in_place = task->level == FC_LAST_LEVEL && reads(tree, task->destination);
        flatten_trees(s, task, &task->tree, 1, s->budget && !in_place);
        return;
    }
    const fc_expr **operands = allocate(s, tree->operand_count * sizeof(fc_expr *));
    if (!operands) return;
    memcpy(operands, tree->operands, tree->operand_count * sizeof(fc_expr *));
    size_t count, first = task->kind == FC_TASK_UPDATE;
    const fc_expr *const *streams = fc_task_streams(task, &count);
    if (task->kind == FC_TASK_QUANTILES) operands[0] = streams[0];
    if (task->kind == FC_TASK_ASSIGN) {
        first = fc_whole_operands(tree);
        count = tree->operand_count - first;
    }
    flatten_trees(s, task, operands + first, count, s->budget && task->kind == FC_TASK_REDUCE);
    if (task->kind == FC_TASK_QUANTILES && !s->status)
        operands[0] = fc_split_checked(s, fc_join(operands, 1, 0, tree->operands[0]->dtype));
    if (!s->status)
        task->tree =
            fc_split_checked(s, fc_kinds[tree->kind].with_operands(s->graph, tree, operands));
}

/* ---- The caller's destinations ---- */

static bool is_same_leaf(const fc_expr *a, const fc_expr *b) {
    const fc_array_node *x = &a->as.array, *y = &b->as.array;
    if (!x->indirect) return fc_is_same_view(a, b);
    if (x->array != y->array || x->offset != y->offset || !fc_same_shape(a->shape, b->shape))
        return false;
    for (int axis = 0; axis < a->shape.rank; axis++)
        if (a->shape.lengths[axis] > 1 && x->view.strides[axis] != y->view.strides[axis])
            return false;
    return true;
}

static fc_status decline_other_indices(const fc_expr *node, void *destination) {
    bool is_same = node->kind == FC_EXPR_ARRAY && is_same_leaf(node, destination);
    return is_same ? FC_OK : decline_overlap(node, destination);
}

/* A piece may replace what it has read itself, but nothing that another will read. */
static bool must_be_staged(const fc_splitter *s, const fc_task *task) {
    for (const fc_task *other = s->tasks; other; other = other->next) {
        if (other->level < FC_LAST_LEVEL - 1) continue;
        bool in_step = other == task && !(task->tree->facts & FC_TREE_REDUCES);
        if (fc_expr_walk(other->tree, in_step ? decline_other_indices : decline_overlap,
                         (void *)task->destination, NULL))
            return true;
    }
    return false;
}

static void stage_hazards(fc_splitter *s) {
    for (fc_task *task = s->tasks; task && !s->status; task = task->next) {
        if (task->level != FC_LAST_LEVEL || task->kind != FC_TASK_ASSIGN ||
            !must_be_staged(s, task))
            continue;
        fc_task staged = *task;
        staged.level--;
        staged.destination = fc_new_hold(s, task->destination->dtype, task->shape);
        staged.in_order = false;
        staged.next = NULL;
        fc_add_task(s, staged);
        task->tree = staged.destination;
        task->uncut = 0;
    }
}

static void add_assignment(fc_splitter *s, const fc_expr *destination,
                           const fc_expr *const *sources, size_t count, size_t own) {
    const fc_expr *source = sources[own];
    const fc_store *store = fc_store_under(destination);
    fc_span spans[FC_CONFIG_RANK];
    if (store && destination->elements && !fc_expr_window(destination, spans))
        destination = fc_split_checked(s, fc_regrouped_leaf(destination));
    bool in_order = store && store->written_in_order;
    /* A large result need not be held first. */
    bool is_direct = !in_order && source->kind > FC_EXPR_CALL && !fc_fits_in_room(s, source) &&
                     fc_same_shape(source->shape, destination->shape) &&
                     source->dtype == destination->dtype && !s->status;
    for (size_t i = 0; i < count && is_direct; i++) is_direct = !reads(sources[i], destination);
    if (!is_direct || !fc_compute_into(s, source, destination, FC_LAST_LEVEL))
        fc_add_task(
            s, (fc_task){FC_TASK_ASSIGN, FC_LAST_LEVEL, destination, source, .in_order = in_order});
}

/* A merge sort, which keeps the order within a level. */
static fc_task *sorted_by_level(fc_task *tasks) {
    if (!tasks || !tasks->next) return tasks;
    fc_task *middle = tasks;
    for (const fc_task *fast = tasks->next; fast && fast->next; fast = fast->next->next)
        middle = middle->next;
    fc_task *late = middle->next, *merged = NULL, **end = &merged;
    middle->next = NULL;
    fc_task *halves[] = {sorted_by_level(tasks), sorted_by_level(late)};
    while (halves[0] && halves[1]) {
        fc_task **lower = &halves[halves[1]->level < halves[0]->level];
        *end = *lower;
        end = &(*lower)->next;
        *lower = *end;
    }
    *end = halves[0] ? halves[0] : halves[1];
    return merged;
}

fc_status fc_split_assignments(fc_graph *graph, const fc_assignment *assignments, size_t count,
                               const fc_budget *budget, fc_task **tasks, fc_error *error) {
    fc_splitter s = {graph, budget, budget ? budget->holds : 0, .error = error};
    s.end = &s.tasks;
    const fc_expr **sources = allocate(&s, count * sizeof(fc_expr *));
    if (!sources) return s.status;
    for (size_t i = 0; i < count; i++) sources[i] = assignments[i].source;
    adopt(&s, sources, count);
    for (size_t i = 0; i < count && !s.status; i++) {
        const fc_expr *own = fc_split_checked(&s, fc_same_leaf(graph, assignments[i].destination));
        if (!s.status) add_assignment(&s, own, sources, count, i);
    }
    for (fc_task *task = s.tasks; task && !s.status; task = task->next) flatten(&s, task);
    stage_hazards(&s);
    *tasks = sorted_by_level(s.tasks);
    return s.status;
}

/* ---- For other runners ---- */

const fc_assignment *fc_split(const fc_expr *tree, size_t *count, fc_error *error) {
    if (fc_expr_status(tree, error)) return NULL;
    fc_graph *graph = tree->graph;
    fc_array *result = fc_array_temporary(graph->context, tree->dtype, tree->shape, error);
    if (!result) return NULL;
    fc_assignment whole = {fc_operand(graph, result), tree, FC_CASTING_UNSAFE};
    fc_array_release(result);
    fc_task *tasks = NULL;
    if (fc_expr_status(whole.destination, error) ||
        fc_split_assignments(graph, &whole, 1, NULL, &tasks, error))
        return NULL;
    *count = 0;
    for (const fc_task *task = tasks; task; task = task->next) ++*count;
    fc_assignment *list = FC_ARENA_NEW(&graph->arena, fc_assignment, *count), *next = list;
    if (!list) return fc_out_of_memory(error), NULL;
    for (const fc_task *task = tasks; task; task = task->next)
        *next++ = (fc_assignment){task->destination, task->tree, FC_CASTING_UNSAFE};
    return list;
}
