/* Errors, dtypes, single elements, the table of functions and contexts. */
#include <math.h>
#include <string.h>

#include "core/context.h"
#include "core/element.h"
#include "core/function.h"
#include "core/half.h"
#include "support/testing.h"

static fc_error error;

TEST(an_error_can_wrap_its_own_message) {
    assert_int_equal(fc_fail(NULL, FC_ERROR_USER, "unheard"), FC_ERROR_USER);
    error.line = 3;
    fc_fail(&error, FC_ERROR_VALUE, "bad %d", 7);
    fc_fail(&error, FC_ERROR_USER, "in f: %s", error.message);
    assert_string_equal(error.message, "in f: bad 7");
    assert_int_equal(error.line, 0);
}

TEST(a_long_message_is_cut_between_characters) {
    char euros[601] = "";
    for (size_t i = 0; i < 600; i += 3) memcpy(euros + i, "\xe2\x82\xac", 4);
    fc_fail(&error, FC_ERROR_USER, "%s", euros);
    assert_int_equal(strlen(error.message), 510);
    fc_fail(&error, FC_ERROR_USER, "a%s", euros);
    assert_int_equal(strlen(error.message), 511);
    fc_fail(&error, FC_ERROR_USER, "ab%s", euros);
    assert_int_equal(strlen(error.message), 509);
}

TEST(dtypes_have_names_sizes_and_kinds) {
    for (int dtype = FC_BOOL; dtype <= FC_COMPLEX128; dtype++) {
        const char *name = fc_dtype_name((fc_dtype)dtype);
        assert_int_equal(fc_dtype_named(name), dtype);
        assert_int_equal(fc_dtype_kind((fc_dtype)dtype), name[0]);
    }
    assert_int_equal(fc_dtype_size(FC_COMPLEX64), 8);
    assert_int_equal(fc_dtype_size((fc_dtype)15), 0);
    assert_int_equal(fc_dtype_named("float128"), FC_NO_DTYPE);
    assert_int_equal(fc_dtype_named(NULL), FC_NO_DTYPE);
    fc_check_dtype((fc_dtype)99, &error);
    assert_error(&error, FC_ERROR_TYPE, "99 is not a dtype");
}

/* NumPy 2's answers for each pair of dtypes: promote_types by its character code, and can_cast as
 * 2 for safe, 1 for same_kind and 0 for unsafe. */
static const char codes[] = "?bBhHiIlLefdFD";
static const char *const numpy[][2] = {
    {"?bBhHiIlLefdFD", "22222222222222"}, {"bbhhiilldefdFD", "02020202022222"},
    {"BhBhHiIlLefdFD", "01222222222222"}, {"hhhhiilldffdFD", "01020202012222"},
    {"HiHiHiIlLffdFD", "01112222212222"}, {"iiiiiillddddDD", "01010202011212"},
    {"IlIlIlIlLdddDD", "01111122211212"}, {"llllllllddddDD", "01010102011212"},
    {"LdLdLdLdLdddDD", "01111111211212"}, {"eeeffddddefdFD", "00000000022222"},
    {"fffffddddffdFD", "00000000012222"}, {"ddddddddddddDD", "00000000011212"},
    {"FFFFFDDDDFFDFD", "00000000000022"}, {"DDDDDDDDDDDDDD", "00000000000012"},
};

TEST(promotion_and_casting_are_numpys) {
    for (int i = 0; i < 14; i++) {
        for (int j = 0; j < 14; j++) {
            fc_dtype a = (fc_dtype)(i + 1), b = (fc_dtype)(j + 1);
            assert_int_equal(codes[fc_promote(a, b) - 1], numpy[i][0][j]);
            assert_int_equal(fc_can_cast(a, b, FC_CASTING_SAFE), numpy[i][1][j] == '2');
            assert_int_equal(fc_can_cast(a, b, FC_CASTING_SAME_KIND), numpy[i][1][j] != '0');
            assert_int_equal(fc_can_cast(a, b, FC_CASTING_NO), i == j);
            assert_true(fc_can_cast(a, b, FC_CASTING_UNSAFE));
        }
    }
}

TEST(every_float16_converts_both_ways_and_ties_round_to_even) {
    for (uint16_t half = 0; half < 0x7c00; half++) {
        double value = ldexp(half < 0x400 ? 2 * half : 0x400 + half % 0x400, half / 0x400 - 25);
        assert_true((double)fc_half_to_float(half) == value);
        assert_int_equal(fc_half_from_double(-value), half | 0x8000);
        double next = half == 0x7bff ? 65536 : (double)fc_half_to_float((uint16_t)(half + 1));
        double middle = (value + next) / 2;
        assert_int_equal(fc_half_from_double(middle), half + half % 2);
        assert_int_equal(fc_half_from_double(nextafter(middle, 0)), half);
        assert_int_equal(fc_half_from_double(nextafter(middle, INFINITY)), half + 1);
    }
    assert_true(fc_half_to_float(fc_half_from_double(-1e300)) == -INFINITY);
    assert_true(isnan(fc_half_to_float(fc_half_from_double(NAN))));
}

