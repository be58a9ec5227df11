/* A check for the author of a style or an array type to run in their tests. */
#ifndef FUSECAST_CONFORMANCE_H
#define FUSECAST_CONFORMANCE_H

#include "fusecast/expr.h"

FC_BEGIN_DECLS

/* Puts `sample`, a small operand of the style, through the protocol: its tables, its rules against
 * dense operands, `read` and `write` with every kind of run, and trees that are materialized,
 * assigned, viewed, reduced and assigned over their own operands. Each must give the shape, dtype
 * and values that a dense copy gives. A style may refuse to mix with other operands, as one of
 * units does. The error names the first check that fails.
 *
 * The sample's elements are only read, but for a type with `write`, where they are changed and put
 * back. Its graph keeps what the check builds. A sample of a
 * free style has its tables and rules checked.
 */
FC_API fc_status fc_check_conformance(const fc_expr *sample, fc_error *error);

FC_END_DECLS

#endif
