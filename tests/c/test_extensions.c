/* Users' array types and functions, inside the fused engine. */
#include <pthread.h>

#include "support/graphs.h"

enum { ROWS = 150, COLUMNS = 201, COUNT = ROWS * COLUMNS };

/* ---- An array type that stores its elements back to front ---- */

typedef struct backwards {
    double *last;
    ptrdiff_t count;
} backwards;

static fc_status read_backwards(const fc_array *self, fc_run run, void *values, fc_error *error) {
    const backwards *b = fc_array_state(self);
    for (ptrdiff_t i = 0; i < run.count; i++) {
        ptrdiff_t at = run.first + i * run.step;
        if (at < 0 || at >= b->count) return fc_fail(error, FC_ERROR_USER, "no element %td", at);
        ((double *)values)[i] = b->last[-at];
    }
    return FC_OK;
}

static fc_status write_backwards(const fc_array *self, fc_run run, const void *values,
                                 fc_error *error) {
    (void)error;
    const backwards *b = fc_array_state(self);
    for (ptrdiff_t i = 0; i < run.count; i++)
        b->last[-(run.first + i * run.step)] = ((const double *)values)[i];
    return FC_OK;
}

static bool touches(const fc_array *self, const fc_view *memory) {
    const backwards *b = fc_array_state(self);
    fc_view own = {b->last + 1 - b->count, FC_FLOAT64, .shape = {1, &b->count}};
    return fc_views_may_overlap(&own, memory);
}

static const fc_array_type backwards_type = {.size = sizeof(fc_array_type),
                                             .name = "backwards",
                                             .read = read_backwards,
                                             .write = write_backwards,
                                             .touches = touches};

static const fc_expr *over(const fc_array_type *type, const fc_expr *memory, fc_shape shape) {
    ptrdiff_t count = fc_shape_size(fc_expr_shape(memory));
    backwards b = {(double *)fc_expr_view(memory)->data + count - 1, count};
    return adopted(fc_array_custom(test_context, type, FC_FLOAT64, shape, &b, sizeof b, NULL));
}

TEST(blocks_are_read_under_any_view) {
    fc_shape shape = FC_SHAPE(ROWS, COLUMNS);
    const fc_expr *x = over(&backwards_type, counting(shape), shape);
    const fc_expr *dense = materialized(fc_subtract(NUMBER(COUNT - 1), counting(shape)));
    const fc_expr *row = counting(FC_SHAPE(COLUMNS));
    const fc_index part[] = {FC_SLICE(100, 3, -7), FC_NEW_AXIS, FC_SLICE(1, FC_OMITTED, 2)};
    assert_equal_trees(fc_add(x, row), fc_add(dense, row));
    assert_equal_trees(fc_transpose(x, NULL), fc_transpose(dense, NULL));
    assert_equal_trees(fc_slice(x, part, 3), fc_slice(dense, part, 3));
    assert_equal_trees(fc_reduce_axis(FC_SUM, x, 0), fc_reduce_axis(FC_SUM, dense, 0));
    assert_conforms(over(&backwards_type, counting(FC_SHAPE(12)), FC_SHAPE(3, 4)));
    assert_tree_refused(over(&backwards_type, VECTOR(1, 2), FC_SHAPE(3)), FC_ERROR_USER,
                        "no element 2");
}

TEST(blocks_are_written_after_every_operand_is_read) {
    fc_shape shape = FC_SHAPE(ROWS, ROWS);
    const fc_expr *memory = counting(shape);
    const fc_expr *y = over(&backwards_type, memory, shape);
    assert_int_equal(fc_assign(y, memory, NULL), FC_OK);
    assert_equal_trees(y, counting(shape));
    assert_int_equal(fc_assign(y, fc_add(y, fc_transpose(y, NULL)), NULL), FC_OK);
    assert_equal_trees(y, fc_add(counting(shape), fc_transpose(counting(shape), NULL)));

    const fc_expr *top = fc_slice(y, FC_INDICES(FC_AT(0)));
    const fc_expr *left = fc_slice(y, FC_INDICES(FC_WHOLE_AXIS, FC_AT(0)));
    const fc_expr *second = fc_slice(y, FC_INDICES(FC_AT(1)));
    fc_assignment pair[] = {{top, .source = NUMBER(1)}, {left, .source = NUMBER(2)}};
    assert_int_equal(fc_assign_all(pair, 2, NULL), FC_ERROR_VALUE);
    pair[1].destination = second;
    assert_int_equal(fc_assign_all(pair, 2, NULL), FC_OK);
    assert_doubles(fc_reduce(FC_SUM, fc_add(top, second), NULL), DOUBLES(3 * ROWS));
}

