/* A prepared program whose lengths, strides and slice bounds may change from run to run. It comes
 * from a formula or from a builder's calls, and keeps that recipe.
 *
 * It also keeps an ordinary plan for the layouts that it saw last. Take "y[n:] = k*x[n:]": a run
 * with new data or a new k reuses that plan, and one with a new n or length makes another in the
 * memory of the old. What no plan can serve, such as a custom array, is bound and run directly. */
#include <string.h>

#include "broadcast/prepared.h"
#include "core/context.h"
#include "core/dtype.h"
#include "core/shape.h"
#include "core/spares.h"
#include "expr/graph.h"
#include "formula/bindings.h"

typedef struct recipe {
    fc_formula *formula; /* or else */
    fc_builder *build;
    void *data;
} recipe;

typedef struct program_plan {
    fc_plan handle; /* its graph owns this struct */
    recipe recipe;
    fc_binding *declared; /* as prepared; fc_plan_run puts its data in these */
    fc_spares spares;
    fc_context context; /* the caller's, allocating from the spares */
    bool can_be_planned;
    fc_varying varying;
    fc_plan *current;
    const fc_binding *planned_for; /* in the current plan's graph */
    void **arguments;
} program_plan;

/* With copies of their names, layouts and numbers. */
static fc_binding *copy_bindings(fc_graph *graph, const fc_binding *bindings, size_t count) {
    fc_binding *copies = fc_graph_allocate(graph, count * sizeof *copies);
    for (size_t i = 0; copies && i < count; i++) {
        copies[i] = bindings[i];
        copies[i].name = fc_graph_copy(graph, bindings[i].name, strlen(bindings[i].name) + 1);
        if (!copies[i].name) return NULL;
        fc_view *view = &copies[i].view;
        size_t bytes = (size_t)view->shape.rank * sizeof(ptrdiff_t);
        if (bytes && !(view->shape.lengths = fc_graph_copy(graph, view->shape.lengths, bytes)))
            return NULL;
        if (view->strides && !(view->strides = fc_graph_copy(graph, view->strides, bytes)))
            return NULL;
        if (copies[i].weak &&
            !(view->data = fc_graph_copy(graph, view->data, fc_item_size(view->dtype))))
            return NULL;
    }
    return copies;
}

static bool has_same_layout(const fc_view *a, const fc_view *b) {
    if (a->dtype != b->dtype || a->flags != b->flags || !fc_same_shape(a->shape, b->shape))
        return false;
    if (!a->strides || !b->strides) return a->strides == b->strides;
    return !memcmp(a->strides, b->strides, (size_t)a->shape.rank * sizeof *a->strides);
}

static bool was_planned_for(const program_plan *plan, const fc_binding *bindings) {
    for (size_t i = 0; i < plan->handle.input_count; i++) {
        const fc_binding *then = &plan->planned_for[i], *now = &bindings[i];
        if (now->weak != then->weak || !has_same_layout(&then->view, &now->view)) return false;
        if (!now->weak || fc_varies(now, plan->varying)) continue;
        if (!now->view.data ||
            memcmp(now->view.data, then->view.data, fc_item_size(now->view.dtype)) != 0)
            return false;
    }
    return true;
}

static bool is_input(const program_plan *plan, const fc_binding *binding) {
    return !binding->weak || fc_varies(binding, plan->varying);
}

static const fc_program *bind(const program_plan *plan, fc_buffer_binding *request, fc_graph *graph,
                              fc_error *error) {
    const recipe *r = &plan->recipe;
    return r->formula ? fc_bind_buffers(request, r->formula, graph, error)
                      : fc_bind_calls(request, r->build, r->data, graph, error);
}

