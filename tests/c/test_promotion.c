/* NumPy 2's dtypes, and the calls that are computed in other terms. */
#include <math.h>

#include "expr/node.h"
#include "support/graphs.h"

#define BYTES(...) VECTOR_OF(FC_UINT8, uint8_t, __VA_ARGS__)
#define LONGS(...) VECTOR_OF(FC_INT64, int64_t, __VA_ARGS__)
#define FLOATS(...) VECTOR_OF(FC_FLOAT32, float, __VA_ARGS__)

static const fc_expr *n(int64_t value) { return fc_int(test_graph, value); }
static const fc_expr *f(double value) { return fc_num(test_graph, value); }

TEST(dtypes_of_functions) {
    static const struct {
        fc_op op;
        fc_dtype a, b, result;
    } rows[] = {
        {FC_ADD, FC_BOOL, FC_BOOL, FC_BOOL},
        {FC_ADD, FC_INT64, FC_UINT64, FC_FLOAT64},
        {FC_SUBTRACT, FC_BOOL, FC_BOOL, FC_NO_DTYPE},
        {FC_NEGATIVE, FC_BOOL, FC_NO_DTYPE, FC_NO_DTYPE},
        {FC_DIVIDE, FC_INT8, FC_INT8, FC_FLOAT64},
        {FC_DIVIDE, FC_INT8, FC_FLOAT16, FC_FLOAT16},
        {FC_FLOOR_DIVIDE, FC_BOOL, FC_BOOL, FC_INT8},
        {FC_FLOOR_DIVIDE, FC_COMPLEX64, FC_INT8, FC_NO_DTYPE},
        {FC_LEFT_SHIFT, FC_UINT64, FC_INT8, FC_NO_DTYPE},
        {FC_LOGICAL_AND, FC_COMPLEX64, FC_INT8, FC_BOOL},
        {FC_SQRT, FC_UINT8, FC_NO_DTYPE, FC_FLOAT16},
        {FC_SQRT, FC_INT16, FC_NO_DTYPE, FC_FLOAT32},
        {FC_SQRT, FC_INT32, FC_NO_DTYPE, FC_FLOAT64},
        {FC_SINC, FC_INT8, FC_NO_DTYPE, FC_FLOAT64},
        {FC_ANGLE, FC_BOOL, FC_NO_DTYPE, FC_FLOAT64},
        {FC_HYPOT, FC_UINT16, FC_INT16, FC_FLOAT32},
        {FC_FLOAT_POWER, FC_COMPLEX64, FC_INT8, FC_COMPLEX128},
        {FC_ABSOLUTE, FC_COMPLEX64, FC_NO_DTYPE, FC_FLOAT32},
        {FC_BITWISE_COUNT, FC_INT64, FC_NO_DTYPE, FC_UINT8},
        {FC_LDEXP, FC_FLOAT32, FC_INT64, FC_FLOAT32},
        {FC_LDEXP, FC_FLOAT32, FC_UINT64, FC_NO_DTYPE},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const fc_expr *operands[] = {of_dtype(rows[i].a), of_dtype(rows[i].b)};
        const fc_expr *call = fc_apply(rows[i].op, operands, rows[i].b ? 2 : 1);
        assert_int_equal(fc_expr_dtype(call), rows[i].result);
        if (!rows[i].result) assert_failed(call, FC_ERROR_TYPE, fc_op_name(rows[i].op));
    }
}

TEST(promotion_goes_node_by_node) {
    const fc_expr *a = of_dtype(FC_UINT16), *b = of_dtype(FC_INT8), *c = of_dtype(FC_FLOAT32);
    assert_int_equal(fc_expr_dtype(fc_add(fc_add(a, b), c)), FC_FLOAT64);
    assert_int_equal(fc_expr_dtype(fc_add(a, fc_add(b, c))), FC_FLOAT32);
    assert_int_equal(fc_expr_dtype(fc_clip(a, b, c)), FC_FLOAT32);
    assert_int_equal(fc_expr_dtype(fc_where(c, a, b)), FC_INT32);
}

