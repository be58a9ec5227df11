/* What fc_take_kernel knows that a compiled loop needs, to read the table itself. */
#ifndef FC_KERNELS_TAKE_H
#define FC_KERNELS_TAKE_H

#include "kernels/strided.h"

/* The rows and columns, from the first of a block, over which the table is read at even strides. */
typedef struct fc_even_part {
    ptrdiff_t rows, columns;
    char *from; /* NULL if it is not read there */
    ptrdiff_t row_stride, column_stride;
} fc_even_part;

/* No index that comes from an array may vary along a row. */
fc_even_part fc_take_evenly(const fc_strided *self, const fc_strided_block *block);

/* Copies the block's one index, whose rows are contiguous, with each brought within its axis. */
fc_strided_function fc_resolve_indices;

#endif
