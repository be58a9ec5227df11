/* Running a bound formula. */
#include "broadcast/check.h"
#include "broadcast/hooks.h"
#include "broadcast/prepared.h"
#include "core/context.h"
#include "formula/binder.h"
#include "formula/passes.h"

static const fc_bound *bound_of(const fc_program *program) { return (const fc_bound *)program; }

fc_status fc_add_results(fc_program *program, fc_graph *graph, const fc_expr *const *destinations,
                         fc_casting casting, fc_error *error) {
    size_t count = program->value_count;
    fc_assignment *results = FC_ARENA_NEW(&graph->arena, fc_assignment, count);
    fc_scheduler scheduler;
    if (!results ||
        !fc_scheduler_start(&scheduler, graph, program->passes, program->pass_count, count))
        return fc_out_of_memory(error);
    for (size_t i = 0; i < count; i++)
        results[i] = (fc_assignment){destinations[i], program->values[i], casting};

    fc_status status = fc_check_in_style(results, count, error);
    if (status == FC_OK) status = fc_scheduler_add(&scheduler, results, count, error);
    program->passes = scheduler.passes;
    program->pass_count = scheduler.pass_count;
    fc_scheduler_end(&scheduler);
    return status;
}

/* A run leaves the graph as it found it. Meanwhile the graph has a context whose memory cap is what
 * the held temporaries leave of the caller's. */
typedef struct run {
    fc_graph *graph;
    fc_graph mark;
    fc_context context;
} run;

static void start_run(run *r, const fc_bound *bound) {
    r->graph = bound->graph;
    r->mark = *bound->graph;
    size_t cap = r->graph->context->memory_cap;
    if (!bound->held_bytes || cap == SIZE_MAX) return;
    r->context = *r->graph->context;
    r->context.memory_cap = cap > bound->held_bytes ? cap - bound->held_bytes : 0;
    r->graph->context = &r->context;
}

static void end_run(run *r) {
    fc_graph_rewind(r->graph, &r->mark);
    r->graph->context = r->mark.context;
}

static fc_status assign(fc_program program, fc_graph *graph, const fc_expr *const *destinations,
                        fc_casting casting, fc_error *error) {
    fc_status status =
        destinations ? fc_add_results(&program, graph, destinations, casting, error) : FC_OK;
    return status ? status : fc_run_passes(program.passes, program.pass_count, error);
}

fc_status fc_program_assign(const fc_program *program, const fc_expr *const *destinations,
                            fc_casting casting, fc_error *error) {
    if (!program) return fc_fail(error, FC_ERROR_VALUE, "the program is NULL");
    if (destinations && !program->pass_count && program->value_count == 1)
        return fc_assign_all(&(fc_assignment){destinations[0], program->values[0], casting}, 1,
                             error);
    run r;
    start_run(&r, bound_of(program));
    fc_status status = assign(*program, r.graph, destinations, casting, error);
    end_run(&r);
    return status;
}

/* A style may size its result by the values, so it is asked only once the passes have run. */
static fc_status materialize_after(const fc_program *program, fc_array **results, fc_error *error) {
    fc_status status = FC_OK;
    for (size_t i = 0; i < program->value_count && !status; i++)
        status = fc_check_element_cap(program->values[i], error);
    if (status == FC_OK) status = fc_run_passes(program->passes, program->pass_count, error);
    return status ? status
                  : fc_materialize_all(program->values, program->value_count, results, error);
}

static fc_status materialize(const fc_program *program, fc_array **results, fc_error *error) {
    fc_graph *graph = bound_of(program)->graph;
    size_t count = program->value_count;
    for (size_t i = 0; i < count; i++)
        if (FC_HOOK(program->values[i]->style, copy))
            return materialize_after(program, results, error);

    const fc_expr **destinations = FC_ARENA_NEW(&graph->arena, const fc_expr *, count);
    if (!destinations) return fc_out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        fc_status status = fc_check_element_cap(program->values[i], error);
        if (status == FC_OK) status = fc_allocate_result(program->values[i], &results[i], error);
        if (status != FC_OK) return status;
        destinations[i] = fc_operand(graph, results[i]);
    }
    return assign(*program, graph, destinations, FC_CASTING_SAME_KIND, error);
}

fc_status fc_program_materialize(const fc_program *program, fc_array **results, fc_error *error) {
    if (!program || !results)
        return fc_fail(error, FC_ERROR_VALUE, "the program or the results are NULL");
    if (!program->pass_count)
        return fc_materialize_all(program->values, program->value_count, results, error);

    for (size_t i = 0; i < program->value_count; i++) results[i] = NULL;
    run r;
    start_run(&r, bound_of(program));
    fc_status status = materialize(program, results, error);
    end_run(&r);
    for (size_t i = 0; status != FC_OK && i < program->value_count; i++) {
        fc_array_release(results[i]);
        results[i] = NULL;
    }
    return status;
}

static fc_plan *prepare_passes(const fc_program *program, const fc_expr *const *inputs,
                               size_t input_count, fc_error *error) {
    if (!program->pass_count)
        fc_fail(error, FC_ERROR_VALUE, "the formula writes nothing: give its value a destination");
    fc_plan *first = NULL, **end = &first;
    for (size_t i = 0; i < program->pass_count; i++) {
        const fc_pass *pass = &program->passes[i];
        *end = fc_prepare(pass->assignments, pass->count, inputs, input_count, error);
        if (!*end) {
            fc_plan_free(first);
            return NULL;
        }
        end = &(*end)->next;
    }
    return first;
}

fc_plan *fc_program_prepare(const fc_program *program, const fc_expr *const *destinations,
                            fc_casting casting, const fc_expr *const *inputs, size_t input_count,
                            fc_error *error) {
    if (!program) return fc_fail(error, FC_ERROR_VALUE, "the program is NULL"), NULL;
    const fc_bound *bound = bound_of(program);
    fc_graph mark = *bound->graph;
    fc_program whole = *program;
    bool complete = !destinations ||
                    fc_add_results(&whole, bound->graph, destinations, casting, error) == FC_OK;
    fc_plan *plan = complete ? prepare_passes(&whole, inputs, input_count, error) : NULL;
    if (plan) plan->holds_temporaries = bound->held_bytes > 0;
    fc_graph_rewind(bound->graph, &mark);
    return plan;
}
