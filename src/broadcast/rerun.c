/* Runs a prepared plan on new data and parameters. For `x = x + dt/2 * v`, a run:
 *
 *   1. checks that x and v are aligned and apart, as the plan assumes, and if not makes a plan for
 *      these addresses on the stack;
 *   2. computes the variable `dt/2` by Python's rules, and stores it in the dtype of v;
 *   3. runs the engine.
 *
 * A plan of several links first checks the arguments and numbers of all, so that none writes in
 * vain. */
#include "broadcast/prepared.h"
#include "core/context.h"
#include "core/dtype.h"
#include "core/overlap.h"
#include "exec/engine.h"
#include "expr/number.h"
#include "platform/platform.h"

static const fc_number *value_of(const fc_plan *plan, const fc_number *values,
                                 const fc_expr *node) {
    bool varies = node->facts & FC_TREE_HAS_PARAMETER;
    return varies ? &values[node->id - plan->input_count] : node->number;
}

static fc_status compute_variable(const fc_plan *plan, void *const *arguments, fc_number *values,
                                  size_t index, fc_error *error) {
    const fc_variable *variable = &plan->variables[index];
    const fc_expr *node = variable->node;
    fc_number *value = &values[index];
    if (variable->input != FC_NO_INPUT) {
        const void *element = arguments[variable->input];
        if (!element) return fc_fail(error, FC_ERROR_VALUE, "argument %d is NULL", variable->input);
        fc_number_load(value, node->as.parameter_dtype, element);
        return FC_OK;
    }
    if (!node->operand_count) {
        *value = *node->number;
        return FC_OK;
    }
    const fc_number *a = value_of(plan, values, node->operands[0]);
    const fc_number *b = node->operand_count > 1 ? value_of(plan, values, node->operands[1]) : NULL;
    fc_status status = fc_number_apply(node->as.call.op, a, b, value, error);
    if (status != FC_OK || value->kind == node->number->kind) return status;
    return fc_fail(error, FC_ERROR_TYPE,
                   "with these parameters a power is another kind of number than was planned for");
}

static fc_status store_numbers(const fc_plan *plan, const fc_engine_plan *engine,
                               void *const *arguments, fc_number *values, char *numbers,
                               fc_error *error) {
    fc_status status = FC_OK;
    for (size_t i = 0; i < plan->variable_count && status == FC_OK; i++) {
        status = compute_variable(plan, arguments, values, i, error);
    }
    for (const fc_late_number *late = engine->late_numbers; late && status == FC_OK;
         late = late->next) {
        const fc_number *value = value_of(plan, values, late->node);
        status = fc_number_store(value, late->dtype, numbers + late->offset, error);
    }
    return status;
}

__attribute__((noinline)) static fc_status run_with_numbers(const fc_plan *plan,
                                                            const fc_engine_plan *engine,
                                                            void *const *arguments, bool *started,
                                                            fc_error *error) {
    FC_STACK_BUFFER(buffer, FC_CONFIG_PLAN_BYTES / 4);
    fc_arena arena = fc_arena_over(buffer, sizeof buffer, plan->graph->arena.allocator);
    fc_number *values = FC_ARENA_NEW(&arena, fc_number, plan->variable_count);
    char *numbers = fc_arena_take(&arena, engine->number_bytes);
    fc_status status = values && numbers
                           ? store_numbers(plan, engine, arguments, values, numbers, error)
                           : fc_out_of_memory(error);
    if (status == FC_OK) {
        *started = true;
        status = fc_engine_run(engine, arguments, numbers, error);
    }
    fc_arena_free(&arena);
    return status;
}

static fc_status run(const fc_plan *plan, const fc_engine_plan *engine, void *const *arguments,
                     bool *started, fc_error *error) {
    if (plan->variable_count) return run_with_numbers(plan, engine, arguments, started, error);
    *started = true;
    return fc_engine_run(engine, arguments, NULL, error);
}

static fc_status check_destinations(const fc_plan_request *request, fc_error *error) {
    for (size_t i = 1; i < request->count; i++) {
        for (size_t j = 0; j < i; j++) {
            if (!fc_request_overlap(request, request->assignments[i].destination,
                                    request->assignments[j].destination)) {
                continue;
            }
            return fc_fail(error, FC_ERROR_VALUE, "destinations %zu and %zu overlap", j, i);
        }
    }
    return FC_OK;
}

static fc_status check_arguments(const fc_plan *plan, void *const *arguments, fc_error *error) {
    for (size_t i = 0; i < plan->region_count; i++) {
        int input = plan->regions[i].input;
        if (input == FC_NO_INPUT || arguments[input]) continue;
        return fc_fail(error, FC_ERROR_VALUE, "argument %d is NULL", input);
    }
    return FC_OK;
}

__attribute__((noinline)) static fc_status plan_again(const fc_plan *plan, void *const *arguments,
                                                      bool *started, fc_error *error) {
    if (check_arguments(plan, arguments, error)) return FC_ERROR_VALUE;
    FC_STACK_BUFFER(buffer, FC_CONFIG_PLAN_BYTES);
    fc_arena arena = fc_arena_over(buffer, sizeof buffer, plan->graph->arena.allocator);
    fc_plan_request request = {plan->assignments, plan->assignment_count, .prepared = true,
                               .arguments = arguments};
    fc_engine_plan engine = {0};
    fc_status status = check_destinations(&request, error);
    if (status == FC_OK) status = fc_plan_to_run(&engine, &request, &arena, error);
    if (status == FC_OK) status = run(plan, &engine, arguments, started, error);
    fc_plan_release(&engine);
    fc_arena_free(&arena);
    return status;
}

