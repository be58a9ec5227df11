#include <math.h>
#include <string.h>

#include "support/graphs.h"

static const fc_dtype dtypes[] = {FC_INT8,   FC_UINT8,   FC_INT16,   FC_UINT32,  FC_INT64,
                                  FC_UINT64, FC_FLOAT32, FC_FLOAT32, FC_FLOAT64, FC_FLOAT64};

static double random_number(void) {
    static const double numbers[] = {0,   -0.0, 1,   2,   3,   -1,   -2,       0.5,     -0.25,
                                     0.1, 7.3,  100, -60, 1e6, 1e15, 16777215, 1.0 / 3, 0x1p-30};
    return numbers[random_between(0, COUNT_OF(numbers) - 1)];
}

static void assert_same_bits(const fc_expr *range, const fc_expr *dense) {
    assert_equal_trees(range, dense);
    size_t bytes = (size_t)fc_expr_shape(dense).lengths[0] * fc_dtype_size(fc_expr_dtype(dense));
    assert_memory_equal(fc_expr_view(materialized(range))->data,
                        fc_expr_view(materialized(dense))->data, bytes);
}

TEST(a_range_takes_no_memory) {
    const fc_expr *huge =
        fc_multiply(fc_arange(test_graph, FC_INT64, 0, 1e9, 1), fc_int(test_graph, 3));
    assert_doubles(fc_slice(huge, FC_INDICES(FC_SLICE(-2, FC_OMITTED, 1))),
                   DOUBLES(2999999994, 2999999997));
    assert_in_range(test_counts.peak_bytes, 0, 65536);
}

TEST(exact_arithmetic_gives_a_range) {
    const fc_expr *r = fc_arange(test_graph, FC_INT64, 1, 5, 1);
    const fc_expr *tenths = fc_linspace(test_graph, FC_FLOAT64, 0, 1, 11);
    const fc_expr *ranges[] = {fc_multiply(r, fc_int(test_graph, 2)),
                               fc_subtract(fc_int(test_graph, 2), fc_negative(r)),
                               fc_add(fc_multiply(r, NUMBER(1.5)), NUMBER(0.25)),
                               fc_divide(r, NUMBER(4)),
                               fc_multiply(NUMBER(2), tenths),
                               fc_add(fc_linspace(test_graph, FC_FLOAT32, 0, 1, 5), NUMBER(3))};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) assert_true(fc_is_range(ranges[i]));
    assert_doubles(ranges[2], DOUBLES(1.75, 3.25, 4.75, 6.25));

    const fc_expr *lazy[] = {fc_multiply(r, NUMBER(0.1)),
                             fc_add(tenths, NUMBER(1)),
                             fc_add(r, r),
                             fc_divide(NUMBER(2), r),
                             fc_sin(r),
                             fc_add(r, fc_parameter(test_graph, FC_INT64, &(int64_t){1}))};
    for (size_t i = 0; i < COUNT_OF(lazy); i++) {
        assert_int_equal(fc_expr_kind_of(lazy[i]), FC_EXPR_CALL);
        assert_style_named(fc_expr_style(lazy[i]), "dense(1)");
    }
}

static bool random_range(const fc_expr **range, const fc_expr **dense) {
    fc_dtype dtype = dtypes[random_between(0, COUNT_OF(dtypes) - 1)];
    double start = random_number();
    double step = random_number();
    ptrdiff_t count = random_between(0, 9);
    double stop = start + step * (double)count;
    bool arange = random_bits() & 1;
    fc_array *array = arange ? fc_array_arange(test_context, dtype, start, stop, step, NULL)
                             : fc_array_linspace(test_context, dtype, start, stop, count, NULL);
    *range = arange ? fc_arange(test_graph, dtype, start, stop, step)
                    : fc_linspace(test_graph, dtype, start, stop, count);
    assert_int_equal(fc_expr_status(*range, NULL) == FC_OK, array != NULL);
    if (array) *dense = adopted(array);
    return array;
}

TEST(values_are_those_of_the_dense_computation) {
    static const fc_op ops[] = {FC_ADD, FC_SUBTRACT, FC_MULTIPLY, FC_DIVIDE, FC_NEGATIVE};
    int folded = 0;
    for (int round = 0; round < 3000; round++) {
        use_graph_rules(0);
        const fc_expr *range, *dense;
        if (!random_range(&range, &dense)) continue;
        while (fc_is_range(range)) {
            assert_same_bits(range, dense);
            fc_op op = ops[random_between(0, COUNT_OF(ops) - 1)];
            double value = random_number();
            const fc_expr *number =
                random_bits() & 1 ? NUMBER(value) : fc_int(test_graph, (int64_t)value);
            size_t side = op != FC_NEGATIVE && (random_bits() & 1);
            const fc_expr *operands[] = {number, number};
            operands[side] = range;
            range = fc_apply(op, operands, (size_t)fc_op_arity(op));
            operands[side] = dense;
            dense = fc_apply(op, operands, (size_t)fc_op_arity(op));
            assert_int_equal(fc_expr_status(range, NULL), fc_expr_status(dense, NULL));
            folded += fc_is_range(range);
        }
    }
    assert_in_range(folded, 1000, 100000);
}

TEST(a_range_yields_to_other_styles) {
    static const fc_style_type mine = {.size = sizeof mine, .name = "mine"};
    const fc_expr *r = fc_arange(test_graph, FC_FLOAT64, 0, 2, 1);
    const fc_expr *sum = fc_add(r, fc_restyle(VECTOR(1, 2), (fc_style){.type = &mine}));
    assert_style_named(fc_expr_style(sum), "mine");
    assert_conforms(fc_arange(test_graph, FC_INT16, -3, 9, 2));
    assert_conforms(fc_linspace(test_graph, FC_FLOAT32, 0, 1, 7));
}

TEST(bad_ranges_are_refused) {
    assert_tree_refused(fc_arange(test_graph, FC_FLOAT64, 0, 1, 0), FC_ERROR_VALUE, "step");
    assert_tree_refused(fc_arange(test_graph, FC_FLOAT64, 0, INFINITY, 1), FC_ERROR_LIMIT,
                        "length");
    assert_tree_refused(fc_arange(test_graph, FC_UINT8, -1, 3, 1), FC_ERROR_OVERFLOW,
                        "cannot hold");
    assert_tree_refused(fc_linspace(test_graph, FC_FLOAT64, 0, 1, -1), FC_ERROR_VALUE, "negative");
    assert_tree_refused(fc_linspace(test_graph, FC_BOOL, 0, 1, 2), FC_ERROR_TYPE, "float64");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(a_range_takes_no_memory),
        GRAPH_TEST(exact_arithmetic_gives_a_range),
        GRAPH_TEST(values_are_those_of_the_dense_computation),
        GRAPH_TEST(a_range_yields_to_other_styles),
        GRAPH_TEST(bad_ranges_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
