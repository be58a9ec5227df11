/* Statements: what they write, which of them share a pass, and what is held. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/scope.h"

enum { N = 4 };
static double a[N], b[N], c[N];
static int32_t k[N];
static double calls;
static tally counts;
static size_t context_bytes;
static fc_context *context;
static scope s;

static fc_status count_call(void *result, const void *const *operands, void *data,
                            fc_error *error) {
    (void)data;
    (void)error;
    *(double *)result = *(const double *)operands[0] + calls++;
    return FC_OK;
}

static const fc_dtype one_double[] = {FC_FLOAT64};
static const fc_signature tick_signature = {FC_FLOAT64, one_double, .scalar = count_call};
static const fc_function tick = {sizeof tick, "tick", 1, true, &tick_signature, 1, NULL};

static void reset(void) {
    for (int i = 0; i < N; i++) {
        a[i] = i + 1;
        b[i] = 10 * a[i];
        c[i] = k[i] = 0;
    }
    calls = 0;
}

static int set_up(void **state) {
    (void)state;
    reset();
    context = counting_context(&counts);
    fc_context_add_function(context, &tick, NULL);
    context_bytes = counts.live_bytes;
    s = scope_new(context, 0);
    scope_wrap(&s, "a", FC_FLOAT64, a, FC_SHAPE(N));
    scope_wrap(&s, "b", FC_FLOAT64, b, FC_SHAPE(N));
    scope_wrap(&s, "c", FC_FLOAT64, c, FC_SHAPE(N));
    scope_wrap(&s, "k", FC_INT32, k, FC_SHAPE(N));
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    scope_free(&s);
    bool leaked = counts.live_bytes != context_bytes;
    fc_context_free(context);
    return leaked;
}

#define ASSERT_HOLDS(array, ...)                                                                   \
    assert_memory_equal(array, ((double[]){__VA_ARGS__}), sizeof(array))

/* Runs the text on fresh operands, and returns its number of passes. */
static size_t run(const char *text) {
    reset();
    const fc_program *program = scope_bind(&s, text);
    if (!program || fc_program_assign(program, NULL, FC_CASTING_SAME_KIND, &s.error))
        fail_msg("%s: %s", text, s.error.message);
    return program ? program->pass_count : 0;
}

