/* Rolls and pads of a table that is not in memory. Along each axis they are a few slices of it. */
#ifndef FC_STORES_SHIFTS_H
#define FC_STORES_SHIFTS_H

#include "stores/split.h"

/* Whether a look-up is one, or a view of one, and has few slices. */
bool fc_is_shift(const fc_expr *node);

/* Adds a task for each slice of `table`, the leaf that stands for the node's own. */
void fc_add_shift(fc_splitter *s, const fc_expr *node, const fc_expr *table,
                  const fc_expr *destination, int level);

#endif
