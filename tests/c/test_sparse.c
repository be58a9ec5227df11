#include <math.h>
#include <string.h>

#include "support/graphs.h"

/* One array in both forms. The dense one is summed here, not by the library. */
typedef struct twin {
    const fc_expr *sparse, *dense;
} twin;

static void put_index(void *indices, bool wide, ptrdiff_t at, ptrdiff_t index) {
    if (wide)
        ((int64_t *)indices)[at] = index;
    else
        ((int32_t *)indices)[at] = (int32_t)index;
}

/* Any format and index width; unsorted, repeated and zero entries now and then. */
static twin random_twin(fc_shape shape) {
    fc_sparse_format format = shape.rank == 1     ? FC_SPARSE_VECTOR
                              : random_bits() & 1 ? FC_SPARSE_CSR
                                                  : FC_SPARSE_CSC;
    ptrdiff_t lines = shape.rank == 1 ? 1 : shape.lengths[format == FC_SPARSE_CSC];
    ptrdiff_t width = shape.lengths[format == FC_SPARSE_CSR];
    bool wide = random_bits() & 1, shuffled = random_bits() & 1;
    void *starts = fc_graph_allocate(test_graph, (size_t)(lines + 1) * 8);
    void *indices = fc_graph_allocate(test_graph, (size_t)(lines * width) * 8);
    double *values = fc_graph_allocate(test_graph, (size_t)(lines * width) * 8);
    const fc_expr *dense = adopted(fc_array_zeros(test_context, FC_FLOAT64, shape, NULL));
    double *elements = fc_expr_view(dense)->data;
    ptrdiff_t count = 0;
    put_index(starts, wide, 0, 0);
    for (ptrdiff_t line = 0; line < lines; line++) {
        for (ptrdiff_t k = 0; k < width; k++) {
            if (random_between(0, 2)) continue;
            ptrdiff_t index = shuffled ? random_between(0, width - 1) : k;
            put_index(indices, wide, count, index);
            values[count] = (double)random_between(-3, 3);
            elements[format == FC_SPARSE_CSC ? index * lines + line : line * width + index] +=
                values[count++];
        }
        put_index(starts, wide, line + 1, count);
    }
    fc_sparse sparse = {sizeof sparse,
                        format,
                        FC_FLOAT64,
                        wide ? FC_INT64 : FC_INT32,
                        shape,
                        count,
                        shape.rank == 1 ? NULL : starts,
                        indices,
                        values};
    return (twin){adopted(fc_sparse_wrap(test_context, &sparse, NULL)), dense};
}

static twin both(const fc_expr *x) { return (twin){x, x}; }

static twin random_dense(fc_shape shape) {
    const fc_expr *x = random_twin(shape).dense;
    static const double odd[] = {INFINITY, NAN, -0.0};
    if (fc_shape_size(shape) && !random_between(0, 3))
        *(double *)fc_expr_view(x)->data = odd[random_between(0, 2)];
    return both(x);
}

static twin random_leaf(ptrdiff_t rows, ptrdiff_t columns) {
    twin t;
    const fc_index part[] = {FC_SLICE(FC_OMITTED, 0, -1), FC_SLICE(1, FC_OMITTED, 2)};
    bool leading = fc_graph_rules(test_graph) & FC_ALIGN_LEADING;
    switch (random_between(0, 11)) {
    case 0: return both(NUMBER((double)random_between(-1, 2)));
    case 1: return random_dense(FC_SHAPE(leading ? rows : columns));
    case 2: return random_dense(FC_SHAPE(rows, 1));
    case 3: return random_dense(FC_SHAPE(1, columns));
    case 4: return random_dense(FC_SHAPE(rows, columns));
    case 5: return random_twin(FC_SHAPE(leading ? rows : columns));
    case 6: return random_twin(FC_SHAPE(rows, 1));
    case 7:
        t = random_twin(FC_SHAPE(columns, rows));
        return (twin){fc_transpose(t.sparse, NULL), fc_transpose(t.dense, NULL)};
    case 8:
        t = random_twin(FC_SHAPE(rows + 1, 2 * columns));
        return (twin){fc_slice(t.sparse, part, 2), fc_slice(t.dense, part, 2)};
    case 9:
        t = random_twin(FC_SHAPE(rows * columns));
        return (twin){fc_reshape(t.sparse, FC_SHAPE(rows, columns)),
                      fc_reshape(t.dense, FC_SHAPE(rows, columns))};
    default: return random_twin(FC_SHAPE(rows, columns));
    }
}

