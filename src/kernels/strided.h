/* Kernels that take their operands at any strides, and whose work on one element reaches beyond it:
 * into a table, or into the result so far. */
#ifndef FC_KERNELS_STRIDED_H
#define FC_KERNELS_STRIDED_H

#include <stdatomic.h>

#include "core/edge.h"
#include "kernels/kernels.h"
#include "kernels/running.h"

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
            const fc_running_loops *loops; /* NULL to go through `kernel` */
            ptrdiff_t elements;            /* that the sweep visits */
            ptrdiff_t count;               /* of quantiles */
            ptrdiff_t bytes;               /* of the result */
            int lanes;    /* copies of the result in each chunk of a scatter, or 0 without chunks */
            bool counted; /* the result's length came from the values, and the state must end as it
                           */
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
    FC_SWEEP_RESULT = 1, /* it moves only along the axes that no value decides */
    FC_SWEEP_POSITION,   /* an address that counts along a scan's axis, or the lines of quantiles */
    FC_SWEEP_STATE,      /* one number that starts at 0, and is kept from block to block */
    FC_SWEEP_OPERANDS
};
fc_strided_function fc_scan_kernel, fc_select_kernel, fc_scatter_kernel, fc_check_indices_kernel,
    fc_quantiles_kernel, fc_insert_kernel;

/* How many lines a scan without running loops gives its element-wise kernel at once. */
enum { FC_GATHERED_LINES = 32 };

/* Threads share a scatter in chunks, which start empty and are merged into the result in order. */
bool fc_can_scatter_in_chunks(fc_op op);
void fc_start_scatter_chunk(const fc_strided *self, char *chunk, const char *result);
void fc_merge_scatter_chunk(const fc_strided *self, char *result, const char *chunk);

static inline atomic_ptrdiff_t *fc_sweep_state(const fc_strided_block *block) {
    return (atomic_ptrdiff_t *)block->at[FC_SWEEP_STATE];
}

/* Applies a sweep's function to `count` contiguous elements. */
static inline fc_status fc_sweep_combine(const fc_strided *self, ptrdiff_t count, void *to,
                                         const void *earlier, const void *x, fc_error *error) {
    if (self->as.sweep.kernel(count, to, (const void *[]){earlier, x}, 0)) return FC_OK;
    return fc_fail(error, FC_ERROR_VALUE, "an integer cannot be raised to a negative power");
}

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
