/* Strided copies: gathering operands into scratch, repeating them, and scattering results. */
#ifndef FC_KERNELS_MOVES_H
#define FC_KERNELS_MOVES_H

#include "fusecast/base.h"

/* Copies `rows` by `columns` items, both >= 1, between places that do not overlap. Strides are in
 * bytes and may be anything, zero too for the source. Neither side need be aligned. Only the
 * items are written. The gaps between the items of a row may be read, but nothing before its first
 * item or past its last. */
typedef struct fc_move {
    char *to;
    const char *from;
    ptrdiff_t rows, columns;
    ptrdiff_t to_row, to_column, from_row, from_column;
    uint8_t item_size;
    uint8_t swap_size; /* reverses the bytes of each part of this size; 0 for none */
} fc_move;

typedef void fc_move_function(const fc_move *move);

#endif
