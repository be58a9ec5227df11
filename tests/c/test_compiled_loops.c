/* Whole loops against the kernels: layouts, tails, spills, several results and folds. Sanitizers
 * cannot see into compiled code, so operands lie against pages that may not be read. */
#include <stdlib.h>
#include <string.h>

#include "core/dtype.h"
#include "support/compiled.h"

static const fc_dtype dtypes[] = {FC_BOOL,    FC_INT8,      FC_UINT8,     FC_INT16,  FC_UINT16,
                                  FC_INT32,   FC_UINT32,    FC_INT64,     FC_UINT64, FC_FLOAT32,
                                  FC_FLOAT64, FC_COMPLEX64, FC_COMPLEX128};

TEST(every_tail_at_both_ends) {
    need_compiled_loops();
    static const ptrdiff_t steps[] = {1, -1, 2, 3, 4};
    for (size_t d = 0; d < COUNT_OF(dtypes); d++) {
        /* Two vectors of the narrowest lanes, and then some lengths past the longest turn. */
        ptrdiff_t lanes = 64 / (ptrdiff_t)fc_part_size(dtypes[d]);
        for (ptrdiff_t n = 2; n < 6 * lanes; n += n <= 2 * lanes ? 1 : lanes - 1) {
            for (int end = 0; end < 2; end++) {
                use_graph_rules(0);
                const fc_expr *x = guarded(0, end, dtypes[d], 1, n, steps[(n + end) % 5]);
                const fc_expr *y = guarded(1, end, dtypes[d], 1, n, 1);
                check_into(guarded(2, end, dtypes[d], 1, n, 1), fc_add(fc_multiply(x, y), x));
                check_into(y, fc_add(fc_multiply(x, y), x));
                const fc_expr *wide =
                    fc_cast(x, fc_is_complex(dtypes[d]) ? FC_COMPLEX128 : FC_FLOAT64);
                check_into(guarded(2, end, FC_BOOL, 1, n, 1), fc_equal(wide, y));
            }
        }
    }
}

TEST(short_stretched_axes) {
    need_compiled_loops();
    for (size_t d = 0; d < COUNT_OF(dtypes); d++) {
        for (ptrdiff_t width = 2; width <= 18; width += width < 5 ? 1 : 3 + (ptrdiff_t)d % 2) {
            for (int end = 0; end < 2; end++) {
                use_graph_rules(0);
                ptrdiff_t rows = random_between(60, 200);
                const fc_expr *x = guarded(0, end, dtypes[d], rows, width, 1);
                const fc_expr *m = guarded(1, end, dtypes[end ? d : random_bits() % 7], rows, 1, 1);
                const fc_expr *row = awkward(dtypes[d], FC_SHAPE(width));
                check_into(guarded(2, end, dtypes[d], rows, width, 1),
                           fc_add(fc_where(m, x, row), m));
                check_into(x, fc_multiply(x, m));
            }
        }
    }
}

TEST(rows_with_gaps_and_many_places) {
    need_compiled_loops();
    for (ptrdiff_t columns = 3; columns < 90; columns += 7) {
        use_graph_rules(0);
        const fc_expr *grid =
            noise(columns % 2 ? FC_FLOAT32 : FC_FLOAT64, FC_SHAPE(24, columns + 4));
        const fc_expr *sum = noise(fc_expr_dtype(grid), FC_SHAPE(20, 1));
        for (int i = 0; i < 20; i++) {
            sum = fc_add(sum, SLICED(grid, FC_SLICE(i / 5, i / 5 + 20, 1),
                                     FC_SLICE(i % 5, i % 5 + columns, 1)));
        }
        assert_int_equal(compare_with_kernels(sum), 1);
    }
}

/* All the terms are live at once, since each is used again after their product. */
TEST(more_live_values_than_registers) {
    need_compiled_loops();
    for (size_t d = 1; d < COUNT_OF(dtypes); d++) {
        use_graph_rules(0);
        const fc_expr *x = materialized(fc_cast(
            fc_multiply(fc_absolute(noise(FC_FLOAT64, FC_SHAPE(301))), NUMBER(d < 9 ? 99 : 0.1)),
            dtypes[d]));
        enum { TERMS = 31 };
        const fc_expr *terms[TERMS] = {fc_square(x)}, *product = x;
        for (int i = 1; i < TERMS; i++) terms[i] = fc_add(terms[i - 1], x);
        for (int i = TERMS - 1; i >= 0; i--) product = fc_multiply(product, terms[i]);
        for (int i = 0; i < TERMS; i++) product = fc_subtract(terms[i], product);
        assert_int_equal(compare_with_kernels(product), 1);
    }
}