static fc_status read_ignoring_step(const fc_array *self, fc_run run, void *values,
                                    fc_error *error) {
    return read_backwards(self, (fc_run){run.first, run.step < 0 ? -1 : 1, run.count}, values,
                          error);
}

TEST(an_incomplete_array_type_is_found_out) {
    static const fc_array_type type = {sizeof type, "hasty", .read = read_ignoring_step};
    const fc_expr *x = over(&type, counting(FC_SHAPE(6)), FC_SHAPE(6));
    fc_error error;
    assert_int_equal(fc_assign(x, NUMBER(1), &error), FC_ERROR_VALUE);
    assert_error(&error, FC_ERROR_VALUE, "read-only");
    assert_int_equal(fc_check_conformance(x, &error), FC_ERROR_STYLE);
    assert_error(&error, FC_ERROR_STYLE, "in `read`: the run from 0 in steps of 2");
}

static fc_status write_nothing(const fc_array *self, fc_run run, const void *values,
                               fc_error *error) {
    (void)self, (void)run, (void)values, (void)error;
    return FC_OK;
}

static fc_status write_ignoring_step(const fc_array *self, fc_run run, const void *values,
                                     fc_error *error) {
    return write_backwards(self, (fc_run){run.first, run.step < 0 ? -1 : 1, run.count}, values,
                           error);
}

TEST(a_faulty_write_is_found_out_and_the_sample_put_back) {
    static fc_array_type type;
    type = backwards_type;
    const fc_expr *memory = VECTOR(0, 1, 2, 0, 4, 5);
    const fc_expr *x = over(&type, memory, FC_SHAPE(6));
    assert_conforms(x);
    fc_error error;
    type.write = write_ignoring_step;
    assert_int_equal(fc_check_conformance(x, &error), FC_ERROR_STYLE);
    assert_error(&error, FC_ERROR_STYLE, "in `write`: the run from 0 in steps of 2");
    type.write = write_nothing;
    assert_int_equal(fc_check_conformance(x, &error), FC_ERROR_STYLE);
    assert_error(&error, FC_ERROR_STYLE, "in `write`: an element does not read back");
    assert_doubles(memory, DOUBLES(0, 1, 2, 0, 4, 5));
}

static const fc_expr *refuse_mixed_sums(fc_style self, const fc_call *call) {
    for (size_t i = 0; call->op == FC_ADD && i < call->count; i++) {
        if (fc_expr_style(call->operands[i]).type == self.type) continue;
        fc_error error;
        fc_fail(&error, FC_ERROR_USER, "cannot add metres and a plain number");
        return fc_error_node(call->graph, &error);
    }
    return NULL;
}

TEST(a_style_that_refuses_mixed_units_conforms) {
    static const fc_style_type metres = {sizeof metres, "metres", .broadcasted = refuse_mixed_sums};
    const fc_expr *x = fc_restyle(VECTOR(1, 2, 4), (fc_style){.type = &metres});
    assert_tree_refused(fc_add(x, NUMBER(1)), FC_ERROR_USER, "metres");
    assert_conforms(x);
}

