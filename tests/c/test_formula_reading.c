/* A formula read as it was written, and the terms that only a reader can use. */
#include <stdio.h>
#include <string.h>

#include "support/scope.h"

typedef struct listing {
    char text[512];
    size_t length;
} listing;

/* Writes each term as its kind's letter, its word and its operands' count. */
static fc_status list_term(const fc_syntax *term, void *data) {
    listing *list = data;
    for (size_t i = 0; term->kind < FC_SYNTAX_ASSIGNMENT && i < term->count; i++)
        assert_true(term->operands[i] < term->id);
    list->length += (size_t)snprintf(list->text + list->length, sizeof list->text - list->length,
                                     "%c:%.*s/%zu ", "n#sd0.tl:kofma[=+e"[term->kind],
                                     (int)term -> length, term -> word, term -> count);
    return FC_OK;
}

static fc_formula *parse(const char *text, fc_error *error) {
    return fc_formula_parse(NULL, text, strlen(text), error);
}

static void assert_read_as(const char *text, const char *expected) {
    fc_error error;
    fc_formula *formula = parse(text, &error);
    if (!formula) fail_msg("%s", error.message);
    listing list = {0};
    assert_int_equal(fc_formula_read(formula, list_term, &list), FC_OK);
    assert_string_equal(list.text, expected);
    fc_formula_free(formula);
}

TEST(calls_are_read_as_they_were_written) {
    assert_read_as("y = x.sum(axis=0) + 1",
                   "n:y/0 n:x/0 #:0/0 k:axis/1 m:sum/2 #:1/0 o:add/2 =:/2 ");
    assert_read_as("np.round(`a b`.T)", "n:a b/0 a:T/1 f:round/1 e:/1 ");
    assert_read_as("x *= x.astype(float)", "n:x/0 n:x/0 d:float64/0 m:astype/2 o:multiply/2 +:/2 ");
    assert_read_as("x.fillna(0) == 'a'", "n:x/0 #:0/0 m:fillna/2 s:a/0 o:equal/2 e:/1 ");
}

TEST(binding_refuses_what_only_a_reader_can_use) {
    double x = 1;
    fc_error error;
    assert_int_equal(fc_evaluate(NULL, "x += x.isna() + (x == 'a')",
                                 FC_BINDINGS(FC_BUFFER("x", FC_FLOAT64, &x, FC_SHAPE(1))), NULL,
                                 &error),
                     FC_ERROR_NAME);
    assert_non_null(strstr(error.message, "there is no function 'isna'"));
    assert_int_equal(error.column, 8);
    assert_null(parse("x.fillna(0, inplace=True)", &error));
}

TEST(names_are_checked_without_operands) {
    fc_error error;
    fc_formula *formula = parse("t = x; x[1:] += y.isna()", &error);
    fc_name_kind kinds[] = {FC_BOUND_TO_ARRAY, FC_BOUND_TO_ARRAY, FC_BOUND_TO_VALUE};
    assert_int_equal(fc_formula_check_names(formula, kinds, NULL, &error), FC_OK);
    kinds[2] = FC_UNBOUND;
    assert_int_equal(fc_formula_check_names(formula, kinds, NULL, NULL), FC_ERROR_NAME);
    kinds[0] = FC_UNBOUND;
    assert_int_equal(fc_formula_check_names(formula, kinds, NULL, &error), FC_ERROR_NAME);
    assert_non_null(strstr(error.message, "nothing reads this value of 't'"));
    fc_formula_free(formula);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_are_read_as_they_were_written),
        cmocka_unit_test(binding_refuses_what_only_a_reader_can_use),
        cmocka_unit_test(names_are_checked_without_operands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
