/* The grammar, the functions and the error messages of formulas. Expected values are Python's. */
#include <math.h>
#include <string.h>

#include "support/scope.h"

static double u[] = {1, 2, 3}, v[] = {10, 20, 30}, w[] = {0.5, 0.5, 0.5};
static double m[2][3] = {{1, 2, 3}, {4, 5, 6}};
static scope s;

static int set_up(void **state) {
    (void)state;
    s = scope_new(NULL, 0);
    scope_wrap(&s, "u", FC_FLOAT64, u, FC_SHAPE(3));
    scope_wrap(&s, "v", FC_FLOAT64, v, FC_SHAPE(3));
    scope_wrap(&s, "w", FC_FLOAT64, w, FC_SHAPE(3));
    scope_wrap(&s, "m", FC_FLOAT64, m, FC_SHAPE(2, 3));
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    scope_free(&s);
    return 0;
}

static fc_dtype dtype_of(const char *text) {
    const fc_program *program = scope_bind(&s, text);
    if (!program) fail_msg("%s: %s", text, s.error.message);
    return program ? fc_expr_dtype(program->values[0]) : FC_NO_DTYPE;
}

static void assert_place(const char *text, int line, int column) {
    assert_null(scope_bind(&s, text));
    assert_int_equal(s.error.line, line);
    assert_int_equal(s.error.column, column);
}

