/* Whether array leaves share elements, be they strided memory or arrays with `read`. */
#ifndef FC_EXPR_ALIAS_H
#define FC_EXPR_ALIAS_H

#include "expr/node.h"

bool fc_leaves_may_overlap(const fc_expr *a, const fc_expr *b);

/* Whether two strided leaves have each element in the same place. */
bool fc_is_same_view(const fc_expr *a, const fc_expr *b);

#endif
