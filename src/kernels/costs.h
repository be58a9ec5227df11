/* Estimates of the time per element, for the planner. The unit is a float64 addition in cache,
 * about a tenth of a nanosecond. */
#ifndef FC_KERNELS_COSTS_H
#define FC_KERNELS_COSTS_H

#include "fusecast/functions.h"

uint16_t fc_function_cost(fc_op op, fc_dtype dtype);
uint16_t fc_cast_cost(fc_dtype from, fc_dtype to);

#endif
