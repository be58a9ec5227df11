#include "core/shape.h"
#include "support/testing.h"

static fc_error error;

static void assert_broadcasts(fc_shape a, fc_shape b, unsigned rules, fc_shape expected) {
    ptrdiff_t lengths[FC_MAX_RANK];
    fc_shape result, shapes[] = {a, b, a};
    for (int first = 0; first < 2; first++) {
        assert_int_equal(fc_broadcast_shapes(shapes + first, 2, rules, lengths, &result, NULL), 0);
        assert_shape(result, expected);
    }
}

static fc_status combine(const fc_shape *shapes, size_t count, unsigned rules) {
    ptrdiff_t lengths[FC_MAX_RANK];
    fc_shape result;
    return fc_combine_shapes("add", shapes, count, rules, lengths, &result, &error);
}

static void assert_refused(fc_shape a, fc_shape b, unsigned rules, const char *words) {
    assert_int_equal(combine((fc_shape[]){a, b}, 2, rules), FC_ERROR_SHAPE);
    assert_error(&error, FC_ERROR_SHAPE, words);
}

TEST(shapes_are_padded_at_the_front_and_stretched) {
    assert_broadcasts(FC_SHAPE(2, 3), FC_SCALAR_SHAPE, 0, FC_SHAPE(2, 3));
    assert_broadcasts(FC_SHAPE(2, 3), FC_SHAPE(3), 0, FC_SHAPE(2, 3));
    assert_broadcasts(FC_SHAPE(4, 1), FC_SHAPE(3), 0, FC_SHAPE(4, 3));
    assert_broadcasts(FC_SHAPE(5), FC_SHAPE(5, 1), 0, FC_SHAPE(5, 5));
    assert_broadcasts(FC_SHAPE(0), FC_SHAPE(1), 0, FC_SHAPE(0));
    assert_refused(FC_SHAPE(0), FC_SHAPE(3), 0, "lengths 0 and 3");
}

TEST(leading_alignment_pads_at_the_end) {
    assert_broadcasts(FC_SHAPE(2, 3), FC_SHAPE(2), FC_ALIGN_LEADING, FC_SHAPE(2, 3));
    assert_broadcasts(FC_SHAPE(5), FC_SHAPE(5, 1), FC_ALIGN_LEADING, FC_SHAPE(5, 1));
    assert_refused(FC_SHAPE(2, 3), FC_SHAPE(3), FC_ALIGN_LEADING,
                   "lined up at the front, axis 0 has lengths 2 and 3; "
                   "(3,) would fit with a new axis ([None, :]), as (1,3)");
}

TEST(a_mismatch_names_its_cause_and_the_view_that_would_fit) {
    assert_refused(FC_SHAPE(3, 4), FC_SHAPE(4, 3), 0,
                   "add: shapes (3,4) and (4,3) do not broadcast: axis 0 has lengths 3 and 4; "
                   "(4,3) would fit with a transpose (.T), as (3,4)");
    assert_refused(FC_SHAPE(2), FC_SHAPE(2, 3), 0, "(2,) would fit with a new axis ([:, None])");
    assert_refused(FC_SHAPE(3, 48, 64), FC_SHAPE(3), 0, "([:, None, None]), as (3,1,1)");
    assert_refused(FC_SHAPE(8, 5, 3), FC_SHAPE(8, 3), 0, "([:, None, :]), as (8,1,3)");
    assert_refused(FC_SHAPE(100, 2), FC_SHAPE(7, 2), 0, "([:, None, :]), as (100,1,2)");
    assert_refused(FC_SHAPE(3), FC_SHAPE(4), 0, "([:, None]), as (3,1)");
    combine((fc_shape[]){FC_SHAPE(2, 3), FC_SHAPE(4)}, 2, 0);
    assert_string_equal(error.message, "add: shapes (2,3) and (4,) do not broadcast: "
                                       "lined up at the end, axis 1 has lengths 3 and 4");
    combine((fc_shape[]){FC_SHAPE(1), FC_SHAPE(2), FC_SHAPE(6, 1), FC_SHAPE(3)}, 4, 0);
    assert_error(&error, FC_ERROR_SHAPE, "shapes (2,) and (3,) do not broadcast: axis 1 has");
}