/* The short cut for arithmetic must not be told from the general way. */
TEST(every_builder_gives_the_same_node) {
    const fc_expr *pool[20] = {
        n(3), n(-300), f(0.5), f(2), counting(FC_SHAPE(3, 1)), counting(FC_SHAPE(3))};
    for (fc_dtype dtype = FC_BOOL; dtype <= FC_COMPLEX128; dtype++)
        pool[5 + dtype] = of_dtype(dtype);
    for (fc_op op = FC_ADD; op <= FC_RECIPROCAL; op++) {
        for (size_t i = 0; i < COUNT_OF(pool) * COUNT_OF(pool); i++) {
            const fc_expr *operands[] = {pool[i / COUNT_OF(pool)], pool[i % COUNT_OF(pool)]};
            fc_call call = {test_graph, op, .operands = operands, .count = (size_t)fc_op_arity(op)};
            const fc_expr *quick = fc_apply(op, operands, call.count),
                          *slow = fc_broadcasted(&call);
            char texts[2][200];
            assert_string_equal(fc_expr_text(quick, texts[0], 200),
                                fc_expr_text(slow, texts[1], 200));
            assert_int_equal(!quick->expansion, !slow->expansion);
        }
    }
}

TEST(numbers_are_weak) {
    ASSERT_GIVES(fc_multiply(FLOATS(1.5F), f(2)), FC_FLOAT32, 3);
    ASSERT_GIVES(fc_multiply(FLOATS(1), fc_power(n(10), n(20))), FC_FLOAT32, 1e20F);
    ASSERT_GIVES(fc_multiply(FLOATS(1), fc_scalar(test_graph, FC_FLOAT64, &(double){2})),
                 FC_FLOAT64, 2);
    ASSERT_GIVES(fc_add(BYTES(255), n(1)), FC_UINT8, 0);
    ASSERT_GIVES(fc_add(BYTES(255), f(1)), FC_FLOAT64, 256);
    ASSERT_GIVES(fc_divide(BYTES(150), n(300)), FC_FLOAT64, 0.5);
    ASSERT_GIVES(fc_sqrt(n(4)), FC_FLOAT64, 2);
    ASSERT_GIVES(fc_power(n(2), n(63)), FC_UINT64, 0x1p63);
    assert_failed(fc_add(BYTES(1), n(300)), FC_ERROR_OVERFLOW, "300 is out of bounds for uint8");
    assert_failed(fc_cast(n(300), FC_UINT8), FC_ERROR_OVERFLOW, "300");
    const fc_expr *unit = fc_weak(test_graph, FC_COMPLEX128, (double[]){0, 1});
    assert_int_equal(fc_expr_dtype(fc_add(of_dtype(FC_FLOAT16), unit)), FC_COMPLEX64);
    assert_int_equal(fc_expr_dtype(fc_add(of_dtype(FC_INT8), unit)), FC_COMPLEX128);
    assert_int_equal(fc_expr_dtype(fc_add(of_dtype(FC_BOOL), n(1))), FC_INT64);
    assert_int_equal(fc_expr_dtype(fc_arctan2(of_dtype(FC_UINT8), n(300))), FC_FLOAT16);
}

TEST(nothing_traps) {
    ASSERT_GIVES(fc_floor_divide(LONGS(7, INT64_MIN), LONGS(0, -1)), FC_INT64, 0, -0x1p63);
    ASSERT_GIVES(fc_remainder(LONGS(7, 7, -7), LONGS(0, -3, 3)), FC_INT64, 0, -2, 2);
    ASSERT_GIVES(fc_right_shift(LONGS(5, -5), n(64)), FC_INT64, 0, -1);
    ASSERT_GIVES(fc_subtract(fc_power(LONGS(3), n(39)), n(4052555153018976267)), FC_INT64, 0);
    ASSERT_GIVES(fc_floor_divide(VECTOR(1), f(0.2)), FC_FLOAT64, 4);
    ASSERT_GIVES(fc_maximum(VECTOR(NAN, 1), n(2)), FC_FLOAT64, NAN, 2);
    ASSERT_GIVES(fc_cast(VECTOR(NAN, 1e9, -1), FC_UINT8), FC_UINT8, 0, 255, 0);
    ASSERT_GIVES(fc_cast(f(1e9), FC_UINT8), FC_UINT8, 255);
    assert_failed(fc_power(LONGS(2), n(-1)), FC_ERROR_VALUE, "negative integer power");
}

static bool holds(fc_op op, double a, double b) {
    bool answers[] = {a == b, a != b, a<b, a <= b, a> b, a >= b};
    return answers[op - FC_EQUAL];
}

