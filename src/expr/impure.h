/* An impure call runs once per element, however many loops need its values. */
#ifndef FC_EXPR_IMPURE_H
#define FC_EXPR_IMPURE_H

#include "expr/walk.h"

/* A view makes the call anew over views of its operands, so two views of one would not agree. This
 * refuses a walk that has them. */
fc_status fc_check_impure_views(const fc_walk *walk, fc_arena *arena, fc_error *error);

#endif
