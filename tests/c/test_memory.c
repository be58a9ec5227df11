/* What evaluation allocates, and when it must copy or hold. */
#include <math.h>

#include "support/arrays.h"

#define BOUND(name, leaf) ((fc_binding){name, *fc_expr_view(leaf), false})

static void start_counting(void) {
    test_counts.allocations = 0;
    test_counts.peak_bytes = test_counts.live_bytes;
}

static size_t peak_growth(void) { return test_counts.peak_bytes - test_counts.live_bytes; }

TEST(fused_stepwise_and_assigned_allocate_once_twice_and_never) {
    const fc_expr *a = filled(FC_FLOAT64, 2, FC_SHAPE(10000));
    const fc_expr *b = filled(FC_FLOAT64, 3, FC_SHAPE(10000));
    const fc_expr *c = filled(FC_FLOAT64, 4, FC_SHAPE(10000));
    const fc_expr *y = filled(FC_FLOAT64, 0, FC_SHAPE(10000));
    char buffer[4096];
    fc_graph *graph = fc_graph_new_with(
        &(fc_graph_options){sizeof(fc_graph_options), test_context, 0, buffer, sizeof buffer});
    const fc_expr *product = fc_expr_rebuild(graph, fc_multiply(a, b), NULL, NULL);
    c = fc_expr_rebuild(graph, c, NULL, NULL);
    const fc_expr *destination = fc_expr_rebuild(graph, y, NULL, NULL);

    start_counting();
    fc_array_release(fc_materialize(fc_add(product, c), NULL));
    assert_int_equal(test_counts.allocations, 1);
    assert_in_range(peak_growth(), 80000, 80256);

    start_counting();
    assert_assigned(destination, fc_add(product, c));
    assert_int_equal(test_counts.allocations, 0);

    fc_array *t = fc_materialize(product, NULL);
    fc_array_release(fc_materialize(fc_add(fc_operand(graph, t), c), NULL));
    assert_int_equal(test_counts.allocations, 2);
    fc_array_release(t);
    fc_graph_free(graph);
    assert_everywhere(y, 10);
}

TEST(overlap_gives_the_result_of_reading_first) {
    const fc_expr *p = filled(FC_FLOAT64, 1, FC_SHAPE(300, 300));
    assert_assigned(p, fc_add(p, fc_transpose(p, NULL)));
    assert_everywhere(p, 2);
    assert_assigned(p, fc_add(p, SLICED(p, FC_AT(0))));
    assert_everywhere(p, 4);
    assert_assigned(p, fc_reduce_axis(FC_SUM, p, 1));
    assert_everywhere(p, 1200);

    const fc_expr *x = filled(FC_FLOAT64, 1, FC_SHAPE(50000));
    assert_assigned(SLICED(x, FROM(1)), fc_add(SLICED(x, FROM(1)), SLICED(x, UP_TO(-1))));
    assert_everywhere(SLICED(x, UP_TO(1)), 1);
    assert_everywhere(SLICED(x, FROM(1)), 2);

    const fc_expr *z = noise(FC_FLOAT64, FC_SHAPE(50000));
    const fc_expr *reversed = materialized(SLICED(z, EVERY(-1)));
    assert_assigned(z, SLICED(z, EVERY(-1)));
    assert_same_bits(z, reversed);
}

TEST(the_same_memory_under_a_wider_dtype_is_an_overlap) {
    const fc_expr *wide = filled(FC_FLOAT64, 0, FC_SHAPE(50000));
    const fc_expr *narrow = fc_wrap(test_graph, FC_FLOAT32, data_of(wide), FC_SHAPE(50000));
    assert_assigned(narrow, NUMBER(3));
    assert_assigned(wide, narrow);
    assert_everywhere(wide, 3);
}

TEST(a_cap_of_zero_refuses_a_copy_at_any_size) {
    fc_context_set_memory_cap(test_context, 0);
    for (ptrdiff_t n = 3; n <= 300; n *= 10) {
        const fc_expr *p = filled(FC_FLOAT64, 1, FC_SHAPE(n, n));
        assert_assignment_refused(p, fc_add(p, fc_transpose(p, NULL)), FC_ERROR_MEMORY, "overlaps");
        assert_everywhere(p, 1);
    }
}

TEST(the_cap_is_on_the_bytes_held) {
    const fc_expr *p = filled(FC_FLOAT64, 1, FC_SHAPE(100, 100));
    fc_context_set_memory_cap(test_context, 79999);
    assert_assignment_refused(p, fc_transpose(p, NULL), FC_ERROR_MEMORY, "80000 bytes");
    fc_context_set_memory_cap(test_context, 80000);
    assert_assigned(p, fc_transpose(p, NULL));
}

TEST(a_cap_of_zero_refuses_a_reduction_that_is_read_again) {
    const fc_expr *x = noise(FC_FLOAT64, FC_SHAPE(300, 300));
    fc_context_set_memory_cap(test_context, 0);
    assert_tree_refused(fc_subtract(x, fc_reduce_axis(FC_MEAN, x, 0)), FC_ERROR_MEMORY,
                        "reduction");
}

