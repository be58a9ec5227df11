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

/* Assigned by compiled loops, the tree gives what the kernels do. */
void check_into(const fc_expr *destination, const fc_expr *tree);

/* A group's set-up: three areas between pages that may not be read. */
int map_areas(void **state);

/* Awkward values, `step` items apart, that touch one end of an area. */
const fc_expr *guarded(int area, bool at_the_end, fc_dtype dtype, ptrdiff_t rows, ptrdiff_t columns,
                       ptrdiff_t step);

#endif