TEST(one_call_writes_into_the_callers_buffer) {
    const double u[] = {1, 2, 3}, v[] = {10, 20, 30}, w[] = {0.5, 0.5, 0.5};
    double z[3];
    const fc_binding buffers[] = {FC_CONST_BUFFER("u", FC_FLOAT64, u, FC_SHAPE(3)),
                                  FC_CONST_BUFFER("v", FC_FLOAT64, v, FC_SHAPE(3)),
                                  FC_CONST_BUFFER("w", FC_FLOAT64, w, FC_SHAPE(3)),
                                  FC_BUFFER("z", FC_FLOAT64, z, FC_SHAPE(3)), FC_NUMBER("dt", 2)};
    size_t before = counts.allocations;
    assert_int_equal(fc_evaluate(context, "z = u*v + w", buffers, 5, NULL, NULL), FC_OK);
    ASSERT_HOLDS(z, 10.5, 40.5, 90.5);
    assert_int_equal(counts.allocations, before);

    fc_array *result;
    assert_int_equal(fc_evaluate(context, "u*dt", buffers, 5, &result, NULL), FC_OK);
    assert_memory_equal(fc_array_data(result), ((double[]){2, 4, 6}), sizeof u);
    assert_int_equal(counts.allocations, before + 1);
    fc_array_release(result);

    static const struct {
        const char *text;
        fc_status status;
        const char *words;
    } faults[] = {
        {"Z = u", FC_ERROR_NAME, "did you mean 'z'?"},   {"u + v", FC_ERROR_VALUE, "nowhere"},
        {"u = v", FC_ERROR_VALUE, "read-only"},          {"u, v", FC_ERROR_VALUE, "tuple"},
        {"z = td", FC_ERROR_NAME, "did you mean 'dt'?"}, {"z =", FC_ERROR_SYNTAX, "^"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        assert_int_equal(fc_evaluate(NULL, faults[i].text, buffers, 5, NULL, NULL),
                         faults[i].status);
        fc_evaluate(NULL, faults[i].text, buffers, 5, NULL, &s.error);
        assert_error(&s.error, faults[i].status, faults[i].words);
    }
    fc_evaluate(NULL, "x", FC_BINDINGS(FC_NUMBER("x", 1), FC_NUMBER("x", 2)), &result, &s.error);
    assert_error(&s.error, FC_ERROR_VALUE, "bound twice");
}

TEST(assignments_write_in_place) {
    run("a += 1; b[1:3] = 0; c[::2] -= a[:2]; k[...] = 7; k <<= 1; k //= 4");
    ASSERT_HOLDS(a, 2, 3, 4, 5);
    ASSERT_HOLDS(b, 10, 0, 0, 40);
    ASSERT_HOLDS(c, -2, 0, -3, 0);
    assert_int_equal(k[3], 3);

    double z[2][2] = {{1, 2}, {3, 4}};
    scope_wrap(&s, "z", FC_COMPLEX128, z, FC_SHAPE(2));
    run("z.imag = 0; z.real[1] *= 2; c.reshape(2, 2).T[0] = 5");
    ASSERT_HOLDS(z, 1, 0, 6, 0);
    ASSERT_HOLDS(c, 5, 0, 5, 0);
}

TEST(the_value_is_the_last_statements) {
    const fc_program *program = scope_bind(&s, "c = a + b");
    assert_true(program->in_place);
    assert_ptr_equal(program->values[0], s.operands[2]);
    ASSERT_GIVES(&s, "t = a*2", 2, 4, 6, 8);
    ASSERT_GIVES(&s, "c[...] = a + b; c*2", 22, 44, 66, 88);

    program = scope_bind(&s, "a *= 2; a + 1, sum(a)");
    fc_array *results[2];
    assert_true(program->is_tuple && !program->in_place && program->value_count == 2);
    assert_int_equal(fc_program_materialize(program, results, NULL), FC_OK);
    assert_memory_equal(fc_array_data(results[0]), ((double[]){3, 5, 7, 9}), sizeof a);
    assert_true(*(double *)fc_array_data(results[1]) == 20);
    fc_array_release(results[0]);
    fc_array_release(results[1]);
    assert_true(scope_bind(&s, "a,")->is_tuple);
}

TEST(values_go_to_destinations_together) {
    const fc_expr *swapped[] = {s.operands[1], s.operands[0]};
    const fc_program *program = scope_bind(&s, "a += 1; a, b");
    assert_int_equal(fc_program_assign(program, swapped, FC_CASTING_SAME_KIND, NULL), FC_OK);
    ASSERT_HOLDS(a, 10, 20, 30, 40);
    ASSERT_HOLDS(b, 2, 3, 4, 5);
}

TEST(adam_is_one_pass_without_allocation) {
    const char *names[] = {"m", "v", "w", "g"};
    static double x[4][1000];
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 1000; j++) x[i][j] = i + j / 8.0;
        scope_wrap(&s, names[i], FC_FLOAT64, x[i], FC_SHAPE(1000));
    }
    const double b1 = 0.9, b2 = 0.999, lr = 0.01;
    scope_set(&s, "b1", fc_num(s.graph, b1));
    scope_set(&s, "b2", fc_num(s.graph, b2));
    scope_set(&s, "lr", fc_num(s.graph, lr));
    fc_context_set_memory_cap(context, 0);
    const fc_program *program = scope_bind(
        &s,
        "m[...] = b1*m + (1 - b1)*g; v[...] = b2*v + (1 - b2)*g*g; w -= lr*m / (sqrt(v) + 1e-8)");
    assert_int_equal(program->pass_count, 1);
    size_t before = counts.allocations;
    assert_int_equal(fc_program_assign(program, NULL, FC_CASTING_SAME_KIND, NULL), FC_OK);
    assert_int_equal(counts.allocations, before);
    for (int j = 0; j < 1000; j++) {
        double g = 3 + j / 8.0;
        double m = b1 * (j / 8.0) + (1 - b1) * g;
        double v = b2 * (1 + j / 8.0) + (1 - b2) * g * g;
        assert_true(x[0][j] == m && x[1][j] == v);
        assert_true(x[2][j] == 2 + j / 8.0 - lr * m / (sqrt(v) + 1e-8));
    }
}

