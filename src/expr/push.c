/* Moving a view down a tree to its leaves.
 *
 * With `a` of shape (4,5,6) and `b` of shape (5,), `(sum(a, axis=2) * b)[1:3, 0]` becomes
 * `sum(a[1:3, 0, :], axis=1) * b[None, 0]`. A node's placement says which axis of the root each of
 * its own axes is: (0, 1) for the sum, (1) for `b`, and (0, 1, kept whole) for `a`.
 *
 * Every node is made again with the rank of its placement, so that no alignment rule has any say. A
 * shared node is made once for each placement that it has, and only reductions make new ones. */
#include <string.h>

#include "core/context.h"
#include "core/shape.h"
#include "expr/call.h"
#include "expr/kinds.h"
#include "expr/lookup.h"
#include "expr/view.h"
#include "expr/walk.h"

typedef struct task {
    const fc_expr *node;
    fc_placement placement;
    const fc_expr *result;    /* NULL until it is done */
    const fc_expr **operands; /* their results, of which there are `ready` */
    size_t ready;
    struct task *waiting; /* the user that needs this result next */
    struct task *chained; /* in the same bucket */
} task;

typedef struct pusher {
    const fc_view_request *request;
    fc_arena arena;
    task **buckets;
    size_t bucket_count, task_count;
} pusher;

/* ---- The table of tasks ---- */

static task **bucket(const pusher *p, const fc_expr *node, const fc_placement *placement) {
    size_t hash =
        fc_hash_bytes(fc_hash_word(0, node->id), placement->axes, (size_t)node->shape.rank);
    return &p->buckets[hash & (p->bucket_count - 1)];
}

static void insert(pusher *p, task *t) {
    task **head = bucket(p, t->node, &t->placement);
    t->chained = *head;
    *head = t;
}

static bool grow(pusher *p) {
    task **old = p->buckets;
    size_t old_count = p->bucket_count;
    p->bucket_count = old_count ? 4 * old_count : 16;
    p->buckets = FC_ARENA_NEW(&p->arena, task *, p->bucket_count);
    if (!p->buckets) return false;
    memset(p->buckets, 0, p->bucket_count * sizeof(task *));
    for (size_t i = 0; i < old_count; i++) {
        for (task *t = old[i], *next; t; t = next) {
            next = t->chained;
            insert(p, t);
        }
    }
    return true;
}

/* Finds or adds a task. NULL when out of memory. */
static task *task_for(pusher *p, const fc_expr *node, const fc_placement *placement) {
    while (node->restyled) node = node->expansion;
    if (p->task_count == p->bucket_count && !grow(p)) return NULL;
    for (task *t = *bucket(p, node, placement); t; t = t->chained)
        if (t->node == node && memcmp(&t->placement, placement, sizeof *placement) == 0) return t;

    task *t = fc_arena_take(&p->arena, sizeof *t + node->operand_count * sizeof(fc_expr *));
    if (!t) return NULL;
    *t = (task){node, *placement, .operands = (const fc_expr **)(t + 1)};
    if (node->shape.rank == 0) t->result = node;
    for (; t->ready < fc_whole_operands(node); t->ready++)
        t->operands[t->ready] = node->operands[t->ready];
    insert(p, t);
    p->task_count++;
    return t;
}

/* ---- Placements ---- */

/* Applies the view to a node that has these strides, on the axes that it shares with the root. */
static fc_status follow(const pusher *p, const task *t, const ptrdiff_t *strides,
                        fc_layout *layout) {
    ptrdiff_t at_root[FC_CONFIG_RANK] = {0};
    for (int axis = 0; axis < t->node->shape.rank; axis++)
        if (t->placement.axes[axis] >= 0) at_root[t->placement.axes[axis]] = strides[axis];
    return fc_view_layout(p->request, at_root, 1, layout, NULL);
}