/* Leaves no current plan on failure, whose cause a direct run will find again if it is a fault. */
static void plan_for(program_plan *plan, const fc_binding *bindings) {
    size_t count = plan->handle.input_count, input_count = 0;
    fc_plan_free(plan->current);
    plan->current = NULL;
    for (size_t i = 0; i < count; i++)
        if (bindings[i].view.flags & FC_DATA_IS_ARRAY) return;

    fc_error error;
    fc_graph *graph = fc_graph_new(&plan->context);
    fc_buffer_binding request = {bindings, count, plan->varying,
                                 .layouts_only = !plan->recipe.formula};
    const fc_program *program = bind(plan, &request, graph, &error);
    /* Trees that were shaped by a value would not serve the next. */
    if (request.facts_read & (FC_TREE_HAS_PARAMETER | FC_TREE_HAS_ARRAY)) program = NULL;
    for (size_t i = 0; program && i < count; i++)
        if (is_input(plan, &bindings[i])) request.leaves[input_count++] = request.leaves[i];
    fc_plan *made = program ? fc_program_prepare(program, NULL, FC_CASTING_SAME_KIND,
                                                 request.leaves, input_count, &error)
                            : NULL;
    fc_graph_free(graph);
    plan->planned_for = made ? copy_bindings(made->graph, bindings, count) : NULL;
    if (plan->planned_for)
        plan->current = made;
    else
        fc_plan_free(made);
}

/* A builder may bring memory of its own. Its statements were joined as if no argument lay there. */
static bool meets_own_memory(const fc_plan *chain, void *const *arguments) {
    const fc_plan_request request = {.arguments = arguments};
    for (const fc_plan *link = chain; link && link->bound_inputs; link = link->next) {
        if (link->has_hidden_memory) return true;
        const fc_region *regions = link->regions;
        for (size_t own = link->written_count; own < link->region_count; own++)
            for (size_t i = 0; regions[own].input == FC_NO_INPUT && i < link->written_count; i++)
                if (regions[i].input != FC_NO_INPUT &&
                    fc_request_overlap(&request, regions[own].leaf, regions[i].leaf))
                    return true;
    }
    return false;
}

static fc_status run_directly(const program_plan *plan, const fc_binding *bindings,
                              fc_error *error) {
    fc_error unwanted;
    if (!error) error = &unwanted;
    fc_graph *graph = fc_graph_new(&plan->context);
    fc_buffer_binding request = {bindings, plan->handle.input_count, .varying = FC_NONE_VARY};
    const fc_program *program = bind(plan, &request, graph, error);
    fc_status status =
        program ? fc_program_assign(program, NULL, FC_CASTING_SAME_KIND, error) : error->status;
    fc_graph_free(graph);
    return status;
}

static fc_status run(program_plan *plan, const fc_binding *bindings, fc_error *error) {
    size_t count = plan->handle.input_count, input_count = 0;
    if (plan->can_be_planned && !(plan->current && was_planned_for(plan, bindings)))
        plan_for(plan, bindings);
    for (size_t i = 0; i < count; i++)
        if (is_input(plan, &bindings[i])) plan->arguments[input_count++] = bindings[i].view.data;
    bool started = false;
    bool fits = plan->current &&
                (plan->recipe.formula || !meets_own_memory(plan->current, plan->arguments));
    fc_status status = fits ? fc_run_chain(plan->current, plan->arguments, &started, error) : FC_OK;
    return started ? status : run_directly(plan, bindings, error);
}

static fc_status run_as_declared(fc_plan *handle, void *const *arguments, fc_error *error) {
    program_plan *plan = (program_plan *)handle;
    for (size_t i = 0; i < handle->input_count; i++)
        if (!arguments[i]) return fc_fail(error, FC_ERROR_VALUE, "argument %zu is NULL", i);
    fc_take_turn(handle);
    for (size_t i = 0; i < handle->input_count; i++) plan->declared[i].view.data = arguments[i];
    fc_status status = run(plan, plan->declared, error);
    fc_end_turn(handle);
    return status;
}

static void release(fc_plan *handle) {
    program_plan *plan = (program_plan *)handle;
    fc_plan_free(plan->current);
    fc_spares_free(&plan->spares);
    fc_formula_free(plan->recipe.formula);
}

