/* Ranges: evenly spaced vectors that take no memory.
 *
 * Negating a range, or adding, subtracting or multiplying by a constant, gives another range at
 * once wherever that leaves every value unchanged. Against anything else a range is a dense vector.
 */
#ifndef FUSECAST_RANGE_H
#define FUSECAST_RANGE_H

#include "fusecast/expr.h"

FC_BEGIN_DECLS

/* The values of fc_array_arange and fc_array_linspace, as an integer, float32 or float64. */
FC_API const fc_expr *fc_arange(fc_graph *graph, fc_dtype dtype, double start, double stop,
                                double step);
FC_API const fc_expr *fc_linspace(fc_graph *graph, fc_dtype dtype, double start, double stop,
                                  ptrdiff_t count);

/* Whether `x` is a range or a view of one. */
FC_API bool fc_is_range(const fc_expr *x);

FC_END_DECLS

#endif