static twin random_tree(ptrdiff_t rows, ptrdiff_t columns, int depth) {
    static const fc_op ops[] = {FC_ADD,    FC_SUBTRACT, FC_MULTIPLY, FC_MULTIPLY, FC_MULTIPLY,
                                FC_DIVIDE, FC_MAXIMUM,  FC_NEGATIVE, FC_ARCTAN2,  FC_WHERE};
    if (depth == 0) return random_leaf(rows, columns);
    fc_op op = ops[random_between(0, COUNT_OF(ops) - 1)];
    size_t count = (size_t)fc_op_arity(op);
    const fc_expr *sparse[3], *dense[3];
    for (size_t i = 0; i < count; i++) {
        twin t = random_tree(rows, columns, (int)random_between(0, depth - 1));
        sparse[i] = t.sparse;
        dense[i] = t.dense;
    }
    return (twin){fc_apply(op, sparse, count), fc_apply(op, dense, count)};
}

static ptrdiff_t index_at(const fc_sparse *s, const void *indices, ptrdiff_t at) {
    assert_int_equal(s->index_dtype, FC_INT32);
    return ((const int32_t *)indices)[at];
}

static void assert_canonical(const fc_sparse *s) {
    ptrdiff_t lines = s->starts ? s->shape.lengths[s->format == FC_SPARSE_CSC] : 1;
    for (ptrdiff_t line = 0, at = 0; line < lines; line++) {
        ptrdiff_t end = s->starts ? index_at(s, s->starts, line + 1) : s->count;
        for (ptrdiff_t previous = -1; at < end; previous = index_at(s, s->indices, at++)) {
            assert_true(index_at(s, s->indices, at) > previous);
            assert_true(s->dtype != FC_FLOAT64 || ((const double *)s->values)[at] != 0);
        }
    }
    fc_array *again = fc_sparse_wrap(NULL, s, NULL);
    assert_non_null(again);
    fc_array_release(again);
}

/* Checks the values, and returns the result if it is sparse. */
static const fc_sparse *computed(twin tree) {
    const fc_expr *result = materialized(tree.sparse);
    assert_equal_trees(result, tree.dense);
    const fc_sparse *sparse = fc_sparse_of(fc_expr_array(result));
    if (sparse) assert_canonical(sparse);
    return sparse;
}

static twin apply(fc_op op, twin x, twin y) {
    size_t count = (size_t)fc_op_arity(op);
    return (twin){fc_apply(op, (const fc_expr *[]){x.sparse, y.sparse}, count),
                  fc_apply(op, (const fc_expr *[]){x.dense, y.dense}, count)};
}

TEST(random_trees_equal_the_dense_computation) {
    int sparse_results = 0;
    for (int round = 0; round < 2500; round++) {
        use_graph_rules(round % 4 ? 0 : FC_ALIGN_LEADING);
        ptrdiff_t most = round % 100 ? 6 : 90;
        twin tree = random_tree(random_between(0, most), random_between(0, most), 3);
        if (fc_expr_status(tree.dense, NULL)) continue;
        sparse_results += computed(tree) != NULL;
        assert_equal_trees(tree.sparse, tree.dense);
        if (fc_expr_shape(tree.dense).rank)
            computed((twin){fc_transpose(tree.sparse, NULL), fc_transpose(tree.dense, NULL)});
    }
    assert_in_range(sparse_results, 800, 2500);
}

static twin reduced(fc_reduction reduction, twin x, const fc_reduce_options *options) {
    return (twin){fc_reduce(reduction, x.sparse, options), fc_reduce(reduction, x.dense, options)};
}

/* Distances from a mean are no integers, so their sum depends on its order. */
static void assert_equal_but_for_rounding(const fc_expr *actual, const fc_expr *expected) {
    fc_dtype dtype = fc_expr_dtype(expected);
    assert_int_equal(fc_expr_dtype(actual), dtype);
    double ulp = dtype == FC_FLOAT16 ? 0x1p-10 : dtype == FC_FLOAT32 ? 0x1p-23 : 0x1p-52;
    const fc_expr *bound = fc_multiply(expected, fc_num(fc_expr_graph(expected), 4 * ulp));
    const fc_expr *close = fc_less_equal(fc_abs(fc_subtract(actual, expected)), bound);
    assert_equal_trees(fc_where(close, expected, actual), expected);
}