TEST(statements_share_a_pass_where_that_is_free) {
    fc_context_set_memory_cap(context, 0);
    assert_int_equal(run("a += 1; a *= 2; c = a"), 1);
    ASSERT_HOLDS(c, 4, 6, 8, 10);
    assert_int_equal(run("c[...] = a; a = b; b = c"), 1);
    ASSERT_HOLDS(b, 1, 2, 3, 4);
    assert_int_equal(run("a[:2] = 5; c[2:] = a[:2] + a[2:]"), 1);
    ASSERT_HOLDS(c, 0, 0, 8, 9);
    assert_int_equal(run("a += 1; c = a[::-1]"), 2);
    ASSERT_HOLDS(c, 5, 4, 3, 2);
    assert_int_equal(run("c = a[::-1]; a = 0"), 2);
    ASSERT_HOLDS(c, 4, 3, 2, 1);
    assert_int_equal(run("a += 1; c = sum(a)"), 2);
    ASSERT_HOLDS(c, 14, 14, 14, 14);

    scope_wrap(&s, "alias", FC_FLOAT64, a, FC_SHAPE(N));
    assert_int_equal(run("a += 1; c = alias"), 1);
    ASSERT_HOLDS(c, 2, 3, 4, 5);
}

TEST(a_later_read_sees_the_destinations_dtype) {
    s.options.casting = FC_CASTING_UNSAFE;
    assert_int_equal(run("k[...] = a*1.5; c = k"), 1);
    ASSERT_HOLDS(c, 1, 3, 4, 6);
    run("k[...] = 2147483647; c = k + 1");
    assert_true(c[0] == -2147483648.0);
}

TEST(a_temporary_keeps_the_value_it_was_given) {
    run("t = a; a = b; b = t");
    ASSERT_HOLDS(a, 10, 20, 30, 40);
    ASSERT_HOLDS(b, 1, 2, 3, 4);
    run("t = a*2; u = t + 1; a[0] = 0; c = u");
    ASSERT_HOLDS(c, 3, 5, 7, 9);
    run("t = a; t += b; c = t + a");
    ASSERT_HOLDS(c, 12, 24, 36, 48);
    assert_int_equal(fc_array_dtype(scope_run(&s, "t = float32(a); t += b")), FC_FLOAT32);
    assert_refused(&s, "t = k + 1; t /= 2", FC_ERROR_TYPE, "cannot update int32");
    assert_refused(&s, "t = a + 1; t += b[:, None]", FC_ERROR_SHAPE, "cannot update (4,)");
}

TEST(only_what_must_be_held_is) {
    fc_context_set_memory_cap(context, 0);
    run("t = a*2; a = t + 1");
    run("t = a*2; b = 0; c = t");
    run("t = a[:2]*2; a[2:] = 0; c[:2] = t");
    assert_refused(&s, "t = a*2; a = 0; t", FC_ERROR_MEMORY, "is overwritten before its last use");
    assert_refused(&s, "t = tick(a); t + t", FC_ERROR_MEMORY, "impure");

    /* The held temporary and the copy of the reversed operand count together. */
    const char *both = "t = a*2; a = a[::-1]; c = t";
    fc_context_set_memory_cap(context, 2 * sizeof a - 1);
    assert_refused(&s, both, FC_ERROR_MEMORY, "cap");
    fc_context_set_memory_cap(context, 2 * sizeof a);
    run(both);
}

TEST(an_impure_function_runs_once_an_element_in_order) {
    run("t = tick(0*a); b = t; c = tick(t) + t");
    ASSERT_HOLDS(b, 0, 1, 2, 3);
    ASSERT_HOLDS(c, 4, 7, 10, 13);
    run("a[...] = tick(0*a); b = a + a; c = 0 < tick(a) < 100");
    ASSERT_HOLDS(b, 0, 2, 4, 6);
    assert_true(calls == 2 * N);
}

