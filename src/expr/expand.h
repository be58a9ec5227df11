/* Calls in simpler terms: those that have no kernel, and those that have a cheaper one. */
#ifndef FC_EXPR_EXPAND_H
#define FC_EXPR_EXPAND_H

#include "expr/typing.h"

/* What the engine should compute in place of `call`, or NULL for the call itself. */
const fc_expr *fc_expand_call(const fc_call *call, const fc_typing *typing);

/* The complex numbers with these parts, which are floats. */
const fc_expr *fc_join_parts(const fc_expr *real, const fc_expr *imag);

#endif
