/* The stores that the library makes for itself. */
#ifndef FC_STORES_STORE_H
#define FC_STORES_STORE_H

#include "fusecast/store.h"

/* Runs checked assignments, of which some read or write a store. */
fc_status fc_run_in_pieces(const fc_assignment *assignments, size_t count, fc_error *error);

/* A store whose element (i, j) is number `first + i*steps[0] + j*steps[1]` of `base`, in C order.
 */
fc_array *fc_store_regrouped(const fc_context *context, const fc_array *base, ptrdiff_t first,
                             const ptrdiff_t *steps, fc_shape shape, fc_error *error);
/* The base of such a store, or else `array`. */
const fc_array *fc_store_base(const fc_array *array);

/* Whether a store is from fc_array_temporary, with this context. */
bool fc_is_temporary_of(const fc_array *array, const fc_context *context);
/* Gives back the disk of such a store. */
void fc_temporary_empty(const fc_array *array);

#endif