TEST(an_impure_operand_runs_once_however_many_statements_read_it) {
    const fc_expr *zero =
        fc_multiply(fc_wrap(s.graph, FC_FLOAT64, a, FC_SHAPE(N)), fc_int(s.graph, 0));
    const fc_expr *y = fc_apply_function(s.graph, &tick, &zero, 1);
    scope_set(&s, "y", y);
    scope_set(&s, "minus_y", fc_negative(y));
    run("b[...] = y; c[...] = y[::-1] + max(y)");
    ASSERT_HOLDS(b, 0, 1, 2, 3);
    ASSERT_HOLDS(c, 6, 5, 4, 3);
    run("b[...] = y; y += 1; c[...] = minus_y + y");
    ASSERT_HOLDS(c, 1, 1, 1, 1);
    assert_true(calls == N);
    fc_context_set_memory_cap(context, 0);
    run("b[...] = 1; c[...] = y");
    assert_refused(&s, "b[...] = y; c[...] = y", FC_ERROR_MEMORY, "'y' must be held");
}

TEST(nothing_is_written_or_left_unwritten_by_accident) {
    assert_refused(&s, "C = a + b; c", FC_ERROR_NAME, "did you mean 'c'?");
    assert_refused(&s, "t = a; t = b; t", FC_ERROR_NAME, "column 1");
    assert_refused(&s, "t = a[1:]; t += 1; a", FC_ERROR_NAME, "nothing reads");
    assert_refused(&s, "t = a[1:]; t[0] = 1", FC_ERROR_VALUE, "part of 't'");
    assert_refused(&s, "a.imag = 1", FC_ERROR_VALUE, "column");

    s.options.from_scope = true;
    scope_set(&s, "n", fc_int(s.graph, 5));
    scope_set(&s, "x", fc_scalar(s.graph, FC_FLOAT32, &(float){5}));
    assert_refused(&s, "c = a + b", FC_ERROR_VALUE, "c[...] =");
    run("n = n + 1; x = n; c[...] = a; c += x");
    ASSERT_HOLDS(c, 7, 8, 9, 10);
}

TEST(every_check_comes_before_any_write) {
    assert_refused(&s, "a = 0; k = b", FC_ERROR_TYPE, "column 10");
    assert_refused(&s, "a = 0; b[1:] = c", FC_ERROR_SHAPE, "column 14");
    assert_refused(&s, "a = 0; k = 2**40", FC_ERROR_OVERFLOW, "column 10");
    assert_refused(&s, "a = 0; b = oops", FC_ERROR_NAME, "oops");
    fc_context_set_memory_cap(context, 0);
    assert_refused(&s, "a = 0; b[1:] = b[:-1] + b[1:]*b[:0:-1]", FC_ERROR_MEMORY, "cap");
    fc_context_set_element_cap(context, 8);
    assert_refused(&s, "a = 0; c[0] = sum(b[:, None] * b)", FC_ERROR_LIMIT, "cap");
    assert_refused(&s, "a = 0; b[:, None] * b", FC_ERROR_LIMIT, "cap");

    const fc_program *program = scope_bind(&s, "a = 0; b");
    assert_int_equal(fc_program_assign(program, &s.operands[3], FC_CASTING_SAME_KIND, NULL),
                     FC_ERROR_TYPE);
    ASSERT_HOLDS(a, 1, 2, 3, 4);
}

TEST(a_program_runs_again_without_growing) {
    const fc_program *program = scope_bind(&s, "t = a + 0; a += 1; c[...] = t; c + a");
    size_t live = counts.live_bytes;
    for (int i = 0; i < 200; i++)
        assert_int_equal(fc_program_assign(program, &s.operands[1], FC_CASTING_SAME_KIND, NULL), 0);
    assert_int_equal(counts.live_bytes, live);
    ASSERT_HOLDS(b, 401, 403, 405, 407);
}

TEST(styles_take_part) {
    double table[2][N] = {{0}};
    scope_set(&s, "x", fc_named(s.operands[0], FC_NAMES("time")));
    scope_set(
        &s, "y",
        fc_named(fc_wrap(s.graph, FC_FLOAT64, table, FC_SHAPE(N, 2)), FC_NAMES("time", "channel")));
    ASSERT_GIVES(&s, "t = x*2; a = 0; y[...] = t; y + x", 2, 2, 4, 4, 6, 6, 8, 8);
    assert_string_equal(fc_array_names(scope_run(&s, "a = 1; y + x"))[1], "channel");

    reset();
    fc_array *owned = fc_materialize(s.operands[4], NULL);
    scope_set(&s, "x", fc_operand(s.graph, owned));
    fc_array_release(owned);
    ASSERT_GIVES(&s, "t = x; x = 0; y = t", 1, 1, 2, 2, 3, 3, 4, 4);
}

