/* Integer division, and casts to and from integers and float16, against plain arithmetic. */
#include <math.h>

#include "core/half.h"
#include "support/kernels.h"
#include "support/testing.h"

__extension__ typedef __int128 exact;

static int width_of(fc_dtype dtype) { return 8 * (int)fc_item_size(dtype); }

static exact least_of(fc_dtype dtype) {
    return fc_dtype_kind(dtype) == 'i' ? -((exact)1 << (width_of(dtype) - 1)) : 0;
}

static exact greatest_of(fc_dtype dtype) {
    return least_of(dtype) + ((exact)1 << width_of(dtype)) - 1;
}

static exact wrapped(exact x, fc_dtype dtype) {
    exact least = least_of(dtype);
    return ((x - least) & (greatest_of(dtype) - least)) + least;
}

/* Near zero, a power of two or an end of the range, or else of any size. */
static exact random_integer(fc_dtype dtype) {
    int shift = (int)random_between(0, width_of(dtype));
    exact size = random_bits() & 1 ? ((exact)1 << shift) + random_between(-2, 2)
                                   : (exact)random_bits() >> shift;
    return wrapped(random_bits() & 1 ? size : -size, dtype);
}

static void check_division(fc_dtype dtype, exact divisor, unsigned scalars) {
    enum { COUNT = 70 };
    exact dividends[COUNT] = {least_of(dtype), greatest_of(dtype), divisor,
                              wrapped(divisor - 1, dtype)};
    _Alignas(8) char items[4][COUNT * 8];
    for (int i = 0; i < COUNT; i++) {
        if (i > 4) dividends[i] = random_integer(dtype);
        put_number(items[0], i, dtype, (number){(long double)dividends[i], 0});
        put_number(items[1], i, dtype, (number){(long double)divisor, 0});
    }
    const void *in[] = {items[0], items[1]};
    fc_kernels()->function(FC_FLOOR_DIVIDE, dtype).run(COUNT, items[2], in, scalars);
    fc_kernels()->function(FC_REMAINDER, dtype).run(COUNT, items[3], in, scalars);
    for (int i = 0; i < COUNT; i++) {
        exact rest = divisor ? (dividends[i] % divisor + divisor) % divisor : 0;
        exact quotient = divisor ? wrapped((dividends[i] - rest) / divisor, dtype) : 0;
        assert_true((exact)get_number(items[2], i, dtype).re == quotient);
        assert_true((exact)get_number(items[3], i, dtype).re == rest);
    }
}

TEST(division_floors_by_arrays_and_by_single_values) {
    for (fc_dtype dtype = FC_INT8; dtype <= FC_UINT64; dtype++) {
        const exact edges[] = {0, 1, 2, 7, wrapped(-1, dtype), least_of(dtype), greatest_of(dtype)};
        for (size_t i = 0; i < 100; i++) {
            exact divisor = i < COUNT_OF(edges) ? edges[i] : random_integer(dtype);
            check_division(dtype, divisor, 0);
            check_division(dtype, divisor, 2);
        }
    }
}

static long double cast_real(fc_dtype from, fc_dtype to, long double x) {
    return apply_cast(from, to, (number){x, 0}).re;
}

TEST(integers_wrap_or_round_once) {
    for (fc_dtype from = FC_INT8; from <= FC_UINT64; from++) {
        for (int i = 0; i < 100; i++) {
            exact x = random_integer(from);
            long double value = (long double)x;
            for (fc_dtype to = FC_INT8; to <= FC_UINT64; to++)
                assert_true((exact)cast_real(from, to, value) == wrapped(x, to));
            assert_true(cast_real(from, FC_BOOL, value) == (x != 0));
            assert_true(cast_real(from, FC_FLOAT32, value) == (float)value);
            assert_true(cast_real(from, FC_COMPLEX128, value) == (double)value);
        }
    }
}

TEST(any_nonzero_byte_casts_to_one) {
    for (fc_dtype to = FC_BOOL; to <= FC_COMPLEX128; to++)
        assert_true(cast_real(FC_BOOL, to, 254) == 1);
}

TEST(floats_saturate_and_nan_gives_zero) {
    for (fc_dtype from = FC_FLOAT16; from <= FC_COMPLEX128; from++) {
        for (fc_dtype to = FC_INT8; to <= FC_UINT64; to++) {
            long double least = (long double)least_of(to);
            long double greatest = (long double)greatest_of(to);
            const long double tried[] = {-0.9,
                                         0.9,
                                         -1,
                                         100.7,
                                         least,
                                         least - 1,
                                         greatest,
                                         greatest + 1,
                                         greatest * (1 - 0x1p-24),
                                         greatest * (1 - 0x1p-53),
                                         1e30,
                                         -INFINITY,
                                         INFINITY};
            for (size_t i = 0; i < COUNT_OF(tried); i++) {
                long double held = cast_real(from, from, tried[i]);
                assert_true(cast_real(from, to, held) ==
                            fmaxl(least, fminl(truncl(held), greatest)));
            }
            assert_true(cast_real(from, to, NAN) == 0);
        }
        assert_true(cast_real(from, FC_BOOL, NAN) == 1);
        assert_true(apply_cast(from, FC_BOOL, (number){-0.0, 1}).re == fc_is_complex(from));
    }
}

/* Through float32, a hair above a tie would become a tie, and then go to even. */
TEST(float16_is_rounded_once_at_every_tie) {
    enum { FINITE = 0x7c00 };
    static uint16_t halves[FINITE];
    static double values[FINITE + 1] = {[FINITE] = 65536};
    static double near_ties[FINITE];
    for (int i = 0; i < FINITE; i++) halves[i] = (uint16_t)i;
    fc_kernels()->cast(FC_FLOAT16, FC_FLOAT64).run(FINITE, values, (const void *[]){halves}, 0);
    for (int side = -1; side <= 1; side++) {
        for (int i = 0; i < FINITE; i++)
            near_ties[i] = -(values[i] + values[i + 1]) / 2 * (1 + side * 0x1p-50);
        fc_kernels()
            ->cast(FC_FLOAT64, FC_FLOAT16)
            .run(FINITE, halves, (const void *[]){near_ties}, 0);
        for (int i = 0; i < FINITE; i++) {
            assert_true(values[i] == fc_half_to_float((uint16_t)i));
            assert_int_equal(halves[i], 0x8000 + i + (side ? side > 0 : i % 2));
        }
    }
    assert_true(isnan(cast_real(FC_FLOAT64, FC_FLOAT16, NAN)));
    assert_true(cast_real(FC_INT64, FC_FLOAT16, 65520) == INFINITY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(division_floors_by_arrays_and_by_single_values),
        cmocka_unit_test(integers_wrap_or_round_once),
        cmocka_unit_test(any_nonzero_byte_casts_to_one),
        cmocka_unit_test(floats_saturate_and_nan_gives_zero),
        cmocka_unit_test(float16_is_rounded_once_at_every_tie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
