/* An element's result follows from its operands' values alone: not from their layout, the size of
 * the array, the threads, or whether the loop is compiled. */
#include "core/dtype.h"
#include "support/compiled.h"

enum { ROWS = 37, COLUMNS = 45, OPERANDS = 3, COPIES = 60 };

/* The same values in other memory. Operands come as a table, a row or a column. */
typedef enum layout { AS_GIVEN, FILLED_OUT, BY_COLUMNS, REVERSED, SPACED, LAYOUTS } layout;

static const fc_expr *laid_out(const fc_expr *x, layout how) {
    fc_dtype dtype = fc_expr_dtype(x);
    if (how == AS_GIVEN) return x;
    const fc_expr *room = awkward(dtype, how == BY_COLUMNS ? FC_SHAPE(COLUMNS, ROWS)
                                         : how == SPACED   ? FC_SHAPE(ROWS, 3 * COLUMNS)
                                                           : FC_SHAPE(ROWS, COLUMNS));
    if (how == BY_COLUMNS) room = fc_transpose(room, NULL);
    if (how >= REVERSED) room = SLICED(room, EVERY(-1), EVERY(how == SPACED ? 3 : -1));
    assert_assigned(room, x);
    return room;
}

static const fc_expr *in_c_order(const fc_expr *tree) {
    const fc_expr *result = awkward(fc_expr_dtype(tree), fc_expr_shape(tree));
    assert_assigned(result, tree);
    return result;
}

static const fc_expr *call(fc_op op, const fc_expr *const *operands) {
    return fc_apply(op, operands, (size_t)fc_op_arity(op));
}

static void check_layouts(fc_op op, const fc_expr *const *given, const fc_expr *expected) {
    for (layout how = AS_GIVEN; how < LAYOUTS; how++) {
        const fc_expr *x[OPERANDS];
        for (int i = 0; i < OPERANDS; i++)
            x[i] = laid_out(given[i], i && random_bits() % 2 ? AS_GIVEN : how);
        fc_context_set_compiling(test_context, how % 2 ? FC_COMPILE_ALWAYS : FC_COMPILE_NEVER);
        assert_same_values(in_c_order(call(op, x)), expected, call(op, x));
    }
}

static void check_sizes(fc_op op, const fc_expr *const *given, const fc_expr *expected) {
    fc_context_set_compiling(test_context, FC_COMPILE_BY_COST);
    for (ptrdiff_t size = 1; size <= 7; size += 3) {
        ptrdiff_t row = random_between(0, ROWS - size), column = random_between(0, COLUMNS - size);
        const fc_index corner[] = {FC_SLICE(row, row + size, 1),
                                   FC_SLICE(column, column + size, 1)};
        const fc_expr *part = fc_slice(call(op, given), corner, 2);
        assert_same_values(in_c_order(part), in_c_order(fc_slice(expected, corner, 2)), part);
    }
    if (IS_SLOW_BUILD || random_bits() % 4) return;
    const fc_expr *x[OPERANDS] = {
        in_c_order(fc_broadcast_to(given[0], FC_SHAPE(COPIES, ROWS, COLUMNS))), given[1], given[2]};
    fc_context_set_threads(test_context, 3);
    const fc_expr *large = in_c_order(call(op, x));
    assert_same_values(in_c_order(SLICED(large, FC_AT(random_between(0, COPIES - 1)))), expected,
                       call(op, x));
}

TEST(every_function_in_every_layout) {
    static const fc_dtype dtypes[] = {FC_INT16, FC_FLOAT16, FC_FLOAT32, FC_FLOAT64, FC_COMPLEX128};
    for (fc_op op = FC_ADD; fc_op_name(op); op++) {
        for (size_t d = 0; d < COUNT_OF(dtypes); d += IS_SLOW_BUILD ? 3 : 1) {
            use_graph_rules(0);
            bool row_first = random_bits() % 2;
            const fc_expr *row = awkward(dtypes[d], FC_SHAPE(1, COLUMNS));
            const fc_expr *column = awkward(dtypes[d], FC_SHAPE(ROWS, 1));
            const fc_expr *given[] = {awkward(dtypes[d], FC_SHAPE(ROWS, COLUMNS)),
                                      row_first ? row : column, row_first ? column : row};
            if (fc_expr_status(call(op, given), NULL) != FC_OK || (op == FC_POWER && !d)) continue;
            const fc_expr *expected = in_c_order(call(op, given));
            check_layouts(op, given, expected);
            check_sizes(op, given, expected);
        }
    }
}

TEST(only_an_exponent_without_axes_takes_a_shortcut) {
    const fc_expr *bases = filled(FC_FLOAT64, -__builtin_inf(), FC_SHAPE(ROWS, COLUMNS));
    assert_everywhere(fc_power(bases, filled(FC_FLOAT64, 0.5, FC_SHAPE(ROWS, 1))), __builtin_inf());
    assert_everywhere(fc_power(bases, filled(FC_FLOAT64, 0.5, FC_SHAPE(1))), __builtin_inf());
    const fc_expr *half = fc_scalar(test_graph, FC_FLOAT64, &(double){0.5});
    assert_everywhere(fc_isnan(fc_power(bases, half)), 1);
    assert_everywhere(fc_isnan(fc_power(SLICED(bases, FC_AT(0), FC_AT(0)), half)), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(every_function_in_every_layout),
        GRAPH_TEST(only_an_exponent_without_axes_takes_a_shortcut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