TEST(two_custom_arrays_over_one_buffer_overlap) {
    enum { LENGTH = 60000 };
    const fc_expr *memory = counting(FC_SHAPE(LENGTH + 1));
    const fc_expr *front = fc_slice(memory, FC_INDICES(FC_SLICE(0, LENGTH, 1)));
    const fc_expr *back = fc_slice(memory, FC_INDICES(FC_SLICE(1, LENGTH + 1, 1)));
    const fc_expr *to = over(&backwards_type, front, FC_SHAPE(LENGTH));
    assert_int_equal(fc_assign(to, over(&backwards_type, back, FC_SHAPE(LENGTH)), NULL), FC_OK);
    assert_equal_trees(front, fc_add(counting(FC_SHAPE(LENGTH)), NUMBER(1)));

    /* Two that only lie side by side need no copy. */
    const fc_expr *last = fc_slice(memory, FC_INDICES(FC_SLICE(LENGTH, LENGTH + 1, 1)));
    fc_context_set_memory_cap(test_context, 0);
    assert_int_equal(fc_assign(to, over(&backwards_type, last, FC_SHAPE(1)), NULL), FC_OK);
}

TEST(an_array_without_read_is_no_operand) {
    static const fc_array_type sink = {sizeof sink, "sink", .write = write_backwards};
    static const fc_array_type opaque = {sizeof opaque, .name = "opaque"};
    const fc_expr *memory = VECTOR(0, 0);
    const fc_expr *leaves[] = {over(&sink, memory, FC_SHAPE(2)),
                               over(&opaque, memory, FC_SHAPE(2))};
    assert_int_equal(fc_assign(leaves[0], VECTOR(1, 2), NULL), FC_OK);
    assert_doubles(memory, DOUBLES(2, 1));
    for (size_t i = 0; i < COUNT_OF(leaves); i++) {
        double value;
        assert_null(fc_materialize(fc_negative(leaves[i]), NULL));
        assert_int_not_equal(fc_expr_read(leaves[i], &(ptrdiff_t){0}, FC_FLOAT64, &value, NULL),
                             FC_OK);
    }
}

static fc_status similar_backwards(fc_style self, const fc_expr *tree, fc_array **result,
                                   fc_error *error) {
    backwards b = {(double *)self.data + 2, 3};
    *result = fc_array_custom(test_context, &backwards_type, FC_FLOAT64, fc_expr_shape(tree), &b,
                              sizeof b, error);
    return *result ? FC_OK : error->status;
}

TEST(a_result_may_be_written_in_blocks) {
    static const fc_style_type style = {sizeof style, "backwards", .similar = similar_backwards};
    const fc_expr *memory = VECTOR(0, 0, 0);
    const fc_expr *x =
        fc_restyle(VECTOR(1, 2, 3), (fc_style){&style, 0, fc_expr_view(memory)->data});
    assert_doubles(materialized(fc_add(x, x)), DOUBLES(2, 4, 6));
    assert_doubles(memory, DOUBLES(6, 4, 2));
}

/* ---- Functions ---- */

static fc_status halve_integer(void *result, const void *const *operands, void *data,
                               fc_error *error) {
    (void)data;
    int32_t x = *(const int32_t *)operands[0];
    *(int32_t *)result = x / 2;
    return x < 0 ? fc_fail(error, FC_ERROR_USER, "%d is negative", x) : FC_OK;
}

static fc_status halve_doubles(ptrdiff_t count, void *results, const void *const *operands,
                               void *data, fc_error *error) {
    (void)data, (void)error;
    for (ptrdiff_t i = 0; i < count; i++)
        ((double *)results)[i] = ((const double *)operands[0])[i] / 2;
    return FC_OK;
}

static const fc_dtype an_int32[] = {FC_INT32}, a_double[] = {FC_FLOAT64};