TEST(strict_refuses_only_the_accidental_outer_product) {
    assert_refused(FC_SHAPE(5), FC_SHAPE(5, 1), FC_STRICT,
                   "add: strict broadcasting refuses (5,) with (5,1), an outer product: "
                   "if that is meant, index (5,) with [None, :] to make it (1,5); "
                   "to pair the elements, with [:, None] to make it (5,1)");
    assert_refused(FC_SHAPE(4, 1), FC_SHAPE(3), FC_STRICT, "(1,3), or turn strict off");
    assert_refused(FC_SHAPE(5), FC_SHAPE(1, 5), FC_STRICT | FC_ALIGN_LEADING,
                   "meant, index (5,) with [:, None]");
    assert_broadcasts(FC_SHAPE(2, 3), FC_SHAPE(3), FC_STRICT, FC_SHAPE(2, 3));
    assert_broadcasts(FC_SHAPE(4, 1), FC_SHAPE(1, 3), FC_STRICT, FC_SHAPE(4, 3));
    assert_broadcasts(FC_SHAPE(4, 1), FC_SHAPE(1), FC_STRICT, FC_SHAPE(4, 1));
    assert_broadcasts(FC_SHAPE(4, 1), FC_SCALAR_SHAPE, FC_STRICT, FC_SHAPE(4, 1));
    assert_int_equal(
        combine((fc_shape[]){FC_SHAPE(2, 1), FC_SHAPE(3), FC_SHAPE(2, 3)}, 3, FC_STRICT), FC_OK);
    assert_int_equal(combine((fc_shape[]){FC_SHAPE(2, 1), FC_SHAPE(3), FC_SHAPE(3)}, 3, FC_STRICT),
                     FC_ERROR_SHAPE);
}

TEST(a_source_stretches_to_its_target_and_never_the_reverse) {
    assert_int_equal(fc_check_stretch("assign", FC_SHAPE(3), FC_SHAPE(2, 3), 0, NULL), FC_OK);
    fc_check_stretch("assign", FC_SHAPE(2, 3), FC_SHAPE(3), 0, &error);
    assert_error(&error, FC_ERROR_SHAPE, "cannot assign (2,3) to (3,): the source has more axes");
    fc_check_stretch("assign", FC_SHAPE(2, 3), FC_SHAPE(2, 1), 0, &error);
    assert_error(&error, FC_ERROR_SHAPE, "on axis 1, length 3 does not stretch to 1");
    fc_check_stretch("assign", FC_SHAPE(2), FC_SHAPE(2, 3), 0, &error);
    assert_error(&error, FC_ERROR_SHAPE, "([:, None]), as (2,1)");
}

TEST(sizes_never_overflow) {
    const ptrdiff_t big = PTRDIFF_MAX / 2;
    assert_int_equal(fc_shape_size(FC_SCALAR_SHAPE), 1);
    assert_int_equal(fc_shape_size(FC_SHAPE(big, 0)), 0);
    assert_int_equal(fc_shape_size(FC_SHAPE(big, 3)), -1);
    assert_int_equal(fc_shape_size(FC_SHAPE(0, -1)), -1);
    ptrdiff_t lengths[FC_MAX_RANK + 1] = {0};
    fc_shape result;
    fc_broadcast_shapes((fc_shape[]){FC_SHAPE(big, 1), FC_SHAPE(big)}, 2, 0, lengths, &result,
                        &error);
    assert_error(&error, FC_ERROR_LIMIT, "overflows");
    fc_broadcast_shapes(&(fc_shape){FC_MAX_RANK + 1, lengths}, 1, 0, lengths, &result, &error);
    assert_error(&error, FC_ERROR_LIMIT, "rank 33 is past the limit of 32");
    fc_broadcast_shapes(&FC_SHAPE(2, -3), 1, 0, lengths, &result, &error);
    assert_error(&error, FC_ERROR_VALUE, "(2,-3) has a negative length");
}

TEST(shapes_print_and_are_abridged_to_fit) {
    char text[12];
    assert_string_equal(fc_shape_text(FC_SCALAR_SHAPE, text, 12), "()");
    assert_string_equal(fc_shape_text(FC_SHAPE(5), text, 12), "(5,)");
    assert_string_equal(fc_shape_text(FC_SHAPE(1000, 2000), text, 12), "(1000,2000)");
    assert_string_equal(fc_shape_text(FC_SHAPE(1000, 20000), text, 12), "(1000,...)");
    assert_string_equal(fc_shape_text(FC_SHAPE(1000, 20000), text, 1), "");
}

TEST(the_longest_shapes_still_get_their_axis_named) {
    ptrdiff_t a[FC_MAX_RANK], b[FC_MAX_RANK];
    for (int axis = 0; axis < FC_MAX_RANK; axis++) a[axis] = b[axis] = 1000;
    b[31] = 7;
    assert_refused((fc_shape){32, a}, (fc_shape){32, b}, 0, "axis 31 has lengths 1000 and 7");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_are_padded_at_the_front_and_stretched),
        cmocka_unit_test(leading_alignment_pads_at_the_end),
        cmocka_unit_test(a_mismatch_names_its_cause_and_the_view_that_would_fit),
        cmocka_unit_test(strict_refuses_only_the_accidental_outer_product),
        cmocka_unit_test(a_source_stretches_to_its_target_and_never_the_reverse),
        cmocka_unit_test(sizes_never_overflow),
        cmocka_unit_test(shapes_print_and_are_abridged_to_fit),
        cmocka_unit_test(the_longest_shapes_still_get_their_axis_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
