/* Binding a formula, or a builder's calls, to a caller's list of named buffers. */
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
    const fc_binding *bindings;
    size_t count;
    fc_varying varying;
    bool wants_result; /* without one, a formula's last statement must assign to a buffer */
    bool layouts_only; /* the leaves of buffers get no data */

    /* Set by binding. */
    const fc_expr **leaves; /* one for each binding */
    unsigned facts_read;    /* of the trees that a builder computed */
} fc_buffer_binding;

/* Makes the leaves. One that is at fault is an error node. */
fc_status fc_wrap_bindings(fc_buffer_binding *request, fc_graph *graph, fc_error *error);

/* For both, `graph` may be NULL, from a failure to make it. `error` may not. */
const fc_program *fc_bind_buffers(fc_buffer_binding *request, const fc_formula *formula,
                                  fc_graph *graph, fc_error *error);
const fc_program *fc_bind_calls(fc_buffer_binding *request, fc_builder *build, void *data,
                                fc_graph *graph, fc_error *error);

#endif