TEST(leading_alignment_holds_within_a_pass) {
    double x[2][2], y[2][2];
    scope leading = scope_new(NULL, FC_ALIGN_LEADING);
    scope_wrap(&leading, "a", FC_FLOAT64, a, FC_SHAPE(2));
    scope_wrap(&leading, "x", FC_FLOAT64, x, FC_SHAPE(2, 2));
    scope_wrap(&leading, "y", FC_FLOAT64, y, FC_SHAPE(2, 2));
    ASSERT_GIVES(&leading, "x[...] = a; y = x*2", 2, 2, 4, 4);
    scope_free(&leading);
}

/* ---- Random programs against their statements run one at a time ---- */

static const char *pick(const char *const *choices, size_t count) {
    return choices[random_between(0, (ptrdiff_t)count - 1)];
}

static void random_statement(char *text, size_t size) {
    static const char *const places[] = {"p", "q", "r", "f",    "p[::-1]", "q.T", "r[...]",
                                         "p", "q", "f", "p[0]", "r[:, 1]", "f.T"};
    static const char *const values[] = {"t",      "u",   "3", "p", "q", "sum(r, axis=0)",
                                         "max(q)", "t[0]"};
    static const char *const signs[] = {"=", "=", "+=", "-="};
    const char *operands[2];
    for (int i = 0; i < 2; i++)
        operands[i] =
            random_bits() & 1 ? pick(places, COUNT_OF(places)) : pick(values, COUNT_OF(values));
    const char *target = pick(places, COUNT_OF(places));
    const char *sign = pick(signs, COUNT_OF(signs));
    if (!target[1] && *sign == '=') sign = "[...] =";
    if (random_between(0, 3) == 0)
        (void)snprintf(text, size, "%s/4 + %s - %s/3", random_bits() & 1 ? "t = t" : "u = u",
                       operands[0], operands[1]);
    else
        (void)snprintf(text, size,
                       strchr(target, '0') || strchr(target, ',') ? "%s %s (p*0 + %s/3 - %s)[1]"
                                                                  : "%s %s %s/3 - %s",
                       target, sign, operands[0], operands[1]);
}

typedef struct memory {
    double wide[24];
    float narrow[9];
} memory;

static scope aliased_scope(memory *m, ptrdiff_t offset) {
    for (int i = 0; i < 24; i++) m->wide[i] = i * i % 17;
    for (int i = 0; i < 9; i++) m->narrow[i] = (float)i;
    scope result = scope_new(NULL, 0);
    scope_wrap(&result, "p", FC_FLOAT64, m->wide, FC_SHAPE(3, 3));
    scope_wrap(&result, "q", FC_FLOAT64, m->wide + offset, FC_SHAPE(3, 3));
    scope_wrap(&result, "r", FC_FLOAT64, m->wide + 15, FC_SHAPE(3, 3));
    scope_wrap(&result, "f", FC_FLOAT32, m->narrow, FC_SHAPE(3, 3));
    return result;
}

/* A temporary becomes an array, which later statements only read. */
static const fc_array *run_eagerly(scope *eager, const char *statement) {
    bool temporary = (*statement == 't' || *statement == 'u') && statement[2] == '=';
    const fc_array *value = scope_run(eager, temporary ? statement + 4 : statement);
    if (!value) fail_msg("%s", eager->error.message);
    if (temporary) scope_set(eager, *statement == 't' ? "t" : "u", fc_operand(eager->graph, value));
    return value;
}

