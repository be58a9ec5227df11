/* Making arrays, their lifetimes, and views. Expected values are NumPy 2's. */
#include <math.h>
#include <string.h>

#include "fusecast/style.h"
#include "support/testing.h"

static fc_error error;

static void assert_holds(fc_array *array, const void *expected, size_t bytes) {
    assert_non_null(array);
    assert_int_equal(
        (size_t)fc_shape_size(fc_array_shape(array)) * fc_dtype_size(fc_array_dtype(array)), bytes);
    assert_memory_equal(fc_array_data(array), expected, bytes);
    fc_array_release(array);
}

#define ASSERT_HOLDS(array, type, ...)                                                             \
    assert_holds(array, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static void assert_refused(const fc_array *array, fc_status status, const char *words) {
    assert_null(array);
    assert_error(&error, status, words);
}

TEST(an_array_is_one_aligned_allocation) {
    tally counts;
    fc_context *context = counting_context(&counts);
    fc_array *array = fc_array_empty(context, FC_FLOAT64, FC_SHAPE(10000), NULL);
    assert_int_equal(counts.allocations, 1);
    assert_in_range(counts.live_bytes, 80000, 80256);
    assert_int_equal((uintptr_t)fc_array_data(array) % 64, 0);
    counts.failing = 2;
    assert_refused(fc_array_transpose(array, NULL, &error), FC_ERROR_MEMORY, "out of memory");
    fc_array_release(array);
    assert_int_equal(counts.live_bytes, 0);
    fc_context_free(context);
}

TEST(a_view_outlives_its_array_and_context_and_forms_no_chain) {
    tally counts;
    fc_context *context = counting_context(&counts);
    fc_array *view = fc_array_arange(context, FC_INT32, 0, 1002, 1, NULL);
    for (int i = 0; i < 1000; i++) {
        fc_array *next = fc_array_slice(view, FC_INDICES(FC_SLICE(1, FC_OMITTED, 1)), NULL);
        fc_array_release(view);
        view = next;
    }
    assert_in_range(counts.peak_bytes, 4008, 5000);
    fc_context_free(context);
    ASSERT_HOLDS(view, int32_t, 1000, 1001);
}

TEST(arrays_are_filled) {
    ASSERT_HOLDS(fc_array_zeros(NULL, FC_INT16, FC_SHAPE(1, 3), NULL), int16_t, 0, 0, 0);
    ASSERT_HOLDS(fc_array_from(NULL, FC_UINT8, "ab", FC_SHAPE(2), NULL), char, 'a', 'b');
    ASSERT_HOLDS(fc_array_full(NULL, FC_FLOAT32, &(float){2}, FC_SCALAR_SHAPE, NULL), float, 2);
    assert_holds(fc_array_full(NULL, FC_INT8, "x", FC_SHAPE(3, 0), NULL), "", 0);
    static int32_t sevens[9001];
    for (size_t i = 0; i < COUNT_OF(sevens); i++) sevens[i] = 7;
    assert_holds(fc_array_full(NULL, FC_INT32, sevens, FC_SHAPE(9001), NULL), sevens,
                 sizeof sevens);
}

TEST(arange_has_numpys_values) {
    ASSERT_HOLDS(fc_array_arange(NULL, FC_FLOAT64, 1, 1.3, 0.1, NULL), double, 1, 1.1,
                 1.2000000000000002, 1.3000000000000003);
    ASSERT_HOLDS(fc_array_arange(NULL, FC_INT64, -3, -1, 0.5, NULL), int64_t, -3, -2, -1, 0);
    ASSERT_HOLDS(fc_array_arange(NULL, FC_UINT8, 254, 258, 1, NULL), uint8_t, 254, 255, 0, 1);
    ASSERT_HOLDS(fc_array_arange(NULL, FC_COMPLEX64, 3, 0, -1, NULL), float, 3, 0, 2, 0, 1, 0);
    ASSERT_HOLDS(fc_array_arange(NULL, FC_FLOAT64, 0, 1, INFINITY, NULL), double, 0);
    assert_holds(fc_array_arange(NULL, FC_INT8, 5, 0, 1, NULL), "", 0);
    assert_refused(fc_array_arange(NULL, FC_INT8, 0, 1, 0, &error), FC_ERROR_VALUE, "step");
    assert_refused(fc_array_arange(NULL, FC_INT8, 0, NAN, 1, &error), FC_ERROR_VALUE, "length");
    assert_refused(fc_array_arange(NULL, FC_INT8, 0, 1e30, 1, &error), FC_ERROR_LIMIT, "overflows");
    assert_refused(fc_array_arange(NULL, FC_UINT8, -1, 3, 1, &error), FC_ERROR_OVERFLOW, "uint8");
    assert_refused(fc_array_arange(NULL, FC_BOOL, 0, 3, 1, &error), FC_ERROR_TYPE, "at most 2");
}

TEST(linspace_has_numpys_values) {
    ASSERT_HOLDS(fc_array_linspace(NULL, FC_FLOAT64, 0, 1, 6, NULL), double, 0, 0.2, 0.4,
                 0.6000000000000001, 0.8, 1);
    ASSERT_HOLDS(fc_array_linspace(NULL, FC_INT32, -1, 1, 5, NULL), int32_t, -1, -1, 0, 0, 1);
    ASSERT_HOLDS(fc_array_linspace(NULL, FC_FLOAT32, 2, 3, 1, NULL), float, 2);
    ASSERT_HOLDS(fc_array_linspace(NULL, FC_FLOAT64, 0, 5e-324, 4, NULL), double, 0, 0, 5e-324,
                 5e-324);
    assert_refused(fc_array_linspace(NULL, FC_INT8, 0, 1, -1, &error), FC_ERROR_VALUE, "negative");
}

TEST(bad_arguments_are_refused) {
    assert_refused(fc_array_empty(NULL, FC_NO_DTYPE, FC_SHAPE(1), &error), FC_ERROR_TYPE, "dtype");
    assert_refused(fc_array_empty(NULL, FC_FLOAT64, FC_SHAPE(PTRDIFF_MAX / 4), &error),
                   FC_ERROR_LIMIT, "too large");
    assert_refused(fc_array_empty(NULL, FC_UINT8, FC_SHAPE(PTRDIFF_MAX), &error), FC_ERROR_MEMORY,
                   "out of memory");
    assert_refused(fc_array_from(NULL, FC_INT8, NULL, FC_SHAPE(1), &error), FC_ERROR_VALUE, "NULL");
    fc_view view = {NULL, FC_INT8, 0, FC_SHAPE(3), NULL};
    assert_refused(fc_array_wrap(NULL, &view, &error), FC_ERROR_VALUE, "no data");
    view.strides = (ptrdiff_t[]){PTRDIFF_MIN};
    assert_refused(fc_array_wrap(NULL, &view, &error), FC_ERROR_LIMIT, "strides overflow");
    assert_refused(fc_array_transpose(NULL, NULL, &error), FC_ERROR_VALUE, "NULL");
}

/* ---- Views of int16 with the shape (2,3,4) and the strides (24,8,2) ---- */

static int16_t elements[24];

static fc_array *cube(void) {
    static fc_array *array;
    if (!array)
        array =
            fc_array_wrap(NULL, &(fc_view){elements, FC_INT16, 0, FC_SHAPE(2, 3, 4), NULL}, NULL);
    return array;
}

static void assert_view(fc_array *array, ptrdiff_t first, fc_shape shape, fc_shape strides) {
    assert_non_null(array);
    const fc_view *view = fc_array_view(array);
    assert_ptr_equal(view->data, elements + first);
    assert_shape(view->shape, shape);
    assert_shape((fc_shape){shape.rank, view->strides}, strides);
    fc_array_release(array);
}

#define SLICE(...) fc_array_slice(cube(), FC_INDICES(__VA_ARGS__), &error)

TEST(slices) {
    assert_view(SLICE(FC_AT(-1)), 12, FC_SHAPE(3, 4), FC_SHAPE(8, 2));
    assert_view(SLICE(FC_ELLIPSIS, FC_AT(1), FC_NEW_AXIS), 1, FC_SHAPE(2, 3, 1),
                FC_SHAPE(24, 8, 0));
    assert_view(SLICE(FC_WHOLE_AXIS, FC_SLICE(FC_OMITTED, FC_OMITTED, -1), FC_SLICE(-99, 99, 3)), 8,
                FC_SHAPE(2, 3, 2), FC_SHAPE(24, -8, 6));
    assert_view(SLICE(FC_AT(0), FC_AT(0), FC_SLICE(99, 0, -2)), 3, FC_SHAPE(2), FC_SHAPE(-4));
    assert_view(SLICE(FC_AT(1), FC_SLICE(2, 1, FC_OMITTED)), 0, FC_SHAPE(0, 4), FC_SHAPE(8, 2));
    assert_view(SLICE(FC_SLICE(1, PTRDIFF_MAX, PTRDIFF_MAX)), 12, FC_SHAPE(1, 3, 4),
                FC_SHAPE(24, 8, 2));
    assert_refused(SLICE(FC_AT(0), FC_AT(3)), FC_ERROR_INDEX,
                   "index 3 is out of bounds for axis 1");
    assert_refused(SLICE(FC_SLICE(0, 1, 0)), FC_ERROR_VALUE, "step");
    assert_refused(SLICE(FC_ELLIPSIS, FC_ELLIPSIS), FC_ERROR_INDEX, "one ellipsis");
    assert_refused(SLICE(FC_AT(0), FC_AT(0), FC_AT(0), FC_AT(0)), FC_ERROR_INDEX, "too many");
    fc_index new_axes[30];
    for (int i = 0; i < 30; i++) new_axes[i] = FC_NEW_AXIS;
    assert_refused(fc_array_slice(cube(), new_axes, 30, &error), FC_ERROR_LIMIT, "rank 33");
}

TEST(transposes) {
    assert_view(fc_array_transpose(cube(), NULL, NULL), 0, FC_SHAPE(4, 3, 2), FC_SHAPE(2, 8, 24));
    assert_view(fc_array_transpose(cube(), (int[]){-1, 0, 1}, NULL), 0, FC_SHAPE(4, 2, 3),
                FC_SHAPE(2, 24, 8));
    assert_refused(fc_array_transpose(cube(), (int[]){0, 1, -3}, &error), FC_ERROR_AXIS, "repeats");
    assert_refused(fc_array_transpose(cube(), (int[]){0, 1, 3}, &error), FC_ERROR_AXIS, "axis 3");
}

TEST(reshapes) {
    assert_view(fc_array_reshape(cube(), FC_SHAPE(-1, 6), NULL), 0, FC_SHAPE(4, 6),
                FC_SHAPE(12, 2));
    assert_refused(fc_array_reshape(cube(), FC_SHAPE(5, -1), &error), FC_ERROR_SHAPE,
                   "cannot reshape (2,3,4) to (5,-1)");
    assert_refused(fc_array_reshape(cube(), FC_SHAPE(-1, -1), &error), FC_ERROR_SHAPE,
                   "one length");
    fc_array *gaps = SLICE(FC_ELLIPSIS, FC_SLICE(0, 3, 1));
    assert_view(fc_array_reshape(gaps, FC_SHAPE(3, 2, 3), NULL), 0, FC_SHAPE(3, 2, 3),
                FC_SHAPE(16, 8, 2));
    assert_refused(fc_array_reshape(gaps, FC_SHAPE(2, 9), &error), FC_ERROR_SHAPE, "need a copy");
    fc_array_release(gaps);
    fc_array *empty = SLICE(FC_SLICE(0, 0, 1));
    assert_view(fc_array_reshape(empty, FC_SHAPE(-1, 5), NULL), 0, FC_SHAPE(0, 5), FC_SHAPE(10, 2));
    assert_refused(fc_array_reshape(empty, FC_SHAPE(-1, 0), &error), FC_ERROR_SHAPE, "any length");
    fc_array_release(empty);
}

TEST(a_stretched_view_is_read_only) {
    fc_array *column = SLICE(FC_AT(1), FC_WHOLE_AXIS, FC_SLICE(0, 1, 1));
    fc_array *stretched = fc_array_broadcast_to(column, FC_SHAPE(5, 3, 7), NULL);
    assert_int_equal(fc_array_view(stretched)->flags, FC_READ_ONLY);
    assert_view(stretched, 12, FC_SHAPE(5, 3, 7), FC_SHAPE(0, 8, 0));
    assert_refused(fc_array_broadcast_to(column, FC_SHAPE(4, 7), &error), FC_ERROR_SHAPE,
                   "cannot broadcast (3,1) to (4,7)");
    fc_array_release(column);
}

static void count_release(void *counter) { ++**(int **)counter; }

TEST(a_typed_array_keeps_its_state_while_a_view_lives) {
    static const fc_array_type type = {
        .size = sizeof type, .name = "tag", .release = count_release};
    int releases = 0, *counter = &releases;
    fc_array *typed = fc_array_typed(&type, cube(), &counter, sizeof counter, NULL);
    assert_ptr_equal(fc_array_type_of(typed), &type);
    assert_ptr_equal(*(int **)fc_array_state(typed), counter);
    fc_array *view = fc_array_reshape(typed, FC_SHAPE(24), NULL);
    assert_null(fc_array_type_of(view));
    fc_array_release(typed);
    assert_int_equal(releases, 0);
    assert_view(view, 0, FC_SHAPE(24), FC_SHAPE(2));
    assert_int_equal(releases, 1);

    fc_array *custom =
        fc_array_custom(NULL, &type, FC_INT8, FC_SHAPE(2), &counter, sizeof counter, NULL);
    assert_null(fc_array_view(custom));
    assert_null(fc_array_data(custom));
    assert_refused(fc_array_transpose(custom, NULL, &error), FC_ERROR_TYPE, "no strided memory");
    fc_array_release(custom);
    assert_int_equal(releases, 2);
    assert_refused(fc_array_typed(&(fc_array_type){0}, cube(), NULL, 0, &error), FC_ERROR_VALUE,
                   "size");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_is_one_aligned_allocation),
        cmocka_unit_test(a_view_outlives_its_array_and_context_and_forms_no_chain),
        cmocka_unit_test(arrays_are_filled),
        cmocka_unit_test(arange_has_numpys_values),
        cmocka_unit_test(linspace_has_numpys_values),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(slices),
        cmocka_unit_test(transposes),
        cmocka_unit_test(reshapes),
        cmocka_unit_test(a_stretched_view_is_read_only),
        cmocka_unit_test(a_typed_array_keeps_its_state_while_a_view_lives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
