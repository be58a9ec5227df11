/* Every reducer against a fold of one element at a time, and float sums against exact ones. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/element.h"
#include "kernels/kernels.h"
#include "support/testing.h"

/* An integer or a bool is in `bits`, extended to 64; anything else is in `real` and `imag`. */
typedef struct number {
    uint64_t bits;
    double real, imag;
} number;

typedef struct problem {
    fc_reduction reduction;
    fc_dtype dtype;
    bool along;
    fc_fold fold;
} problem;

static bool is_exact(fc_dtype dtype) { return dtype <= FC_UINT64; }
static bool is_position(fc_reduction reduction) { return reduction >= FC_ARGMIN; }
static bool is_nan(number x) { return isnan(x.real) || isnan(x.imag); }

static number load(const char *element, fc_dtype dtype) {
    size_t size = fc_part_size(dtype);
    if (dtype == FC_BOOL) return (number){.bits = *element != 0};
    if (!is_exact(dtype))
        return (number){0, fc_load_real(element, dtype),
                        fc_is_complex(dtype) ? fc_load_real(element + size, dtype) : 0};
    uint64_t sign = fc_dtype_kind(dtype) == 'i' ? UINT64_C(1) << (8 * size - 1) : 0;
    return (number){.bits = (fc_load_bits(element, size) ^ sign) - sign};
}

static bool is_less(number a, number b, fc_dtype dtype) {
    if (fc_dtype_kind(dtype) == 'i') return (int64_t)a.bits < (int64_t)b.bits;
    return a.bits < b.bits || a.real < b.real || (a.real == b.real && a.imag < b.imag);
}

