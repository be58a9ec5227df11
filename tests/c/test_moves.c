/* Every kind of move against a copy made byte by byte. Buffers are allocated at their exact size,
 * so that the sanitizers see any access past either end. */
#include <stdlib.h>
#include <string.h>

#include "kernels/kernels.h"
#include "support/testing.h"

typedef struct side {
    ptrdiff_t row, column;
} side;

typedef struct buffer {
    char *memory, *first;
    size_t bytes;
} buffer;

static buffer random_buffer(side strides, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t size) {
    ptrdiff_t down = (rows - 1) * strides.row, along = (columns - 1) * strides.column;
    ptrdiff_t skew = random_between(0, 3);
    size_t bytes = (size_t)(skew + llabs(down) + llabs(along) + size);
    char *memory = malloc(bytes);
    assert_non_null(memory);
    for (size_t i = 0; i < bytes; i += 8)
        memcpy(memory + i, &(uint64_t){random_bits()}, bytes - i < 8 ? bytes - i : 8);
    return (buffer){memory, memory + skew - (down < 0 ? down : 0) - (along < 0 ? along : 0), bytes};
}

static void check_move(side to, side from, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t size,
                       ptrdiff_t swap) {
    buffer source = random_buffer(from, rows, columns, size);
    buffer target = random_buffer(to, rows, columns, size);
    char *expected = malloc(target.bytes);
    assert_non_null(expected);
    memcpy(expected, target.memory, target.bytes);
    char *first = expected + (target.first - target.memory);
    for (ptrdiff_t r = 0; r < rows; r++)
        for (ptrdiff_t c = 0; c < columns; c++)
            for (ptrdiff_t i = 0; i < size; i++)
                first[r * to.row + c * to.column + i] =
                    source.first[r * from.row + c * from.column + (swap ? i ^ (swap - 1) : i)];
    fc_kernels()->move(&(fc_move){target.first, source.first, rows, columns, to.row, to.column,
                                  from.row, from.column, (uint8_t)size, (uint8_t)swap});
    if (memcmp(expected, target.memory, target.bytes) != 0)
        fail_msg("%td by %td of size %td, swap %td: to (%td,%td) from (%td,%td)", rows, columns,
                 size, swap, to.row, to.column, from.row, from.column);
    free(expected);
    free(target.memory);
    free(source.memory);
}

enum { DESTINATION_LAYOUTS = 10, SOURCE_LAYOUTS = 17 };

/* Those that overlap themselves come last, and serve only as sources. */
static side layout(ptrdiff_t which, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t size) {
    ptrdiff_t row = columns * size;
    const side layouts[SOURCE_LAYOUTS] = {{row, size},
                                          {row + 5, size},
                                          {size, rows * size},
                                          {size, rows * size + 24},
                                          {-row, -size},
                                          {row, -size},
                                          {2 * row + size, 2 * size},
                                          {3 * row, 3 * size},
                                          {4 * row, 4 * size},
                                          {row + columns, size + 1},
                                          {0, 0},
                                          {0, size},
                                          {0, 2 * size},
                                          {size, 0},
                                          {3 * size, 0},
                                          {size, size},
                                          {-size, rows * size}};
    return layouts[which];
}

static const ptrdiff_t lengths[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65};

TEST(every_layout_gathers_and_scatters_around_each_vector_width) {
    for (ptrdiff_t size = 1; size <= 16; size *= 2) {
        for (size_t i = 0; i < 2 * COUNT_OF(lengths); i++) {
            ptrdiff_t length = lengths[i / 2];
            ptrdiff_t other = length <= 4 ? random_between(64, 200) : random_between(1, 40 / size);
            ptrdiff_t rows = i % 2 ? length : other, columns = i % 2 ? other : length;
            side dense = layout(0, rows, columns, size);
            for (ptrdiff_t which = 0; which < SOURCE_LAYOUTS; which++) {
                side strided = layout(which, rows, columns, size);
                check_move(dense, strided, rows, columns, size, 0);
                if (which < DESTINATION_LAYOUTS) check_move(strided, dense, rows, columns, size, 0);
            }
        }
    }
}

TEST(long_rows_and_whole_tiles) {
    for (ptrdiff_t size = 1; size <= 16; size *= 2) {
        for (ptrdiff_t which = 0; which < SOURCE_LAYOUTS; which++) {
            check_move(layout(1, 2, 1100, size), layout(which, 2, 1100, size), 2, 1100, size, 0);
            check_move(layout(0, 35, 70, size), layout(which, 35, 70, size), 35, 70, size, 0);
        }
    }
}

TEST(random_pairs_of_layouts_with_byte_swaps) {
    for (int trial = 0; trial < 3000; trial++) {
        ptrdiff_t size = (ptrdiff_t)1 << random_between(0, 4);
        ptrdiff_t swap = size >> random_between(0, 1);
        if (swap > 8 || trial % 3 == 0) swap = 0;
        ptrdiff_t rows = random_between(1, trial % 2 ? 4 : 70);
        ptrdiff_t columns = random_between(1, trial % 2 ? 140 : 6);
        check_move(layout(random_between(0, DESTINATION_LAYOUTS - 1), rows, columns, size),
                   layout(random_between(0, SOURCE_LAYOUTS - 1), rows, columns, size), rows,
                   columns, size, swap);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_gathers_and_scatters_around_each_vector_width),
        cmocka_unit_test(long_rows_and_whole_tiles),
        cmocka_unit_test(random_pairs_of_layouts_with_byte_swaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