TEST(a_program_means_its_statements_in_order) {
    for (int round = 0; round < 400; round++) {
        memory fused_memory = {0}, eager_memory = {0};
        ptrdiff_t offset = 3 * random_between(0, 5);
        scope fused = aliased_scope(&fused_memory, offset);
        scope eager = aliased_scope(&eager_memory, offset);
        char text[1024] = "";
        const fc_array *expected = NULL;
        for (ptrdiff_t i = 0, last = random_between(3, 10); i <= last; i++) {
            char statement[80] = "t + u*2 + q";
            if (i < 2) (void)snprintf(statement, sizeof statement, i ? "u = f" : "t = p + r");
            if (i >= 2 && i < last) random_statement(statement, sizeof statement);
            (void)snprintf(text + strlen(text), sizeof text - strlen(text), "%s\n", statement);
            expected = run_eagerly(&eager, statement);
        }
        const fc_array *actual = scope_run(&fused, text);
        if (!actual) fail_msg("%s", fused.error.message);
        if (memcmp(fc_array_data(actual), fc_array_data(expected), 9 * sizeof(double)) != 0 ||
            memcmp((char *)&fused_memory, (char *)&eager_memory,
                   offsetof(memory, narrow) + sizeof eager_memory.narrow) != 0)
            fail_msg("with q at %td:\n%s", offset, text);
        scope_free(&fused);
        scope_free(&eager);
    }
}

TEST(a_whole_program_is_prepared_as_one_plan) {
    double total = 0;
    int64_t n = 1;
    scope_set(&s, "n", fc_parameter(s.graph, FC_INT64, &n));
    scope_wrap(&s, "total", FC_FLOAT64, &total, FC_SCALAR_SHAPE);
    const fc_program *program = scope_bind(&s, "t = a*n; a[...] = b[::-1]; b[1:] = a[:-1] + t[1:]; "
                                               "k += n*b[0] > 20; k[1:] += k[:-1] + n; sum(t*b)");
    assert_true(program && program->pass_count > 1);
    const fc_expr *const *inputs = s.operands;
    fc_plan *plan = fc_program_prepare(program, &inputs[5], FC_CASTING_NO, inputs, 6, &s.error);
    assert_non_null(plan);
    assert_null(
        fc_program_prepare(scope_bind(&s, "a + 1"), NULL, FC_CASTING_NO, inputs, 6, &s.error));
    assert_error(&s.error, FC_ERROR_VALUE, "writes nothing");
    scope_free(&s);
    s = scope_new(context, 0);

    double x[N] = {1, 2, 3, 4}, y[N] = {8, 7, 6, 5};
    int32_t counted[N] = {0};
    void *arguments[] = {x, y, c, counted, &n, &total};
    n = INT64_C(1) << 40; /* only a late pass cannot take it */
    assert_int_equal(fc_plan_run(plan, arguments, &s.error), FC_ERROR_OVERFLOW);
    ASSERT_HOLDS(x, 1, 2, 3, 4);

    n = 3;
    size_t allocations = counts.allocations;
    assert_int_equal(fc_plan_run(plan, arguments, &s.error), FC_OK);
    assert_int_equal(counts.allocations, allocations);
    ASSERT_HOLDS(x, 5, 6, 7, 8);
    ASSERT_HOLDS(y, 8, 11, 15, 19);
    assert_true(counted[0] == 1 && counted[3] == 5 && total == 3 * 8 + 6 * 11 + 9 * 15 + 12 * 19);
    fc_plan_free(plan);
}

#define IN_SCOPE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCOPE(one_call_writes_into_the_callers_buffer),
        IN_SCOPE(assignments_write_in_place),
        IN_SCOPE(the_value_is_the_last_statements),
        IN_SCOPE(values_go_to_destinations_together),
        IN_SCOPE(adam_is_one_pass_without_allocation),
        IN_SCOPE(statements_share_a_pass_where_that_is_free),
        IN_SCOPE(a_later_read_sees_the_destinations_dtype),
        IN_SCOPE(a_temporary_keeps_the_value_it_was_given),
        IN_SCOPE(only_what_must_be_held_is),
        IN_SCOPE(an_impure_function_runs_once_an_element_in_order),
        IN_SCOPE(an_impure_operand_runs_once_however_many_statements_read_it),
        IN_SCOPE(nothing_is_written_or_left_unwritten_by_accident),
        IN_SCOPE(every_check_comes_before_any_write),
        IN_SCOPE(a_program_runs_again_without_growing),
        IN_SCOPE(a_whole_program_is_prepared_as_one_plan),
        IN_SCOPE(styles_take_part),
        IN_SCOPE(leading_alignment_holds_within_a_pass),
        IN_SCOPE(a_program_means_its_statements_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