/* Sums of small integers are exact in any order. */
TEST(reductions_equal_the_dense_computation) {
    static const fc_dtype dtypes[] = {FC_BOOL, FC_INT8, FC_FLOAT16, FC_FLOAT64, FC_COMPLEX64};
    for (int round = 0; round < 2500; round++) {
        use_graph_rules(round % 4 ? 0 : FC_ALIGN_LEADING);
        ptrdiff_t most = round % 100 ? 5 : 60;
        ptrdiff_t rows = random_between(0, most), columns = random_between(0, most);
        twin a = random_twin(FC_SHAPE(rows, columns));
        twin x = apply(round % 2 ? FC_ADD : FC_MULTIPLY, a, random_leaf(rows, columns));
        fc_dtype dtype = dtypes[random_between(0, COUNT_OF(dtypes) - 1)];
        x = (twin){fc_cast(x.sparse, dtype), fc_cast(x.dense, dtype)};
        fc_reduce_options options = {sizeof options, (int[]){(int)random_between(-2, 1)}, 1,
                                     .keepdims = random_bits() & 1};
        if (round % 3 == 0) options.axes = NULL;
        fc_reduction reduction = (fc_reduction)random_between(FC_SUM, FC_ARGMAX);
        twin r = reduced(reduction, x, &options);
        if (fc_expr_status(r.dense, NULL)) continue;
        if (reduction == FC_VAR || reduction == FC_STD) {
            assert_equal_but_for_rounding(materialized(r.sparse), r.dense);
            continue;
        }
        assert_null(computed(r));
        assert_equal_trees(r.sparse, r.dense);
        computed((twin){fc_slice(r.sparse, &FC_NEW_AXIS, 1), fc_slice(r.dense, &FC_NEW_AXIS, 1)});
        if (options.keepdims) computed(apply(FC_MULTIPLY, a, r));
        computed(reduced(FC_ANY, r, NULL));
    }
}

TEST(a_minimum_is_zero_only_where_a_zero_is_left_out) {
    double values[] = {5, 6, 7, 8, 9};
    fc_sparse csr = {sizeof csr,
                     FC_SPARSE_CSR,
                     FC_FLOAT64,
                     FC_INT32,
                     FC_SHAPE(2, 3),
                     5,
                     (int32_t[]){0, 3, 5},
                     (int32_t[]){0, 1, 2, 0, 2},
                     values};
    const fc_expr *a = adopted(fc_sparse_wrap(test_context, &csr, NULL));
    const fc_expr *least = fc_reduce_axis(FC_MIN, a, 1);
    assert_doubles(materialized(least), DOUBLES(5, 0));
    assert_doubles(materialized(fc_reduce_axis(FC_MIN, a, 0)), DOUBLES(5, 0, 7));
    values[0] = 4;
    assert_doubles(materialized(least), DOUBLES(4, 0));

    static const fc_style_type other = {.size = sizeof other, .name = "other"};
    const fc_expr *styled = fc_restyle(VECTOR(1, 2), (fc_style){.type = &other});
    assert_style_named(fc_expr_style(fc_add(least, styled)), "other");
    const fc_expr *named = fc_named(a, FC_NAMES("row", "column"));
    assert_doubles(materialized(fc_reduce_axis(FC_SUM, named, 0)), DOUBLES(12, 6, 16));
}

TEST(the_result_is_sparse_when_zeros_map_to_zero) {
    twin a = random_twin(FC_SHAPE(3, 2));
    twin row = both(VECTOR(2, -3));
    twin column = both(doubles_leaf(FC_SHAPE(3, 1), DOUBLES(1, 2, 3)));
    twin one = both(NUMBER(1));
    assert_non_null(computed(apply(FC_SIN, a, a)));
    assert_non_null(computed(apply(FC_GREATER, a, one)));
    assert_non_null(computed(apply(FC_SUBTRACT, apply(FC_EXP, a, a), one)));
    assert_non_null(computed(apply(FC_DIVIDE, apply(FC_MULTIPLY, a, row), column)));
    assert_non_null(computed(apply(FC_MULTIPLY, a, apply(FC_ADD, row, column))));
    assert_non_null(computed(apply(FC_ADD, a, random_twin(FC_SHAPE(2)))));
    assert_non_null(computed(apply(FC_MULTIPLY, a, both(fc_arange(test_graph, FC_INT8, 0, 2, 1)))));
    assert_null(computed(apply(FC_ADD, a, one)));
    assert_null(computed(apply(FC_DIVIDE, a, a)));
    assert_null(computed(apply(FC_MULTIPLY, a, both(VECTOR(1, NAN)))));
    assert_null(
        computed(apply(FC_MULTIPLY, apply(FC_MULTIPLY, a, column), both(VECTOR(INFINITY, 1)))));
    /* Only the sign of a zero makes this one dense. */
    twin signed_zeros = apply(FC_MULTIPLY, apply(FC_MULTIPLY, a, row), column);
    assert_null(computed(apply(FC_SIGNBIT, signed_zeros, a)));
}

