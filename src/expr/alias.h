/* Whether array leaves share elements, be they strided memory or arrays with `read`. */
#ifndef FC_EXPR_ALIAS_H
#define FC_EXPR_ALIAS_H

#include "expr/node.h"
#include "fusecast/evaluate.h"

bool fc_leaves_may_overlap(const fc_expr *a, const fc_expr *b);

/* Whether two strided leaves have each element in the same place. */
bool fc_is_same_view(const fc_expr *a, const fc_expr *b);

/* The destinations of many assignments by address, so that a leaf need not be compared with each.
 */
typedef struct fc_destinations {
    const fc_assignment *assignments;
    size_t count;
    struct fc_memory_extent *sorted; /* NULL if there are few, or one has no address */
} fc_destinations;

enum { FC_FEW_DESTINATIONS = 16 };

/* Without memory in `arena` it is slower, and still right. */
fc_destinations fc_sort_destinations(const fc_assignment *assignments, size_t count,
                                     fc_arena *arena);

/* Whether `leaf` may overlap the destination of an assignment before number `end`, and if so of
 * which. */
bool fc_find_overlap(const fc_destinations *destinations, const fc_expr *leaf, size_t end,
                     size_t *found);

#endif
