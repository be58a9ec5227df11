/* Moving a view down a tree to its leaves.
 *
 * With `a` of shape (4,5,6) and `b` of shape (5,), `(sum(a, axis=2) * b)[1:3, 0]` becomes
 * `sum(a[1:3, 0, :], axis=1) * b[None, 0]`. A node's placement says which axis of the root each of
 * its own axes is: (0, 1) for the sum, (1) for `b`, and (0, 1, kept whole) for `a`.
 *
 * Every node is made again with the rank of its placement, so that no alignment rule has any say. A
 * shared node is made once for each placement that it has, and only reductions make new ones.
 *
 * So one loop over the tree's nodes hands placements down, and a second builds upwards. */
#include <string.h>

#include "core/context.h"
#include "core/dtype.h"
#include "core/shape.h"
#include "expr/call.h"
#include "expr/kinds.h"
#include "expr/lookup.h"
#include "expr/view.h"
#include "expr/walk.h"

/* One node under one placement. */
typedef struct task {
    const fc_expr *node;
    fc_placement placement;
    const fc_expr *result;
    struct task *next;       /* of the same node */
    struct task *operands[]; /* NULL for one that the view stays out of */
} task;

typedef struct pusher {
    const fc_view_request *request;
    fc_arena arena;
    fc_walk walk;
    task **tasks; /* by position in the walk */
    size_t task_count;
    bool is_tangled; /* reductions along many axes have given the nodes too many placements */
} pusher;

enum { MOST_PLACEMENTS = 64 };