TEST(the_style_follows_the_rank) {
    twin v = random_twin(FC_SHAPE(4));
    twin at_rank_2 = apply(FC_MULTIPLY, v, both(doubles_leaf(FC_SHAPE(2, 1), DOUBLES(1, 2))));
    twin at_rank_3 = apply(FC_MULTIPLY, v, both(doubles_leaf(FC_SHAPE(2, 1, 1), DOUBLES(1, 2))));
    assert_style_named(fc_expr_style(v.sparse), "sparse vector");
    assert_style_named(fc_expr_style(at_rank_2.sparse), "sparse matrix");
    assert_style_named(fc_expr_style(at_rank_3.sparse), "dense(3)");
    assert_int_equal(computed(apply(FC_ADD, v, v))->format, FC_SPARSE_VECTOR);
    assert_int_equal(computed(at_rank_2)->format, FC_SPARSE_CSR);
    assert_null(computed(at_rank_3));
    for (int round = 0; round < 8; round++) {
        twin a = random_twin(FC_SHAPE(3, 4));
        fc_sparse_format format = fc_sparse_of(fc_expr_array(a.sparse))->format;
        assert_int_equal(computed(apply(FC_ADD, v, a))->format, format);
        twin flipped = {fc_transpose(a.sparse, NULL), fc_transpose(a.dense, NULL)};
        assert_int_not_equal(computed(flipped)->format, format);
        twin sums = {fc_reduce_axis(FC_SUM, a.sparse, 0), fc_reduce_axis(FC_SUM, a.dense, 0)};
        assert_non_null(computed(apply(FC_MULTIPLY, a, sums)));
        assert_conforms(a.sparse);
    }
    assert_conforms(v.sparse);
}

TEST(work_follows_the_entries) {
    enum { SIDE = 40000 };
    int32_t *starts = fc_graph_allocate(test_graph, (SIDE + 1) * sizeof *starts);
    for (int32_t line = 0; line <= SIDE; line++) starts[line] = line < 2 ? line : 2;
    fc_sparse csr = {sizeof csr,
                     FC_SPARSE_CSR,
                     FC_FLOAT64,
                     FC_INT32,
                     FC_SHAPE(SIDE, SIDE),
                     2,
                     starts,
                     (int32_t[]){5, SIDE - 1},
                     (double[]){3, 4}};
    const fc_expr *a = adopted(fc_sparse_wrap(test_context, &csr, NULL));
    const fc_expr *row = fc_arange(test_graph, FC_FLOAT64, 1, SIDE + 1, 1);
    const fc_expr *column = fc_reshape(row, FC_SHAPE(SIDE, 1));
    const fc_expr *tree = fc_add(fc_multiply(fc_multiply(column, a), row), fc_transpose(a, NULL));
    const fc_sparse *result = fc_sparse_of(fc_expr_array(materialized(tree)));
    assert_int_equal(result->count, 4);
    assert_memory_equal(result->values, ((double[]){18, 8 * SIDE, 3, 4}), 4 * sizeof(double));
    assert_in_range(test_counts.peak_bytes, 0, 64 * SIDE);
    assert_survives_no_memory(tree);

    /* The cap refuses any pass over all the elements. */
    fc_context_set_element_cap(test_context, 2 * (size_t)SIDE);
    assert_doubles(materialized(fc_sqrt(fc_reduce(FC_SUM, fc_square(a), NULL))), DOUBLES(5));
    for (int axis = 0; axis < 2; axis++) {
        const fc_expr *means = fc_slice(fc_reduce_axis(FC_MEAN, a, axis), &FC_NEW_AXIS, 1);
        const fc_expr *largest = fc_reduce(FC_MAX, means, NULL);
        assert_doubles(materialized(largest), DOUBLES(4.0 / SIDE));
        assert_survives_no_memory(largest);
    }
}

TEST(other_dtypes_and_layouts_are_gathered) {
    twin a = random_twin(FC_SHAPE(9, 2));
    fc_view swapped = {&(uint8_t[]){0, 1, 2, 3, 4}[1], FC_INT16, FC_BYTE_SWAPPED, FC_SHAPE(2),
                       NULL};
    twin row = both(fc_wrap_view(test_graph, &swapped));
    twin half = both(fc_scalar(test_graph, FC_FLOAT32, &(float){0.5F}));
    for (fc_dtype dtype = FC_BOOL; dtype <= FC_COMPLEX128; dtype++) {
        twin cast = {fc_cast(a.sparse, dtype), fc_cast(a.dense, dtype)};
        cast.sparse = materialized(cast.sparse);
        assert_non_null(computed(apply(FC_MULTIPLY, cast, row)));
        assert_non_null(computed(apply(FC_POWER, cast, half)));
    }
    twin product = apply(FC_MULTIPLY, a, row);
    assert_non_null(computed((twin){fc_expr_flatten(product.sparse), product.dense}));
}

