/* Overlap against marking every byte. */
#include <string.h>

#include "core/overlap.h"
#include "support/testing.h"

static char memory[1 << 15];

typedef struct strided {
    fc_view view;
    ptrdiff_t lengths[4], strides[4];
} strided;

/* Sets `flag` on each byte of the view, and returns the flags that those bytes already had. */
static int mark(const fc_view *view, int flag) {
    int seen = 0;
    for (ptrdiff_t n = 0; n < fc_shape_size(view->shape); n++) {
        char *item = view->data;
        for (ptrdiff_t axis = 0, rest = n; axis < view->shape.rank; axis++) {
            item += rest % view->shape.lengths[axis] * view->strides[axis];
            rest /= view->shape.lengths[axis];
        }
        for (size_t i = 0; i < fc_dtype_size(view->dtype); i++) {
            seen |= item[i];
            item[i] = (char)(item[i] | flag);
        }
    }
    return seen;
}

static void check_exact(const fc_view *a, const fc_view *b) {
    memset(memory, 0, sizeof memory);
    assert_int_equal(fc_view_may_overlap_itself(a), mark(a, 1));
    bool overlaps = mark(b, 2) & 1;
    assert_int_equal(fc_views_may_overlap(a, b), overlaps);
    assert_int_equal(fc_views_may_overlap(b, a), overlaps);
}

static void random_strided(strided *x) {
    static const fc_dtype dtypes[] = {FC_UINT8, FC_UINT8, FC_INT16, FC_FLOAT32, FC_COMPLEX128};
    int rank = (int)random_between(0, 4);
    for (int axis = 0; axis < rank; axis++) {
        x->lengths[axis] = random_between(0, 30) ? random_between(1, 5) : 0;
        x->strides[axis] = random_between(-90, 90);
    }
    x->view = (fc_view){memory + 2000 + random_between(0, 60), dtypes[random_between(0, 4)], 0,
                        (fc_shape){rank, x->lengths}, x->strides};
}

TEST(small_views_of_any_strides_are_decided_exactly) {
    for (int trial = 0; trial < 20000; trial++) {
        strided a, b;
        random_strided(&a);
        random_strided(&b);
        check_exact(&a.view, &b.view);
    }
}

static fc_array *random_slice(const fc_array *base) {
    fc_shape shape = fc_array_shape(base);
    fc_index indices[4];
    for (int axis = 0; axis < shape.rank; axis++) {
        ptrdiff_t start = random_between(0, shape.lengths[axis] - 1), step = random_between(1, 6);
        indices[axis] = FC_SLICE(start, FC_OMITTED, start > shape.lengths[axis] / 2 ? -step : step);
    }
    fc_array *slice = fc_array_slice(base, indices, (size_t)shape.rank, NULL);
    fc_array *view =
        random_between(0, 1) ? fc_array_transpose(slice, NULL, NULL) : fc_array_retain(slice);
    fc_array_release(slice);
    return view;
}

TEST(slices_of_one_array_are_decided_exactly) {
    const fc_shape shapes[] = {FC_SHAPE(4001), FC_SHAPE(61, 67), FC_SHAPE(15, 16, 17),
                               FC_SHAPE(7, 9, 8, 7)};
    for (size_t trial = 0; trial < 4000; trial++) {
        fc_view whole = {memory, FC_FLOAT64, 0, shapes[trial % 4], NULL};
        fc_array *base = fc_array_wrap(NULL, &whole, NULL);
        fc_array *a = random_slice(base), *b = random_slice(base);
        check_exact(fc_array_view(a), fc_array_view(b));
        fc_array_release(a);
        fc_array_release(b);
        fc_array_release(base);
    }
}

/* Nothing is read, so these views may reach far past `memory`. */
static fc_view bytes_at(ptrdiff_t offset, fc_shape shape, const ptrdiff_t *strides) {
    return (fc_view){(void *)((uintptr_t)memory + (size_t)offset), FC_UINT8, 0, shape, strides};
}

static bool overlap(fc_view a, fc_view b) { return fc_views_may_overlap(&a, &b); }

TEST(huge_slices_are_decided_exactly) {
    const ptrdiff_t n = 1000003;
    fc_view even = bytes_at(0, FC_SHAPE(n * n), (ptrdiff_t[]){2});
    assert_false(overlap(even, bytes_at(1, FC_SHAPE(n * n), (ptrdiff_t[]){2})));
    assert_false(overlap(even, bytes_at(1, FC_SHAPE(n), (ptrdiff_t[]){6})));

    /* The first multiple of n that is 1 past a multiple of n + 1 is n * n. */
    fc_view other = bytes_at(1, FC_SHAPE(n), (ptrdiff_t[]){n + 1});
    assert_false(overlap(bytes_at(0, FC_SHAPE(n), (ptrdiff_t[]){n}), other));
    assert_true(overlap(bytes_at(0, FC_SHAPE(n + 1), (ptrdiff_t[]){n}), other));

    /* x[::2, :500] against x[::3, 500:1000] and x[::3, 499:999] */
    fc_view left = bytes_at(0, FC_SHAPE(n, 500), (ptrdiff_t[]){2 * n, 1});
    assert_false(overlap(left, bytes_at(500, FC_SHAPE(n, 500), (ptrdiff_t[]){3 * n, 1})));
    assert_true(overlap(left, bytes_at(499, FC_SHAPE(n, 500), (ptrdiff_t[]){3 * n, 1})));

    /* x[::2, ::4] against x[::3, 1::6], where rows have an odd length */
    assert_false(overlap(bytes_at(0, FC_SHAPE(n, n / 4), (ptrdiff_t[]){2 * n, 4}),
                         bytes_at(1, FC_SHAPE(n, n / 6), (ptrdiff_t[]){3 * n, 6})));
}

TEST(a_hard_case_ends_with_yes) {
    ptrdiff_t lengths[32], strides[32];
    for (int axis = 0; axis < 32; axis++) {
        lengths[axis] = 2;
        strides[axis] = 2 * random_between(1 << 28, 1 << 29);
    }
    fc_shape shape = {32, lengths};
    assert_true(overlap(bytes_at(0, shape, strides), bytes_at(1, shape, strides)));
}

TEST(views_without_strides_are_dense_and_invalid_ones_may_overlap) {
    fc_view a = bytes_at(0, FC_SHAPE(2, 3), NULL);
    assert_true(overlap(a, bytes_at(5, FC_SCALAR_SHAPE, NULL)));
    assert_false(overlap(a, bytes_at(6, FC_SHAPE(4), NULL)));
    assert_false(overlap(a, bytes_at(0, FC_SHAPE(0, 3), NULL)));
    assert_true(overlap(a, bytes_at(100, FC_SHAPE(-1), NULL)));
    assert_true(fc_views_may_overlap(&a, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_views_of_any_strides_are_decided_exactly),
        cmocka_unit_test(slices_of_one_array_are_decided_exactly),
        cmocka_unit_test(huge_slices_are_decided_exactly),
        cmocka_unit_test(a_hard_case_ends_with_yes),
        cmocka_unit_test(views_without_strides_are_dense_and_invalid_ones_may_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
