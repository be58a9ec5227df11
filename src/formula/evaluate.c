/* A formula over the caller's buffers, in one call. */
#include <string.h>

#include "core/context.h"
#include "formula/bindings.h"
#include "formula/parse.h"
#include "formula/spelling.h"
#include "platform/platform.h"

/* Enough that a formula of a few lines allocates nothing but its result. */
enum { FORMULA_BYTES = FC_CONFIG_PLAN_BYTES / 2, GRAPH_BYTES = FC_CONFIG_PLAN_BYTES / 4 * 3 };

static const fc_expr *leaf_for(fc_graph *graph, const fc_binding *binding,
                               const fc_buffer_binding *request) {
    fc_view view = binding->view;
    if (view.flags & FC_DATA_IS_ARRAY) return fc_operand(graph, view.data);
    if (binding->weak)
        return (fc_varies(binding, request->varying) ? fc_parameter : fc_weak)(graph, view.dtype,
                                                                               view.data);
    if (request->layouts_only) view.data = NULL;
    return fc_wrap_view(graph, &view);
}

fc_status fc_wrap_bindings(fc_buffer_binding *request, fc_graph *graph, fc_error *error) {
    request->leaves = FC_ARENA_NEW(&graph->arena, const fc_expr *, request->count);
    if (!request->leaves) return fc_out_of_memory(error);
    for (size_t i = 0; i < request->count; i++) {
        if (!request->bindings[i].name)
            return fc_fail(error, FC_ERROR_VALUE, "binding %zu has no name", i);
        request->leaves[i] = leaf_for(graph, &request->bindings[i], request);
    }
    return FC_OK;
}

static fc_status match_names(fc_binder *binder, const fc_buffer_binding *request,
                             fc_bind_options *options) {
    fc_graph *graph = binder->graph;
    size_t count = request->count;
    uint32_t name_count = binder->formula->name_count;
    const fc_expr **operands = FC_ARENA_NEW(&graph->arena, const fc_expr *, name_count);
    const char **names = FC_ARENA_NEW(&graph->arena, const char *, count);
    if (!operands || !names) return fc_out_of_memory(binder->error);
    for (uint32_t i = 0; i < name_count; i++) operands[i] = NULL;

    for (size_t i = 0; i < count; i++) {
        names[i] = request->bindings[i].name;
        uint32_t name = fc_find_name(binder->formula, names[i]);
        if (name == FC_NO_NAME) continue;
        if (operands[name])
            return fc_fail(binder->error, FC_ERROR_VALUE, "'%s' is bound twice", names[i]);
        operands[name] = request->leaves[i];
    }
    binder->operands = operands;
    *options =
        (fc_bind_options){.size = sizeof *options, .known_names = names, .known_name_count = count};
    return FC_OK;
}

static void refuse_lost_value(const fc_binder *binder) {
    const fc_source *source = &binder->formula->source;
    const fc_statement *last = binder->statement;
    if (!last->target) {
        fc_fail_at(binder->error, source, last->extent.begin, FC_ERROR_VALUE,
                   "the value has nowhere to go: assign it to a buffer, or ask for the result");
        return;
    }
    const char *name = binder->formula->names[last->assigned->as.name].text;
    fc_speller speller = fc_speller_for(name);
    fc_try_bound_names(binder, &speller);
    fc_fail_at(binder->error, source, last->extent.begin, FC_ERROR_NAME,
               "'%s' is not one of the buffers, and no result was asked for%s",
               FC_QUOTE(source, last->assigned->token), fc_speller_advice(&speller));
}

const fc_program *fc_bind_buffers(fc_buffer_binding *request, const fc_formula *formula,
                                  fc_graph *graph, fc_error *error) {
    if (!graph) return fc_out_of_memory(error), NULL;
    fc_binder binder = {.formula = formula, .graph = graph, .error = error};
    fc_bind_options options;
    if (fc_wrap_bindings(request, graph, error) || match_names(&binder, request, &options) ||
        !fc_bind(&binder, &options))
        return NULL;

    const fc_program *program = &binder.bound->program;
    if (program->value_count > 1)
        fc_fail(error, FC_ERROR_VALUE,
                "fc_evaluate gives one result, not a tuple; assign each to a buffer");
    else if (request->wants_result || program->in_place)
        return program;
    else
        refuse_lost_value(&binder);
    return NULL;
}

static fc_status evaluate_parsed(const fc_context *context, const fc_formula *formula,
                                 const fc_binding *bindings, size_t count, fc_array **result,
                                 fc_error *error) {
    FC_STACK_BUFFER(graph_buffer, GRAPH_BYTES);
    fc_graph *graph = fc_graph_new_with(&(fc_graph_options){.size = sizeof(fc_graph_options),
                                                            .context = context,
                                                            .buffer = graph_buffer,
                                                            .buffer_size = sizeof graph_buffer});
    fc_buffer_binding request = {bindings, count, FC_NONE_VARY, .wants_result = result};
    const fc_program *program = fc_bind_buffers(&request, formula, graph, error);
    fc_status status = !program ? error->status
                       : result ? fc_program_materialize(program, result, error)
                                : fc_program_assign(program, NULL, FC_CASTING_SAME_KIND, error);
    fc_graph_free(graph);
    return status;
}

fc_status fc_evaluate(const fc_context *context, const char *text, const fc_binding *bindings,
                      size_t count, fc_array **result, fc_error *error) {
    if (result) *result = NULL;
    if (!text || (count && !bindings))
        return fc_fail(error, FC_ERROR_VALUE, "the text or the bindings are NULL");
    fc_error unwanted;
    if (!error) error = &unwanted;

    FC_STACK_BUFFER(formula_buffer, FORMULA_BYTES);
    fc_formula *formula = fc_formula_parse_in(formula_buffer, sizeof formula_buffer, context, text,
                                              strlen(text), error);
    if (!formula) return error->status;
    fc_status status = evaluate_parsed(context, formula, bindings, count, result, error);
    fc_formula_free(formula);
    return status;
}
