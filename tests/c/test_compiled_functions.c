/* Each operation that a loop can hold gives the bits that its kernel gives. */
#include <fenv.h>
#include <math.h>

#include "compile/loop.h"
#include "core/dtype.h"
#include "expr/node.h"
#include "support/compiled.h"

/* Long enough for every kind of turn, and ragged for every width. */
#define LENGTH FC_SHAPE(64 * 5 + 37)

/* The tree has to run in a loop. Adding a wider value shows it again with fewer lanes. */
static void check_in_any_lanes(const fc_expr *tree) {
    char text[200];
    if (!compare_with_kernels(tree))
        fail_msg("no loop for %s", fc_expr_text(tree, text, sizeof text));
    static const fc_dtype wider[] = {FC_INT16, FC_FLOAT32, FC_INT64};
    fc_dtype other = wider[random_bits() % COUNT_OF(wider)];
    const fc_expr *mask = fc_greater(awkward(other, LENGTH), fc_int(test_graph, 1));
    assert_true(compare_with_kernels(fc_where(mask, tree, awkward(fc_expr_dtype(tree), LENGTH))) >
                0);
}

static bool is_lowered(const fc_expr *tree, fc_op op, fc_dtype dtype) {
    if (fc_expanded(tree)->kind != FC_EXPR_CALL) return false;
    fc_instruction call = {FC_LOOP_CALL, (uint8_t)fc_expr_dtype(tree), .op = (uint8_t)op,
                           .computes_in = (uint8_t)dtype};
#if FC_HAVE_COMPILER
    return fc_loop_weight(&call) > 0;
#else
    return call.op == 0;
#endif
}

TEST(every_function) {
    need_compiled_loops();
    int checked = 0;
    for (fc_op op = FC_ADD; fc_op_name(op); op++) {
        for (fc_dtype dtype = FC_BOOL; dtype <= FC_COMPLEX128; dtype++) {
            int arity = fc_op_arity(op);
            /* One operand is a single value, or none is. */
            for (int single = arity > 1 ? (int)random_between(0, arity - 1) : 3, turn = 0;
                 turn <= (arity > 1); turn++, single = 3) {
                use_graph_rules(0);
                const fc_expr *x[3];
                for (int i = 0; i < arity; i++)
                    x[i] = awkward(dtype, i == single ? FC_SHAPE(1) : LENGTH);
                const fc_expr *tree = fc_apply(op, x, (size_t)arity);
                if (fc_expr_status(tree, NULL) != FC_OK || !is_lowered(tree, op, dtype)) continue;
                check_in_any_lanes(tree);
                checked++;
            }
        }
    }
    assert_true(checked > 500);
}

TEST(every_cast) {
    need_compiled_loops();
    for (fc_dtype from = FC_BOOL; from <= FC_COMPLEX128; from++) {
        for (fc_dtype to = FC_BOOL; to <= FC_COMPLEX128; to++) {
            use_graph_rules(0);
            const fc_expr *tree = fc_cast(awkward(from, LENGTH), to);
            if (from != to && is_lowered(tree, FC_CAST, from)) check_in_any_lanes(tree);
        }
    }
}

TEST(a_cast_warns_only_of_what_does_not_fit) {
    need_compiled_loops();
    static const double values[] = {300, -0x1p31, 0x1p31, -0x1.01p31, 0x1p32, 0x1p63, 0x1p64, NAN};
    for (fc_dtype to = FC_INT8; to <= FC_UINT64; to++) {
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            use_graph_rules(0);
            const fc_expr *x = filled(FC_FLOAT64, 1, LENGTH);
            ((double *)data_of(x))[random_between(0, LENGTH.lengths[0] - 1)] = values[i];
            assert_int_equal(compare_with_kernels(fc_cast(x, to)), 1);
            assert_int_equal(compare_with_kernels(fc_cast(fc_cast(x, FC_FLOAT32), to)), 1);
        }
    }
}

