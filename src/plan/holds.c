/* Results that one pass leaves in memory for later ones. */
#include "core/context.h"
#include "core/dtype.h"
#include "core/layout.h"
#include "core/shape.h"
#include "expr/alias.h"
#include "expr/kinds.h"
#include "expr/lookup.h"
#include "plan/draft.h"
#include "plan/order.h"

static bool is_weak(const fc_expr *node, const void *data) {
    (void)data;
    return node->number != NULL;
}

static bool reads_destination(const fc_planner *planner, const fc_destinations *destinations,
                              const fc_expr *node) {
    const fc_plan_request *request = planner->request;
    if (node->number) return false;
    if (FC_ROOMY && node->kind == FC_EXPR_ARRAY && !request->arguments)
        return fc_find_overlap(destinations, node, request->count, &(size_t){0});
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
    if (FC_HAS_GROUP(ROUTINES) && a->skips_nan != b->skips_nan) return false;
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

/* Holds are filled in the order of the list of nodes. In `t + s`, where `s` has read an element of
 * each `t` of a long chain, the whole chain would come first and be held at once. So a node that is
 * much smaller than the largest moves up, to right after the last of its operands. */
static bool move_small_nodes_up(fc_planner *planner) {
    enum { FEWEST_NODES = 256, SMALL_SHARE = 16 };
    fc_walk *walk = &planner->nodes;
    unsigned facts = 0;
    ptrdiff_t largest = 0;
    for (uint32_t i = 0; walk->count >= FEWEST_NODES && i < walk->count; i++) {
        facts |= walk->nodes[i]->facts;
        if (walk->nodes[i]->elements > largest) largest = walk->nodes[i]->elements;
    }
    if (!(facts & FC_TREE_REDUCES) || facts & FC_TREE_IMPURE) return true;
    uint32_t *keys = FC_PLANNER_NEW(planner, uint32_t, walk->count);
    if (!keys) return false;
    for (uint32_t i = 0; i < walk->count; i++) {
        const fc_expr *node = walk->nodes[i];
        bool stays = node->elements > largest / SMALL_SHARE && node->operand_count;
        keys[i] = stays ? i : 0;
        for (size_t k = 0; !node->number && k < node->operand_count; k++) {
            uint32_t below = keys[fc_walk_position(walk, fc_expanded(node->operands[k]))];
            if (below > keys[i]) keys[i] = below;
        }
    }
    return fc_sort_walk(walk, keys, planner->arena) || fc_planner_out_of_memory(planner);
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
    if (FC_ROOMY && !move_small_nodes_up(planner)) return false;
    planner->marks = FC_PLANNER_NEW(planner, fc_mark, planner->nodes.count);
    if (!planner->marks) return false;
    fc_destinations destinations =
        fc_sort_destinations(request->assignments, request->count, planner->arena);
    for (uint32_t i = 0; i < planner->nodes.count; i++) {
        const fc_expr *node = planner->nodes.nodes[i];
        fc_mark *mark = &planner->marks[i];
        *mark = (fc_mark){0};
        if (!FC_HAS_GROUP(REDUCTIONS)) continue;
        mark->reads_destination = reads_destination(planner, &destinations, node);
        if (node->kind == FC_EXPR_REDUCTION) mark->first_equal = first_equal(planner, node);
        if (!FC_HAS_GROUP(ROUTINES)) continue;
        mark->in_c_order = fc_kinds[node->kind].views == FC_VIEW_STOPS;
        if (node->kind == FC_EXPR_LOOKUP && node->as.lookup.op != FC_TAKE)
            fc_mark_of(planner, fc_expanded(node->operands[0]))->in_c_order = true;
    }
    return true;
}

fc_mark *fc_mark_of(fc_planner *planner, const fc_expr *node) {
    if (!planner->marks && !make_marks(planner)) return NULL;
    return &planner->marks[fc_walk_position(&planner->nodes, node)];
}

/* ---- Held memory ---- */

typedef struct fc_gap {
    struct fc_gap *next;
    size_t start, end;
} fc_gap;

enum { GAPS_SEARCHED = 16 }; /* keeps planning linear */

bool fc_hold_bytes(fc_planner *planner, size_t count, size_t size, size_t *offset) {
    size_t *total = &planner->plan->held_bytes;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4 ||
        *total > SIZE_MAX / 4) {
        return fc_planner_out_of_memory(planner);
    }
    bytes = fc_round_up(bytes, FC_SLOT_ALIGNMENT);
    *offset = *total;
    /* What is small never takes a gap: it may stay for good, and would split it. */
    fc_gap **link = &planner->gaps;
    for (int i = 0; FC_ROOMY && bytes > FC_SMALL_RESULT && *link && i < GAPS_SEARCHED;
         i++, link = &(*link)->next) {
        fc_gap *gap = *link;
        if (gap->end - gap->start < bytes && gap->end != *total) continue;
        *offset = gap->start;
        gap->start += bytes;
        if (gap->start >= gap->end) *link = gap->next;
        break;
    }
    if (*offset + bytes > *total) *total = *offset + bytes;
    return true;
}

