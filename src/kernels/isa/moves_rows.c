/* Copying and filling contiguous rows. A row is written in pieces of the largest power of two that
 * fits, the last overlapping the one before, so that no length needs a loop over its tail. */
#include "kernels/isa/moves_cases.h"

enum { LIBRARY_COPY_BYTES = 1024 };

FC_SPECIALISED fc_lanes repeated_item(const char *from, ptrdiff_t size) {
#if FC_HAS_LANES
#define HALF(word) fc_read_item(from + (word) % 2 * 8, 8)
    if (size == 16) return (fc_lanes){.u64 = {FC_EACH_WORD(HALF)}};
#undef HALF
#endif
    return fc_load_lanes(from, size, false);
}

/* `fill_size` is the size of the item that fills each row, or 0 to copy the row. */
FC_SPECIALISED void write_rows(fc_move move, ptrdiff_t fill_size, ptrdiff_t piece) {
    ptrdiff_t last = move.columns * move.item_size - piece;
    FC_ROLLED
    for (ptrdiff_t row = 0; row < move.rows; row++) {
        char *to = move.to + row * move.to_row;
        const char *from = move.from + row * move.from_row;
        FC_LANES_OF(uint64_t) filler = {0};
        if (fill_size) filler = repeated_item(from, fill_size).u64;
        memcpy(to, fill_size ? (const char *)&filler : from, (size_t)piece);
        for (ptrdiff_t i = piece; piece == FC_REGISTER_BYTES && i < last; i += piece)
            memcpy(to + i, fill_size ? (const char *)&filler : from + i, (size_t)piece);
        memcpy(to + last, fill_size ? (const char *)&filler : from + last, (size_t)piece);
    }
}

FC_SPECIALISED bool write_rows_if_fit(const fc_move *move, ptrdiff_t fill_size, ptrdiff_t piece) {
    if (piece > FC_REGISTER_BYTES || piece < fill_size) return false;
    if (move->columns * move->item_size < piece) return false;
    write_rows(*move, fill_size, piece);
    return true;
}

FC_SPECIALISED bool write_in_pieces(const fc_move *move, ptrdiff_t fill_size) {
    return write_rows_if_fit(move, fill_size, 64) || write_rows_if_fit(move, fill_size, 32) ||
           write_rows_if_fit(move, fill_size, 16) || write_rows_if_fit(move, fill_size, 8) ||
           write_rows_if_fit(move, fill_size, 4) || write_rows_if_fit(move, fill_size, 2);
}

bool FC_ISA_NAME(fc_copy_rows)(const fc_move *move) {
    size_t bytes = (size_t)move->columns * move->item_size;
    if (bytes < LIBRARY_COPY_BYTES) return write_in_pieces(move, 0);
    for (ptrdiff_t row = 0; row < move->rows; row++)
        memcpy(move->to + row * move->to_row, move->from + row * move->from_row, bytes);
    return true;
}

bool FC_ISA_NAME(fc_fill_rows)(const fc_move *move) {
    switch (move->item_size) {
    case 1: return write_in_pieces(move, 1);
    case 2: return write_in_pieces(move, 2);
    case 4: return write_in_pieces(move, 4);
    case 8: return write_in_pieces(move, 8);
    default: return write_in_pieces(move, 16);
    }
}
