/* Holding compiled loops against the kernels. */
#ifndef TESTS_SUPPORT_COMPILED_H
#define TESTS_SUPPORT_COMPILED_H

#include "support/arrays.h"

/* Skips the test on a machine that compiles nothing. */
void need_compiled_loops(void);

/* A writable leaf in C order: small numbers, any bits, the dtype's limits, zeros, NaNs and the
 * like.
 */
const fc_expr *awkward(fc_dtype dtype, fc_shape shape);

/* The same bits, but that any NaN stands for any other. */
void assert_same_values(const fc_expr *actual, const fc_expr *expected, const fc_expr *described);

/* Assigns with compiled loops, and returns how many there were. */
int assign_compiled(const fc_assignment *assignments, size_t count);

/* Compiled or not, the tree gives the same values and warnings. Returns how many loops it took. */
int compare_with_kernels(const fc_expr *tree);

#endif
