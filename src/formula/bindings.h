/* Binding a formula to a caller's list of named buffers. */
#ifndef FC_FORMULA_BINDINGS_H
#define FC_FORMULA_BINDINGS_H

#include "formula/binder.h"

/* Which weak numbers become parameters. A number that sets a shape, such as a slice bound, cannot.
 */
typedef enum fc_varying { FC_ALL_VARY, FC_FLOATS_VARY, FC_NONE_VARY } fc_varying;

static inline bool fc_varies(const fc_binding *binding, fc_varying varying) {
    return varying == FC_ALL_VARY ||
           (varying == FC_FLOATS_VARY && binding->view.dtype >= FC_FLOAT16);
}

typedef struct fc_buffer_binding {
    const fc_formula *formula;
    const fc_binding *bindings;
    size_t count;
    fc_varying varying;
    bool wants_result;      /* without one, the last statement must assign to a buffer */
    const fc_expr **leaves; /* set by fc_bind_buffers: one for each binding */
} fc_buffer_binding;

/* `graph` may be NULL, from a failure to make it. `error` may not. */
const fc_program *fc_bind_buffers(fc_buffer_binding *request, fc_graph *graph, fc_error *error);

/* fc_evaluate, after parsing. `error` may not be NULL. */
fc_status fc_evaluate_parsed(const fc_context *context, const fc_formula *formula,
                             const fc_binding *bindings, size_t count, fc_array **result,
                             fc_error *error);

#endif