bool fc_release_hold(fc_planner *planner, const fc_hold *hold) {
    if (!FC_ROOMY || hold->origin != FC_ORIGIN_HELD || hold->bytes <= FC_SMALL_RESULT) return true;
    size_t start = hold->offset, end = start + fc_round_up(hold->bytes, FC_SLOT_ALIGNMENT);
    fc_gap **link = &planner->gaps;
    for (int i = 0; *link && (*link)->end < start; link = &(*link)->next)
        if (++i == GAPS_SEARCHED) return true;
    for (; *link && (*link)->start <= end; *link = (*link)->next) {
        if ((*link)->start < start) start = (*link)->start;
        if ((*link)->end > end) end = (*link)->end;
    }
    fc_gap *gap = FC_PLANNER_NEW(planner, fc_gap, 1);
    if (!gap) return false;
    *gap = (fc_gap){*link, start, end};
    *link = gap;
    return true;
}

/* ---- Holds ---- */

fc_hold *fc_hold_new(fc_planner *planner, const fc_expr *node, fc_mark *mark,
                     fc_hold_reason reason) {
    int rank = node->shape.rank;
    fc_hold *hold = fc_planner_take(planner, sizeof *hold + 2 * (size_t)rank * sizeof(ptrdiff_t));
    if (!hold) return NULL;
    *hold = (fc_hold){node, reason, FC_ORIGIN_HELD, .lengths = (ptrdiff_t *)(hold + 1)};
    hold->strides = hold->lengths + rank;

    ptrdiff_t guide[FC_CONFIG_RANK] = {0};
    if (!(node->facts & FC_TREE_IMPURE) && !mark->in_c_order) fc_guess_strides(node, guide);
    hold->bytes = fc_item_size(node->dtype);
    for (int i = 0; i < rank; i++) {
        bool stretched = node->kind == FC_EXPR_ARRAY && guide[i] == 0 && !mark->in_c_order;
        hold->lengths[i] = stretched ? 1 : node->shape.lengths[i];
        hold->bytes *= (size_t)hold->lengths[i];
    }
    fc_strides_like(guide, (fc_shape){rank, hold->lengths}, fc_item_size(node->dtype),
                    hold->strides);
    return mark->hold = hold;
}

fc_hold *fc_hold_node(fc_planner *planner, const fc_expr *node, fc_hold_reason reason) {
    fc_mark *mark = fc_mark_of(planner, node);
    if (!mark || mark->hold) return mark ? mark->hold : NULL;
    fc_hold *hold = fc_hold_new(planner, node, mark, reason);
    size_t before = planner->plan->held_bytes;
    if (!hold || !fc_hold_bytes(planner, 1, hold->bytes, &hold->offset)) return NULL;
    size_t added = planner->plan->held_bytes - before;
    if (reason != FC_HOLD_SCRATCH)
        planner->plan->capped_bytes += added < hold->bytes ? added : hold->bytes;
    return hold;
}

bool fc_is_within_element_cap(fc_planner *planner, const fc_expr *node, const char *operation) {
    size_t cap = planner->plan->context->element_cap;
    if ((size_t)node->elements <= cap || planner->request->explaining) return true;
    return fc_planner_ok(planner, fc_fail(planner->error, FC_ERROR_LIMIT,
                                          "the operand of %s has %td elements, and the cap is %zu",
                                          operation, node->elements, cap));
}

fc_hold *fc_hold_whole(fc_planner *planner, const fc_expr *node, fc_hold_reason reason) {
    const fc_expr *visited = node->kind == FC_EXPR_REDUCTION ? node->operands[0] : node;
    if (!fc_is_within_element_cap(planner, node, "a step that holds it") ||
        !fc_is_within_element_cap(planner, visited, "a reduction"))
        return NULL;
    return fc_hold_node(planner, node,
                        fc_kinds[node->kind].views == FC_VIEW_STOPS ? FC_HOLD_BUILT : reason);
}