TEST(division_by_a_constant) {
    need_compiled_loops();
    static const int64_t divisors[] = {
        2,     3,     7,     10,        64,        127,        128,           255,      1000,
        32767, 65535, 86400, INT32_MAX, 1LL << 31, UINT32_MAX, 1000000000007, INT64_MAX};
    for (fc_dtype dtype = FC_INT8; dtype <= FC_UINT64; dtype++) {
        for (size_t i = 0; i < 2 * COUNT_OF(divisors); i++) {
            use_graph_rules(0);
            const fc_expr *x = awkward(dtype, LENGTH);
            int64_t divisor = i % 2 ? -divisors[i / 2] : divisors[i / 2];
            uint64_t huge = (uint64_t)divisor;
            const fc_expr *by = dtype == FC_UINT64 ? fc_weak(test_graph, dtype, &huge)
                                                   : fc_int(test_graph, divisor);
            if (fc_expr_status(fc_floor_divide(x, by), NULL) != FC_OK) continue;
            check_in_any_lanes(fc_floor_divide(x, by));
            assert_int_equal(compare_with_kernels(fc_remainder(x, by)), 1);
        }
    }
}

TEST(shifts_by_a_constant) {
    need_compiled_loops();
    static const int counts[] = {0, 1, 7, 8, 15, 16, 31, 32, 63, 64, 127, -1};
    for (fc_dtype dtype = FC_INT8; dtype <= FC_UINT64; dtype++) {
        for (size_t i = 0; i < COUNT_OF(counts) - !fc_has_sign(dtype); i++) {
            use_graph_rules(0);
            const fc_expr *x = awkward(dtype, LENGTH), *count = fc_int(test_graph, counts[i]);
            assert_int_equal(compare_with_kernels(fc_left_shift(x, count)), 1);
            assert_int_equal(compare_with_kernels(fc_right_shift(x, count)), 1);
        }
    }
}

TEST(exponentials_over_their_whole_range) {
    need_compiled_loops();
    for (fc_dtype dtype = FC_FLOAT32; dtype <= FC_FLOAT64; dtype++) {
        for (int scale = -8; scale < 12; scale++) {
            const fc_expr *x =
                materialized(fc_multiply(noise(dtype, FC_SHAPE(5000)), NUMBER(ldexp(1, scale))));
            compare_with_kernels(fc_exp(x));
            compare_with_kernels(fc_tanh(x));
        }
    }
}

TEST(whole_powers) {
    need_compiled_loops();
    for (fc_dtype dtype = FC_INT8; dtype <= FC_FLOAT64; dtype++) {
        for (int n = fc_is_float(dtype) ? -32 : 3; n <= 32 && dtype != FC_FLOAT16;
             n += fc_is_float(dtype) ? 1 : 7) {
            use_graph_rules(0);
            int loops =
                compare_with_kernels(fc_power(awkward(dtype, LENGTH), fc_int(test_graph, n)));
            assert_int_equal(loops, n != 0 && n != 1);
        }
    }
}

TEST(every_rounding_mode_is_obeyed_and_kept) {
    need_compiled_loops();
    static const int modes[] = {FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO, FE_TONEAREST};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const fc_expr *x = awkward(FC_FLOAT64, LENGTH), *y = awkward(FC_FLOAT64, LENGTH);
        fesetround(modes[i]);
        compare_with_kernels(fc_rint(fc_add(fc_multiply(x, y), fc_sqrt(x))));
        compare_with_kernels(fc_cast(x, FC_FLOAT32));
        compare_with_kernels(fc_tanh(fc_cast(fc_exp(x), FC_FLOAT32)));
        compare_with_kernels(fc_tanh(x));
        compare_with_kernels(fc_cast(x, FC_INT64));
        compare_with_kernels(fc_cast(awkward(FC_INT64, LENGTH), FC_FLOAT64));
        assert_int_equal(fegetround(), modes[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(every_function),
        GRAPH_TEST(every_cast),
        GRAPH_TEST(a_cast_warns_only_of_what_does_not_fit),
        GRAPH_TEST(division_by_a_constant),
        GRAPH_TEST(shifts_by_a_constant),
        GRAPH_TEST(whole_powers),
        GRAPH_TEST(exponentials_over_their_whole_range),
        GRAPH_TEST(every_rounding_mode_is_obeyed_and_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
