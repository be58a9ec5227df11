/* Sorts a move by its strides and hands it to the loop that suits it. */
#include "kernels/isa/moves_cases.h"

enum { SHORT_ROW = 8 };

static void exchange_axes(fc_move *move) {
    fc_move old = *move;
    move->rows = old.columns;
    move->columns = old.rows;
    move->to_row = old.to_column;
    move->to_column = old.to_row;
    move->from_row = old.from_column;
    move->from_column = old.from_row;
}

/* Leaves as few rows as can be, running along the destination's contiguous axis if it has one. */
static void simplify(fc_move *move) {
    ptrdiff_t size = move->item_size;
    if (move->columns == 1 || (move->rows > 1 && move->to_row == size)) exchange_axes(move);
    if (move->to_row == move->columns * move->to_column &&
        move->from_row == move->columns * move->from_column) {
        move->columns *= move->rows;
        move->rows = 1;
    }
    if (move->to_column < 0) {
        move->to += (move->columns - 1) * move->to_column;
        move->from += (move->columns - 1) * move->from_column;
        move->to_column = -move->to_column;
        move->from_column = -move->from_column;
    }
}

/* The cases spare a build for size, where `size` is no constant, a call for each item. */
FC_SPECIALISED void move_item(char *to, const char *from, size_t size) {
    switch (size) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    default: memcpy(to, from, size);
    }
}

FC_SPECIALISED void move_items(fc_move move, size_t size) {
    enum { UNROLLED = FC_HAS_LANES ? 4 : 1 };
    for (ptrdiff_t row = 0; row < move.rows; row++) {
        char *to = move.to + row * move.to_row;
        const char *from = move.from + row * move.from_row;
        ptrdiff_t i = 0;
        for (; i + UNROLLED <= move.columns; i += UNROLLED)
            for (ptrdiff_t j = 0; j < UNROLLED; j++)
                move_item(to + (i + j) * move.to_column, from + (i + j) * move.from_column, size);
        FC_ROLLED
        for (; i < move.columns; i++)
            move_item(to + i * move.to_column, from + i * move.from_column, size);
    }
}

static void move_any(fc_move move) {
    if (move.columns < SHORT_ROW && move.rows > move.columns) exchange_axes(&move);
    switch (move.item_size) {
    case 1: move_items(move, 1); break;
    case 2: move_items(move, 2); break;
    case 4: move_items(move, 4); break;
    case 8: move_items(move, 8); break;
    default: move_items(move, 16);
    }
}

static bool has_contiguous_rows(const fc_move *move) {
    return move->to_column == move->item_size && move->from_column == move->item_size;
}

static bool move_with_lanes(const fc_move *move) {
    ptrdiff_t size = move->item_size;
    if (move->to_column != size) return false;
    if (move->from_column == size) return FC_ISA_NAME(fc_copy_rows)(move);
    if (FC_ISA_NAME(fc_interleave)(move)) return true;
    if (move->from_column == 0) return FC_ISA_NAME(fc_fill_rows)(move);
    if (move->from_row == size && FC_ISA_NAME(fc_transpose_tiles)(move)) return true;
    return FC_ISA_NAME(fc_gather_steps)(move);
}

static void move_unswapped(const fc_move *move) {
    if (!FC_HAS_LANES || !move_with_lanes(move)) move_any(*move);
}

/* Moves the first row, then doubles what is there. */
static void repeat_row(fc_move *move) {
    size_t done = (size_t)move->to_row, bytes = (size_t)move->rows * done;
    move->rows = 1;
    FC_ISA_NAME(fc_move)(move);
    for (; done < bytes; done *= 2)
        memcpy(move->to + done, move->to, done < bytes - done ? done : bytes - done);
}

static bool repeats_short_row(const fc_move *move) {
    enum { MANY_ROWS = 32, LONG_ROW_BYTES = 256 };
    if (move->from_row != 0 || move->rows == 1) return false;
    if (move->to_column != move->item_size || move->to_row != move->columns * move->item_size)
        return false;
    return !has_contiguous_rows(move) || (move->rows >= MANY_ROWS && move->to_row < LONG_ROW_BYTES);
}

FC_SPECIALISED fc_lanes reverse_bytes(fc_lanes x, ptrdiff_t size) {
    x = FC_AS(u16, x.u16 << 8 | x.u16 >> 8);
    if (size >= 4) x = FC_AS(u32, x.u32 << 16 | x.u32 >> 16);
    if (size >= 8) x = FC_AS(u64, x.u64 << 32 | x.u64 >> 32);
    return x;
}

/* `to` may be `from`. */
FC_SPECIALISED void swap_run(char *to, const char *from, ptrdiff_t bytes, ptrdiff_t size) {
    ptrdiff_t i = 0;
    for (; FC_HAS_LANES && i + FC_REGISTER_BYTES <= bytes; i += FC_REGISTER_BYTES)
        fc_store_lanes(to + i, reverse_bytes(fc_load_lanes(from + i, size, true), size), size,
                       true);
    FC_ROLLED
    for (; i < bytes; i += size) {
        uint64_t reversed = __builtin_bswap64(fc_read_item(from + i, size)) >> (64 - 8 * size);
        fc_store_lanes(to + i, fc_splat(reversed, size), size, false);
    }
}

FC_SPECIALISED void swap_items(fc_move move, ptrdiff_t size) {
    bool contiguous = has_contiguous_rows(&move);
    ptrdiff_t runs = contiguous ? 1 : move.columns;
    ptrdiff_t bytes = move.item_size * (contiguous ? move.columns : 1);
    for (ptrdiff_t row = 0; row < move.rows; row++)
        for (ptrdiff_t i = 0; i < runs; i++)
            swap_run(move.to + row * move.to_row + i * move.to_column,
                     move.from + row * move.from_row + i * move.from_column, bytes, size);
}

static void move_swapped(fc_move *move) {
    /* Gathering first leaves a contiguous destination to swap in place, a register at a time. */
    if (FC_HAS_LANES && move->to_column == move->item_size &&
        (!has_contiguous_rows(move) || move->columns * move->item_size < FC_REGISTER_BYTES)) {
        move_unswapped(move);
        move->from = move->to;
        move->from_row = move->to_row;
        move->from_column = move->to_column;
        simplify(move);
    }
    switch (move->swap_size) {
    case 2: swap_items(*move, 2); break;
    case 4: swap_items(*move, 4); break;
    default: swap_items(*move, 8);
    }
}

void FC_ISA_NAME(fc_move)(const fc_move *move) {
    fc_move simple = *move;
    simplify(&simple);
    if (repeats_short_row(&simple))
        repeat_row(&simple);
    else if (simple.swap_size > 1)
        move_swapped(&simple);
    else
        move_unswapped(&simple);
}