TEST(a_failure_at_a_zero_counts_only_if_there_is_one) {
    fc_sparse v = {sizeof v,
                   FC_SPARSE_VECTOR,
                   FC_INT32,
                   FC_INT32,
                   FC_SHAPE(2),
                   2,
                   .indices = (int32_t[]){0, 1},
                   (int32_t[]){1, 3}};
    for (; v.count > 0; v.count--) {
        const fc_expr *x = adopted(fc_sparse_wrap(test_context, &v, NULL));
        const fc_expr *tree = fc_power(x, fc_subtract(x, fc_int(test_graph, 1)));
        if (v.count == 2)
            assert_doubles(materialized(tree), DOUBLES(1, 9));
        else
            assert_tree_refused(tree, FC_ERROR_VALUE, "negative");
    }
}

TEST(duplicates_are_summed_in_their_dtype) {
    int8_t values[] = {100, 1, 100};
    fc_sparse v = {sizeof v,
                   FC_SPARSE_VECTOR,
                   FC_INT8,
                   FC_INT64,
                   FC_SHAPE(3),
                   3,
                   .indices = (int64_t[]){2, 0, 2},
                   values};
    const fc_expr *x = adopted(fc_sparse_wrap(test_context, &v, NULL));
    assert_doubles(materialized(fc_multiply(x, NUMBER(2))), DOUBLES(2, 0, -112));
    values[0] = 5;
    assert_doubles(x, DOUBLES(1, 0, 105));

    const fc_expr *memory = fc_wrap(test_graph, FC_INT8, values, FC_SHAPE(3));
    assert_int_equal(fc_assign(memory, x, NULL), FC_OK);
    assert_doubles(memory, DOUBLES(1, 0, 105));
    assert_int_equal(fc_assign(x, memory, NULL), FC_ERROR_VALUE);

    v.dtype = FC_BOOL;
    assert_doubles(adopted(fc_sparse_wrap(test_context, &v, NULL)), DOUBLES(0, 0, 1));
    v.dtype = FC_COMPLEX64;
    v.values = (float[]){1, 2, 0, 0, 3, 4};
    assert_doubles(fc_imag(adopted(fc_sparse_wrap(test_context, &v, NULL))), DOUBLES(0, 0, 6));
    v.dtype = FC_FLOAT16;
    assert_null(fc_sparse_wrap(test_context, &v, NULL));
}

static void assert_not_wrapped(fc_sparse sparse, fc_status status, const char *words) {
    fc_error error;
    assert_null(fc_sparse_wrap(test_context, &sparse, &error));
    assert_error(&error, status, words);
}

TEST(bad_indices_are_refused) {
    int32_t starts[] = {0, 1, 2}, indices[] = {0, 3};
    fc_sparse csr = {sizeof csr, FC_SPARSE_CSR, FC_FLOAT64, FC_INT32,        FC_SHAPE(2, 3),
                     2,          starts,        indices,    (double[]){1, 2}};
    assert_not_wrapped(csr, FC_ERROR_INDEX, "index 3, of entry 1, is out of range for length 3");
    indices[1] = -1;
    assert_not_wrapped(csr, FC_ERROR_INDEX, "index -1");
    starts[1] = 5;
    assert_not_wrapped(csr, FC_ERROR_VALUE, "decrease");
    starts[2] = 5;
    assert_not_wrapped(csr, FC_ERROR_VALUE, "not from 0 to the count, 2");
    csr.index_dtype = FC_UINT8;
    assert_not_wrapped(csr, FC_ERROR_VALUE, "int32 or int64");
    csr.format = FC_SPARSE_VECTOR;
    assert_not_wrapped(csr, FC_ERROR_VALUE, "rank");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(random_trees_equal_the_dense_computation),
        GRAPH_TEST(reductions_equal_the_dense_computation),
        GRAPH_TEST(a_minimum_is_zero_only_where_a_zero_is_left_out),
        GRAPH_TEST(the_result_is_sparse_when_zeros_map_to_zero),
        GRAPH_TEST(the_style_follows_the_rank),
        GRAPH_TEST(work_follows_the_entries),
        GRAPH_TEST(other_dtypes_and_layouts_are_gathered),
        GRAPH_TEST(a_failure_at_a_zero_counts_only_if_there_is_one),
        GRAPH_TEST(duplicates_are_summed_in_their_dtype),
        GRAPH_TEST(bad_indices_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
