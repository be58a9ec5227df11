/* Plans assignments, finds the memory that the plan needs, and runs its passes. */
#include "exec/engine.h"

#include "core/context.h"
#include "exec/job.h"
#include "platform/platform.h"

static fc_status run_passes(fc_job *job) {
    for (const fc_engine_pass *pass = job->plan->passes; pass; pass = pass->next) {
        if (!fc_run_pass(job, pass)) return fc_job_status(job);
    }
    return FC_OK;
}

/* All of it is found before anything is written. */
__attribute__((noinline)) static fc_status run_with_memory(fc_job *job) {
    const fc_engine_plan *plan = job->plan;
    FC_STACK_BUFFER(on_stack, FC_CONFIG_SCRATCH_BYTES / 6);
    size_t scratch = plan->scratch_bytes > job->stack_bytes ? plan->scratch_bytes : 0;
    job->threads = scratch && FC_CONFIG_THREADS > 1 ? fc_context_threads(plan->context) : 1;
    if (job->threads > FC_CONFIG_THREADS) job->threads = FC_CONFIG_THREADS;
    size_t bytes = plan->held_bytes + scratch * (size_t)job->threads;

    const fc_allocator *allocator = &plan->context->allocator;
    char *memory = on_stack;
    if (bytes > sizeof on_stack) memory = allocator->allocate(allocator->data, bytes, 64);
    if (!memory) return fc_out_of_memory(job->error);
    job->held = (uintptr_t)memory;
    job->large_scratch = memory + plan->held_bytes;
    fc_status status = run_passes(job);
    job->held = 0;
    job->large_scratch = NULL;
    if (memory != on_stack) allocator->release(allocator->data, memory, bytes);
    return status;
}

static char *address_of(const fc_place *place, void *const *arguments, const void *numbers) {
    /* NOLINTBEGIN(clang-analyzer-core.NullDereference): only a prepared plan has inputs */
    const void *origin = place->origin >= FC_ORIGIN_INPUTS
                             ? arguments[place->origin - FC_ORIGIN_INPUTS]
                         : place->origin == FC_ORIGIN_NUMBERS ? numbers
                                                              : NULL;
    /* NOLINTEND(clang-analyzer-core.NullDereference) */
    return (char *)((uintptr_t)origin + place->offset);
}

fc_status fc_engine_run(const fc_engine_plan *plan, void *const *arguments, const void *numbers,
                        fc_error *error) {
    const fc_step *step = plan->sole_call;
    if (FC_ROOMY && step) {
        char *at[FC_MAX_PLACES];
        for (int i = 0; i < step->place_count; i++)
            at[i] = address_of(step->places[i], arguments, numbers);
        const fc_loop *loops = step->loops;
        if (FC_HAVE_COMPILER && step->kind == FC_STEP_LOOP) {
            fc_loop_run(step->as.loop->code, loops[1].factor, loops[0].factor, at,
                        loops[1].strides);
        } else {
            step->as.rows(loops[1].factor, loops[0].factor, at, loops[1].strides);
        }
        return FC_OK;
    }
    fc_job job = {
        .plan = plan, .arguments = arguments, .numbers = (uintptr_t)numbers, .error = error};
    bool has_room =
        !FC_ROOMY || !plan->scratch_bytes || fc_platform_stack_holds(FC_CONFIG_SCRATCH_BYTES);
    job.stack_bytes = has_room ? FC_CONFIG_SCRATCH_BYTES : 0;
    bool needs_memory = plan->held_bytes || plan->scratch_bytes > job.stack_bytes;
    return needs_memory ? run_with_memory(&job) : run_passes(&job);
}

__attribute__((noinline)) static fc_status plan_and_run(const fc_assignment *assignments,
                                                        size_t count, fc_error *error) {
    FC_STACK_BUFFER(buffer, FC_CONFIG_PLAN_BYTES);
    const fc_context *context = assignments[0].source->graph->context;
    fc_arena arena = fc_arena_over(buffer, sizeof buffer, &context->allocator);
    fc_engine_plan plan;
    fc_plan_request request = {.assignments = assignments, .count = count};
    fc_status status = fc_plan_to_run(&plan, &request, &arena, error);
    if (status == FC_OK) status = fc_engine_run(&plan, NULL, NULL, error);
    if (plan.loops) fc_plan_release(&plan);
    if (arena.chunks) fc_arena_free(&arena);
    return status;
}

static fc_status find_own_engine(const fc_expr *node, void *found) {
    if (node->kind != FC_EXPR_ARRAY || !(node->facts & FC_TREE_OWN_ENGINE)) return FC_OK;
    *(const fc_array_type **)found = fc_array_type_of(node->as.array.array);
    return FC_DECLINED;
}

__attribute__((noinline)) static fc_status offer_to_own_engine(const fc_assignment *assignments,
                                                               size_t count, const fc_expr *tree,
                                                               fc_error *error) {
    const fc_array_type *type = NULL;
    fc_status status = fc_expr_walk(tree, find_own_engine, (void *)&type, error);
    if (!type) return status ? status : FC_DECLINED;
    fc_error report = {.status = FC_OK};
    status = type->engine(assignments, count, &report);
    if (status <= FC_DECLINED) return status;
    return fc_fail(error, status, "%s", *report.message ? report.message : type->name);
}

fc_status fc_engine_assign(const fc_assignment *assignments, size_t count, fc_error *error) {
    for (size_t i = 0; FC_ROOMY && i < count; i++) {
        const fc_expr *source = assignments[i].source, *destination = assignments[i].destination;
        if (!((source->facts | destination->facts) & FC_TREE_OWN_ENGINE)) continue;
        const fc_expr *tree = destination->facts & FC_TREE_OWN_ENGINE ? destination : source;
        fc_status status = offer_to_own_engine(assignments, count, tree, error);
        if (status != FC_DECLINED) return status;
        break;
    }
    for (size_t i = 0; i < count; i++) fc_note_computed(assignments[i].source);
    if (FC_ROOMY && count == 1 && fc_assign_small(assignments)) return FC_OK;
    return plan_and_run(assignments, count, error);
}

bool fc_can_compile(const fc_context *context) {
    return FC_HAVE_COMPILER &&
           fc_compiling_in(fc_context_or_default(context)) != FC_COMPILE_NEVER && fc_loop_probe();
}
