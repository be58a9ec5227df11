/* Assignment: who runs the loop. For `y = a + s`, the styles of y and of the tree combine, and the
 * winner may `align` the two, as named axes do by transposing. The loop is then the first of these
 * that does not decline: the winner's `copyto`, that of y's array type, and the fused engine. */
#include "broadcast/check.h"
#include "broadcast/hooks.h"
#include "broadcast/impure.h"
#include "core/context.h"
#include "core/dtype.h"
#include "exec/engine.h"
#include "expr/alias.h"
#include "expr/graph.h"

/* Wrapping styles unwrap one layer a round, so more rounds than this is a cycle. */
enum { MOST_ALIGNMENTS = 64 };

static fc_status run_fused(const fc_assignment *assignments, size_t count, fc_error *error) {
    fc_status status = fc_check_assignments(assignments, count, error);
    return status ? status : fc_engine_assign(assignments, count, error);
}

fc_status fc_default_copyto(const fc_expr *destination, const fc_expr *tree, fc_error *error) {
    return run_fused(&(fc_assignment){destination, tree, FC_CASTING_UNSAFE}, 1, error);
}

fc_status fc_run_loop(fc_style style, const fc_assignment *assignment, fc_error *error) {
    const fc_expr *destination = assignment->destination;
    const fc_array_type *type = fc_leaf_type(destination);
    fc_error report;
    fc_status status = FC_DECLINED;
    if (FC_HOOK(style, copyto)) {
        status = style.type->copyto(style, destination, assignment->source, fc_blank(&report));
        status = fc_hook_outcome(status, &report, "copyto", style.type->name, error);
    }
    if (status == FC_DECLINED && type && type->copyto) {
        status = type->copyto(destination, assignment->source, fc_blank(&report));
        status = fc_hook_outcome(status, &report, "copyto", type->name, error);
    }
    return status == FC_DECLINED ? run_fused(assignment, 1, error) : status;
}

static fc_status find_winner(const fc_assignment *assignment, fc_style *winner, fc_error *error) {
    fc_status status = fc_check_nodes(assignment, error);
    if (status != FC_OK) return status;
    const fc_expr *source = assignment->source;
    *winner = source->style;
    status = fc_style_join(source->graph, assignment->destination->style, *winner, winner, error);
    return status == FC_DECLINED ? FC_OK : status;
}

fc_status fc_align_assignment(fc_assignment *assignment, fc_style *winner, fc_error *error) {
    fc_style asked = {0};
    for (int round = 0; round < MOST_ALIGNMENTS; round++) {
        fc_status status = find_winner(assignment, winner, error);
        if (status != FC_OK) return status;
        if (!FC_HOOK(*winner, align) || fc_same_style(*winner, asked)) return FC_OK;

        asked = *winner;
        fc_error report;
        fc_assignment aligned = *assignment;
        status = asked.type->align(asked, &aligned, fc_blank(&report));
        if (status == FC_DECLINED) return FC_OK;
        if (status) return fc_hook_outcome(status, &report, "align", asked.type->name, error);
        *assignment = aligned;
    }
    return fc_fail(error, FC_ERROR_STYLE, "`align` of %s never settles", asked.type->name);
}

const fc_expr *fc_held_copy(const fc_expr *x, size_t *held) {
    if (fc_failed(x)) return x;
    size_t cap = x->graph->context->memory_cap;
    size_t item_size = fc_item_size(x->dtype);
    if (cap != SIZE_MAX && (size_t)x->elements > (cap - *held) / item_size)
        return fc_refuse(x->graph, FC_ERROR_MEMORY,
                         "holding an operand for a style's loop would pass the memory cap of %zu "
                         "bytes",
                         cap);
    *held += (size_t)x->elements * item_size;
    fc_error error;
    fc_array *values = fc_materialize(x, &error);
    const fc_expr *leaf = values ? fc_operand(x->graph, values) : fc_error_node(x->graph, &error);
    fc_array_release(values);
    return leaf;
}

typedef struct written {
    const fc_assignment *assignments;
    size_t count;
} written;

static fc_status decline_if_written(const fc_expr *node, void *data) {
    const written *earlier = data;
    for (size_t i = 0; node->kind == FC_EXPR_ARRAY && i < earlier->count; i++)
        if (fc_leaves_may_overlap(node, earlier->assignments[i].destination)) return FC_DECLINED;
    return FC_OK;
}

/* Loops of styles run one after another, so a source that reads an earlier destination is
 * computed before any of them. */
