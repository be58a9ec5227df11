/* Keeps the files of one pass in one order of axes.
 *
 * In `x + y.T`, every row of the result takes a little from all over `y`, which would page the
 * whole file in again and again. Such an operand is first copied into the order of the others. */
#ifndef CLI_DISK_REORDER_H
#define CLI_DISK_REORDER_H

#include "fusecast/expr.h"

/* `source`, over copies of the operands that lie across the grain. If `destination` is `unused`,
 * no operand is in it and it may hold one of the copies. */
const fc_expr *reorder_operands(const fc_expr *destination, bool unused, const fc_expr *source);

/* Whether the large operands of `tree` are best read in Fortran order. */
bool prefers_fortran_order(const fc_expr *tree);

bool has_reduction(const fc_expr *tree);

#endif
