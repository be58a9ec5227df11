/* Kernels that take their operands at any strides, and whose work on one element reaches beyond it:
 * into a table, or into the result so far. */
#ifndef FC_KERNELS_STRIDED_H
#define FC_KERNELS_STRIDED_H

#include "core/edge.h"
#include "kernels/kernels.h"

/* An axis of a table. */
typedef struct fc_indexed_axis {
    ptrdiff_t length, stride;
    int number;           /* for messages */
    fc_dtype index_dtype; /* FC_NO_DTYPE for a position: the operand's address is the index */
} fc_indexed_axis;

/* `rows` runs of `columns` elements. `at[0]` is the result, and the operands follow. */
typedef struct fc_strided_block {
    ptrdiff_t rows, columns;
    char *const *at;
    const ptrdiff_t *row_strides, *column_strides;
} fc_strided_block;

typedef struct fc_strided fc_strided;
typedef fc_status fc_strided_function(const fc_strided *self, const fc_strided_block *block,
                                      fc_error *error);

/* A kernel and what the planner tells it. Unused fields are 0, so that two compare as bytes. */
struct fc_strided {
    fc_strided_function *run;
    const char *name;
    float cost;     /* per element */
    fc_dtype dtype; /* of the table, or of a sweep's result */
    bool in_order;  /* the elements must come in C order, and not just ascend along each axis */
    union {
        struct {
            fc_edge edge;
            bool gives_position; /* the table is one of positions, so its address is the value */
        } take;
        struct {
            bool right;
        } search;
        struct {
            fc_op op; /* FC_POSITIVE overwrites */
            fc_kernel_function *kernel;
            ptrdiff_t elements; /* that the sweep visits */
            ptrdiff_t count;    /* of quantiles */
            bool counted;       /* the result's length came from the values, and is checked */
            bool skips_nan, is_median;
        } sweep;
    } as;
    int axis_count;
    fc_indexed_axis axes[];
};

/* Look-ups. The operands are the table and then an index for each of `axes`, or the value that is
 * searched for. */
fc_strided_function fc_take_kernel, fc_search_kernel, fc_contains_kernel;

/* Sweeps. Their operands start with these, and `axes[0]` is the axis that is filled or sorted. */
enum {
    FC_SWEEP_RESULT = 1, /* for a scan the element's own place; for the others the first */
    FC_SWEEP_POSITION,   /* an address that counts along a scan's axis, or else in C order */
    FC_SWEEP_STATE,      /* one ptrdiff_t, kept from block to block */
    FC_SWEEP_OPERANDS
};
fc_strided_function fc_scan_kernel, fc_select_kernel, fc_scatter_kernel, fc_quantiles_kernel,
    fc_insert_kernel;

static inline char *fc_row_start(const fc_strided_block *block, int place, ptrdiff_t row) {
    return (char *)((uintptr_t)block->at[place] + (uintptr_t)(row * block->row_strides[place]));
}

static inline ptrdiff_t fc_as_position(const char *address) {
    return (ptrdiff_t)(uintptr_t)address;
}

/* Runs `statement` with `size` a constant, so that a memcpy of one element is no call. */
#define FC_FOR_ITEM_SIZE(bytes, statement)                                                         \
    switch (bytes) {                                                                               \
    case 1: {                                                                                      \
        const size_t size = 1;                                                                     \
        statement;                                                                                 \
    } break;                                                                                       \
    case 2: {                                                                                      \
        const size_t size = 2;                                                                     \
        statement;                                                                                 \
    } break;                                                                                       \
    case 4: {                                                                                      \
        const size_t size = 4;                                                                     \
        statement;                                                                                 \
    } break;                                                                                       \
    case 8: {                                                                                      \
        const size_t size = 8;                                                                     \
        statement;                                                                                 \
    } break;                                                                                       \
    default: {                                                                                     \
        const size_t size = 16;                                                                    \
        statement;                                                                                 \
    }                                                                                              \
    }

#endif
