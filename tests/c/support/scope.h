/* Named operands in one graph, for tests of formulas. */
#ifndef TESTS_SUPPORT_SCOPE_H
#define TESTS_SUPPORT_SCOPE_H

#include "fusecast/fusecast.h"
#include "support/testing.h"

enum { SCOPE_CAPACITY = 32 };

typedef struct scope {
    fc_graph *graph;
    fc_bind_options options;
    fc_error error;
    const char *names[SCOPE_CAPACITY];
    const fc_expr *operands[SCOPE_CAPACITY];
    size_t count;
} scope;

scope scope_new(const fc_context *context, unsigned rules);
void scope_free(scope *s);

/* A later operand of the same name hides an earlier one. */
void scope_set(scope *s, const char *name, const fc_expr *operand);
void scope_wrap(scope *s, const char *name, fc_dtype dtype, void *data, fc_shape shape);

/* Each gives NULL on failure, with the scope's error. */
const fc_program *scope_bind(scope *s, const char *text);
/* Runs a formula of one value. The graph owns the result. */
const fc_array *scope_run(scope *s, const char *text);
/* The scope's error has the status that explaining returned. */
const char *scope_explain(scope *s, const char *text);

/* The result, cast to float64, is exactly `expected`. */
void assert_gives(scope *s, const char *text, const double *expected, size_t count);
#define ASSERT_GIVES(s, text, ...)                                                                 \
    assert_gives(s, text, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

void assert_refused(scope *s, const char *text, fc_status status, const char *words);

#endif
