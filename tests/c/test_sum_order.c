/* The bits of a float sum follow from shapes and layout alone. */
#include <math.h>
#include <string.h>

#include "support/compiled.h"

/* Terms of very different sizes that cancel along `axes`. What is left of their sum is its rounding
 * errors, so any change in the order shows. */
static const fc_expr *cancelling(fc_dtype dtype, fc_shape shape, const int *axes, int axis_count) {
    const fc_expr *x = noise(FC_FLOAT64, shape);
    double *terms = data_of(x);
    for (ptrdiff_t i = 0; i < fc_shape_size(shape); i++)
        terms[i] = ldexp(terms[i], (int)random_between(0, 100));
    fc_index mirror[] = {EVERY(1), EVERY(1), EVERY(1), EVERY(1)};
    for (int i = 0; i < axis_count; i++) mirror[axes[i]] = EVERY(-1);
    const fc_expr *other = fc_slice(x, mirror, (size_t)shape.rank);
    return materialized(fc_cast(fc_subtract(x, other), dtype));
}

/* The same values from `count` more steps, each of which leaves a value that is needed later. */
static const fc_expr *with_more_steps(const fc_expr *x, int count) {
    if (!count) return x;
    const fc_expr *kept = fc_arctan(fc_real(fc_add(x, NUMBER(count))));
    return fc_where(fc_less(kept, NUMBER(2)), with_more_steps(x, count - 1), NUMBER(0));
}

static const fc_expr *in_random_layout(const fc_expr *x) {
    fc_shape shape = fc_expr_shape(x);
    ptrdiff_t padded[4];
    fc_index window[4];
    int order[] = {0, 1, 2, 3}, swapped = (int)random_between(0, 2 * shape.rank);
    if (swapped < shape.rank) order[swapped] = shape.rank - 1, order[shape.rank - 1] = swapped;
    for (int axis = 0; axis < shape.rank; axis++) {
        ptrdiff_t length = shape.lengths[order[axis]];
        padded[axis] = length + (random_bits() % 3 == 0);
        window[axis] = FC_SLICE(0, length, 1);
    }
    const fc_expr *room = adopted(
        fc_array_zeros(test_context, fc_expr_dtype(x), (fc_shape){shape.rank, padded}, NULL));
    const fc_expr *view = fc_transpose(fc_slice(room, window, (size_t)shape.rank), order);
    assert_assigned(view, x);
    return view;
}

static fc_shape random_shape(ptrdiff_t *lengths) {
    int rank = (int)random_between(1, 4);
    ptrdiff_t left = (ptrdiff_t)1 << random_between(6, IS_SLOW_BUILD ? 15 : 17);
    for (int axis = 0; axis < rank; axis++) {
        ptrdiff_t most = axis == rank - 1 ? left : (ptrdiff_t)1 << random_between(1, 9);
        if (most > left) most = left;
        lengths[axis] = random_between(most / 2 + 1, most + 1);
        left = left / lengths[axis] + 1;
    }
    int longest = (int)random_between(0, rank - 1);
    ptrdiff_t last = lengths[rank - 1];
    lengths[rank - 1] = lengths[longest];
    lengths[longest] = last;
    return (fc_shape){rank, lengths};
}

/* Ones, as an operand that is stretched along some axes, or lies across the others. */
static const fc_expr *random_ones(fc_dtype dtype, fc_shape shape) {
    ptrdiff_t lengths[4];
    for (int axis = 0; axis < shape.rank; axis++)
        lengths[axis] = random_bits() % 3 ? shape.lengths[axis] : 1;
    const fc_expr *one = fc_cast(NUMBER(1), dtype);
    return in_random_layout(fc_broadcast_to(one, (fc_shape){shape.rank, lengths}));
}

TEST(steps_compiling_and_threads_change_no_bit) {
    static const fc_dtype dtypes[] = {FC_FLOAT64, FC_FLOAT64, FC_FLOAT32, FC_COMPLEX128};
    for (int trial = 0; trial < (IS_SLOW_BUILD ? 40 : 300); trial++) {
        use_graph_rules(0);
        ptrdiff_t lengths[4];
        fc_shape shape = random_shape(lengths);
        int axes[4], count = 0;
        for (int axis = 0; axis < shape.rank; axis++) {
            if (random_bits() % 2 || (axis == shape.rank - 1 && !count)) axes[count++] = axis;
        }
        const fc_reduce_options along = {sizeof along, .axes = axes, .axis_count = count};
        fc_dtype dtype = dtypes[trial % 4];
        const fc_expr *x = in_random_layout(cancelling(dtype, shape, axes, count));
        if (random_bits() % 2) x = fc_multiply(x, random_ones(dtype, shape));

        fc_context_set_compiling(test_context, FC_COMPILE_NEVER);
        fc_context_set_threads(test_context, 1);
        const fc_expr *sum = fc_reduce(FC_SUM, x, &along), *expected = materialized(sum);
        fc_context_set_threads(test_context, 3);
        const fc_expr *longer[] = {fc_negative(fc_negative(x)), with_more_steps(x, 1),
                                   with_more_steps(x, (int)random_between(2, 12))};
        for (size_t i = 0; i < COUNT_OF(longer); i++) {
            sum = fc_reduce(FC_SUM, longer[i], &along);
            fc_context_set_compiling(test_context, FC_COMPILE_NEVER);
            assert_same_values(materialized(sum), expected, sum);
            fc_context_set_compiling(test_context, FC_COMPILE_ALWAYS);
            assert_same_values(materialized(sum), expected, sum);
        }
    }
}

TEST(every_length_takes_each_term_once) {
    for (fc_dtype dtype = FC_FLOAT32; dtype <= FC_COMPLEX128; dtype++) {
        use_graph_rules(0);
        const fc_expr *all =
            materialized(fc_rint(fc_multiply(noise(dtype, FC_SHAPE(300)), NUMBER(99))));
        const fc_expr *expected = materialized(fc_cast(NUMBER(0), dtype));
        for (ptrdiff_t count = 1; count <= 300; count++) {
            expected = materialized(fc_add(expected, SLICED(all, FC_AT(count - 1))));
            const fc_expr *sum = fc_reduce(FC_SUM, SLICED(all, FC_SLICE(0, count, 1)), NULL);
            assert_same_values(materialized(sum), expected, sum);
        }
    }
}

TEST(reductions_that_take_their_chunks_together_keep_their_bits) {
    const fc_expr *x = cancelling(FC_FLOAT64, FC_SHAPE(700, 900), (int[]){0, 1}, 2);
    const fc_expr *row = fc_sin(noise(FC_FLOAT64, FC_SHAPE(900)));
    const fc_expr *first = fc_reduce(FC_SUM, fc_add(x, row), NULL);
    const fc_expr *second = fc_reduce(FC_SUM, fc_subtract(x, fc_square(row)), NULL);
    const fc_expr *later = fc_reduce(FC_SUM, fc_subtract(fc_add(x, row), second), NULL);
    fc_context_set_threads(test_context, 3);
    const fc_expr *tree = fc_divide(fc_divide(first, second), later);
    const char *plan = fc_explain(tree), *joined = strstr(plan, "with the pass before");
    assert_non_null(joined);
    assert_null(strstr(joined + 1, "with the pass before"));
    const fc_expr *apart =
        fc_divide(fc_divide(materialized(first), materialized(second)), materialized(later));
    assert_same_values(materialized(tree), materialized(apart), tree);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(steps_compiling_and_threads_change_no_bit),
        GRAPH_TEST(every_length_takes_each_term_once),
        GRAPH_TEST(reductions_that_take_their_chunks_together_keep_their_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
