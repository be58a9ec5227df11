#include "formula/passes.h"

#include "broadcast/check.h"
#include "broadcast/hooks.h"
#include "core/context.h"
#include "exec/engine.h"
#include "plan/plan.h"
#include "platform/platform.h"

static bool is_styled(const fc_assignment *assignments, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const fc_expr *destination = assignments[i].destination;
        if (assignments[i].source->style.type || destination->style.type ||
            fc_leaf_type(destination) ||
            (FC_ROOMY && assignments[i].source->facts & FC_TREE_OWN_ENGINE))
            return true;
    }
    return false;
}

fc_status fc_check_in_style(const fc_assignment *assignments, size_t count, fc_error *error) {
    fc_status status = FC_OK;
    for (size_t i = 0; i < count && !status; i++) status = fc_check_nodes(&assignments[i], error);
    if (status != FC_OK) return status;
    if (!is_styled(assignments, count)) return fc_check_assignments(assignments, count, error);

    fc_graph *graph = assignments->source->graph;
    const fc_graph mark = *graph;
    fc_assignment *aligned = FC_ARENA_NEW(&graph->arena, fc_assignment, count);
    if (!aligned) return fc_out_of_memory(error);
    for (size_t i = 0; i < count && !status; i++) {
        fc_style winner;
        aligned[i] = assignments[i];
        status = fc_align_assignment(&aligned[i], &winner, error);
        if (status == FC_OK && !fc_has_own_loop(winner, aligned[i].destination))
            status = fc_check_assignments(&aligned[i], 1, error);
    }
    if (status == FC_OK) status = fc_check_styled_assignments(aligned, count, error);
    fc_graph_rewind(graph, &mark);
    return status;
}

static fc_status plan_pass(fc_engine_plan *plan, const fc_pass *pass, bool runs, fc_arena *arena,
                           fc_error *error) {
    fc_plan_request request = {pass->assignments, pass->count, .uncompiled = !runs};
    return fc_plan_to_run(plan, &request, arena, error);
}

/* One plan for all the passes finds its memory before the first of them writes. Each pass holds
 * what it needs in the same place, for those before it are over. */
static fc_status run_as_one_plan(const fc_pass *passes, size_t count, fc_arena *arena,
                                 fc_error *error) {
    fc_engine_plan whole;
    fc_status status = plan_pass(&whole, passes, true, arena, error);
    fc_engine_pass **end = &whole.passes;
    for (size_t i = 1; i < count && !status; i++) {
        fc_engine_plan part;
        status = plan_pass(&part, &passes[i], true, arena, error);
        while (*end) end = &(*end)->next;
        *end = part.passes;
        fc_plan_take_loops(&whole, &part);
        if (part.held_bytes > whole.held_bytes) whole.held_bytes = part.held_bytes;
        if (part.scratch_bytes > whole.scratch_bytes) whole.scratch_bytes = part.scratch_bytes;
        whole.work += part.work;
        whole.nodes += part.nodes;
        if (status == FC_OK) status = fc_check_plan_size(&whole, error);
    }
    whole.sole_call = NULL;
    if (FC_ROOMY && status == FC_OK) status = fc_check_work(&whole, error);
    if (status == FC_OK) status = fc_engine_run(&whole, NULL, NULL, error);
    fc_plan_release(&whole);
    return status;
}

__attribute__((noinline)) static fc_status plan_ahead(const fc_pass *passes, size_t count,
                                                      bool runs, fc_error *error) {
    FC_STACK_BUFFER(buffer, FC_CONFIG_PLAN_BYTES);
    const fc_context *context = passes->assignments->source->graph->context;
    fc_arena arena = fc_arena_over(buffer, sizeof buffer, &context->allocator);
    fc_engine_plan unused;
    fc_status status = runs ? run_as_one_plan(passes, count, &arena, error)
                            : plan_pass(&unused, passes, false, &arena, error);
    fc_arena_free(&arena);
    return status;
}

fc_status fc_run_passes(const fc_pass *passes, size_t count, fc_error *error) {
    bool fused = count > 1;
    for (size_t i = 0; i < count && fused; i++)
        fused = !is_styled(passes[i].assignments, passes[i].count);
    if (fused) return plan_ahead(passes, count, true, error);

    /* The first pass checks itself before it writes. A style's own loop cannot be asked ahead. */
    fc_status status = FC_OK;
    for (size_t i = 1; i < count && !status; i++)
        if (!is_styled(passes[i].assignments, passes[i].count))
            status = plan_ahead(&passes[i], 1, false, error);
    for (size_t i = 0; i < count && !status; i++)
        status = fc_assign_all(passes[i].assignments, passes[i].count, error);
    return status;
}
