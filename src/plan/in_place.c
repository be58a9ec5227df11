/* Joins and sweeps that are built in the destination, and so take no memory:
 *
 *   cumsum(x)                      is the whole result
 *   x[i] = v                       starts as what is there
 *   c = cumsum(x); c / c[-1]       is then divided in place, once c[-1] has been set aside
 */
#include "core/dtype.h"
#include "core/layout.h"
#include "core/shape.h"
#include "expr/kinds.h"
#include "expr/lookup.h"
#include "plan/draft.h"

static bool is_in_c_order(const fc_view *view, size_t item_size) {
    ptrdiff_t strides[FC_CONFIG_RANK];
    fc_dense_strides(view->shape, item_size, strides);
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (view->shape.lengths[axis] > 1 && view->strides[axis] != strides[axis]) return false;
    return true;
}

/* The node whose elements, in C order, are those of `source`, if it would be held. Else NULL. */
static const fc_expr *held_behind(const fc_expr *source) {
    if (fc_kinds[source->kind].views == FC_VIEW_STOPS) return source;
    if (source->kind != FC_EXPR_LOOKUP || source->as.lookup.op != FC_TAKE_FLAT) return NULL;
    const fc_expr *table = fc_expanded(source->operands[0]), *index = source->operands[1];
    bool is_reshape = fc_is_positions(index) && !index->as.array.offset &&
                      index->elements == table->elements && is_in_c_order(&index->as.array.view, 1);
    return is_reshape && table->kind != FC_EXPR_REDUCTION ? table : NULL;
}

/* Whether `x[i] = v` can skip its copy of `x`. What else reads `x` is then set aside first, which
 * must take less memory than that copy. */
static bool can_update(fc_draft *draft, const fc_frame *frame, const fc_expr *node,
                       const fc_value *destination) {
    if (node->kind != FC_EXPR_SWEEP || node->as.sweep.op != FC_SWEEP_SCATTER ||
        node->facts & FC_TREE_IMPURE)
        return false;
    const fc_expr *start = fc_expanded(node->operands[0]);
    if (start->kind != FC_EXPR_ARRAY || start->number || !fc_same_shape(start->shape, draft->space))
        return false;
    const fc_value *memory = fc_lower_leaf(draft, frame, start);
    size_t aside = 0;
    for (int i = 1; i <= 2; i++) {
        const fc_expr *operand = fc_expanded(node->operands[i]);
        if (fc_mark_of(draft->planner, operand)->reads_destination)
            aside += (size_t)operand->elements * fc_item_size(operand->dtype);
    }
    return memory && fc_values_equal(memory, destination) &&
           aside < (size_t)node->elements * fc_item_size(node->dtype);
}

static bool set_aside_readers(fc_planner *planner, const fc_expr *scatter) {
    for (int i = 1; i <= 2; i++) {
        const fc_expr *operand = fc_expanded(scatter->operands[i]);
        if (fc_mark_of(planner, operand)->reads_destination &&
            !fc_hold_whole(planner, operand, FC_HOLD_OVERLAP))
            return false;
    }
    return true;
}

/* ---- Under element-wise calls ---- */

/* One that `x` reads element by element, and that could lie where `leaf` does. Else NULL. */
static const fc_expr *held_under(const fc_expr *x, const fc_expr *leaf, int *visits) {
    x = fc_expanded(x);
    if (--*visits < 0 || !(x->facts & FC_TREE_REDUCES) || !fc_same_shape(x->shape, leaf->shape))
        return NULL;
    const fc_expr *found = x->dtype == leaf->dtype ? held_behind(x) : NULL;
    for (size_t i = 0; x->kind == FC_EXPR_CALL && !found && i < x->operand_count; i++)
        found = held_under(x->operands[i], leaf, visits);
    return found;
}

enum { READS_IT = 1, IN_LAST_PASS = 2 };

static uint32_t operand_at(const fc_planner *planner, const fc_expr *node, size_t i) {
    return fc_walk_position(&planner->nodes, fc_expanded(node->operands[i]));
}

