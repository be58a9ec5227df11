/* Shifts and gathers inside compiled loops, against the kernel that copies them. */
#include <stdio.h>
#include <string.h>

#include "expr/lookup.h"
#include "routines/routine.h"
#include "support/compiled.h"

static const fc_dtype dtypes[] = {FC_BOOL,  FC_UINT8,   FC_INT16,   FC_INT32,
                                  FC_INT64, FC_FLOAT32, FC_FLOAT64, FC_COMPLEX128};

static bool copies_first(const fc_expr *tree) {
    fc_context_set_compiling(test_context, FC_COMPILE_ALWAYS);
    bool copies = strstr(fc_explain(tree), "take, giving") != NULL;
    fc_context_set_compiling(test_context, FC_COMPILE_NEVER);
    return copies;
}

static const fc_expr *window(const fc_expr *x, fc_shape shape, ptrdiff_t reach, fc_edge edge) {
    const fc_expr *positions[2];
    for (int axis = 0; axis < 2; axis++) {
        positions[axis] = fc_positions_along(test_graph, 2, axis, random_between(-reach, reach),
                                             shape.lengths[axis]);
    }
    return fc_taken(x, positions, edge);
}

TEST(shifted_windows_with_every_edge) {
    need_compiled_loops();
    for (int trial = 0; trial < (IS_SLOW_BUILD ? 160 : 800); trial++) {
        use_graph_rules(0);
        fc_dtype dtype = dtypes[trial % 8];
        const fc_expr *x =
            guarded(0, trial / 8 % 2, dtype, random_between(2, 20), random_between(2, 300), 1);
        ptrdiff_t rows = random_between(1, 20), columns = random_between(32, 400);
        const fc_expr *sum = awkward(dtype, FC_SHAPE(rows, 1));
        for (ptrdiff_t left = random_between(1, trial % 7 ? 3 : 12); left > 0; left--) {
            fc_edge edge = (fc_edge)random_between(FC_EDGE_WRAP, FC_EDGE_ZERO);
            sum = fc_add(sum, window(x, FC_SHAPE(rows, columns), trial % 3 ? 2 : 500, edge));
        }
        assert_false(copies_first(sum));
        check_into(guarded(1, trial / 16 % 2, dtype, rows, columns, 1), sum);
    }
}

static const fc_expr *random_indices(fc_dtype dtype, ptrdiff_t rows, ptrdiff_t columns,
                                     ptrdiff_t low, ptrdiff_t high) {
    const fc_expr *drawn = noise(FC_INT64, FC_SHAPE(rows, columns));
    for (ptrdiff_t i = 0; i < rows * columns; i++)
        ((int64_t *)data_of(drawn))[i] = random_between(low, high);
    const fc_expr *indices = guarded(2, random_bits() % 2, dtype, rows, columns, 1);
    assert_assigned(indices, fc_cast(drawn, dtype));
    return indices;
}

TEST(gathers_by_every_kind_of_index) {
    need_compiled_loops();
    static const fc_dtype index_dtypes[] = {FC_UINT8, FC_UINT16, FC_INT32, FC_INT64};
    for (int trial = 0; trial < (IS_SLOW_BUILD ? 160 : 800); trial++) {
        use_graph_rules(0);
        fc_dtype dtype = dtypes[3 + trial % 4], index_dtype = index_dtypes[trial / 4 % 4];
        ptrdiff_t rows = random_between(1, 6), columns = random_between(32, trial % 9 ? 99 : 2500);
        ptrdiff_t length = random_between(2, 256);
        const fc_expr *tables = guarded(0, random_bits() % 2, dtype, rows, length, 1);
        fc_edge edge = (fc_edge)random_between(FC_EDGE_RAISE, FC_EDGE_CLIP);
        bool negative = index_dtype >= FC_INT32 && trial % 3 == 0;
        const fc_expr *at[] = {fc_positions_along(test_graph, 2, 0, 0, trial % 5 ? 1 : rows),
                               random_indices(index_dtype, rows, columns, negative ? -length : 0,
                                              edge == FC_EDGE_RAISE ? length - 1 : 255)};
        const fc_expr *tree = fc_add(fc_taken(tables, at, edge), fc_cast(at[1], dtype));
        assert_false(copies_first(tree));
        check_into(guarded(1, random_bits() % 2, dtype, rows, columns, 1), tree);
        if (dtype == index_dtype) check_into(at[1], tree);
    }
}

TEST(rows_picked_by_an_array) {
    need_compiled_loops();
    const fc_expr *x = guarded(0, true, FC_FLOAT32, 9, 77, 1);
    const fc_expr *at[] = {random_indices(FC_INT64, 40, 1, -9, 8),
                           fc_positions_along(test_graph, 2, 1, 0, 77)};
    const fc_expr *tree = fc_square(fc_taken(x, at, FC_EDGE_RAISE));
    assert_false(copies_first(tree));
    assert_int_equal(compare_with_kernels(tree), 1);
}

TEST(an_index_out_of_range_is_named_and_not_read) {
    need_compiled_loops();
    static const int64_t wrong[] = {50, -51, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < 2 * COUNT_OF(wrong); i++) {
        const fc_expr *table = guarded(0, true, FC_FLOAT64, 50, 50, 1);
        const fc_expr *listed = random_indices(FC_INT64, i % 2 ? 1 : 50, i % 2 ? 50 : 1, 0, 49);
        ((int64_t *)data_of(listed))[37] = wrong[i / 2];
        const fc_expr *at[] = {listed, listed};
        at[i % 2 == 0] = fc_positions_along(test_graph, 2, i % 2 == 0, 0, 50);
        fc_context_set_compiling(test_context, FC_COMPILE_ALWAYS);
        fc_error error;
        assert_null(fc_materialize(fc_square(fc_taken(table, at, FC_EDGE_RAISE)), &error));
        char words[64];
        snprintf(words, sizeof words, "index %lld is out of bounds", (long long)wrong[i / 2]);
        assert_error(&error, FC_ERROR_INDEX, words);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {GRAPH_TEST(shifted_windows_with_every_edge),
                                       GRAPH_TEST(gathers_by_every_kind_of_index),
                                       GRAPH_TEST(rows_picked_by_an_array),
                                       GRAPH_TEST(an_index_out_of_range_is_named_and_not_read)};
    return cmocka_run_group_tests(tests, map_areas, NULL);
}