TEST(the_first_signature_that_fits_is_used) {
    const fc_signature signatures[] = {{FC_INT32, an_int32, .scalar = halve_integer},
                                       {FC_FLOAT64, a_double, .block = halve_doubles}};
    const fc_function halve = {sizeof halve, "halve", 1, .signatures = signatures, 2};
    const fc_expr *x = fc_arange(test_graph, FC_INT8, 1, 4, 1);
    assert_int_equal(fc_expr_dtype(fc_apply_function(test_graph, &halve, &x, 1)), FC_INT32);
    assert_doubles(fc_apply_function(test_graph, &halve, &x, 1), DOUBLES(0, 1, 1));
    x = fc_negative(x);
    assert_tree_refused(fc_apply_function(test_graph, &halve, &x, 1), FC_ERROR_USER,
                        "-1 is negative");
    x = fc_transpose(counting(FC_SHAPE(ROWS, COLUMNS)), NULL);
    assert_equal_trees(fc_add(fc_apply_function(test_graph, &halve, &x, 1), x),
                       fc_multiply(x, NUMBER(1.5)));
    x = fc_cast(x, FC_COMPLEX64);
    assert_tree_refused(fc_apply_function(test_graph, &halve, &x, 1), FC_ERROR_TYPE, "halve");
}

static double blend(double x, float weight, bool on) { return on ? x * weight : x; }
FC_ELEMENTWISE(blend, double, double, float, bool);

TEST(one_line_declares_a_function) {
    const fc_expr *on = fc_wrap(test_graph, FC_BOOL, (uint8_t[]){0, 2, 1}, FC_SHAPE(3));
    assert_doubles(blend_each(VECTOR(2, 4, 6), NUMBER(0.5), on), DOUBLES(2, 2, 3));
    assert_tree_refused(blend_each(NUMBER(1), VECTOR(1), on), FC_ERROR_TYPE, "blend");
    assert_int_equal(fc_context_add_function(test_context, &blend_function, NULL), FC_OK);
    fc_array *result = NULL;
    assert_int_equal(fc_evaluate(test_context, "blend(8, 0.25, True)", NULL, 0, &result, NULL),
                     FC_OK);
    assert_doubles(adopted(result), DOUBLES(2));
}

typedef struct counter {
    double calls;
    pthread_t thread;
} counter;

static fc_status count_blocks(ptrdiff_t count, void *results, const void *const *operands,
                              void *data, fc_error *error) {
    (void)operands;
    counter *c = data;
    if (!pthread_equal(c->thread, pthread_self()))
        return fc_fail(error, FC_ERROR_USER, "called on another thread");
    for (ptrdiff_t i = 0; i < count; i++) ((double *)results)[i] = c->calls++;
    return FC_OK;
}

static fc_status count_one(void *result, const void *const *operands, void *data, fc_error *error) {
    return count_blocks(1, result, operands, data, error);
}

TEST(an_impure_function_runs_once_per_element_in_order) {
    fc_context_set_threads(test_context, 4);
    const fc_signature forms[] = {{FC_FLOAT64, a_double, .scalar = count_one},
                                  {FC_FLOAT64, a_double, .block = count_blocks}};
    const fc_expr *order = counting(FC_SHAPE(ROWS, COLUMNS));
    const fc_expr *zeros =
        fc_multiply(fc_sin(fc_transpose(counting(FC_SHAPE(COLUMNS, ROWS)), NULL)), NUMBER(0));
    const fc_expr *operands[] = {NUMBER(1), counting(FC_SHAPE(COLUMNS)), zeros};
    for (size_t i = 0; i < 2 * COUNT_OF(operands); i++) {
        counter c = {0, pthread_self()};
        const fc_function next = {sizeof next, "next", 1, true, &forms[i % 2], 1, &c};
        const fc_expr *call = fc_apply_function(test_graph, &next, &operands[i / 2], 1);
        assert_equal_trees(materialized(fc_add(call, zeros)), order);
        assert_true(c.calls == COUNT);
        materialized(
            fc_add(fc_add(call, fc_apply_function(test_graph, &next, &operands[i / 2], 1)), order));
        assert_true(c.calls == 3 * COUNT);
    }
}