/* The axes of the view along which a node varies. False if a reshape mixes them with others. */
static bool varying_axes(const pusher *p, const task *t, uint32_t *axes) {
    ptrdiff_t strides[FC_CONFIG_RANK] = {0}, stride = 1;
    for (int axis = t->node->shape.rank - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        if (t->placement.axes[axis] >= 0) stride *= t->node->shape.lengths[axis];
    }
    fc_layout layout;
    if (follow(p, t, strides, &layout)) return false;
    *axes = 0;
    for (int axis = 0; axis < layout.rank; axis++)
        if (layout.lengths[axis] != 1 && layout.strides[axis]) *axes |= 1U << axis;
    return true;
}

static const fc_expr *refuse_reshape(const pusher *p, const fc_expr *node) {
    return fc_refuse(node->graph, FC_ERROR_SHAPE,
                     "cannot reshape a lazy %s to %s, since its operand of shape %s would need a "
                     "copy: materialize it first",
                     FC_SHAPE_TEXT(p->request->source), FC_SHAPE_TEXT(p->request->target),
                     FC_SHAPE_TEXT(node->shape));
}

static fc_placement place_operand(const task *t, const fc_expr *operand) {
    fc_placement placement = {.rank = t->placement.rank};
    int first = fc_first_axis(operand->shape, t->node->shape.rank, operand->graph->rules);
    for (int axis = 0; axis < operand->shape.rank; axis++)
        placement.axes[axis] =
            (int8_t)(operand->shape.lengths[axis] == 1 ? FC_UNIT_AXIS
                                                       : t->placement.axes[first + axis]);
    return placement;
}

typedef struct reduction_plan {
    fc_placement operand;
    int axes[FC_CONFIG_RANK];
    bool keepdims;
} reduction_plan;

/* The reduced axes go where the result has length 1 anyway, if there is room, so that the rank does
 * not grow with the nesting. Returns an error node, or NULL. */
static const fc_expr *plan_reduction(const pusher *p, const task *t, reduction_plan *plan) {
    const fc_reduction_node *how = &t->node->as.reduction;
    uint32_t used;
    if (!varying_axes(p, t, &used)) return refuse_reshape(p, t->node);
    for (int axis = 0; axis < t->node->shape.rank; axis++)
        if (t->placement.axes[axis] < FC_UNIT_AXIS)
            used |= 1U << FC_KEPT_AT(t->placement.axes[axis]);

    int rank = t->placement.rank, count = __builtin_popcount(how->axes);
    *plan = (reduction_plan){.keepdims = rank - __builtin_popcount(used) >= count};
    if (!plan->keepdims) {
        used = fc_all_axes(rank);
        rank += count;
    }
    if (rank > FC_CONFIG_RANK)
        return fc_refuse(t->node->graph, FC_ERROR_LIMIT,
                         "this view of a reduction needs more than %d axes", FC_CONFIG_RANK);

    fc_shape shape = t->node->operands[0]->shape;
    plan->operand.rank = (uint8_t)rank;
    for (int axis = 0, own = 0, placed = 0; axis < shape.rank; axis++) {
        int place;
        if (how->axes >> axis & 1) {
            int vacant = plan->axes[placed++] = __builtin_ctz(~used);
            used |= 1U << vacant;
            place = FC_KEPT_AT(vacant);
            own += how->keepdims;
        } else {
            place = (int)t->placement.axes[own++];
        }
        plan->operand.axes[axis] = (int8_t)(shape.lengths[axis] == 1 ? FC_UNIT_AXIS : place);
    }
    return NULL;
}

/* ---- The nodes of the view ---- */

static const fc_expr *viewed_leaf(const pusher *p, const task *t) {
    const fc_expr *leaf = t->node;
    static const ptrdiff_t none[FC_CONFIG_RANK];
    const ptrdiff_t *strides = leaf->elements ? leaf->as.array.view.strides : none;
    uint32_t varying;
    fc_layout layout;
    if (!varying_axes(p, t, &varying) || follow(p, t, strides, &layout))
        return refuse_reshape(p, leaf);

    layout.rank = t->placement.rank;
    for (int axis = 0; axis < layout.rank; axis++) {
        if (varying >> axis & 1) continue;
        layout.lengths[axis] = 1;
        layout.strides[axis] = 0;
    }
    for (int axis = 0; axis < leaf->shape.rank; axis++) {
        if (t->placement.axes[axis] >= FC_UNIT_AXIS) continue;
        layout.lengths[FC_KEPT_AT(t->placement.axes[axis])] = leaf->shape.lengths[axis];
        layout.strides[FC_KEPT_AT(t->placement.axes[axis])] = strides[axis];
    }
    const fc_placement *kept = fc_graph_copy(leaf->graph, &t->placement, sizeof *kept);
    return kept ? fc_view_leaf((fc_view_step){leaf, p->request, kept}, &layout) : fc_no_node(NULL);
}