/* Finds or adds a task. NULL when out of memory, or tangled. */
static task *task_for(pusher *p, const fc_expr *node, const fc_placement *placement) {
    while (node->restyled) node = node->expansion;
    task **list = &p->tasks[fc_walk_position(&p->walk, node)];
    int placements = 0;
    for (task *t = *list; t; t = t->next, placements++)
        if (memcmp(&t->placement, placement, sizeof *placement) == 0) return t;
    p->is_tangled = placements == MOST_PLACEMENTS || p->task_count++ == FC_MAX_NODES;
    if (p->is_tangled) return NULL;

    size_t bytes = sizeof(task) + node->operand_count * sizeof(task *);
    task *t = fc_arena_take(&p->arena, bytes);
    if (!t) return NULL;
    memset(t, 0, bytes);
    t->node = node;
    t->placement = *placement;
    t->next = *list;
    return *list = t;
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

/* A power takes short cuts for an exponent without axes, which differ at -0 and -inf. So that a
 * view changes no value, an exponent that had axes keeps one, which a maximum takes off if need be.
 */
static const fc_expr *viewed_power(const task *t, const fc_expr *base, const fc_expr *exponent) {
    ptrdiff_t ones[FC_CONFIG_RANK] = {1};
    int rank = t->placement.rank;
    for (int axis = 0; axis < rank; axis++) ones[axis] = 1;
    const fc_expr *power =
        fc_binary(FC_POWER, base, fc_stretch(exponent, (fc_shape){rank ? rank : 1, ones}));
    return rank ? power : fc_plain_reduce(FC_MAX, power, NULL);
}

static bool loses_exponents_axes(const fc_expr *node, const fc_expr *const *operands) {
    return FC_HAS_GROUP(REDUCTIONS) && node->kind == FC_EXPR_CALL && node->as.call.op == FC_POWER &&
           fc_is_float(node->dtype) && node->operands[1]->shape.rank && !operands[1]->shape.rank;
}

static const fc_expr *viewed_call(pusher *p, const task *t) {
    const fc_expr *node = t->node;
    const fc_expr **operands = FC_ARENA_NEW(&p->arena, const fc_expr *, node->operand_count);
    if (!operands) return fc_no_node(NULL);
    for (size_t i = 0; i < node->operand_count; i++)
        operands[i] = t->operands[i] ? t->operands[i]->result : node->operands[i];
    if (loses_exponents_axes(node, operands)) return viewed_power(t, operands[0], operands[1]);
    const fc_expr *made = fc_kinds[node->kind].with_operands(node->graph, node, operands);
    if (made->kind == FC_EXPR_CALL && made->as.call.op == FC_USER_FUNCTION)
        ((fc_expr *)made)->as.call.first_id = node->as.call.first_id;
    return made;
}

static bool reduces_everything(const fc_expr *node) {
    return node->kind == FC_EXPR_REDUCTION &&
           node->as.reduction.axes == fc_all_axes(node->operands[0]->shape.rank);
}

static const fc_expr *viewed_reduction(const pusher *p, const task *t) {
    fc_reduction reduction = t->node->as.reduction.reduction;
    fc_reduce_options options = fc_reduce_options_of(t->node);
    options.keepdims = false;
    if (reduces_everything(t->node))
        return fc_plain_reduce(reduction, t->node->operands[0], &options);

    reduction_plan plan;
    const fc_expr *fault = plan_reduction(p, t, &plan);
    if (fault) return fault;
    ptrdiff_t ones[FC_CONFIG_RANK];
    for (int axis = 0; axis < plan.operand.rank; axis++) ones[axis] = 1;
    const fc_expr *operand = t->operands[0]->result;
    if (operand->shape.rank == 0)
        operand = fc_stretch(operand, (fc_shape){plan.operand.rank, ones});
    options.axes = plan.axes;
    options.keepdims = plan.keepdims;
    return fc_plain_reduce(reduction, operand, &options);
}

/* The view stops at `x`, which is then held. */
static const fc_expr *view_of_held(const fc_expr *x, const fc_view_request *request,
                                   const fc_placement *placement) {
    if (!FC_HAS_GROUP(ROUTINES))
        return fc_refuse(x->graph, FC_ERROR_LIMIT, "this view would need too many nodes");
    const fc_expr *barrier = fc_view_barrier(x);
    return fc_failed(barrier) ? barrier : fc_push_view(barrier, request, placement);
}

static const fc_expr *viewed(pusher *p, const task *t) {
    if (t->node->shape.rank == 0) return t->node;
    fc_view_passage passage = fc_kinds[t->node->kind].views;
    if (passage == FC_VIEW_ENDS) return viewed_leaf(p, t);
    if (passage == FC_VIEW_PASSES) return viewed_call(p, t);
    if (passage == FC_VIEW_PASSES_KEPT) return viewed_reduction(p, t);
    return view_of_held(t->node, p->request, &t->placement);
}

/* ---- The two loops ---- */

static bool goes_no_further(const fc_expr *node, const void *data) {
    (void)data;
    fc_view_passage passage = fc_kinds[node->kind].views;
    return !node->restyled && (node->shape.rank == 0 || passage == FC_VIEW_ENDS ||
                               passage == FC_VIEW_STOPS || reduces_everything(node));
}

/* Gives each operand its placement. Returns an error node, or NULL. */
static const fc_expr *hand_down(pusher *p, task *t) {
    const fc_expr *node = t->node;
    if (goes_no_further(node, NULL)) return NULL;
    bool reduces = fc_kinds[node->kind].views == FC_VIEW_PASSES_KEPT;
    reduction_plan plan;
    const fc_expr *fault = reduces ? plan_reduction(p, t, &plan) : NULL;
    for (size_t i = fc_whole_operands(node); !fault && i < node->operand_count; i++) {
        fc_placement placement = reduces ? plan.operand : place_operand(t, node->operands[i]);
        t->operands[i] = task_for(p, node->operands[i], &placement);
        if (!t->operands[i]) fault = fc_no_node(NULL);
    }
    return fault;
}

static const fc_expr *push(pusher *p, const fc_expr *x, const fc_placement *placement) {
    static const fc_walk_options options = {
        .stops_at = goes_no_further, .origins = true, .skips_whole = true};
    if (!fc_walk_trees(&p->walk, &p->arena, &x, 1, &options)) return fc_no_node(NULL);
    p->tasks = FC_ARENA_NEW(&p->arena, task *, p->walk.count);
    if (!p->tasks) return fc_no_node(NULL);
    for (uint32_t i = 0; i < p->walk.count; i++) p->tasks[i] = NULL;
    const task *root = task_for(p, x, placement);
    if (!root) return fc_no_node(NULL);

    for (uint32_t i = p->walk.count; i-- > 0;) {
        for (task *t = p->tasks[i]; t; t = t->next) {
            const fc_expr *fault = hand_down(p, t);
            if (fault) return fault;
        }
    }
    for (uint32_t i = 0; i < p->walk.count; i++) {
        for (task *t = p->tasks[i]; t; t = t->next) {
            t->result = viewed(p, t);
            if (fc_failed(t->result)) return t->result;
        }
    }
    return root->result;
}

const fc_expr *fc_push_view(const fc_expr *x, const fc_view_request *request,
                            const fc_placement *placement) {
    char buffer[FC_WALK_BYTES];
    pusher p = {request, fc_arena_over(buffer, sizeof buffer, &x->graph->context->allocator),
                .tasks = NULL};
    const fc_expr *result = push(&p, x, placement);
    fc_arena_free(&p.arena);
    return p.is_tangled ? view_of_held(x, request, placement) : result;
}
