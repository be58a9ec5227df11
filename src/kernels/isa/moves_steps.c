/* Moves with a small constant step on one side. These are plain loops: the compiler knows each
 * instruction set's best shuffles for them. */
#include "kernels/isa/moves_cases.h"

/* With fewer items than this the loops would never reach their vector part. */
enum { FEWEST_ITEMS = 16 };

FC_SPECIALISED void gather_row(char *restrict to, const char *restrict from, ptrdiff_t count,
                               ptrdiff_t size, ptrdiff_t step) {
    for (ptrdiff_t i = 0; i < count; i++)
        memcpy(to + i * size, from + i * step * size, (size_t)size);
}

FC_SPECIALISED bool gather_if_step(fc_move move, ptrdiff_t size, ptrdiff_t step) {
    if (move.from_column != step * size) return false;
    for (ptrdiff_t row = 0; row < move.rows; row++)
        gather_row(move.to + row * move.to_row, move.from + row * move.from_row, move.columns, size,
                   step);
    return true;
}

FC_SPECIALISED bool gather(const fc_move *move, ptrdiff_t size) {
    return gather_if_step(*move, size, -1) || gather_if_step(*move, size, 2) ||
           gather_if_step(*move, size, 3) || gather_if_step(*move, size, 4);
}

bool FC_ISA_NAME(fc_gather_steps)(const fc_move *move) {
    if (move->columns < FEWEST_ITEMS) return false;
    switch (move->item_size) {
    case 1: return gather(move, 1);
    case 2: return gather(move, 2);
    case 4: return gather(move, 4);
    case 8: return gather(move, 8);
    default: return false;
    }
}

FC_SPECIALISED void interleave_columns(char *restrict to, const char *restrict from,
                                       ptrdiff_t from_column, ptrdiff_t rows, ptrdiff_t columns,
                                       ptrdiff_t size) {
    for (ptrdiff_t row = 0; row < rows; row++)
        for (ptrdiff_t column = 0; column < columns; column++)
            memcpy(to + (row * columns + column) * size, from + row * size + column * from_column,
                   (size_t)size);
}

FC_SPECIALISED bool interleave_if_columns(fc_move move, ptrdiff_t size, ptrdiff_t columns) {
    if (move.columns != columns) return false;
    interleave_columns(move.to, move.from, move.from_column, move.rows, columns, size);
    return true;
}

FC_SPECIALISED bool interleave(const fc_move *move, ptrdiff_t size) {
    return interleave_if_columns(*move, size, 2) || interleave_if_columns(*move, size, 3) ||
           interleave_if_columns(*move, size, 4);
}

bool FC_ISA_NAME(fc_interleave)(const fc_move *move) {
    if (move->rows < FEWEST_ITEMS || move->from_row != move->item_size ||
        move->to_row != move->columns * move->item_size)
        return false;
    switch (move->item_size) {
    case 1: return interleave(move, 1);
    case 2: return interleave(move, 2);
    case 4: return interleave(move, 4);
    case 8: return interleave(move, 8);
    default: return false;
    }
}