static const fc_expr *viewed_call(const task *t) {
    const fc_expr *node = t->node;
    const fc_expr *made = fc_kinds[node->kind].with_operands(node->graph, node, t->operands);
    if (made->kind == FC_EXPR_CALL && made->as.call.op == FC_USER_FUNCTION)
        ((fc_expr *)made)->as.call.first_id = node->as.call.first_id;
    return made;
}

static const fc_expr *viewed_reduction(const task *t, const reduction_plan *plan) {
    ptrdiff_t ones[FC_CONFIG_RANK];
    for (int axis = 0; axis < plan->operand.rank; axis++) ones[axis] = 1;
    const fc_expr *operand = t->operands[0];
    if (operand->shape.rank == 0)
        operand = fc_stretch(operand, (fc_shape){plan->operand.rank, ones});
    fc_reduce_options options = fc_reduce_options_of(t->node);
    options.axes = plan->axes;
    options.keepdims = plan->keepdims;
    return fc_plain_reduce(t->node->as.reduction.reduction, operand, &options);
}

/* Returns the task's result, or else NULL and the placement of the operand that it needs next. */
static const fc_expr *advance(const pusher *p, const task *t, fc_placement *next) {
    const fc_expr *node = t->node;
    const fc_kind *kind = &fc_kinds[node->kind];
    if (kind->views == FC_VIEW_ENDS) return viewed_leaf(p, t);
    if (FC_HAS_GROUP(ROUTINES) && kind->views == FC_VIEW_STOPS) {
        const fc_expr *barrier = fc_view_barrier(node);
        return fc_failed(barrier) ? barrier : fc_push_view(barrier, p->request, &t->placement);
    }
    if (kind->views == FC_VIEW_PASSES) {
        if (t->ready == node->operand_count) return viewed_call(t);
        *next = place_operand(t, node->operands[t->ready]);
        return NULL;
    }
    if (node->as.reduction.axes == fc_all_axes(node->operands[0]->shape.rank)) {
        fc_reduce_options options = fc_reduce_options_of(node);
        options.keepdims = false;
        return fc_plain_reduce(node->as.reduction.reduction, node->operands[0], &options);
    }
    reduction_plan plan;
    const fc_expr *fault = plan_reduction(p, t, &plan);
    if (fault || t->ready) return fault ? fault : viewed_reduction(t, &plan);
    *next = plan.operand;
    return NULL;
}

static const fc_expr *run(pusher *p, const fc_expr *x, const fc_placement *placement) {
    task *t = task_for(p, x, placement);
    while (t) {
        fc_placement next = {0};
        if (!t->result) t->result = advance(p, t, &next);
        if (!t->result) {
            task *user = t;
            t = task_for(p, user->node->operands[user->ready], &next);
            if (t) t->waiting = user;
        } else if (fc_failed(t->result) || !t->waiting) {
            return t->result;
        } else {
            t->waiting->operands[t->waiting->ready++] = t->result;
            t = t->waiting;
        }
    }
    return fc_no_node(NULL);
}

const fc_expr *fc_push_view(const fc_expr *x, const fc_view_request *request,
                            const fc_placement *placement) {
    char buffer[FC_WALK_BYTES];
    pusher p = {request, fc_arena_over(buffer, sizeof buffer, &x->graph->context->allocator),
                .buckets = NULL};
    const fc_expr *result = run(&p, x, placement);
    fc_arena_free(&p.arena);
    return result;
}