TEST(several_results_share_a_loop) {
    need_compiled_loops();
    const fc_expr *a = awkward(FC_INT32, FC_SHAPE(333)), *b = awkward(FC_UINT32, FC_SHAPE(333));
    const fc_expr *flags = awkward(FC_BOOL, FC_SHAPE(333));
    const fc_assignment swap[] = {{a, fc_cast(b, FC_INT32), FC_CASTING_NO},
                                  {b, fc_cast(a, FC_UINT32), FC_CASTING_NO},
                                  {flags, fc_less(a, b), FC_CASTING_NO}};
    const fc_expr *expected[3];
    for (int i = 0; i < 3; i++) expected[i] = materialized(swap[i].source);
    assert_int_equal(assign_compiled(swap, 3), 1);
    for (int i = 0; i < 3; i++)
        assert_same_values(swap[i].destination, expected[i], swap[i].source);
}

TEST(folds) {
    need_compiled_loops();
    static const fc_reduction reductions[] = {FC_SUM, FC_MIN, FC_MAX, FC_ANY, FC_ARGMAX, FC_VAR};
    for (size_t d = 0; d < COUNT_OF(dtypes) - 2; d++) {
        for (size_t r = 0; r < COUNT_OF(reductions); r++) {
            use_graph_rules(0);
            fc_shape shape = FC_SHAPE(random_between(2, 40), random_between(128, 700));
            const fc_expr *x =
                fc_is_float(dtypes[d]) ? noise(dtypes[d], shape) : awkward(dtypes[d], shape);
            const fc_expr *y = awkward(dtypes[d], FC_SHAPE(shape.lengths[0], 1));
            const fc_expr *trees[] = {fc_multiply(x, y), fc_less(x, y),
                                      fc_where(fc_less(x, NUMBER(1e300)), x, y)};
            for (size_t t = 0; t < COUNT_OF(trees); t++) {
                compare_with_kernels(fc_reduce(reductions[r], trees[t], NULL));
                compare_with_kernels(fc_reduce_axis(reductions[r], trees[t], 0));
                assert_true(compare_with_kernels(fc_reduce_axis(reductions[r], trees[t], 1)) > 0);
            }
        }
    }
}

static bool ends_in_a_fold(const fc_expr *tree) {
    fc_context_set_compiling(test_context, FC_COMPILE_ALWAYS);
    return strstr(fc_explain(tree), "fold v") != NULL;
}

TEST(folds_read_no_further_than_their_rows) {
    need_compiled_loops();
    static const fc_dtype folded[] = {FC_FLOAT32, FC_FLOAT64, FC_INT32};
    for (ptrdiff_t n = 128; n < 128 + 3 * 64; n += 1 + (n > 128 + 64) * 6) {
        for (int trial = 0; trial < 2 * (int)COUNT_OF(folded); trial++) {
            use_graph_rules(0);
            const fc_expr *x = guarded(0, trial % 2, folded[trial / 2], 11, n, 1);
            assert_assigned(x, noise(folded[trial / 2], fc_expr_shape(x)));
            for (int axis = 0; axis < 2; axis++) {
                const fc_expr *tree = fc_reduce_axis(n % 3 ? FC_SUM : FC_MAX, fc_square(x), axis);
                assert_true(ends_in_a_fold(tree));
                compare_with_kernels(tree);
            }
        }
    }
}

TEST(a_result_stored_past_the_cache) {
    need_compiled_loops();
    if (IS_SLOW_BUILD) skip();
    const fc_expr *column = noise(FC_FLOAT64, FC_SHAPE(7003, 1)),
                  *row = noise(FC_FLOAT64, FC_SHAPE(1201));
    assert_int_equal(compare_with_kernels(fc_add(column, row)), 1);
}

/* ---- Random trees ---- */