TEST(a_cap_of_zero_refuses_a_held_temporary) {
    const fc_expr *a = filled(FC_FLOAT64, 1, FC_SHAPE(1000));
    const fc_expr *b = filled(FC_FLOAT64, 1, FC_SHAPE(1000));
    const fc_binding bindings[] = {BOUND("a", a), BOUND("b", b)};
    const char *text = "t = a*2; a[1:] = 0; b = t";
    fc_error error;
    fc_context_set_memory_cap(test_context, 0);
    fc_evaluate(test_context, text, bindings, 2, NULL, &error);
    assert_error(&error, FC_ERROR_MEMORY, "cap");
    assert_everywhere(fc_add(a, b), 2);
    fc_context_set_memory_cap(test_context, 8000);
    assert_succeeds(fc_evaluate(test_context, text, bindings, 2, NULL, &error), &error);
    assert_everywhere(b, 2);
}

TEST(the_destination_itself_and_disjoint_views_need_no_copy) {
    const fc_expr *y = filled(FC_FLOAT64, 1, FC_SHAPE(200, 200));
    const fc_expr *even = SLICED(y, FC_ELLIPSIS, EVERY(2));
    const fc_expr *odd = SLICED(y, FC_ELLIPSIS, FC_SLICE(1, FC_OMITTED, 2));
    fc_context_set_memory_cap(test_context, 0);
    assert_assigned(y, fc_multiply(y, NUMBER(2)));
    assert_assigned(even, fc_add(even, odd));
    assert_assigned(SLICED(odd, FROM(100)), fc_add(SLICED(odd, UP_TO(100)), NUMBER(5)));
    assert_everywhere(even, 4);
    assert_everywhere(SLICED(odd, FROM(100)), 7);
}

/* Evaluates under a cap of zero, in less memory than `most` beyond the result. */
static const fc_expr *evaluated_within(size_t most, const char *text, const fc_binding *bindings,
                                       size_t count, bool has_result) {
    fc_error error;
    fc_array *result = NULL;
    fc_context_set_memory_cap(test_context, 0);
    start_counting();
    assert_succeeds(
        fc_evaluate(test_context, text, bindings, count, has_result ? &result : NULL, &error),
        &error);
    assert_in_range(peak_growth(), 0, most);
    fc_context_set_memory_cap(test_context, SIZE_MAX);
    return has_result ? adopted(result) : NULL;
}

enum { LITTLE = 64 * 1024 };

TEST(softmax_by_rows_holds_nothing) {
    const fc_expr *x = noise(FC_FLOAT64, FC_SHAPE(700, 100));
    const fc_expr *softmax = evaluated_within(
        LITTLE, "t = exp(x - max(x, axis=-1, keepdims=True)); t / sum(t, axis=-1, keepdims=True)",
        FC_BINDINGS(BOUND("x", x)), true);
    const fc_expr *largest = materialized(reduced_keeping(FC_MAX, x, -1));
    const fc_expr *t = materialized(fc_exp(fc_subtract(x, largest)));
    assert_same_bits(softmax, fc_divide(t, materialized(reduced_keeping(FC_SUM, t, -1))));
}

TEST(counting_holds_nothing) {
    const fc_expr *a = noise(FC_FLOAT64, FC_SHAPE(100000));
    const fc_expr *b = materialized(fc_sqrt(noise(FC_FLOAT64, FC_SHAPE(100000))));
    const double *as = data_of(a), *bs = data_of(b);
    double expected = 0;
    for (int i = 0; i < 100000; i++) expected += 0.2 < as[i] && as[i] < 0.8 && !isnan(bs[i]);
    assert_everywhere(evaluated_within(LITTLE, "sum((0.2 < a < 0.8) and not isnan(b))",
                                       FC_BINDINGS(BOUND("a", a), BOUND("b", b)), true),
                      expected);
}

TEST(a_stencil_holds_nothing) {
    enum { N = 300 };
    const fc_expr *u = noise(FC_FLOAT64, FC_SHAPE(N, N));
    const fc_expr *v = filled(FC_FLOAT64, 7, FC_SHAPE(N, N));
    evaluated_within(
        LITTLE, "v[1:-1, 1:-1] = 0.25*(u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])",
        FC_BINDINGS(BOUND("u", u), BOUND("v", v)), false);
    const double(*in)[N] = data_of(u), (*out)[N] = data_of(v);
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            bool edge = i % (N - 1) == 0 || j % (N - 1) == 0;
            double expected =
                edge ? 7 : 0.25 * (in[i - 1][j] + in[i + 1][j] + in[i][j - 1] + in[i][j + 1]);
            if (out[i][j] != expected) fail_msg("element (%d,%d) is wrong", i, j);
        }
    }
}