static number arithmetic(const problem *p, number a, number b) {
    if (p->reduction == FC_SUM) return (number){a.bits + b.bits, a.real + b.real, a.imag + b.imag};
    if (!fc_is_complex(p->dtype)) return (number){a.bits * b.bits, a.real * b.real, 0};
    return (number){0, a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

static ptrdiff_t folded_length(const problem *p) {
    return p->along ? p->fold.columns : p->fold.rows;
}
static ptrdiff_t result_count(const problem *p) {
    return p->along ? p->fold.rows : p->fold.columns;
}

static const char *element_at(const problem *p, ptrdiff_t result, ptrdiff_t i) {
    return (const char *)p->fold.in + (p->along ? result : i) * p->fold.row_stride +
           (p->along ? i : result) * (ptrdiff_t)fc_item_size(p->dtype);
}

static number reference(const problem *p, ptrdiff_t result) {
    ptrdiff_t length = folded_length(p), step = p->fold.position_step, best = 0;
    bool largest = p->reduction == FC_MAX || p->reduction == FC_ARGMAX || p->reduction == FC_ANY;
    number total = {0};
    for (ptrdiff_t n = 0; n < length; n++) {
        ptrdiff_t i = step < 0 ? length - 1 - n : n;
        number x = load(element_at(p, result, i), p->dtype);
        bool better =
            is_nan(x) || (largest ? is_less(total, x, p->dtype) : is_less(x, total, p->dtype));
        if (n > 0 && p->reduction <= FC_PROD) {
            total = arithmetic(p, total, x);
        } else if (n == 0 || (better && !is_nan(total))) {
            total = x;
            best = i;
        }
    }
    return is_position(p->reduction) ? (number){.bits = (uint64_t)(p->fold.position + best * step)}
                                     : total;
}

static bool same_real(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

static bool is_expected(const char *element, fc_dtype dtype, number expected) {
    size_t size = fc_item_size(dtype);
    if (dtype == FC_BOOL) return *element == (expected.bits != 0);
    if (is_exact(dtype))
        return (fc_load_bits(element, size) ^ expected.bits) << (64 - 8 * size) == 0;
    number actual = load(element, dtype);
    return same_real(actual.real, expected.real) && same_real(actual.imag, expected.imag);
}

static void *allocate(ptrdiff_t count, size_t size) {
    void *memory = malloc(size ? (size_t)count * size : 1);
    assert_non_null(memory);
    return memory;
}

static fc_states new_states(const fc_reducer *reducer, ptrdiff_t count) {
    fc_states states = {allocate(count, reducer->value_size), allocate(count, reducer->extra_size)};
    reducer->start(states, count);
    return states;
}

static void fold_part(const problem *p, fc_states states, ptrdiff_t first, ptrdiff_t end) {
    if (first == end) return;
    const fc_reducer *reducer = fc_kernels()->reducer(p->reduction, p->dtype);
    fc_fold part = p->fold;
    part.states = states;
    part.in = element_at(p, 0, first);
    part.position += first * part.position_step;
    *(p->along ? &part.columns : &part.rows) = end - first;
    (p->along ? reducer->along : reducer->across)(&part);
}

/* Folds the elements before and from `cut` into separate states or the same ones. */
static void solve(const problem *p, ptrdiff_t cut, bool apart, void *out) {
    const fc_reducer *reducer = fc_kernels()->reducer(p->reduction, p->dtype);
    assert_non_null(reducer);
    ptrdiff_t count = result_count(p);
    fc_states states[] = {new_states(reducer, count), new_states(reducer, count)};
    fold_part(p, states[apart], cut, folded_length(p));
    fold_part(p, states[0], 0, cut);
    reducer->merge(states[0], states[1], count);
    reducer->finish(out, states[0], count);
    for (int i = 0; i < 2; i++) {
        free(states[i].value);
        free(states[i].extra);
    }
}

/* Floats are such that sums and products are exact. `rare` is the one-in-so-many of odd values. */
static void store_random(char *part, const problem *p, bool imaginary, ptrdiff_t rare) {
    static const double odd_values[] = {NAN, INFINITY, -INFINITY, -0.0, 0};
    static const double factors[] = {1, -1, 2, 0.5};
    size_t size = fc_part_size(p->dtype);
    bool odd = random_between(1, rare) == 1, product = p->reduction == FC_PROD;
    if (is_exact(p->dtype)) {
        uint64_t usual = p->dtype == FC_BOOL && rare % 2 ? 0 : random_bits() | 1;
        uint64_t extreme = (random_bits() << (8 * size - 1)) - random_bits() % 2;
        fc_store_bits(part, size, odd ? extreme : usual);
        return;
    }
    double value = product ? factors[random_between(0, 3)] : (double)random_between(-40, 40);
    if (product && fc_is_complex(p->dtype))
        value = imaginary && !odd ? 0 : copysign(1, value);
    else if (odd)
        value = odd_values[random_between(0, 4)];
    fc_store_real(part, size == 4 ? FC_FLOAT32 : FC_FLOAT64, value);
}

static void check_random(problem p) {
    ptrdiff_t size = (ptrdiff_t)fc_item_size(p.dtype), part = (ptrdiff_t)fc_part_size(p.dtype);
    ptrdiff_t row = p.fold.columns * size, length = folded_length(&p);
    const ptrdiff_t strides[] = {row, row, row, row + size, -row, 0};
    /* A repeated factor would overflow. */
    p.fold.row_stride = strides[random_between(0, p.reduction == FC_PROD ? 4 : 5)];
    p.fold.position = 5000;
    p.fold.position_step = random_between(0, 3) ? random_between(1, 3) : -2;

    ptrdiff_t down = (p.fold.rows - 1) * p.fold.row_stride, bytes = llabs(down) + row;
    ptrdiff_t rare = length + random_between(0, 1);
    char *data = allocate(bytes, 1);
    for (ptrdiff_t i = 0; i < bytes; i += part) store_random(data + i, &p, i % size, rare);
    p.fold.in = data - (down < 0 ? down : 0);

    fc_dtype dtype = is_position(p.reduction) ? FC_INT64 : p.dtype;
    char *out = allocate(result_count(&p), fc_item_size(dtype));
    solve(&p, random_between(0, 2) ? 0 : random_between(0, length), random_between(0, 1), out);
    for (ptrdiff_t i = 0; i < result_count(&p); i++)
        if (!is_expected(out + (size_t)i * fc_item_size(dtype), dtype, reference(&p, i)))
            fail_msg("reduction %d of %s %s %td by %td, stride %td: result %td", p.reduction,
                     fc_dtype_name(p.dtype), p.along ? "along" : "across", p.fold.rows,
                     p.fold.columns, p.fold.row_stride, i);
    free(out);
    free(data);
}

static void check_shapes(fc_reduction reduction, fc_dtype dtype) {
    static const ptrdiff_t shapes[][2] = {
        {1, 1},   {70, 1},  {1100, 2}, {400, 3}, {40, 4},  {250, 5},  {19, 7},  {20, 8},
        {17, 9},  {18, 15}, {35, 16},  {33, 17}, {3, 31},  {5, 32},   {41, 33}, {6, 63},
        {17, 64}, {7, 65},  {2, 128},  {4, 257}, {1, 600}, {2, 1100}, {260, 18}};
    for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++)
        check_random((problem){
            reduction, dtype, i % 2, {.rows = shapes[i / 2][0], .columns = shapes[i / 2][1]}});
}

TEST(every_reducer_agrees_with_a_plain_fold) {
    const fc_reduction reductions[] = {FC_SUM, FC_PROD, FC_MIN, FC_MAX, FC_ARGMIN, FC_ARGMAX};
    for (int dtype = FC_BOOL; dtype <= FC_COMPLEX128; dtype++)
        for (size_t i = 0; dtype != FC_FLOAT16 && i < COUNT_OF(reductions); i++)
            check_shapes(reductions[i], (fc_dtype)dtype);
    check_shapes(FC_ANY, FC_BOOL);
    check_shapes(FC_ALL, FC_BOOL);
}

TEST(positions_are_found_in_very_long_rows) {
    for (int dtype = FC_BOOL; dtype <= FC_FLOAT64; dtype++) {
        ptrdiff_t shortest = 16384 / (ptrdiff_t)fc_item_size((fc_dtype)dtype);
        for (int trial = 0; dtype != FC_FLOAT16 && trial < 12; trial++) {
            fc_fold fold = {.rows = 2, .columns = shortest + trial / 2 * shortest / 190};
            check_random((problem){trial % 2 ? FC_ARGMAX : FC_ARGMIN, (fc_dtype)dtype, true, fold});
        }
    }
}

TEST(what_trees_spell_in_other_terms_has_no_reducer) {
    assert_null(fc_kernels()->reducer(FC_MEAN, FC_FLOAT64));
    assert_null(fc_kernels()->reducer(FC_STD, FC_FLOAT32));
    assert_null(fc_kernels()->reducer(FC_SUM, FC_FLOAT16));
    assert_null(fc_kernels()->reducer(FC_ARGMAX, FC_FLOAT16));
    assert_null(fc_kernels()->reducer(FC_ANY, FC_INT8));
}

static problem dense(fc_reduction reduction, fc_dtype dtype, bool along, const void *data,
                     ptrdiff_t rows, ptrdiff_t columns) {
    fc_fold fold = {.in = data, .rows = rows, .columns = columns, .position_step = 1};
    fold.row_stride = columns * (ptrdiff_t)fc_item_size(dtype);
    return (problem){reduction, dtype, along, fold};
}

TEST(a_float32_sum_does_not_stall) {
    float data[1001][2] = {{0x1p24F, 0x1p24F}}, sums[2];
    for (int row = 1; row < 1001; row++) data[row][0] = data[row][1] = 1;
    problem p = dense(FC_SUM, FC_FLOAT32, false, data, 1001, 2);
    solve(&p, 0, false, sums);
    assert_true(sums[0] == 16778216 && sums[1] == 16778216);
}

/* Multiples of 2**-46 below 64 add up exactly as integers, but not as doubles. */
static void check_accuracy(bool along, ptrdiff_t rows, ptrdiff_t columns, bool constant) {
    double *data = allocate(rows * columns, sizeof *data), sums[40];
    uint64_t exact[40] = {0}, exact_high[40] = {0};
    for (ptrdiff_t i = 0; i < rows * columns; i++) {
        uint64_t units = constant ? UINT64_C(0xccccccccccccd) : random_bits() >> 12;
        data[i] = (double)units * 0x1p-46;
        exact[along ? i / columns : i % columns] += units & UINT32_MAX;
        exact_high[along ? i / columns : i % columns] += units >> 32;
    }
    problem p = dense(FC_SUM, FC_FLOAT64, along, data, rows, columns);
    solve(&p, folded_length(&p) / 3, true, sums);
    for (ptrdiff_t i = 0; i < result_count(&p); i++) {
        double error = (sums[i] - (double)exact_high[i] * 0x1p-14) - (double)exact[i] * 0x1p-46;
        /* Pairwise summation of this many is bounded by 12 to 17 half units. */
        assert_true(fabs(error) <= (constant ? 4 : 2) * 0x1p-53 * sums[i]);
    }
    free(data);
}

TEST(float64_sums_stay_within_a_rounding_or_two_of_exact) {
    for (int constant = 0; constant <= 1; constant++) {
        check_accuracy(true, 1, 100003, constant);
        check_accuracy(false, 50001, 2, constant);
        check_accuracy(false, 4001, 40, constant);
    }
}

TEST(a_sum_has_the_same_bits_at_any_alignment) {
    enum { COUNT = 777 };
    double data[COUNT + 8], sums[8][3];
    for (int i = 0; i < COUNT; i++) data[i] = (double)(int64_t)random_bits() / 3;
    for (int shift = 0; shift < 8; shift++) {
        problem along = dense(FC_SUM, FC_FLOAT64, true, data + shift, 1, COUNT);
        problem across = dense(FC_SUM, FC_FLOAT64, false, data + shift, COUNT / 2, 2);
        solve(&along, 0, false, &sums[shift][0]);
        solve(&across, 0, false, &sums[shift][1]);
        assert_memory_equal(sums[shift], sums[0], sizeof sums[0]);
        memmove(data + shift + 1, data + shift, COUNT * sizeof *data);
    }
}

TEST(a_sum_that_overflows_is_infinite) {
    double data[100], sum;
    for (int i = 0; i < 100; i++) data[i] = -1e308;
    for (int along = 0; along <= 1; along++) {
        problem p = dense(FC_SUM, FC_FLOAT64, along, data, along ? 1 : 100, along ? 100 : 1);
        solve(&p, 1, true, &sum);
        assert_true(sum == -INFINITY);
    }
}

TEST(a_product_split_in_parts_is_the_product_in_order) {
    double counting[1000], complex_counting[1000][2] = {{0}}, product[2];
    for (int i = 0; i < 1000; i++) counting[i] = complex_counting[i][0] = i;
    for (int along = 0; along <= 1; along++) {
        ptrdiff_t rows = along ? 1 : 1000, columns = along ? 1000 : 1;
        problem p = dense(FC_PROD, FC_FLOAT64, along, counting, rows, columns);
        solve(&p, 500, true, product);
        assert_true(product[0] == 0);
        p = dense(FC_PROD, FC_COMPLEX128, along, complex_counting, rows, columns);
        solve(&p, 500, true, product);
        assert_true(product[0] == 0 && product[1] == 0);
    }
    problem p = dense(FC_PROD, FC_FLOAT64, true, (double[]){1e200, 1e200, -1e-200, 1e-200}, 1, 4);
    solve(&p, 2, true, product);
    assert_true(product[0] == -INFINITY);
    p = dense(FC_PROD, FC_FLOAT64, true, (double[]){0, 1, INFINITY, 1}, 1, 4);
    solve(&p, 2, true, product);
    assert_true(isnan(product[0]));
}

TEST(the_worst_value_still_has_a_position) {
    int64_t lowest[40], position = -1;
    for (int i = 0; i < 40; i++) lowest[i] = INT64_MIN;
    for (int along = 0; along <= 1; along++) {
        problem p = dense(FC_ARGMAX, FC_INT64, along, lowest, along ? 1 : 40, along ? 40 : 1);
        solve(&p, 7, true, &position);
        assert_int_equal(position, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_reducer_agrees_with_a_plain_fold),
        cmocka_unit_test(positions_are_found_in_very_long_rows),
        cmocka_unit_test(what_trees_spell_in_other_terms_has_no_reducer),
        cmocka_unit_test(a_float32_sum_does_not_stall),
        cmocka_unit_test(float64_sums_stay_within_a_rounding_or_two_of_exact),
        cmocka_unit_test(a_sum_has_the_same_bits_at_any_alignment),
        cmocka_unit_test(a_sum_that_overflows_is_infinite),
        cmocka_unit_test(a_product_split_in_parts_is_the_product_in_order),
        cmocka_unit_test(the_worst_value_still_has_a_position),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
