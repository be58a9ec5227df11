/* Transposing in registers. Shuffles are cheapest within 16 bytes, so a register is loaded as
 * 16-byte pieces of several columns, and the squares that they form are transposed side by side. */
#include "kernels/isa/moves_cases.h"

#if FC_HAS_LANES

enum { PIECE_BYTES = 16 };

FC_SPECIALISED fc_lanes load_pieces(const char *from, ptrdiff_t stride) {
#define PIECE(index) _mm_loadu_si128((const void *)(from + (index)*stride))
#if FC_REGISTER_BYTES == 64
    __m512i two = _mm512_inserti32x4(_mm512_castsi128_si512(PIECE(0)), PIECE(1), 1);
    return FC_AS(u64, _mm512_inserti32x4(_mm512_inserti32x4(two, PIECE(2), 2), PIECE(3), 3));
#elif FC_REGISTER_BYTES == 32
    return FC_AS(u64, _mm256_inserti128_si256(_mm256_castsi128_si256(PIECE(0)), PIECE(1), 1));
#else
    (void)stride;
    return fc_load_lanes(from, 8, true);
#endif
}

#ifdef FC_X86
#define ZIP(bits, unused)                                                                          \
    FC_AS(u64,                                                                                     \
          high ? FC_X86(unpackhi_epi##bits)((fc_native_register)a.u64, (fc_native_register)b.u64)  \
               : FC_X86(unpacklo_epi##bits)((fc_native_register)a.u64, (fc_native_register)b.u64))
#else
#define ZIP(bits, type)                                                                            \
    FC_AS(u64, high ? vzip2q_u##bits((type)a.u64, (type)b.u64)                                     \
                    : vzip1q_u##bits((type)a.u64, (type)b.u64))
#endif

/* Items of `a` and `b` in turn, from the low or the high half of each piece. */
FC_SPECIALISED fc_lanes zip(fc_lanes a, fc_lanes b, ptrdiff_t size, bool high) {
    switch (size) {
    case 1: return ZIP(8, uint8x16_t);
    case 2: return ZIP(16, uint16x8_t);
    case 4: return ZIP(32, uint32x4_t);
    default: return ZIP(64, uint64x2_t);
    }
}

/* One piece's worth of rows by one register's worth of columns, or else one piece's worth. */
FC_SPECIALISED void transpose_tile(char *to, ptrdiff_t to_row, const char *from,
                                   ptrdiff_t from_column, ptrdiff_t size, bool whole) {
    const ptrdiff_t side = PIECE_BYTES / size;
    FC_LANES_OF(uint64_t) rows[PIECE_BYTES], zipped[PIECE_BYTES];
#pragma GCC unroll 16
    for (ptrdiff_t i = 0; i < side; i++)
        rows[i] = load_pieces(from + i * from_column, whole ? side * from_column : 0).u64;
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
#pragma GCC unroll 16
        for (ptrdiff_t i = 0; i < side; i++)
            zipped[i] =
                zip(FC_AS(u64, rows[i / 2]), FC_AS(u64, rows[i / 2 + side / 2]), size, i % 2).u64;
#pragma GCC unroll 16
        for (ptrdiff_t i = 0; i < side; i++) rows[i] = zipped[i];
    }
#pragma GCC unroll 16
    for (ptrdiff_t i = 0; i < side; i++)
        memcpy(to + i * to_row, &rows[i], whole ? FC_REGISTER_BYTES : PIECE_BYTES);
}

/* The last tile in each direction moves back to fit, and so writes some items twice. */
FC_SPECIALISED bool transpose_if_fit(fc_move move, ptrdiff_t size, bool whole) {
    const ptrdiff_t height = PIECE_BYTES / size, width = whole ? fc_lane_count(size) : height;
    if (move.rows < height || move.columns < width) return false;
    for (ptrdiff_t column = 0; column < move.columns; column += width) {
        ptrdiff_t left = fc_fewer(column, move.columns - width);
        for (ptrdiff_t row = 0; row < move.rows; row += height) {
            ptrdiff_t top = fc_fewer(row, move.rows - height);
            transpose_tile(move.to + top * move.to_row + left * size, move.to_row,
                           move.from + top * size + left * move.from_column, move.from_column, size,
                           whole);
        }
    }
    return true;
}

FC_SPECIALISED bool transpose(const fc_move *move, ptrdiff_t size) {
    return transpose_if_fit(*move, size, true) ||
           (FC_REGISTER_BYTES > PIECE_BYTES && size < 8 && transpose_if_fit(*move, size, false));
}

bool FC_ISA_NAME(fc_transpose_tiles)(const fc_move *move) {
    switch (move->item_size) {
    case 1: return transpose(move, 1);
    case 2: return transpose(move, 2);
    case 4: return transpose(move, 4);
    case 8: return transpose(move, 8);
    default: return transpose(move, 16);
    }
}

#else

bool FC_ISA_NAME(fc_transpose_tiles)(const fc_move *move) {
    (void)move;
    return false;
}

#endif
