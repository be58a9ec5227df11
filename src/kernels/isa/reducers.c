/* Finding a reducer, and recasting folds of short rows as folds of long ones. */
#include "kernels/isa/reducers_parts.h"

enum { TILE_BYTES = 8192 };

const fc_reducer *FC_ISA_NAME(fc_reducer)(fc_reduction reduction, fc_dtype dtype) {
    if (!FC_HAS_GROUP(REDUCTIONS)) return NULL;
    bool position = reduction == FC_ARGMIN || reduction == FC_ARGMAX;
    bool largest = reduction == FC_MAX || reduction == FC_ARGMAX;
    switch (reduction) {
    case FC_SUM:
        if (dtype != FC_BOOL) return FC_ISA_NAME(fc_sum_reducer)(dtype);
        return FC_ISA_NAME(fc_extreme_reducer)(dtype, true);
    case FC_PROD:
        if (dtype != FC_BOOL) return FC_ISA_NAME(fc_product_reducer)(dtype);
        return FC_ISA_NAME(fc_extreme_reducer)(dtype, false);
    case FC_ANY:
    case FC_ALL:
        if (dtype != FC_BOOL) return NULL;
        return FC_ISA_NAME(fc_extreme_reducer)(dtype, reduction == FC_ANY);
    case FC_MIN:
    case FC_MAX:
    case FC_ARGMIN:
    case FC_ARGMAX:
        if (fc_is_complex(dtype))
            return FC_ISA_NAME(fc_complex_order_reducer)(dtype, largest, position);
        if (position) return FC_ISA_NAME(fc_position_reducer)(dtype, largest);
        return FC_ISA_NAME(fc_extreme_reducer)(dtype, largest);
    default: return NULL;
    }
}

/* Folds groups of `group` adjacent rows, and any rows left over, into `group` rows of states. */
static void fold_groups(const fc_reducer *reducer, fc_fold rows, ptrdiff_t group) {
    fc_fold joined = rows;
    joined.rows = rows.rows / group;
    joined.columns *= group;
    joined.row_stride *= group;
    joined.position_step *= group;
    if (joined.rows) reducer->across(&joined);
    ptrdiff_t done = joined.rows * group;
    if (done == rows.rows) return;
    joined.in = fc_fold_row(&rows, done);
    joined.position = (ptrdiff_t)fc_fold_position(&rows, done);
    joined.rows = 1;
    joined.columns = (rows.rows - done) * rows.columns;
    reducer->across(&joined);
}

/* Rows with gaps between them are first copied together, a tile at a time. */
static __attribute__((noinline)) void fold_packed_groups(const fc_reducer *reducer, fc_fold rows,
                                                         ptrdiff_t group, ptrdiff_t item_size) {
    _Alignas(64) char tile[TILE_BYTES];
    fc_fold packed = rows;
    packed.in = tile;
    packed.row_stride = rows.columns * item_size;
    ptrdiff_t capacity = TILE_BYTES / packed.row_stride & -(group * FC_SUM_ROWS);
    for (ptrdiff_t row = 0; row < rows.rows; row += capacity) {
        packed.rows = fc_fewer(rows.rows - row, capacity);
        packed.position = (ptrdiff_t)fc_fold_position(&rows, row);
        fc_move move = {.to = tile,
                        .from = fc_fold_row(&rows, row),
                        .rows = packed.rows,
                        .columns = rows.columns,
                        .to_row = packed.row_stride,
                        .to_column = item_size,
                        .from_row = rows.row_stride,
                        .from_column = item_size,
                        .item_size = (uint8_t)item_size};
        FC_ISA_NAME(fc_move)(&move);
        fold_groups(reducer, packed, group);
    }
}

static void fold_joined(const fc_reducer *reducer, const fc_fold *fold, ptrdiff_t item_size,
                        bool positions) {
    static const fc_grouping unjoined = {0};
    _Alignas(64) int64_t values[FC_WIDE_ROW_BYTES / 4 + 1], extras[FC_WIDE_ROW_BYTES / 4 + 1];
    ptrdiff_t columns = fold->columns, group = 2;
    ptrdiff_t whole_row = fold->grouping ? fold->grouping->columns : columns;
    while (group * whole_row * reducer->value_size < FC_WIDE_ROW_BYTES) group *= 2;

    fc_fold rows = *fold;
    rows.states = (fc_states){values, extras};
    rows.grouping = &unjoined;
    reducer->start(rows.states, group * columns);
    if (fold->row_stride == columns * item_size)
        fold_groups(reducer, rows, group);
    else
        fold_packed_groups(reducer, rows, group, item_size);

    for (ptrdiff_t half = group / 2; half > 0; half /= 2) {
        /* Each state holds the position of the first row of a group, not of its own. */
        for (ptrdiff_t i = half * columns; positions && i < 2 * half * columns; i++)
            extras[i] += half * fold->position_step;
        reducer->merge(rows.states, fc_states_at(reducer, rows.states, half * columns),
                       half * columns);
    }
    reducer->merge(fold->states, rows.states, columns);
}

void FC_ISA_NAME(fc_across_joined)(const fc_reducer *reducer, const fc_fold *fold,
                                   ptrdiff_t item_size, bool positions) {
    ptrdiff_t run = fold->grouping ? fold->grouping->run : fold->rows;
    fc_fold part = *fold;
    for (ptrdiff_t row = 0; row < fold->rows; row += run) {
        part.in = fc_fold_row(fold, row);
        part.rows = fc_fewer(fold->rows - row, run);
        fold_joined(reducer, &part, item_size, positions);
    }
}

void FC_ISA_NAME(fc_along_transposed)(const fc_reducer *reducer, const fc_fold *fold,
                                      ptrdiff_t item_size) {
    _Alignas(64) char tile[TILE_BYTES];
    ptrdiff_t capacity = TILE_BYTES / (fold->columns * item_size) & -64;
    fc_fold turned = *fold;
    turned.in = tile;
    turned.grouping = NULL;
    turned.rows = fold->columns;
    turned.row_stride = capacity * item_size;
    for (ptrdiff_t row = 0; row < fold->rows; row += capacity) {
        turned.states = fc_states_at(reducer, fold->states, row);
        turned.columns = fc_fewer(fold->rows - row, capacity);
        fc_move move = {.to = tile,
                        .from = fc_fold_row(fold, row),
                        .rows = turned.rows,
                        .columns = turned.columns,
                        .to_row = turned.row_stride,
                        .to_column = item_size,
                        .from_row = item_size,
                        .from_column = fold->row_stride,
                        .item_size = (uint8_t)item_size};
        FC_ISA_NAME(fc_move)(&move);
        reducer->across(&turned);
    }
}