static const fc_expr *random_leaf(fc_shape shape) {
    ptrdiff_t lengths[3], stored[3];
    fc_index indices[3];
    for (int axis = 0; axis < 3; axis++) {
        lengths[axis] = random_bits() % 5 ? shape.lengths[axis] : 1;
        ptrdiff_t step = random_bits() % 6 ? 1 : random_between(1, 5);
        stored[axis] = lengths[axis] * step;
        indices[axis] = EVERY(random_bits() % 12 ? step : -step);
    }
    fc_dtype dtype = dtypes[random_bits() % (COUNT_OF(dtypes) - (random_bits() % 8 ? 2 : 0))];
    bool plain = dtype >= FC_FLOAT32 && random_bits() % 4;
    return fc_slice((plain ? noise : awkward)(dtype, (fc_shape){3, stored}), indices, 3);
}

static const fc_expr *random_node(const fc_expr *const *nodes, int count) {
    /* Not those that show a NaN's sign, which is unspecified. */
    static const fc_op ops[] = {FC_ADD,        FC_ADD,         FC_SUBTRACT, FC_MULTIPLY,
                                FC_MULTIPLY,   FC_DIVIDE,      FC_WHERE,    FC_LESS,
                                FC_EQUAL,      FC_MAXIMUM,     FC_CLIP,     FC_BITWISE_XOR,
                                FC_LOGICAL_OR, FC_RIGHT_SHIFT, FC_ABSOLUTE, FC_FLOOR_DIVIDE,
                                FC_TANH,       FC_SQRT,        FC_CAST};
    fc_op op = ops[random_bits() % COUNT_OF(ops)];
    const fc_expr *x[3];
    for (int i = 0; i < 3; i++)
        x[i] = nodes[i == 0 && random_bits() % 2 ? count - 1 : random_between(0, count - 1)];
    if (op == FC_CAST) return fc_cast(x[0], (fc_dtype)random_between(FC_BOOL, FC_FLOAT64));
    if (random_bits() % 5 == 0) x[1] = fc_int(test_graph, random_between(2, 9));
    if (random_bits() % 40 == 0)
        return reduced_keeping(random_bits() % 2 ? FC_SUM : FC_MAX, x[0],
                               (int)random_between(0, 2));
    return fc_apply(op, x, (size_t)fc_op_arity(op));
}

/* FUSECAST_TRIALS multiplies the number of trees, for a longer search. */
TEST(random_trees) {
    need_compiled_loops();
    enum { MOST_NODES = 160 };
    const char *factor = getenv("FUSECAST_TRIALS");
    int loops = 0,
        trees = (IS_SLOW_BUILD ? 100 : 1000) * (factor ? (int)strtol(factor, NULL, 10) : 1);
    for (int tree = 0; tree < trees; tree++) {
        use_graph_rules(0);
        ptrdiff_t last = tree % 3 ? random_between(1, 20) : random_between(20, 300);
        fc_shape shape = FC_SHAPE(random_between(1, 3), random_between(1, 1200 / last), last);
        const fc_expr *nodes[MOST_NODES];
        int count = (int)random_between(1, tree % 10 ? 4 : 30);
        for (int i = 0; i < count; i++) nodes[i] = random_leaf(shape);
        for (ptrdiff_t left = random_between(1, tree % 5 ? 12 : MOST_NODES - 30); left > 0;
             left--) {
            nodes[count] = random_node(nodes, count);
            count += fc_expr_status(nodes[count], NULL) == FC_OK;
        }
        const fc_expr *root = nodes[count - 1];
        for (int i = 0; i < count; i += (int)random_between(1, 9))
            root = fc_where(fc_isfinite(nodes[i]), fc_add(root, nodes[i]), root);
        loops += compare_with_kernels(tree % 4 ? root : fc_reduce_axis(FC_SUM, root, tree % 3));
    }
    assert_true(loops > trees);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(every_tail_at_both_ends),
        GRAPH_TEST(short_stretched_axes),
        GRAPH_TEST(rows_with_gaps_and_many_places),
        GRAPH_TEST(more_live_values_than_registers),
        GRAPH_TEST(several_results_share_a_loop),
        GRAPH_TEST(folds),
        GRAPH_TEST(folds_read_no_further_than_their_rows),
        GRAPH_TEST(a_result_stored_past_the_cache),
        GRAPH_TEST(random_trees),
    };
    return cmocka_run_group_tests(tests, map_areas, NULL);
}
