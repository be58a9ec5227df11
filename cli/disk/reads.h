/* What a tree reads from disk, and in which order of axes that is best done. */
#ifndef CLI_DISK_READS_H
#define CLI_DISK_READS_H

#include "fusecast/expr.h"

/* The view of a leaf that is mapped and too large to stay resident; otherwise NULL. */
const fc_view *large_view(const fc_expr *node);

/* Whether a walk over it, in C or Fortran order, keeps jumping between many windows. */
bool lies_across(const fc_view *view, bool fortran);

typedef struct disk_reads {
    size_t large_leaves;
    size_t widest_span; /* in bytes */
    const fc_view *first;
    bool strides_differ;
    size_t across[2];         /* bytes that lie across C order, and across Fortran order */
    bool reads_other_indices; /* as a reduction, a look-up or a scan does */
} disk_reads;

disk_reads disk_reads_of(const fc_expr *tree);
void add_disk_reads(disk_reads *reads, const fc_expr *node);

static inline bool prefers_fortran_order(disk_reads reads) {
    return reads.across[true] < reads.across[false];
}

#endif
