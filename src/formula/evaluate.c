/* A formula over the caller's buffers, in one call. */
#include <string.h>

#include "core/context.h"
#include "formula/binder.h"
#include "formula/parse.h"
#include "formula/spelling.h"
#include "platform/platform.h"

/* Enough that a formula of a few lines allocates nothing but its result. */
enum { FORMULA_BYTES = FC_CONFIG_PLAN_BYTES / 2, GRAPH_BYTES = FC_CONFIG_PLAN_BYTES / 4 * 3 };

static fc_status wrap_bindings(fc_binder *binder, const fc_binding *bindings, size_t count,
                               fc_bind_options *options) {
    fc_graph *graph = binder->graph;
    uint32_t name_count = binder->formula->name_count;
    const fc_expr **operands = FC_ARENA_NEW(&graph->arena, const fc_expr *, name_count);
    const char **names = FC_ARENA_NEW(&graph->arena, const char *, count);
    if (!operands || !names) return fc_out_of_memory(binder->error);
    for (uint32_t i = 0; i < name_count; i++) operands[i] = NULL;

    for (size_t i = 0; i < count; i++) {
        const fc_view *view = &bindings[i].view;
        names[i] = bindings[i].name;
        if (!names[i]) return fc_fail(binder->error, FC_ERROR_VALUE, "binding %zu has no name", i);
        uint32_t name = fc_find_name(binder->formula, names[i]);
        if (name == FC_NO_NAME) continue;
        if (operands[name])
            return fc_fail(binder->error, FC_ERROR_VALUE, "'%s' is bound twice", names[i]);
        operands[name] =
            bindings[i].weak ? fc_weak(graph, view->dtype, view->data) : fc_wrap_view(graph, view);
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

/* The binder's error is not NULL. */
static fc_status bind_and_run(fc_binder *binder, const fc_binding *bindings, size_t count,
                              fc_array **result) {
    fc_error *error = binder->error;
    if (!binder->graph) return fc_out_of_memory(error);
    fc_bind_options options;
    if (wrap_bindings(binder, bindings, count, &options) || !fc_bind(binder, &options))
        return error->status;

    const fc_program *program = &binder->bound->program;
    if (program->value_count > 1)
        return fc_fail(error, FC_ERROR_VALUE,
                       "fc_evaluate gives one result, not a tuple; assign each to a buffer");
    if (result) return fc_program_materialize(program, result, error);
    if (program->in_place) return fc_program_assign(program, NULL, FC_CASTING_SAME_KIND, error);
    refuse_lost_value(binder);
    return error->status;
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

    FC_STACK_BUFFER(graph_buffer, GRAPH_BYTES);
    fc_graph *graph = fc_graph_new_with(&(fc_graph_options){.size = sizeof(fc_graph_options),
                                                            .context = context,
                                                            .buffer = graph_buffer,
                                                            .buffer_size = sizeof graph_buffer});
    fc_binder binder = {.formula = formula, .graph = graph, .error = error};
    fc_status status = bind_and_run(&binder, bindings, count, result);
    fc_graph_free(graph);
    fc_formula_free(formula);
    return status;
}
