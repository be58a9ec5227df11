#include "support/scope.h"

#include <math.h>
#include <string.h>

scope scope_new(const fc_context *context, unsigned rules) {
    fc_graph_options options = {.size = sizeof options, .context = context, .rules = rules};
    return (scope){.graph = fc_graph_new_with(&options), .options.size = sizeof(fc_bind_options)};
}

void scope_free(scope *s) { fc_graph_free(s->graph); }

void scope_set(scope *s, const char *name, const fc_expr *operand) {
    assert_true(s->count < SCOPE_CAPACITY);
    s->names[s->count] = name;
    s->operands[s->count++] = operand;
}

void scope_wrap(scope *s, const char *name, fc_dtype dtype, void *data, fc_shape shape) {
    scope_set(s, name, fc_wrap(s->graph, dtype, data, shape));
}

/* On success the caller frees the formula. */
static fc_formula *parse(scope *s, const char *text, const fc_expr ***operands) {
    s->error = (fc_error){0};
    s->options.known_names = s->names;
    s->options.known_name_count = s->count;
    fc_formula *formula =
        fc_formula_parse(fc_graph_context(s->graph), text, strlen(text), &s->error);
    if (!formula) return NULL;
    size_t count = fc_formula_name_count(formula);
    *operands = (const fc_expr **)fc_graph_allocate(s->graph, count * sizeof(void *));
    if (!*operands) {
        fc_fail(&s->error, FC_ERROR_MEMORY, "out of memory");
        fc_formula_free(formula);
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        (*operands)[i] = NULL;
        for (size_t j = 0; j < s->count; j++)
            if (strcmp(fc_formula_name(formula, i), s->names[j]) == 0)
                (*operands)[i] = s->operands[j];
    }
    return formula;
}

const fc_program *scope_bind(scope *s, const char *text) {
    const fc_expr **operands;
    fc_formula *formula = parse(s, text, &operands);
    if (!formula) return NULL;
    const fc_program *program =
        fc_formula_bind(formula, s->graph, operands, &s->options, &s->error);
    fc_formula_free(formula);
    return program;
}

const char *scope_explain(scope *s, const char *text) {
    const fc_expr **operands;
    fc_formula *formula = parse(s, text, &operands);
    if (!formula) return NULL;
    const char *explanation;
    s->error.status =
        fc_explain_formula(formula, s->graph, operands, &s->options, &explanation, &s->error);
    fc_formula_free(formula);
    return explanation;
}

const fc_array *scope_run(scope *s, const char *text) {
    const fc_program *program = scope_bind(s, text);
    if (!program) return NULL;
    assert_int_equal(program->value_count, 1);
    fc_array *result;
    if (fc_program_materialize(program, &result, &s->error)) return NULL;
    const fc_expr *kept = fc_operand(s->graph, result);
    fc_array_release(result);
    return fc_expr_status(kept, &s->error) ? NULL : fc_expr_array(kept);
}

void assert_gives(scope *s, const char *text, const double *expected, size_t count) {
    const fc_array *result = scope_run(s, text);
    if (!result) fail_msg("%s: %s", text, s->error.message);
    fc_array *doubles = fc_materialize(fc_cast(fc_operand(s->graph, result), FC_FLOAT64), NULL);
    ptrdiff_t size = fc_shape_size(fc_array_shape(doubles));
    if ((size_t)size != count) fail_msg("%s: %td elements, not %zu", text, size, count);
    const double *values = fc_array_data(doubles);
    for (size_t i = 0; i < count; i++)
        if (values[i] != expected[i] && !(isnan(values[i]) && isnan(expected[i])))
            fail_msg("%s: element %zu is %.17g, not %.17g", text, i, values[i], expected[i]);
    fc_array_release(doubles);
}

void assert_refused(scope *s, const char *text, fc_status status, const char *words) {
    if (scope_run(s, text)) fail_msg("%.200s: was not refused", text);
    assert_error(&s->error, status, words);
}