static uint64_t stored(fc_dtype dtype, double value) {
    char element[8];
    fc_store_real(element, dtype, value);
    return fc_load_bits(element, fc_dtype_size(dtype));
}

TEST(a_float_stored_as_an_integer_saturates) {
    assert_int_equal(stored(FC_INT8, -128.9), 0x80);
    assert_int_equal(stored(FC_INT8, -1.9), 0xff);
    assert_int_equal(stored(FC_INT16, 1e9), INT16_MAX);
    assert_int_equal(stored(FC_UINT32, -1), 0);
    assert_int_equal(stored(FC_INT32, NAN), 0);
    assert_int_equal(stored(FC_INT64, 0x1p63), INT64_MAX);
    assert_int_equal(stored(FC_INT64, -INFINITY), INT64_MIN);
    assert_int_equal(stored(FC_UINT64, 0x1p63), UINT64_C(1) << 63);
    assert_int_equal(stored(FC_UINT64, 0x1p64), UINT64_MAX);
}

TEST(functions_are_found_by_name_and_alias) {
    for (int op = FC_ADD; op < FC_OP_COUNT; op++)
        assert_int_equal(fc_op_named(fc_op_name((fc_op)op)), op);
    assert_null(fc_op_name((fc_op)FC_OP_COUNT));
    assert_null(fc_op_name(FC_NO_OP));
    assert_int_equal(fc_op_arity(FC_WHERE), 3);
    assert_true(fc_op_named("abs") == FC_ABSOLUTE && fc_op_named("atan2") == FC_ARCTAN2);
    assert_true(fc_op_named("cast") == FC_NO_OP && fc_op_named("") == FC_NO_OP);
}

static fc_status nothing(void *result, const void *const *operands, void *data, fc_error *failure) {
    (void)result, (void)operands, (void)data, (void)failure;
    return FC_OK;
}

static fc_status no_rule(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                         fc_error *failure) {
    (void)graph, (void)left, (void)right, (void)winner, (void)failure;
    return FC_DECLINED;
}

TEST(a_context_frees_what_it_holds_and_survives_a_failed_allocation) {
    fc_signature signature = {FC_FLOAT64, (fc_dtype[]){FC_FLOAT64}, nothing, NULL};
    fc_function function = {sizeof function, "f", 1, false, &signature, 1, NULL};
    tally counts;
    fc_context *context = counting_context(&counts);
    counts.failing = 2;
    assert_int_equal(fc_context_add_rule(context, "first", no_rule, NULL), FC_OK);
    assert_int_equal(fc_context_add_function(context, &function, NULL), FC_ERROR_MEMORY);
    assert_int_equal(fc_context_add_function(context, &function, NULL), FC_OK);
    assert_int_equal(fc_context_add_rule(context, "second", no_rule, NULL), FC_OK);
    assert_string_equal(context->rules->next->name, "second");

    fc_context_add_function(NULL, &function, &error);
    assert_error(&error, FC_ERROR_VALUE, "the default context cannot be changed");
    signature.scalar = NULL;
    fc_context_add_function(context, &function, &error);
    assert_error(&error, FC_ERROR_VALUE, "f: a function needs signatures");

    counts.live_bytes += sizeof *context;
    fc_context_free(context);
    assert_int_equal(counts.live_bytes, 0);
}

TEST(zero_threads_restores_the_default) {
    fc_context *context = fc_context_new(NULL);
    fc_context_set_threads(context, 77);
    assert_int_equal(fc_context_threads(context), 77);
    fc_context_set_threads(context, 0);
    assert_int_equal(fc_context_threads(context), fc_context_threads(NULL));
    fc_context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_can_wrap_its_own_message),
        cmocka_unit_test(a_long_message_is_cut_between_characters),
        cmocka_unit_test(dtypes_have_names_sizes_and_kinds),
        cmocka_unit_test(promotion_and_casting_are_numpys),
        cmocka_unit_test(every_float16_converts_both_ways_and_ties_round_to_even),
        cmocka_unit_test(a_float_stored_as_an_integer_saturates),
        cmocka_unit_test(functions_are_found_by_name_and_alias),
        cmocka_unit_test(a_context_frees_what_it_holds_and_survives_a_failed_allocation),
        cmocka_unit_test(zero_threads_restores_the_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
