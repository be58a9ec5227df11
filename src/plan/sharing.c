/* The rule for a value that several loops need: is it computed by each, or held?
 *
 * Loops are those of the passes, of the reductions, and of whatever else is held. In `t = t -
 * mean(t)`, repeated, the loop of every mean would compute the first `t` again. So each node, from
 * the top down, collects the loops that need it. One that too many need is held, and is then a
 * single loop to the nodes below it. For an impure node two are too many. */
#include "core/shape.h"
#include "expr/impure.h"
#include "expr/kinds.h"
#include "expr/sweep.h"
#include "plan/draft.h"

enum {
    MOST_LOOPS = FC_ROOMY ? 8 : 1,
    FEWEST_NODES = 16 /* fewer are computed about as fast as their result is read */
};

typedef struct demand {
    const void *loops[MOST_LOOPS];
    uint8_t loop_count; /* one more than fit, if there are more */
    uint8_t nodes;      /* that each loop computes for it, up to FEWEST_NODES */
    bool is_stretched;  /* it is larger than anything in memory that it is made from */
} demand;

static demand *demand_of(const fc_planner *planner, demand *demands, const fc_expr *node) {
    return &demands[fc_walk_position(&planner->nodes, fc_expanded(node))];
}

static void add_loop(demand *d, const void *loop) {
    if (d->loop_count > MOST_LOOPS) return;
    for (int i = 0; i < d->loop_count; i++)
        if (d->loops[i] == loop) return;
    if (d->loop_count < MOST_LOOPS) d->loops[d->loop_count] = loop;
    d->loop_count++;
}

static bool is_in_loop(const fc_expr *node) {
    return !node->number && fc_kinds[node->kind].views == FC_VIEW_PASSES;
}

static void measure(const fc_planner *planner, demand *demands, uint32_t position) {
    const fc_expr *node = planner->nodes.nodes[position];
    demand *own = &demands[position];
    *own =
        (demand){.nodes = 1, .is_stretched = is_in_loop(node) && node->elements > FC_SMALL_RESULT};
    for (size_t i = fc_whole_operands(node); is_in_loop(node) && i < node->operand_count; i++) {
        const demand *below = demand_of(planner, demands, node->operands[i]);
        int nodes = own->nodes + below->nodes;
        own->nodes = (uint8_t)(nodes < FEWEST_NODES ? nodes : FEWEST_NODES);
        if (node->operands[i]->elements == node->elements) own->is_stretched &= below->is_stretched;
    }
}

static bool is_worth_holding(const fc_planner *planner, const fc_expr *node, const demand *d) {
    if (!is_in_loop(node)) return false;
    if (node->facts & FC_TREE_IMPURE) return d->loop_count > 1;
    return FC_ROOMY && !planner->recomputes && d->loop_count > MOST_LOOPS &&
           d->nodes == FEWEST_NODES && !d->is_stretched;
}

static void pass_down(const fc_planner *planner, demand *demands, uint32_t position) {
    const fc_expr *node = planner->nodes.nodes[position];
    const demand *own = &demands[position];
    bool own_loop = !is_in_loop(node) || planner->marks[position].is_shared;
    for (size_t i = 0; !node->number && i < node->operand_count; i++) {
        demand *below = demand_of(planner, demands, node->operands[i]);
        bool streamed = node->kind == FC_EXPR_SWEEP && i >= fc_first_streamed(node->as.sweep.op);
        if (i < fc_whole_operands(node) && !streamed) {
            /* A table is held once, however many look-ups read it. */
            add_loop(below,
                     node->kind == FC_EXPR_LOOKUP ? (const void *)below : &node->operands[i]);
        } else if (own_loop) {
            add_loop(below, node);
        } else if (own->loop_count > MOST_LOOPS) {
            below->loop_count = own->loop_count;
        } else {
            for (int k = 0; k < own->loop_count; k++) add_loop(below, own->loops[k]);
        }
    }
}

/* The assignments of one shape share a pass, which the first of them stands for. */
static void add_passes(const fc_planner *planner, demand *demands) {
    const fc_assignment *assignments = planner->request->assignments;
    for (size_t i = 0; i < planner->request->count; i++) {
        const fc_assignment *first = assignments;
        while (!fc_same_shape(first->destination->shape, assignments[i].destination->shape))
            first++;
        add_loop(demand_of(planner, demands, assignments[i].source), first);
    }
}

bool fc_mark_shared_values(fc_planner *planner) {
    const fc_plan_request *request = planner->request;
    unsigned facts = 0;
    size_t size = 0;
    for (size_t i = 0; i < request->count; i++) {
        facts |= request->assignments[i].source->facts;
        size += request->assignments[i].source->size;
    }
    bool has_many_loops = FC_ROOMY && (facts & FC_TREE_REDUCES || request->count > MOST_LOOPS) &&
                          size > FEWEST_NODES + MOST_LOOPS;
    if (!has_many_loops && !(facts & FC_TREE_IMPURE)) return true;
    if (!fc_mark_of(planner, fc_expanded(request->assignments[0].source))) return false;
    demand *demands = FC_PLANNER_NEW(planner, demand, planner->nodes.count);
    if (!demands) return false;
    for (uint32_t i = 0; i < planner->nodes.count; i++) measure(planner, demands, i);
    add_passes(planner, demands);
    for (uint32_t i = planner->nodes.count; i-- > 0;) {
        planner->marks[i].is_shared =
            is_worth_holding(planner, planner->nodes.nodes[i], &demands[i]);
        planner->shares |= planner->marks[i].is_shared;
        pass_down(planner, demands, i);
    }
    return !(facts & FC_TREE_IMPURE) ||
           fc_planner_ok(planner,
                         fc_check_impure_views(&planner->nodes, planner->arena, planner->error));
}
