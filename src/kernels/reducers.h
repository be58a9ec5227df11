/* Kernels that fold blocks of elements into running states, one state per result element. */
#ifndef FC_KERNELS_REDUCERS_H
#define FC_KERNELS_REDUCERS_H

#include "fusecast/base.h"

/* Consecutive states, as two arrays: the value so far, and what goes with it, such as a sum's
 * rounding error or the position of an extreme. */
typedef struct fc_states {
    void *value, *extra;
} fc_states;

/* A float sum adds a group of terms plainly, and then adds that to its state with care. Down a
 * column, a group is FC_SUM_ROWS rows, one after the other. Along a row it is a run, which is added
 * in the lanes of a register: FC_SUM_TURN registers of terms at a time, then single registers, and
 * then single terms, in the first lane. A row shorter than FC_SUM_RUN has an order of its own. */
enum { FC_SUM_ROWS = 8, FC_SUM_RUN = 128, FC_SUM_TURN = 4 };

/* How a float sum groups its terms, which must not depend on the pieces that its folds see. */
typedef struct fc_grouping {
    ptrdiff_t columns; /* of a whole row */
    ptrdiff_t run;     /* a group: columns along rows; down columns rows, or 0 for FC_SUM_ROWS */
} fc_grouping;

/* `rows` >= 1 runs of `columns` >= 1 contiguous, aligned elements. The folded axis counts its
 * positions from `position` in steps of `position_step`, for argmin and argmax. Blocks arrive in
 * any order, so a tie goes to the lower position rather than to the earlier call. */
typedef struct fc_fold {
    fc_states states;
    const void *in;
    ptrdiff_t rows, columns;
    ptrdiff_t row_stride; /* in bytes; may be negative or zero */
    ptrdiff_t position, position_step;
    bool uncached; /* the elements are part of an array that no cache holds */
    bool summed;   /* a compiled loop has made a register of each run, and `columns` counts those */
    const fc_grouping *grouping; /* or NULL */
} fc_fold;

/* Results have the operands' dtype, but int64 for argmin and argmax. */
typedef struct fc_reducer {
    uint8_t value_size, extra_size; /* bytes per state; `extra_size` may be 0 */
    void (*start)(fc_states states, ptrdiff_t count);
    void (*along)(const fc_fold *fold);  /* row r folds into state r */
    void (*across)(const fc_fold *fold); /* column c folds into state c */
    void (*merge)(fc_states into, fc_states from, ptrdiff_t count);
    void (*finish)(void *out, fc_states states, ptrdiff_t count);
} fc_reducer;

#endif
