/* NumPy 2's promotion, one call at a time. */
#ifndef FC_EXPR_TYPING_H
#define FC_EXPR_TYPING_H

#include "core/dtype.h"
#include "expr/number.h"

typedef struct fc_typing {
    fc_dtype result, computes_in;
    const fc_signature *signature;
    fc_dtype takes[FC_CONFIG_ARITY < 3 ? 3 : FC_CONFIG_ARITY];
} fc_typing;

/* The dtypes of a faultless call that is not an operator on weak numbers alone. */
fc_status fc_type_call(const fc_call *call, fc_typing *typing, fc_error *error);

/* The dtype that one or more operands promote to together. */
fc_dtype fc_promoted_dtype(const fc_expr *const *operands, size_t count);

#endif