static uintptr_t start_of(const fc_region *region, void *const *arguments) {
    return region->input == FC_NO_INPUT ? 0 : (uintptr_t)arguments[region->input];
}

/* Columns of one matrix lie within each other's span, and yet are apart. */
static bool only_interleave(const fc_region *a, const fc_region *b, void *const *arguments) {
    return FC_ROOMY &&
           !fc_request_overlap(&(fc_plan_request){.arguments = arguments}, a->leaf, b->leaf);
}

/* The plan was made for inputs that are aligned, and apart from all that is written. */
static bool is_as_planned(const fc_plan *plan, void *const *arguments) {
    for (size_t i = 0; i < plan->region_count; i++) {
        const fc_region *region = &plan->regions[i];
        uintptr_t start = start_of(region, arguments);
        if (start & region->misalignment || (!start && region->input != FC_NO_INPUT)) return false;
        for (size_t j = 0; j < i && j < plan->written_count; j++) {
            const fc_region *written = &plan->regions[j];
            uintptr_t other = start_of(written, arguments);
            if (start + region->low < other + written->high &&
                other + written->low < start + region->high && written->input != region->input &&
                !only_interleave(region, written, arguments)) {
                return false;
            }
        }
    }
    return !plan->has_hidden_memory;
}

static bool overlap(const fc_view *a, const fc_view *b) {
    return a->data && b->data && fc_may_overlap(a, b);
}

static bool lies_as_bound(const fc_plan *plan, void *const *arguments, size_t input,
                          const fc_array_node *destination) {
    fc_view then[] = {plan->bound_inputs[input], destination->view};
    fc_view now[] = {then[0], then[1]};
    now[0].data = arguments[input];
    uint32_t written = destination->base->id;
    if (written < plan->input_count) {
        char *bound = plan->bound_inputs[written].data;
        then[1].data = bound ? bound + destination->offset : NULL;
        now[1].data = arguments[written] ? (char *)arguments[written] + destination->offset : NULL;
    }
    if (!then[0].dtype || written == input) return true;
    if (!overlap(&then[0], &then[1])) return !overlap(&now[0], &now[1]);
    return (uintptr_t)now[0].data - (uintptr_t)now[1].data ==
           (uintptr_t)then[0].data - (uintptr_t)then[1].data;
}

/* Binding put a formula's statements in terms of the memory before them, by what overlapped then.
 */
static fc_status check_as_bound(const fc_plan *plan, void *const *arguments, fc_error *error) {
    for (size_t i = 0; i < plan->assignment_count; i++) {
        for (size_t input = 0; input < plan->input_count; input++) {
            if (lies_as_bound(plan, arguments, input, &plan->assignments[i].destination->as.array))
                continue;
            return fc_fail(error, FC_ERROR_VALUE,
                           "argument %zu and destination %zu do not overlap as they did when the "
                           "formula was bound: bind it to these arrays",
                           input, i);
        }
    }
    return FC_OK;
}

static fc_status run_link(const fc_plan *plan, void *const *arguments, bool *started,
                          fc_error *error) {
    if (!is_as_planned(plan, arguments)) return plan_again(plan, arguments, started, error);
    return run(plan, &plan->engine, arguments, started, error);
}

/* An engine plan without passes only computes the numbers, which may fail. */
static fc_status check_link(const fc_plan *plan, void *const *arguments, fc_error *error) {
    fc_engine_plan numbers_alone = {.context = plan->engine.context,
                                    .late_numbers = plan->engine.late_numbers,
                                    .number_bytes = plan->engine.number_bytes};
    if (plan->bound_inputs && check_as_bound(plan, arguments, error)) return FC_ERROR_VALUE;
    fc_status status = check_arguments(plan, arguments, error);
    return status ? status : run(plan, &numbers_alone, arguments, &(bool){false}, error);
}

void fc_take_turn(fc_plan *plan) {
    while (FC_CONFIG_THREADS > 1 && atomic_exchange(&plan->is_running, true)) fc_platform_nap();
}

void fc_end_turn(fc_plan *plan) {
    if (FC_CONFIG_THREADS > 1) atomic_store(&plan->is_running, false);
}

__attribute__((noinline)) static fc_status run_links(fc_plan *first, void *const *arguments,
                                                     bool *started, fc_error *error) {
    fc_status status = FC_OK;
    for (const fc_plan *plan = first->next; plan && !status; plan = plan->next)
        status = check_link(plan, arguments, error);
    if (first->holds_temporaries) fc_take_turn(first);
    for (const fc_plan *plan = first; plan && !status; plan = plan->next)
        status = run_link(plan, arguments, started, error);
    if (first->holds_temporaries) fc_end_turn(first);
    return status;
}

fc_status fc_run_chain(fc_plan *first, void *const *arguments, bool *started, fc_error *error) {
    if (first->bound_inputs && check_as_bound(first, arguments, error)) return FC_ERROR_VALUE;
    return first->next ? run_links(first, arguments, started, error)
                       : run_link(first, arguments, started, error);
}

fc_status fc_plan_run(const fc_plan *plan, void *const *arguments, fc_error *error) {
    static void *const no_arguments[1] = {NULL};
    if (!plan || (plan->input_count && !arguments)) {
        return fc_fail(error, FC_ERROR_VALUE, "the plan or its arguments are NULL");
    }
    if (!arguments) arguments = no_arguments;
    if (plan->type) return plan->type->run((fc_plan *)plan, arguments, error);
    return fc_run_chain((fc_plan *)plan, arguments, &(bool){false}, error);
}