/* `x` and `y` are vectors of three, or numbers, that are ordered as `a` and `b` are. */
static void check_comparisons(const fc_expr *x, const fc_expr *y, const double *a,
                              const double *b) {
    for (fc_op op = FC_EQUAL; op <= FC_GREATER_EQUAL; op++) {
        ASSERT_GIVES(fc_apply(op, (const fc_expr *[]){x, y}, 2), FC_BOOL, holds(op, a[0], b[0]),
                     holds(op, a[1], b[1]), holds(op, a[2], b[2]));
        ASSERT_GIVES(fc_apply(op, (const fc_expr *[]){y, x}, 2), FC_BOOL, holds(op, b[0], a[0]),
                     holds(op, b[1], a[1]), holds(op, b[2], a[2]));
    }
}

TEST(integers_compare_exactly) {
    check_comparisons(LONGS(-1, INT64_MAX, 5),
                      VECTOR_OF(FC_UINT64, uint64_t, UINT64_MAX, 1ULL << 63, 5),
                      (double[]){0, 0, 0}, (double[]){1, 1, 0});
    const fc_expr *bytes = BYTES(0, 7, 255);
    static const int64_t numbers[] = {-1, 0, 7, 255, 256};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        double value = (double)numbers[i], a[] = {0, 7, 255}, b[] = {value, value, value};
        check_comparisons(bytes, n(numbers[i]), a, b);
        check_comparisons(bytes, fc_parameter(test_graph, FC_INT64, &numbers[i]), a, b);
    }
    ASSERT_GIVES(fc_less(LONGS(INT64_MAX), fc_power(n(10), n(400))), FC_BOOL, 1);
}

TEST(a_plan_compares_with_any_parameter) {
    int64_t limit = -1;
    bool above[2];
    const fc_expr *p = fc_parameter(test_graph, FC_INT64, &limit);
    fc_assignment assignment = {fc_wrap(test_graph, FC_BOOL, above, FC_SHAPE(2)),
                                fc_greater(BYTES(0, 255), p), FC_CASTING_NO};
    fc_plan *plan = fc_prepare(&assignment, 1, &p, 1, NULL);
    for (limit = -2; limit < 258; limit++) {
        assert_int_equal(fc_plan_run(plan, (void *[]){&limit}, NULL), FC_OK);
        assert_true(above[0] == (limit < 0) && above[1] == (limit < 255));
    }
    fc_plan_free(plan);
}

TEST(only_clip_takes_numbers_out_of_range) {
    assert_failed(fc_where(BYTES(2, 0), BYTES(1, 2), n(-1)), FC_ERROR_OVERFLOW, "-1");
    ASSERT_GIVES(fc_clip(BYTES(0, 9, 255), n(-1), n(300)), FC_UINT8, 0, 9, 255);
    ASSERT_GIVES(fc_clip(BYTES(0, 9, 255), n(5), n(300)), FC_UINT8, 5, 9, 255);
    assert_failed(fc_clip(BYTES(0), n(300), n(400)), FC_ERROR_OVERFLOW, "300");
}

static fc_op engine_op(const fc_expr *x) { return fc_expanded(x)->as.call.op; }

TEST(constant_exponents_follow_numpy) {
    const fc_expr *x = VECTOR(-INFINITY, -0.0, 4);
    ASSERT_GIVES(fc_power(x, f(0.5)), FC_FLOAT64, NAN, -0.0, 2);
    ASSERT_GIVES(fc_power(x, n(-1)), FC_FLOAT64, -0.0, -INFINITY, 0.25);
    ASSERT_GIVES(fc_power(x, n(1)), FC_FLOAT64, -INFINITY, -0.0, 4);
    ASSERT_GIVES(fc_power(BYTES(20), n(2)), FC_UINT8, 144);
    ASSERT_GIVES(fc_power(BYTES(20), f(2)), FC_FLOAT64, 400);
    assert_int_equal(engine_op(fc_power(x, n(2))), FC_SQUARE);
    assert_int_equal(engine_op(fc_power(x, fc_parameter(test_graph, FC_INT8, &(int8_t){2}))),
                     FC_POWER);
}