TEST(an_impure_node_that_is_used_twice_runs_once) {
    counter c = {0, pthread_self()};
    const fc_signature form = {FC_FLOAT64, a_double, .block = count_blocks};
    const fc_function next = {sizeof next, "next", 1, true, &form, 1, &c};
    const fc_expr *order = counting(FC_SHAPE(COUNT));
    const fc_expr *y = fc_apply_function(test_graph, &next, &order, 1);
    const fc_expr *scaled = fc_divide(y, fc_reduce(FC_MAX, fc_add(y, NUMBER(0)), NULL));
    assert_equal_trees(materialized(scaled), fc_divide(order, NUMBER(COUNT - 1)));
    assert_true(c.calls == COUNT);

    c.calls = 0;
    fc_assignment both[] = {{counting(FC_SHAPE(COUNT)), .source = y},
                            {counting(FC_SHAPE(2, COUNT)), .source = fc_negative(y)}};
    assert_int_equal(fc_assign_all(both, 2, NULL), FC_OK);
    assert_true(c.calls == COUNT);
    assert_equal_trees(fc_slice(both[1].destination, FC_INDICES(FC_AT(1))), fc_negative(order));

    const fc_expr *reversed = fc_slice(y, FC_INDICES(FC_SLICE(FC_OMITTED, FC_OMITTED, -1)));
    assert_tree_refused(fc_subtract(y, reversed), FC_ERROR_VALUE, "two views");
    fc_context_set_memory_cap(test_context, 0);
    assert_tree_refused(scaled, FC_ERROR_MEMORY, "an impure value");
}

static fc_status own_loop(fc_style self, const fc_expr *destination, const fc_expr *tree,
                          fc_error *error) {
    (void)self;
    return fc_default_copyto(destination, fc_preprocess(destination, tree), error);
}

TEST(an_impure_node_runs_once_across_the_loops_of_a_style) {
    static const fc_style_type looping = {sizeof looping, .name = "looping", .copyto = own_loop};
    counter c = {0, pthread_self()};
    const fc_signature form = {FC_FLOAT64, a_double, .block = count_blocks};
    const fc_function next = {sizeof next, "next", 1, true, &form, 1, &c};
    const fc_expr *order = counting(FC_SHAPE(COUNT));
    const fc_expr *plain = fc_apply_function(test_graph, &next, &order, 1);
    const fc_expr *y =
        fc_add(plain, fc_restyle(fc_multiply(order, NUMBER(0)), (fc_style){.type = &looping}));
    const fc_expr *scaled = fc_divide(y, fc_reduce(FC_MAX, y, NULL));
    const fc_expr *expected = fc_divide(order, NUMBER(COUNT - 1));
    assert_equal_trees(materialized(scaled), expected);

    c.calls = 0;
    const fc_expr *first = counting(FC_SHAPE(COUNT));
    assert_int_equal(fc_assign(first, scaled, NULL), FC_OK);
    assert_equal_trees(first, expected);

    c.calls = 0;
    fc_assignment both[] = {{first, .source = y},
                            {counting(FC_SHAPE(COUNT)), .source = fc_negative(plain)}};
    assert_int_equal(fc_assign_all(both, 2, NULL), FC_OK);
    assert_equal_trees(both[1].destination, fc_negative(first));
    assert_true(c.calls == COUNT);

    both[1].source = fc_slice(plain, FC_INDICES(FC_SLICE(FC_OMITTED, FC_OMITTED, -1)));
    assert_int_equal(fc_assign_all(both, 2, NULL), FC_ERROR_VALUE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(blocks_are_read_under_any_view),
        GRAPH_TEST(blocks_are_written_after_every_operand_is_read),
        GRAPH_TEST(an_incomplete_array_type_is_found_out),
        GRAPH_TEST(an_array_without_read_is_no_operand),
        GRAPH_TEST(a_result_may_be_written_in_blocks),
        GRAPH_TEST(the_first_signature_that_fits_is_used),
        GRAPH_TEST(an_impure_function_runs_once_per_element_in_order),
        GRAPH_TEST(a_faulty_write_is_found_out_and_the_sample_put_back),
        GRAPH_TEST(a_style_that_refuses_mixed_units_conforms),
        GRAPH_TEST(two_custom_arrays_over_one_buffer_overlap),
        GRAPH_TEST(an_impure_node_that_is_used_twice_runs_once),
        GRAPH_TEST(an_impure_node_runs_once_across_the_loops_of_a_style),
        GRAPH_TEST(one_line_declares_a_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
