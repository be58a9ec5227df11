/* What the families of reducers offer each other. */
#ifndef FC_KERNELS_ISA_REDUCERS_PARTS_H
#define FC_KERNELS_ISA_REDUCERS_PARTS_H

#include "core/dtype.h"
#include "kernels/isa/lanes.h"
#include "kernels/kernels.h"

/* Each returns NULL for a dtype that is not its own or that this build lacks. */
const fc_reducer *FC_ISA_NAME(fc_sum_reducer)(fc_dtype dtype);
const fc_reducer *FC_ISA_NAME(fc_product_reducer)(fc_dtype dtype);
const fc_reducer *FC_ISA_NAME(fc_extreme_reducer)(fc_dtype dtype, bool largest);
const fc_reducer *FC_ISA_NAME(fc_position_reducer)(fc_dtype dtype, bool largest);
const fc_reducer *FC_ISA_NAME(fc_complex_order_reducer)(fc_dtype dtype, bool largest,
                                                        bool position);

/* A case of a switch on the dtype. What it names is not linked unless the build has the dtype. */
#define FC_CASE_IF_BUILT(dtype, reducer)                                                           \
    case dtype: return FC_HAS_DTYPE(dtype) ? (reducer) : NULL

/* The position of a state that has seen no element. */
#define FC_NO_POSITION INT64_MAX

static inline const char *fc_fold_row(const fc_fold *fold, ptrdiff_t row) {
    return (const char *)fold->in + row * fold->row_stride;
}

static inline int64_t fc_fold_position(const fc_fold *fold, ptrdiff_t index) {
    return fold->position + index * fold->position_step;
}

static inline fc_states fc_states_at(const fc_reducer *reducer, fc_states states, ptrdiff_t index) {
    return (fc_states){(char *)states.value + index * reducer->value_size,
                       reducer->extra_size ? (char *)states.extra + index * reducer->extra_size
                                           : NULL};
}

/* ---- Short rows, which would leave most of a register idle ---- */

/* How many bytes of states make a row long enough for `across`. */
enum { FC_WIDE_ROW_BYTES = 4 * FC_REGISTER_BYTES, FC_FEWEST_SHORT_ROWS = 16 };

static inline bool fc_suits_joining(const fc_reducer *reducer, const fc_fold *fold) {
    const fc_grouping *grouping = fold->grouping;
    if (grouping)
        return grouping->run > 1 && grouping->columns * reducer->value_size < FC_WIDE_ROW_BYTES;
    ptrdiff_t bytes = fold->columns * reducer->value_size;
    return bytes < FC_WIDE_ROW_BYTES && fold->rows >= FC_FEWEST_SHORT_ROWS &&
           fold->rows * bytes >= 4 * FC_WIDE_ROW_BYTES;
}

/* Does `across` by taking several rows as one. `positions` says that the extras are positions. */
void FC_ISA_NAME(fc_across_joined)(const fc_reducer *reducer, const fc_fold *fold,
                                   ptrdiff_t item_size, bool positions);

/* Does `along` as `across` on transposed tiles. A row has at most 128 bytes. */
void FC_ISA_NAME(fc_along_transposed)(const fc_reducer *reducer, const fc_fold *fold,
                                      ptrdiff_t item_size);

#endif