TEST(only_exact_divisions_become_multiplications) {
    assert_int_equal(engine_op(fc_divide(FLOATS(1), n(-8))), FC_MULTIPLY);
    assert_int_equal(
        engine_op(fc_divide(FLOATS(1), fc_parameter(test_graph, FC_INT8, &(int8_t){2}))),
        FC_DIVIDE);
    ASSERT_GIVES(fc_divide(BYTES(3), n(2)), FC_FLOAT64, 1.5);
    ASSERT_GIVES(fc_divide(VECTOR(49), f(49)), FC_FLOAT64, 1);
    ASSERT_GIVES(fc_divide(FLOATS(0x1p-140F), f(0x1p-140)), FC_FLOAT32, 1);
    ASSERT_GIVES(fc_divide(FLOATS(0x1p127F), f(0x1p128)), FC_FLOAT32, 0);
}

TEST(round_follows_numpy) {
    ASSERT_GIVES(fc_round(VECTOR(0.5, 1.5, -0.4), n(0)), FC_FLOAT64, 0, 2, -0.0);
    ASSERT_GIVES(fc_round(VECTOR(2.675, 0.125), n(2)), FC_FLOAT64, 2.68, 0.12);
    ASSERT_GIVES(fc_round(LONGS(25, 35, -151), n(-1)), FC_INT64, 20, 40, -150);
    ASSERT_GIVES(fc_round(LONGS(25), n(3)), FC_INT64, 25);
    const fc_expr *z =
        fc_wrap(test_graph, FC_COMPLEX64, (float[]){1.26F, INFINITY, -0.01F, 2}, FC_SHAPE(2));
    ASSERT_GIVES(fc_real(fc_round(z, n(1))), FC_FLOAT32, 1.3F, -0.0);
    ASSERT_GIVES(fc_imag(fc_round(z, n(1))), FC_FLOAT32, INFINITY, 2);
    assert_failed(fc_round(z, LONGS(1)), FC_ERROR_TYPE, "constant integer");
    assert_failed(fc_round(z, f(1)), FC_ERROR_TYPE, "constant integer");
}

static fc_status sum_of_floats(void *result, const void *const *operands, void *data,
                               fc_error *error) {
    (void)data, (void)error;
    *(float *)result = *(const float *)operands[0] + *(const float *)operands[1];
    return FC_OK;
}

static fc_status sum_of_longs(void *result, const void *const *operands, void *data,
                              fc_error *error) {
    (void)data, (void)error;
    *(int64_t *)result = *(const int64_t *)operands[0] + *(const int64_t *)operands[1];
    return FC_OK;
}

static const fc_expr *plus(const fc_expr *a, const fc_expr *b) {
    static const fc_dtype longs[] = {FC_INT64, FC_INT64}, floats[] = {FC_FLOAT32, FC_FLOAT32};
    static const fc_signature signatures[] = {{FC_INT64, longs, sum_of_longs, NULL},
                                              {FC_FLOAT32, floats, sum_of_floats, NULL}};
    static const fc_function function = {sizeof function, "plus", 2, false, signatures, 2, NULL};
    return fc_apply_function(test_graph, &function, (const fc_expr *[]){a, b}, 2);
}

TEST(a_user_function_takes_its_first_safe_signature) {
    ASSERT_GIVES(plus(BYTES(200), n(300)), FC_INT64, 500);
    ASSERT_GIVES(plus(BYTES(1), FLOATS(0.5F)), FC_FLOAT32, 1.5);
    ASSERT_GIVES(plus(BYTES(1), f(0.5)), FC_FLOAT32, 1.5);
    assert_failed(plus(VECTOR(1), n(1)), FC_ERROR_TYPE,
                  "plus is not defined for float64 and int64");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(dtypes_of_functions),
        GRAPH_TEST(promotion_goes_node_by_node),
        GRAPH_TEST(every_builder_gives_the_same_node),
        GRAPH_TEST(numbers_are_weak),
        GRAPH_TEST(nothing_traps),
        GRAPH_TEST(integers_compare_exactly),
        GRAPH_TEST(a_plan_compares_with_any_parameter),
        GRAPH_TEST(only_clip_takes_numbers_out_of_range),
        GRAPH_TEST(constant_exponents_follow_numpy),
        GRAPH_TEST(only_exact_divisions_become_multiplications),
        GRAPH_TEST(round_follows_numpy),
        GRAPH_TEST(a_user_function_takes_its_first_safe_signature),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
