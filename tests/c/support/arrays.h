/* Large operands in the test's graph, and what tests of the engine ask about results. */
#ifndef TESTS_SUPPORT_ARRAYS_H
#define TESTS_SUPPORT_ARRAYS_H

#include "support/graphs.h"

/* Writable leaves in C order. Noise is uniform from -1 to 1. */
const fc_expr *filled(fc_dtype dtype, double value, fc_shape shape);
const fc_expr *noise(fc_dtype dtype, fc_shape shape);
/* The one element at `value`, at every index. */
const fc_expr *repeated(fc_dtype dtype, const void *value, fc_shape shape);

void *data_of(const fc_expr *leaf);
/* The first element of the materialized tree. */
double first_of(const fc_expr *tree);

#define SLICED(x, ...) fc_slice(x, FC_INDICES(__VA_ARGS__))
#define FROM(start) FC_SLICE(start, FC_OMITTED, 1)
#define UP_TO(stop) FC_SLICE(FC_OMITTED, stop, 1)
#define EVERY(step) FC_SLICE(FC_OMITTED, FC_OMITTED, step)
/* Reduces one axis and keeps it. */
const fc_expr *reduced_keeping(fc_reduction reduction, const fc_expr *x, int axis);

void assert_assigned(const fc_expr *destination, const fc_expr *source);
void assert_assignment_refused(const fc_expr *destination, const fc_expr *source, fc_status status,
                               const char *words);
void assert_everywhere(const fc_expr *tree, double value);
void assert_same_bits(const fc_expr *actual, const fc_expr *expected);

#endif
