/* Whether arithmetic on 64-bit integers leaves their range. */
#ifndef CLI_WRAPPING_H
#define CLI_WRAPPING_H

#include "fusecast/functions.h"

/* A bound on a call's magnitude, from those of its first and last operands. Negative for a call
 * that cannot leave its dtype. */
double growth_of_call(fc_op op, double a, double b, bool is_unsigned);

/* A tree that is true somewhere if the last step of `node` wraps. `op` is that of a call. */
const fc_expr *where_it_wraps(const fc_expr *node, fc_op op);

#endif
