/* Results that one pass leaves in memory for later ones. */
#include "core/dtype.h"
#include "core/shape.h"
#include "plan/draft.h"
#include "plan/order.h"

static bool is_weak(const fc_expr *node, const void *data) {
    (void)data;
    return node->number != NULL;
}

static bool reads_destination(const fc_planner *planner, const fc_expr *node) {
    const fc_plan_request *request = planner->request;
    if (node->number) return false;
    for (size_t i = 0; node->kind == FC_EXPR_ARRAY && i < request->count; i++) {
        if (fc_request_overlap(request, node, request->assignments[i].destination)) return true;
    }
    for (size_t i = 0; i < node->operand_count; i++) {
        uint32_t position = fc_walk_position(&planner->nodes, fc_expanded(node->operands[i]));
        if (planner->marks[position].reads_destination) return true;
    }
    return false;
}

static bool reduce_alike(const fc_reduction_node *a, const fc_reduction_node *b) {
    return a->reduction == b->reduction && a->axes == b->axes && a->computes_in == b->computes_in;
}

static const fc_expr *first_equal(const fc_planner *planner, const fc_expr *node) {
    uint32_t operand = fc_walk_position(&planner->nodes, fc_expanded(node->operands[0]));
    const fc_expr **known = planner->marks[operand].reduced_by;
    for (int i = 0; i < 2 && !(node->facts & FC_TREE_IMPURE); i++) {
        if (!known[i]) known[i] = node;
        if (reduce_alike(&known[i]->as.reduction, &node->as.reduction)) return known[i];
    }
    return node;
}

static bool make_marks(fc_planner *planner) {
    static const fc_walk_options options = {.expand = true, .stops_at = is_weak};
    const fc_plan_request *request = planner->request;
    const fc_expr **sources = FC_PLANNER_NEW(planner, const fc_expr *, request->count);
    if (!sources) return false;
    for (size_t i = 0; i < request->count; i++) sources[i] = request->assignments[i].source;
    if (!fc_walk_trees(&planner->nodes, planner->arena, sources, request->count, &options)) {
        return fc_planner_out_of_memory(planner);
    }
    planner->marks = FC_PLANNER_NEW(planner, fc_mark, planner->nodes.count);
    if (!planner->marks) return false;
    for (uint32_t i = 0; i < planner->nodes.count; i++) {
        const fc_expr *node = planner->nodes.nodes[i];
        fc_mark *mark = &planner->marks[i];
        *mark = (fc_mark){0};
        if (!FC_HAS_GROUP(REDUCTIONS)) continue;
        mark->reads_destination = reads_destination(planner, node);
        if (node->kind == FC_EXPR_REDUCTION) mark->first_equal = first_equal(planner, node);
    }
    return true;
}

fc_mark *fc_mark_of(fc_planner *planner, const fc_expr *node) {
    if (!planner->marks && !make_marks(planner)) return NULL;
    return &planner->marks[fc_walk_position(&planner->nodes, node)];
}

bool fc_hold_bytes(fc_planner *planner, size_t count, size_t size, size_t *offset) {
    size_t *total = &planner->plan->held_bytes;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4 ||
        *total > SIZE_MAX / 4) {
        return fc_planner_out_of_memory(planner);
    }
    *offset = *total;
    *total += fc_round_up(bytes, FC_SLOT_ALIGNMENT);
    return true;
}

fc_hold *fc_hold_node(fc_planner *planner, const fc_expr *node, fc_hold_reason reason) {
    fc_mark *mark = fc_mark_of(planner, node);
    if (!mark || mark->hold) return mark ? mark->hold : NULL;
    int rank = node->shape.rank;
    fc_hold *hold = fc_planner_take(planner, sizeof *hold + 2 * (size_t)rank * sizeof(ptrdiff_t));
    if (!hold) return NULL;
    *hold = (fc_hold){.node = node, .reason = reason, .lengths = (ptrdiff_t *)(hold + 1)};
    hold->strides = hold->lengths + rank;

    ptrdiff_t guide[FC_CONFIG_RANK] = {0};
    if (!(node->facts & FC_TREE_IMPURE)) fc_guess_strides(node, guide);
    size_t elements = 1;
    for (int i = 0; i < rank; i++) {
        bool stretched = node->kind == FC_EXPR_ARRAY && guide[i] == 0;
        hold->lengths[i] = stretched ? 1 : node->shape.lengths[i];
        elements *= (size_t)hold->lengths[i];
    }
    size_t item_size = fc_item_size(node->dtype);
    if (!fc_hold_bytes(planner, elements, item_size, &hold->offset)) return NULL;
    fc_strides_like(guide, (fc_shape){rank, hold->lengths}, item_size, hold->strides);
    hold->bytes = elements * item_size;
    if (reason != FC_HOLD_SCRATCH) planner->plan->capped_bytes += hold->bytes;
    mark->hold = hold;
    return hold;
}

static bool need_in(fc_planner *planner, const fc_expr *node, const void *nest) {
    node = fc_expanded(node);
    /* An impure reduction is held in any case. */
    if (!(node->facts & FC_TREE_IMPURE) || node->kind == FC_EXPR_REDUCTION) return true;
    fc_mark *mark = fc_mark_of(planner, node);
    if (!mark) return false;
    if (!mark->computed_by) mark->computed_by = nest;
    return mark->computed_by == nest || fc_hold_node(planner, node, FC_HOLD_IMPURE);
}

static bool calls_impure(const fc_expr *node) {
    return node->kind == FC_EXPR_CALL && node->as.call.function && node->as.call.function->impure;
}

/* A view makes the call anew over views of its operands, so two views would not agree. */
static bool check_views(fc_planner *planner) {
    const fc_call_node **seen = FC_PLANNER_NEW(planner, const fc_call_node *, planner->nodes.count);
    size_t count = 0;
    uint32_t newest = 0;
    for (uint32_t i = 0; seen && i < planner->nodes.count; i++) {
        if (!calls_impure(planner->nodes.nodes[i])) continue;
        const fc_call_node *call = &planner->nodes.nodes[i]->as.call;
        for (size_t j = 0; call->first_id <= newest && j < count; j++) {
            if (seen[j]->first_id != call->first_id) continue;
            return fc_planner_ok(planner,
                                 fc_fail(planner->error, FC_ERROR_VALUE,
                                         "a call of an impure function is read through two views: "
                                         "materialize it first"));
        }
        if (call->first_id > newest) newest = call->first_id;
        seen[count++] = call;
    }
    return seen != NULL;
}

/* A nest is named by the first assignment of its shape, or by the node that it reduces or holds. */
bool fc_hold_shared_impure(fc_planner *planner) {
    const fc_assignment *assignments = planner->request->assignments;
    for (size_t i = 0; i < planner->request->count; i++) {
        const fc_expr *source = fc_expanded(assignments[i].source);
        if (!(source->facts & FC_TREE_IMPURE)) continue;
        const fc_assignment *first = assignments;
        while (!fc_same_shape(first->destination->shape, assignments[i].destination->shape))
            first++;
        if (!fc_mark_of(planner, source) || !need_in(planner, source, first)) return false;
    }
    for (uint32_t i = planner->nodes.count; i-- > 0;) {
        const fc_expr *node = planner->nodes.nodes[i];
        const fc_mark *mark = &planner->marks[i];
        const void *nest = mark->hold || node->kind == FC_EXPR_REDUCTION ? node : mark->computed_by;
        for (size_t j = 0; node->facts & FC_TREE_IMPURE && j < node->operand_count; j++)
            if (!need_in(planner, node->operands[j], nest)) return false;
    }
    return !planner->marks || check_views(planner);
}
