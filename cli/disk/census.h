/* What a tree reads from disk, and in which order of axes that is best done. */
#ifndef CLI_DISK_CENSUS_H
#define CLI_DISK_CENSUS_H

#include "fusecast/expr.h"

/* The view of a leaf that is mapped and too large to stay resident; otherwise NULL. */
const fc_view *large_view(const fc_expr *node);

/* Whether a walk over it, in C or Fortran order, keeps jumping between many windows. */
bool lies_across(const fc_view *view, bool fortran);

typedef struct census {
    size_t large_leaves;
    size_t widest_span; /* in bytes */
    const fc_view *first;
    bool strides_differ;
    size_t across[2]; /* bytes that lie across C order, and across Fortran order */
    bool has_reduction;
} census;

census census_of(const fc_expr *tree);
void census_add(census *count, const fc_expr *node);

static inline bool prefers_fortran_order(census count) {
    return count.across[true] < count.across[false];
}

#endif