static fc_status compute_hazards(fc_assignment *assignments, size_t count, fc_error *error) {
    size_t held = 0;
    for (size_t i = 1; i < count; i++) {
        const fc_expr *source = assignments[i].source;
        fc_status status =
            fc_expr_walk(source, decline_if_written, &(written){assignments, i}, error);
        if (status == FC_OK) continue;
        if (status != FC_DECLINED) return status;
        assignments[i].source = fc_held_copy(source, &held);
        status = fc_expr_status(assignments[i].source, error);
        if (status != FC_OK) return status;
    }
    return FC_OK;
}

static fc_status compute_shared_impure(fc_assignment *assignments, size_t count, fc_arena *arena,
                                       fc_error *error) {
    const fc_expr **sources = FC_ARENA_NEW(arena, const fc_expr *, count);
    if (!sources) return fc_out_of_memory(error);
    for (size_t i = 0; i < count; i++) sources[i] = assignments[i].source;
    fc_status status = fc_compute_shared_impure(sources, count, error);
    for (size_t i = 0; i < count; i++) assignments[i].source = sources[i];
    return status;
}

static fc_status align_and_run(fc_assignment *assignments, fc_style *winners, size_t count,
                               fc_arena *arena, fc_error *error) {
    bool own_loops = false;
    for (size_t i = 0; i < count; i++) {
        fc_status status = fc_align_assignment(&assignments[i], &winners[i], error);
        if (status != FC_OK) return status;
        own_loops |= fc_has_own_loop(winners[i], assignments[i].destination);
    }
    if (!own_loops) return run_fused(assignments, count, error);

    fc_status status = fc_check_styled_assignments(assignments, count, error);
    for (size_t i = 0; i < count && !status; i++)
        if (!fc_has_own_loop(winners[i], assignments[i].destination))
            status = fc_check_assignments(&assignments[i], 1, error);
    if (status == FC_OK) status = compute_shared_impure(assignments, count, arena, error);
    if (status == FC_OK) status = compute_hazards(assignments, count, error);
    for (size_t i = 0; i < count && !status; i++)
        status = fc_run_loop(winners[i], &assignments[i], error);
    return status;
}

static fc_status assign_styled(const fc_assignment *given, size_t count, fc_error *error) {
    fc_graph *graph = given[0].source->graph;
    const fc_graph mark = *graph;
    char buffer[FC_CONFIG_PLAN_BYTES / 64];
    fc_arena arena = fc_arena_over(buffer, sizeof buffer, &graph->context->allocator);
    fc_assignment *assignments = FC_ARENA_NEW(&arena, fc_assignment, count);
    fc_style *winners = FC_ARENA_NEW(&arena, fc_style, count);
    for (size_t i = 0; assignments && i < count; i++) assignments[i] = given[i];
    fc_status status = assignments && winners
                           ? align_and_run(assignments, winners, count, &arena, error)
                           : fc_out_of_memory(error);
    fc_arena_free(&arena);
    fc_graph_rewind(graph, &mark);
    return status;
}

static bool is_styled(const fc_assignment *assignment) {
    const fc_expr *destination = assignment->destination;
    return assignment->source->style.type || destination->style.type || fc_leaf_type(destination);
}

fc_status fc_assign_all(const fc_assignment *assignments, size_t count, fc_error *error) {
    if (count == 0) return FC_OK;
    if (!assignments) return fc_fail(error, FC_ERROR_VALUE, "the assignments are NULL");
    bool styled = false;
    for (size_t i = 0; i < count; i++) {
        fc_status status = fc_check_nodes(&assignments[i], error);
        if (status != FC_OK) return status;
        styled |= is_styled(&assignments[i]);
    }
    return styled ? assign_styled(assignments, count, error) : run_fused(assignments, count, error);
}

/* Not by way of fc_assign_all, so that firmware links none of what orders several loops. */
fc_status fc_assign(const fc_expr *destination, const fc_expr *source, fc_error *error) {
    fc_assignment assignment = {destination, source, FC_CASTING_SAME_KIND};
    fc_status status = fc_check_nodes(&assignment, error);
    if (status != FC_OK) return status;
    if (!is_styled(&assignment)) return run_fused(&assignment, 1, error);

    const fc_graph mark = *source->graph;
    fc_style winner;
    status = fc_align_assignment(&assignment, &winner, error);
    if (status == FC_OK) status = fc_check_styled_assignments(&assignment, 1, error);
    if (status == FC_OK && fc_has_own_loop(winner, assignment.destination))
        status = fc_settle_impure(&assignment.source, 1, error);
    if (status == FC_OK) status = fc_run_loop(winner, &assignment, error);
    fc_graph_rewind(source->graph, &mark);
    return status;
}
