/* Loops that apply a function of two operands to a running value, one element at a time. The cheap
 * functions have them. Any other goes through its element-wise kernel. */
#ifndef FC_KERNELS_RUNNING_H
#define FC_KERNELS_RUNNING_H

#include "fusecast/functions.h"

/* Independent running values that hide the latency of an addition. */
enum { FC_RUNNING_LANES = 4 };

/* `count` lines of `length` elements. Each line goes on from the result that lies `back` bytes
 * before its first. Strides are in bytes. */
typedef struct fc_scan_lines {
    char *to;
    const char *from;
    ptrdiff_t count, to_line, from_line;
    ptrdiff_t length, to_step, from_step;
    ptrdiff_t back;
} fc_scan_lines;

/* Element i goes into `to + i * to_step + index * stride`. One of `to_step` and `index_step` is 0.
 * If the index moves, the element also goes `i % FC_RUNNING_LANES` times `lane_stride` further. */
typedef struct fc_scatter_row {
    char *to;
    const char *indices, *from;
    ptrdiff_t count, to_step, index_step, from_step;
    ptrdiff_t stride, lane_stride;
    uint64_t length, wrap; /* a negative index has `wrap` added */
} fc_scatter_row;

typedef struct fc_running_loops {
    void (*scan)(const fc_scan_lines *lines);
    /* Stops at an index that is out of range, and returns how many elements it has done. */
    ptrdiff_t (*scatter)(const fc_scatter_row *row);
    bool is_exact; /* it gives the bits that the element-wise kernel gives */
} fc_running_loops;

/* NULL if there are none. FC_POSITIVE overwrites. */
const fc_running_loops *fc_running_loops_for(fc_op op, fc_dtype dtype);

/* Element i's index, counted from the start. It is out of range if it is not below the length. */
static inline uint64_t fc_scatter_index(const fc_scatter_row *row, ptrdiff_t i) {
    uint64_t index = *(const uint64_t *)(row->indices + i * row->index_step);
    return index < row->length ? index : index + row->wrap;
}

#endif