/* Whether the last pass would read `built` through `x`, at other places than it writes. */
static bool reads_elsewhere(const fc_expr *x, const fc_expr *built, fc_shape shape) {
    return x->kind != FC_EXPR_CALL && fc_kinds[x->kind].views != FC_VIEW_STOPS &&
           !(held_behind(x) == built && fc_same_shape(x->shape, shape));
}

/* Has earlier passes compute all that reads `built` at other places. `*is_safe` stays false, and
 * nothing is changed, if that would take much memory. */
static bool make_safe(fc_planner *planner, const fc_expr *source, const fc_expr *built,
                      bool *is_safe) {
    enum { SMALL_SHARE = 4 };
    const fc_expr *const *nodes = planner->nodes.nodes;
    uint32_t count = planner->nodes.count;
    uint8_t *roles = FC_PLANNER_NEW(planner, uint8_t, count);
    if (!roles) return false;
    for (uint32_t i = 0; i < count; i++) {
        roles[i] = nodes[i] == built ? READS_IT : 0;
        for (size_t k = 0; !nodes[i]->number && k < nodes[i]->operand_count; k++)
            roles[i] |= roles[operand_at(planner, nodes[i], k)];
    }
    roles[fc_walk_position(&planner->nodes, source)] |= IN_LAST_PASS;
    ptrdiff_t room = built->elements / SMALL_SHARE;
    for (uint32_t i = count; i-- > 0;) {
        if (roles[i] != (READS_IT | IN_LAST_PASS)) continue;
        if (reads_elsewhere(nodes[i], built, source->shape) && (room -= nodes[i]->elements) < 0)
            return true;
        for (size_t k = 0; nodes[i]->kind == FC_EXPR_CALL && k < nodes[i]->operand_count; k++)
            roles[operand_at(planner, nodes[i], k)] |= IN_LAST_PASS;
    }
    for (uint32_t i = 0; i < count; i++) {
        planner->marks[i].reads_destination |= roles[i] & READS_IT;
        /* A reduction that reads the destination is held in any case. */
        if (roles[i] != (READS_IT | IN_LAST_PASS) || nodes[i]->kind != FC_EXPR_LOOKUP ||
            !reads_elsewhere(nodes[i], built, source->shape))
            continue;
        planner->shares = planner->marks[i].is_shared = true;
        if (!fc_hold_node(planner, nodes[i], FC_HOLD_OVERLAP)) return false;
    }
    return *is_safe = true;
}

bool fc_hold_in_destination(fc_planner *planner, const fc_assignment *assignment, bool *done) {
    const fc_expr *leaf = assignment->destination, *source = fc_expanded(assignment->source);
    bool is_whole = source->kind != FC_EXPR_CALL;
    int visits = source->facts & FC_TREE_IMPURE ? 0 : 64;
    const fc_expr *node = is_whole ? held_behind(source) : held_under(source, leaf, &visits);
    if (!node || node->dtype != leaf->dtype || !node->elements ||
        node->elements != leaf->elements || leaf->as.array.indirect ||
        !is_in_c_order(&leaf->as.array.view, fc_item_size(leaf->dtype)))
        return true;
    fc_mark *mark = fc_mark_of(planner, node);
    fc_draft *draft = mark ? fc_draft_new(planner, leaf->shape) : NULL;
    fc_frame frame;
    fc_frame_whole(&frame, leaf->shape.rank);
    const fc_value *memory = draft ? fc_lower_leaf(draft, &frame, leaf) : NULL;
    if (!memory) return false;
    if (memory->swapped || memory->misaligned) return true;
    bool updates = fc_mark_of(planner, source)->reads_destination;
    bool is_safe = is_whole && (!updates || can_update(draft, &frame, node, memory));
    if (!is_whole && !updates && !make_safe(planner, source, node, &is_safe)) return false;
    if (!is_safe) return planner->status == FC_OK;
    fc_hold *hold = fc_hold_new(planner, node, mark, updates ? FC_HOLD_UPDATE : FC_HOLD_RESULT);
    if (!hold || (updates && !set_aside_readers(planner, node))) return false;
    hold->origin = memory->place.origin;
    hold->offset = memory->place.offset;
    *done = is_whole;
    return true;
}
