/* The moves that registers speed up. Each writes contiguous rows, ignores `swap_size`, and returns
 * false, having done nothing, for a move that does not suit it. */
#ifndef FC_KERNELS_ISA_MOVES_CASES_H
#define FC_KERNELS_ISA_MOVES_CASES_H

#include "kernels/isa/lanes.h"
#include "kernels/kernels.h"

/* From contiguous rows. */
bool FC_ISA_NAME(fc_copy_rows)(const fc_move *move);
/* From one item for each row. */
bool FC_ISA_NAME(fc_fill_rows)(const fc_move *move);
/* From contiguous columns, into rows of 2 to 4 items without gaps. */
bool FC_ISA_NAME(fc_interleave)(const fc_move *move);
/* From contiguous columns, into longer rows. */
bool FC_ISA_NAME(fc_transpose_tiles)(const fc_move *move);
/* From rows that take every second, third or fourth item, or run backwards. */
bool FC_ISA_NAME(fc_gather_steps)(const fc_move *move);

#endif
