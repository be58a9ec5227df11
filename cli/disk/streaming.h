/* Readies a tree so that its pass sweeps each large file once. The pager bounds the memory of any
 * tree; this is for speed. */
#ifndef CLI_DISK_STREAMING_H
#define CLI_DISK_STREAMING_H

#include "fusecast/expr.h"

/* The same values as `source`, parts of which are computed now. If `destination` is `unused`, no
 * operand is in it, and it may hold one of those parts. */
const fc_expr *ready_to_stream(const fc_expr *destination, bool unused, const fc_expr *source);

#endif