TEST(an_adam_step_holds_nothing) {
    const fc_expr *g = filled(FC_FLOAT64, 2, FC_SHAPE(50000));
    const fc_expr *m = filled(FC_FLOAT64, 4, FC_SHAPE(50000));
    const fc_expr *v = filled(FC_FLOAT64, 20, FC_SHAPE(50000));
    const fc_expr *w = filled(FC_FLOAT64, 1, FC_SHAPE(50000));
    evaluated_within(
        LITTLE,
        "m[...] = b1*m + (1 - b1)*g; v[...] = b2*v + (1 - b2)*g*g; w -= lr*m / (sqrt(v) + 1e-8)",
        FC_BINDINGS(BOUND("g", g), BOUND("m", m), BOUND("v", v), BOUND("w", w),
                    FC_NUMBER("b1", 0.5), FC_NUMBER("b2", 0.75), FC_NUMBER("lr", 0.125)),
        false);
    assert_everywhere(m, 3);
    assert_everywhere(v, 16);
    assert_everywhere(w, 1 - 0.375 / (4 + 1e-8));
}

static ptrdiff_t nearest(const double *point, const double *centres, ptrdiff_t count,
                         ptrdiff_t dimensions) {
    ptrdiff_t best = 0;
    double least = INFINITY;
    for (ptrdiff_t k = 0; k < count; k++) {
        double distance = 0;
        for (ptrdiff_t d = 0; d < dimensions; d++)
            distance += pow(point[d] - centres[k * dimensions + d], 2);
        if (distance < least) least = distance, best = k;
    }
    return best;
}

/* Returns the peak of memory beyond the result. */
static size_t check_nearest_centres(ptrdiff_t points, ptrdiff_t count, ptrdiff_t dimensions) {
    const fc_expr *p = noise(FC_FLOAT64, FC_SHAPE(points, dimensions));
    const fc_expr *centres = noise(FC_FLOAT64, FC_SHAPE(count, dimensions));
    const int64_t *labels = data_of(
        evaluated_within(2000000, "argmin(sum((p[:, None, :] - centres)**2, axis=-1), axis=1)",
                         FC_BINDINGS(BOUND("p", p), BOUND("centres", centres)), true));
    const double *coordinates = data_of(p);
    for (ptrdiff_t i = points - 1; i >= 0; i -= points / 500)
        assert_int_equal(
            labels[i], nearest(coordinates + i * dimensions, data_of(centres), count, dimensions));
    return peak_growth();
}

TEST(nearest_centres_take_the_same_memory_for_any_number_of_points) {
    size_t for_few = check_nearest_centres(10000, 100, 2);
    assert_int_equal(check_nearest_centres(IS_SLOW_BUILD ? 50000 : 1000000, 100, 2), for_few);
    check_nearest_centres(2000, 100, 16);
}

/* Every term is needed again after all have been computed. */
static const fc_expr *with_live_values(const fc_expr *x, int count) {
    const fc_expr **terms = fc_graph_allocate(test_graph, (size_t)count * sizeof(void *));
    const fc_expr *total = x;
    for (int i = 0; i < count; i++) total = fc_add(total, terms[i] = fc_add(x, NUMBER(i)));
    for (int i = 0; i < count; i++) total = fc_subtract(total, terms[i]);
    return total;
}

TEST(scratch_follows_the_tree_and_the_threads_but_not_the_arrays) {
    fc_context_set_memory_cap(test_context, 0);
    fc_context_set_threads(test_context, 3);
    fc_context_set_compiling(test_context, FC_COMPILE_ALWAYS); /* at both sizes alike */
    size_t peaks[2];
    for (int i = 0; i < 2; i++) {
        const fc_expr *x = materialized(
            fc_rint(fc_multiply(noise(FC_FLOAT64, FC_SHAPE(i ? 20000 : 2000)), NUMBER(1000))));
        const fc_expr *y = filled(FC_FLOAT64, 0, fc_expr_shape(x));
        const fc_expr *tree = with_live_values(x, 300);
        start_counting();
        assert_assigned(y, tree);
        peaks[i] = peak_growth();
        assert_equal_trees(y, x);
        assert_equal_trees(fc_reduce(FC_SUM, tree, NULL), fc_reduce(FC_SUM, x, NULL));
    }
    assert_int_equal(peaks[0], peaks[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(fused_stepwise_and_assigned_allocate_once_twice_and_never),
        GRAPH_TEST(overlap_gives_the_result_of_reading_first),
        GRAPH_TEST(the_same_memory_under_a_wider_dtype_is_an_overlap),
        GRAPH_TEST(a_cap_of_zero_refuses_a_copy_at_any_size),
        GRAPH_TEST(the_cap_is_on_the_bytes_held),
        GRAPH_TEST(a_cap_of_zero_refuses_a_reduction_that_is_read_again),
        GRAPH_TEST(a_cap_of_zero_refuses_a_held_temporary),
        GRAPH_TEST(the_destination_itself_and_disjoint_views_need_no_copy),
        GRAPH_TEST(softmax_by_rows_holds_nothing),
        GRAPH_TEST(counting_holds_nothing),
        GRAPH_TEST(a_stencil_holds_nothing),
        GRAPH_TEST(an_adam_step_holds_nothing),
        GRAPH_TEST(nearest_centres_take_the_same_memory_for_any_number_of_points),
        GRAPH_TEST(scratch_follows_the_tree_and_the_threads_but_not_the_arrays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