static const fc_plan_type program_plan_type = {run_as_declared, release};

fc_status fc_plan_run_with(const fc_plan *handle, const fc_binding *bindings, size_t count,
                           fc_error *error) {
    if (!handle || handle->type != &program_plan_type)
        return fc_fail(error, FC_ERROR_VALUE,
                       "the plan must come from fc_prepare_formula or fc_prepare_calls");
    program_plan *plan = (program_plan *)handle;
    if (count != handle->input_count || (count && !bindings))
        return fc_fail(error, FC_ERROR_VALUE, "the plan needs %zu bindings", handle->input_count);
    for (size_t i = 0; i < count; i++)
        if (!bindings[i].name || strcmp(bindings[i].name, plan->declared[i].name) != 0)
            return fc_fail(error, FC_ERROR_NAME, "binding %zu must be '%s', as it was prepared", i,
                           plan->declared[i].name);
    fc_take_turn(&plan->handle);
    fc_status status = run(plan, bindings, error);
    fc_end_turn(&plan->handle);
    return status;
}

/* Checks the recipe against its bindings, then lets as many numbers vary as it allows. */
static fc_status prepare(program_plan *plan, const fc_binding *bindings, fc_error *error) {
    size_t count = plan->handle.input_count;
    fc_graph *graph = fc_graph_new(&plan->context);
    fc_buffer_binding request = {bindings, count, .varying = FC_NONE_VARY};
    bool fits = bind(plan, &request, graph, error);
    for (size_t i = 0; fits && i < count; i++) fits = !fc_expr_status(request.leaves[i], error);
    fc_graph_free(graph);
    if (!fits) return error->status;

    plan->declared = copy_bindings(plan->handle.graph, bindings, count);
    plan->arguments = fc_graph_allocate(plan->handle.graph, count * sizeof *plan->arguments);
    if (!plan->declared || !plan->arguments) return fc_out_of_memory(error);
    for (int varying = FC_ALL_VARY; varying <= FC_NONE_VARY && !plan->current; varying++) {
        plan->varying = (fc_varying)varying;
        plan_for(plan, bindings);
    }
    plan->can_be_planned = plan->current != NULL;
    return FC_OK;
}

/* The plan takes over the recipe's formula, also on failure. */
static fc_plan *new_plan(const fc_context *context, recipe from, const fc_binding *bindings,
                         size_t count, fc_error *error) {
    fc_error unwanted;
    if (!error) error = &unwanted;
    fc_graph *graph = fc_graph_new(context);
    program_plan *plan = fc_graph_allocate(graph, sizeof *plan);
    if (!plan) {
        fc_graph_free(graph);
        fc_formula_free(from.formula);
        return fc_out_of_memory(error), NULL;
    }
    *plan = (program_plan){.handle = {graph, .input_count = count, .type = &program_plan_type},
                           .recipe = from,
                           .spares = {.source = graph->context->allocator},
                           .context = *graph->context};
    plan->context.allocator = fc_spares_allocator(&plan->spares);
    if (prepare(plan, bindings, error) == FC_OK) return &plan->handle;
    fc_plan_free(&plan->handle);
    return NULL;
}

fc_plan *fc_prepare_formula(const fc_context *context, const char *text, const fc_binding *bindings,
                            size_t count, fc_error *error) {
    if (!text || (count && !bindings))
        return fc_fail(error, FC_ERROR_VALUE, "the text or the bindings are NULL"), NULL;
    recipe from = {.formula = fc_formula_parse(context, text, strlen(text), error)};
    return from.formula ? new_plan(context, from, bindings, count, error) : NULL;
}

fc_plan *fc_prepare_calls(const fc_context *context, fc_builder *build, void *data,
                          const fc_binding *bindings, size_t count, fc_error *error) {
    if (!build || (count && !bindings))
        return fc_fail(error, FC_ERROR_VALUE, "the builder or the bindings are NULL"), NULL;
    return new_plan(context, (recipe){NULL, build, data}, bindings, count, error);
}