TEST(precedence_is_pythons) {
    static const struct {
        const char *text;
        double value;
    } cases[] = {{"1 + 2*3", 7},
                 {"(1 + 2)*3", 9},
                 {"10 - 4 - 3", 3},
                 {"64/4/2", 8},
                 {"2**3**2", 512},
                 {"-2**2", -4},
                 {"2**-1", 0.5},
                 {"2**-1*4", 2},
                 {"2**-2**2", 0.0625},
                 {"-7 // 2", -4},
                 {"-7 % 3", 2},
                 {"1 << 2 + 1", 8},
                 {"1 | 6 ^ 3 & 5", 7},
                 {"~5 + 1", -5},
                 {"- - + 3", 3},
                 {"6 & 3 == 2", 1},
                 {"not 1 == 2", 1},
                 {"not 0 and 0", 0},
                 {"1 or 0 and 0", 1},
                 {"not not 5", 1},
                 {"2 and 3", 1},
                 {"1 < 2 < 3", 1},
                 {"3 > 2 > 2", 0},
                 {"(3 > 2) > 0", 1},
                 {"1 < 2 <= 2 != 3", 1},
                 {"1 if 0 else 2 if 0 else 3", 3},
                 {"1 if 1 else 2 if 0 else 3", 1},
                 {"1 + 1 if 0 or 0 else 5 + 1", 6},
                 {"True + True", 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_gives(&s, cases[i].text, &cases[i].value, 1);
}

TEST(literals_are_pythons) {
    static const struct {
        const char *text;
        double value;
    } cases[] = {{"1_000", 1000},
                 {"0xfF", 255},
                 {"0x_1e+1", 31},
                 {"0o17", 15},
                 {"0B101", 5},
                 {"00", 0},
                 {"1.", 1},
                 {".5", 0.5},
                 {"01.5", 1.5},
                 {"1e3", 1e3},
                 {"1.E-2", 0.01},
                 {"1_0.2_5e+0_1", 102.5},
                 {"0.1", 0.1},
                 {"1e999", INFINITY},
                 {"1e-99999999999999999999", 0},
                 {"4.9e-324", 4.9e-324},
                 {"1.7976931348623157e308", 1.7976931348623157e308},
                 {"100000000000000000000 - 10**20 + 1", 1},
                 {"0x10000000000000000 >> 63", 2},
                 {"imag(2.5j)", 2.5},
                 {"(1e2J).imag", 100},
                 {"real(3j*3j)", -9},
                 {"10**-3", 0.001}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_gives(&s, cases[i].text, &cases[i].value, 1);

    const char *malformed[] = {"1__0", "1_",   "0x", "0b2",  "1e",
                               "1._5", "1e_5", "2u", "1.5f", "1jj"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_refused(&s, malformed[i], FC_ERROR_SYNTAX, "is not a number");
    assert_refused(&s, "007", FC_ERROR_SYNTAX, "leading zeros");
    assert_refused(&s, "9**9**9", FC_ERROR_OVERFLOW, "column 2");
}

TEST(operators_broadcast) {
    ASSERT_GIVES(&s, "u*v + w", 10.5, 40.5, 90.5);
    ASSERT_GIVES(&s, "m + v", 11, 22, 33, 14, 25, 36);
    ASSERT_GIVES(&s, "1 < u < 3", 0, 1, 0);
    ASSERT_GIVES(&s, "u if v > 15 else -u", -1, 2, 3);
    ASSERT_GIVES(&s, "(u > 1) & (v < 30)", 0, 1, 0);
    assert_int_equal(dtype_of("u and v"), FC_BOOL);
    assert_int_equal(dtype_of("not u"), FC_BOOL);
}

TEST(text_may_be_laid_out_freely) {
    ASSERT_GIVES(&s, "\xef\xbb\xbf# sum\r\n\r\n  t = (u +  # first\r\n v);;\r\n\tt \\\r\n + 1;\r\n",
                 12, 23, 34);
    ASSERT_GIVES(&s, "t = u\rt\u00a0*\u20092", 2, 4, 6);
    ASSERT_GIVES(&s, "\u03c3\u2090 = 2; \u6e29\u5ea6 = u; \u6e29\u5ea6 * \u03c3\u2090", 2, 4, 6);
    ASSERT_GIVES(&s, "maximum(u, 2,)", 2, 2, 3);
}

TEST(constants_yield_to_the_caller) {
    ASSERT_GIVES(&s, "2*pi", 6.283185307179586);
    ASSERT_GIVES(&s, "np.e", 2.718281828459045);
    ASSERT_GIVES(&s, "-inf", -INFINITY);
    ASSERT_GIVES(&s, "np.nan", NAN);
    scope_set(&s, "e", fc_int(s.graph, 7));
    ASSERT_GIVES(&s, "e - np.e", 7 - 2.718281828459045);
}

TEST(only_a_name_before_a_parenthesis_is_a_function) {
    scope_set(&s, "sum", fc_int(s.graph, 100));
    ASSERT_GIVES(&s, "sum + sum(u) + np.sum(u) + numpy.sum(u)", 118);
}

TEST(functions_take_numpys_arguments) {
    ASSERT_GIVES(&s, "abs(-u)", 1, 2, 3);
    ASSERT_GIVES(&s, "round(u/2)", 0, 1, 2);
    ASSERT_GIVES(&s, "(u/8).round(decimals=1)", 0.1, 0.2, 0.4);
    ASSERT_GIVES(&s, "clip(u, 1.5, 2.5)", 1.5, 2, 2.5);
    ASSERT_GIVES(&s, "np.clip(u, None, 2)", 1, 2, 2);
    ASSERT_GIVES(&s, "u.clip(min=2)", 2, 2, 3);
    ASSERT_GIVES(&s, "clip(u, a_min=2, a_max=None)", 2, 2, 3);
    ASSERT_GIVES(&s, "copy(u) + ones_like(m)", 2, 3, 4, 2, 3, 4);
    ASSERT_GIVES(&s, "complex(u, inf).real", 1, 2, 3);
    ASSERT_GIVES(&s, "conj(complex(u, v)).imag", -10, -20, -30);
    assert_int_equal(dtype_of("ones_like(uint8(u))"), FC_UINT8);
    assert_int_equal(dtype_of("float32(u) * 2.0"), FC_FLOAT32);
    assert_int_equal(dtype_of("u.astype(np.int16)"), FC_INT16);
    assert_int_equal(dtype_of("u.astype('uint8')"), FC_UINT8);
    assert_int_equal(dtype_of("int(u)"), FC_INT64);
}

TEST(reductions_take_numpys_keywords) {
    ASSERT_GIVES(&s, "sum(m)", 21);
    ASSERT_GIVES(&s, "sum(m, 0)", 5, 7, 9);
    ASSERT_GIVES(&s, "m.sum(axis=-1)", 6, 15);
    ASSERT_GIVES(&s, "prod(m, axis=(0, 1))", 720);
    ASSERT_GIVES(&s, "sum(u, axis=())", 1, 2, 3);
    ASSERT_GIVES(&s, "mean(m, axis=None)", 3.5);
    ASSERT_GIVES(&s, "m - max(m, axis=1, keepdims=True)", -2, -1, 0, -2, -1, 0);
    ASSERT_GIVES(&s, "np.min(m, 1) + m.max(1) + amax(m, 1)", 7, 16);
    ASSERT_GIVES(&s, "var(u, ddof=1)", 1);
    ASSERT_GIVES(&s, "argmax(m, axis=1)", 2, 2);
    ASSERT_GIVES(&s, "(m > 3).any(1)", 0, 1);
    assert_int_equal(dtype_of("sum(m, dtype=float32)"), FC_FLOAT32);
    assert_refused(&s, "sum(m, axis=2)", FC_ERROR_AXIS, "column 1");
    assert_refused(&s, "sum(m, axis=4294967296)", FC_ERROR_OVERFLOW, "an axis");
    assert_refused(&s, "sum(m, axis=0.0)", FC_ERROR_TYPE, "must be a constant integer");
    assert_refused(&s, "sum(m, keepdims=u)", FC_ERROR_TYPE, "True or False");
    assert_refused(&s, "sum(m, axes=0)", FC_ERROR_TYPE, "did you mean 'axis'?");
    assert_refused(&s, "sum(m, 0, axis=1)", FC_ERROR_SYNTAX, "given twice");
    assert_refused(&s, "sum(axis=0, m)", FC_ERROR_SYNTAX, "cannot follow");
    assert_refused(&s, "sum(m, dtype=flaot32)", FC_ERROR_TYPE, "did you mean 'float32'?");
}

TEST(views_are_numpys) {
    ASSERT_GIVES(&s, "u[:2, None] * v[None, 1:]", 20, 30, 40, 60);
    ASSERT_GIVES(&s, "m[1:, ::2]", 4, 6);
    ASSERT_GIVES(&s, "m[..., 0]", 1, 4);
    ASSERT_GIVES(&s, "m[-1][::-1]", 6, 5, 4);
    ASSERT_GIVES(&s, "u[-10**30:10**30:, np.newaxis]", 1, 2, 3);
    ASSERT_GIVES(&s, "u[None:2,]", 1, 2);
    ASSERT_GIVES(&s, "(m + v).T[0]", 11, 14);
    ASSERT_GIVES(&s, "m.reshape(3, -1)[1] + reshape(m, (3, 2))[0]", 4, 6);
    ASSERT_GIVES(&s, "transpose(m, [1, 0])[2] + m.transpose()[0]", 4, 10);
    scope_set(&s, "n", fc_int(s.graph, 1));
    scope_set(&s, "k", fc_scalar(s.graph, FC_INT32, &(int32_t){1}));
    scope_set(&s, "p", fc_parameter(s.graph, FC_INT64, &(int64_t){1}));
    ASSERT_GIVES(&s, "u[n:k + 1]", 2);
    assert_refused(&s, "u[p]", FC_ERROR_TYPE, "is a parameter");
    assert_refused(&s, "u[:u[0]]", FC_ERROR_TYPE, "is an array");
    assert_refused(&s, "u[True]", FC_ERROR_TYPE, "constant integer");
    ASSERT_GIVES(&s, "u[[1, 1]]", 2, 2);
    assert_refused(&s, "u[3]", FC_ERROR_INDEX, "column 2");
    assert_refused(&s, "u[1:2:3:4]", FC_ERROR_SYNTAX, "three parts");
    assert_refused(&s, "m.transpose(0)", FC_ERROR_VALUE, "all 2 axes");
}

TEST(silently_wrong_habits_are_errors) {
    assert_refused(&s, "u > 0 & v < 5", FC_ERROR_SYNTAX, "(a > 0) & (b < 5)");
    assert_refused(&s, "u == 1 | v == 2", FC_ERROR_SYNTAX, "'|' binds tighter");
    assert_refused(&s, "0 < 1 < 2 < 3 ^ 4", FC_ERROR_SYNTAX, "'^' binds tighter");
    ASSERT_GIVES(&s, "1 < (6 & 3) < 3", 1);
    assert_refused(&s, "max(u, 0)", FC_ERROR_SYNTAX, "maximum(u, 0)");
    assert_refused(&s, "min(u, 0)", FC_ERROR_SYNTAX, "min(u, axis=0)");
    assert_refused(&s, "u*v\n+ w", FC_ERROR_SYNTAX, "nothing uses the value of u*v");
}

TEST(malformed_text_names_its_fault) {
    static const char *const cases[][2] = {{"", "empty"},
                                           {"# only\n;", "empty"},
                                           {"u +", "before the end of the formula"},
                                           {"u +\nv", "before the end of the line"},
                                           {"u * * v", "expected a value, not '*'"},
                                           {"u v", "expected an operator, not 'v'"},
                                           {"sin((u)", "'(' is never closed"},
                                           {"u)", "not ')'"},
                                           {"(u]", "operator or ')'"},
                                           {"u[]", "expected a value"},
                                           {"u if v", "expected 'else'"},
                                           {"u else v", "no 'if'"},
                                           {"u if v if w else 1 else 2", "expected 'else'"},
                                           {"u + not v", "needs parentheses"},
                                           {"2(u)", "needs its '*'"},
                                           {"u && v", "write 'and'"},
                                           {"u \u2212 v", "write '-'"},
                                           {"u\u00b2", "write '**2'"},
                                           {"u @ v", "matrix product"},
                                           {"u $ v", "U+0024"},
                                           {"u + \xff", "not UTF-8"},
                                           {"u + \xed\xa0\x80", "not UTF-8"},
                                           {"'a", "never closed"},
                                           {"u + None", "cannot compute with None"},
                                           {"u + 'a'", "cannot compute"},
                                           {"u + [1, 2, 3]", "as an array"},
                                           {"(u, v) + 1", "tuple"},
                                           {"()", "empty tuple"},
                                           {"u.strides", "T, real, imag"},
                                           {"u.", "a name after"},
                                           {"(u = 1)", "write '=='"},
                                           {"u + v = w", "cannot assign to u + v"},
                                           {"a = b = u", "one assignment"},
                                           {"a, b = u, v", "one target"},
                                           {"np.pi = 3", "cannot assign"},
                                           {"u:v", "not ':'"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(&s, cases[i][0], FC_ERROR_SYNTAX, cases[i][1]);
    assert_refused(&s, "sin(u, v)", FC_ERROR_TYPE, "sin takes 1 argument by position, not 2");
    assert_refused(&s, "sum()", FC_ERROR_TYPE, "at least 1 argument");
    assert_refused(&s, "sin(u, out=v)", FC_ERROR_TYPE, "y[...] =");

    assert_null(fc_formula_parse(NULL, "u\0+ v", 5, &s.error));
    assert_error(&s.error, FC_ERROR_SYNTAX, "not UTF-8 text");
}

TEST(errors_point_into_the_text) {
    assert_null(scope_bind(&s, "t = u + 1\r\n\u03b1 = t * m.T; \u03b1"));
    assert_error(&s.error, FC_ERROR_SHAPE, "(3,) and (3,2)");
    assert_string_equal(strchr(s.error.message, '\n'), "\n  line 2, column 7:\n"
                                                       "    \u03b1 = t * m.T; \u03b1\n"
                                                       "          ^");
    assert_place("u +", 1, 4);
    assert_place("\n\n sqrt(u", 3, 6);

    char text[1024];
    memset(text, '-', sizeof text);
    text[sizeof text - 1] = '\0';
    text[500] = '$';
    assert_place(text, 1, 501);
    const char *line = strstr(s.error.message, "    ...");
    const char *caret_line = strrchr(s.error.message, '\n') + 1;
    assert_int_equal(line[strlen(caret_line) - 1], '$');
}

TEST(a_misspelt_name_gets_the_nearest) {
    scope_set(&s, "velocity", fc_int(s.graph, 1));
    assert_refused(&s, "u + veloctiy", FC_ERROR_NAME, "did you mean 'velocity'?");
    assert_refused(&s, "U", FC_ERROR_NAME, "did you mean 'u'?");
    assert_refused(&s, "total = u; total + totl", FC_ERROR_NAME, "did you mean 'total'?");
    assert_refused(&s, "2*Pi", FC_ERROR_NAME, "did you mean 'pi'?");
    assert_refused(&s, "q", FC_ERROR_NAME, "'q' is not defined\n");
    assert_refused(&s, "sqtr(u)", FC_ERROR_NAME, "did you mean 'sqrt'?");
    assert_refused(&s, "u.maen()", FC_ERROR_NAME, "did you mean 'mean'?");
    assert_refused(&s, "__import__('os')", FC_ERROR_NAME, "no function");
    assert_refused(&s, "np.tau", FC_ERROR_NAME, "np.tau");
}

TEST(names_are_listed_with_their_use) {
    const char *text = "t = a*pi; y += t; z[1:] = sum(b, dtype=float32); c = np.e * c";
    const struct {
        const char *name;
        unsigned use;
    } names[] = {{"t", FC_NAME_ASSIGNED},
                 {"a", FC_NAME_READ | FC_NAME_REQUIRED},
                 {"pi", FC_NAME_READ},
                 {"y", FC_NAME_READ | FC_NAME_REQUIRED | FC_NAME_ASSIGNED},
                 {"z", FC_NAME_READ | FC_NAME_REQUIRED | FC_NAME_ASSIGNED},
                 {"b", FC_NAME_READ | FC_NAME_REQUIRED},
                 {"c", FC_NAME_READ | FC_NAME_REQUIRED | FC_NAME_ASSIGNED}};
    fc_formula *formula = fc_formula_parse(NULL, text, strlen(text), NULL);
    assert_int_equal(fc_formula_name_count(formula), COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_string_equal(fc_formula_name(formula, i), names[i].name);
        assert_int_equal(fc_formula_name_use(formula, i), names[i].use);
    }
    assert_null(fc_formula_name(formula, COUNT_OF(names)));
    fc_formula_free(formula);
}

#define IN_SCOPE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCOPE(precedence_is_pythons),
        IN_SCOPE(literals_are_pythons),
        IN_SCOPE(operators_broadcast),
        IN_SCOPE(text_may_be_laid_out_freely),
        IN_SCOPE(constants_yield_to_the_caller),
        IN_SCOPE(only_a_name_before_a_parenthesis_is_a_function),
        IN_SCOPE(functions_take_numpys_arguments),
        IN_SCOPE(reductions_take_numpys_keywords),
        IN_SCOPE(views_are_numpys),
        IN_SCOPE(silently_wrong_habits_are_errors),
        IN_SCOPE(malformed_text_names_its_fault),
        IN_SCOPE(errors_point_into_the_text),
        IN_SCOPE(a_misspelt_name_gets_the_nearest),
        IN_SCOPE(names_are_listed_with_their_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
