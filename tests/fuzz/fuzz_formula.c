/* Parses any bytes as a formula, and explains and runs it on small arrays under caps. */
#include <stdlib.h>
#include <string.h>

#include <fusecast/fusecast.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct memory {
    double doubles[16];
    float floats[4];
    int64_t integers[3];
    uint8_t bytes[12];
} memory;

/* By the first letter of a name. Several share memory, and most letters are left unbound. */
static const fc_expr *operand_for(char letter, fc_graph *graph, memory *m) {
    switch (letter) {
    case 'a': return fc_wrap(graph, FC_FLOAT64, m->doubles, FC_SHAPE(3, 4));
    case 'b': return fc_wrap(graph, FC_FLOAT64, m->doubles + 4, FC_SHAPE(3, 4));
    case 'c': return fc_wrap_const(graph, FC_INT64, m->integers, FC_SHAPE(3, 1));
    case 'f': return fc_wrap(graph, FC_FLOAT32, m->floats, FC_SHAPE(4));
    case 'k': return fc_wrap(graph, FC_UINT8, m->bytes, FC_SHAPE(3, 4));
    case 'm': return fc_wrap(graph, FC_BOOL, m->bytes, FC_SHAPE(4));
    case 'o': return fc_wrap(graph, FC_FLOAT16, m->floats, FC_SHAPE(0, 4));
    case 'z': return fc_wrap(graph, FC_COMPLEX128, m->doubles, FC_SHAPE(4));
    case 'n': return fc_int(graph, 2);
    case 'q': return fc_parameter(graph, FC_FLOAT64, m->doubles + 1);
    case 's': return fc_scalar(graph, FC_INT64, m->integers + 2);
    default: return NULL;
    }
}

static void check(bool holds) {
    if (!holds) abort();
}

static void check_error(const fc_error *error) {
    size_t length = strlen(error->message);
    check(error->status > FC_DECLINED && length > 0 && length < sizeof error->message);
    check(!error->line || error->message[length - 1] == '^');
}

static void run(const fc_program *program, fc_graph *graph) {
    fc_array **results =
        (fc_array **)fc_graph_allocate(graph, program->value_count * sizeof(void *));
    fc_error error;
    if (fc_program_materialize(program, results, &error) != FC_OK) {
        check_error(&error);
        return;
    }
    for (size_t i = 0; i < program->value_count; i++) {
        check(fc_array_dtype(results[i]) == fc_expr_dtype(program->values[i]));
        fc_array_release(results[i]);
    }
}

static void exercise(const fc_formula *formula, fc_graph *graph) {
    memory m = {{0, 1, -2.5, 3, 1e300, 5, 6, -7, 8, 9, 1e-310, 11},
                {1, -2, 0, 4},
                {3, -1, 1},
                {0, 1, 2, 255}};
    size_t count = fc_formula_name_count(formula);
    const fc_expr **operands = (const fc_expr **)fc_graph_allocate(graph, count * sizeof(void *));
    for (size_t i = 0; i < count; i++)
        operands[i] = operand_for(fc_formula_name(formula, i)[0], graph, &m);

    fc_error error;
    const fc_program *program = fc_formula_bind(formula, graph, operands, NULL, &error);
    if (program) {
        run(program, graph);
        check(fc_explain(program->values[0]));
    } else {
        check_error(&error);
    }
    const char *text;
    fc_explain_formula(formula, graph, operands, NULL, &text, NULL);
    check(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fc_context *context = fc_context_new(NULL);
    fc_context_set_threads(context, 1);
    fc_context_set_memory_cap(context, 1 << 16);
    fc_context_set_element_cap(context, 1 << 12);

    fc_error error;
    fc_formula *formula = fc_formula_parse(context, (const char *)data, size, &error);
    if (formula) {
        const unsigned rules[] = {0, 0, 0, 0, 0, 0, FC_STRICT, FC_ALIGN_LEADING};
        fc_graph_options options = {sizeof options, context, .rules = rules[size % 8]};
        fc_graph *graph = fc_graph_new_with(&options);
        exercise(formula, graph);
        fc_graph_free(graph);
    } else {
        check_error(&error);
    }
    fc_formula_free(formula);
    fc_context_free(context);
    return 0;
}
