/* A lazy temporary is computed again by each pass and each reduction that reads it, so a short text
 * can ask for the square of its length in operations. Under an element cap, each time counts. */
#include "core/context.h"
#include "core/shape.h"
#include "expr/walk.h"
#include "formula/binder.h"

typedef struct workload {
    const fc_allocator *allocator;
    size_t nodes;
} workload;

static bool is_reduction(const fc_expr *node, const void *data) {
    (void)data;
    return node->kind == FC_EXPR_REDUCTION;
}

/* Counts one loop, which reads the reductions in it as operands. False when out of memory. */
static bool count_loop(workload *w, const fc_expr *const *roots, size_t count) {
    fc_arena arena = {.allocator = w->allocator};
    fc_walk walk;
    bool ok =
        fc_walk_trees(&walk, &arena, roots, count, &(fc_walk_options){.stops_at = is_reduction});
    if (ok) w->nodes += walk.count;
    fc_arena_free(&arena);
    return ok;
}

static bool count_trees(workload *w, const fc_expr *const *roots, size_t count) {
    fc_arena arena = {.allocator = w->allocator};
    fc_walk walk;
    bool ok = count_loop(w, roots, count) &&
              fc_walk_trees(&walk, &arena, roots, count, &(fc_walk_options){0});
    for (uint32_t i = 0; ok && i < walk.count && w->nodes <= FC_MAX_NODES; i++)
        if (is_reduction(walk.nodes[i], NULL)) ok = count_loop(w, walk.nodes[i]->operands, 1);
    fc_arena_free(&arena);
    return ok;
}

static bool count_pass(workload *w, const fc_pass *pass) {
    fc_arena arena = {.allocator = w->allocator};
    const fc_expr **sources = FC_ARENA_NEW(&arena, const fc_expr *, pass->count);
    for (size_t i = 0; sources && i < pass->count; i++) sources[i] = pass->assignments[i].source;
    bool ok = sources && count_trees(w, sources, pass->count);
    fc_arena_free(&arena);
    return ok;
}

bool fc_check_workload(const fc_binder *binder) {
    const fc_context *context = binder->graph->context;
    if (context->element_cap == SIZE_MAX || binder->explaining) return true;
    const fc_program *program = &binder->bound->program;
    workload w = {&context->allocator, 0};
    bool ok = true;
    for (size_t i = 0; ok && i < program->pass_count && w.nodes <= FC_MAX_NODES; i++)
        ok = count_pass(&w, &program->passes[i]);
    /* Values of different shapes share no pass. */
    for (size_t first = 0, end = 0; ok && first < program->value_count && w.nodes <= FC_MAX_NODES;
         first = end) {
        const fc_expr *const *values = program->values;
        while (end < program->value_count &&
               fc_same_shape(values[end]->shape, values[first]->shape))
            end++;
        ok = count_trees(&w, values + first, end - first);
    }
    if (!ok) return !fc_out_of_memory(binder->error);
    return w.nodes <= FC_MAX_NODES ||
           !fc_fail(binder->error, FC_ERROR_LIMIT,
                    "under an element cap a formula may compute %d nodes, and this one has more, "
                    "counting a temporary for each pass or reduction that reads it",
                    FC_MAX_NODES);
}
