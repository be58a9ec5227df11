/* Operands and results that touch a page which may not be accessed: one byte too far is a crash. */
#define _DEFAULT_SOURCE
#include <string.h>

#include "support/arrays.h"
#include "support/pages.h"

enum { AREA_BYTES = 1 << 17, RESULT = 3 };

/* Three for operands and one for the result, each between two guard pages. */
static char *areas[RESULT + 1];
static bool at_the_end;

static int map_areas(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(areas); i++) {
        areas[i] = map_guarded(AREA_BYTES);
        if (!areas[i]) return 1;
        /* Positive and of ordinary size in every dtype, and in either byte order. */
        for (size_t j = 0; j < AREA_BYTES; j++) areas[i][j] = (char)random_between(0x3e, 0x3f);
    }
    return 0;
}

/* Rows of `columns` items, each `step` items from the last. With `by_columns`, its transpose is. */
typedef struct layout {
    ptrdiff_t step;
    bool by_columns;
    unsigned flags;
} layout;

static const layout plain = {.step = 1};

static const fc_expr *guarded(int area, fc_dtype dtype, ptrdiff_t rows, ptrdiff_t columns,
                              layout how) {
    ptrdiff_t size = (ptrdiff_t)fc_dtype_size(dtype), step = how.step * size;
    ptrdiff_t strides[] = {how.by_columns ? step : columns * step,
                           how.by_columns ? rows * step : step};
    ptrdiff_t reach = (rows * columns - 1) * step;
    ptrdiff_t low = reach < 0 ? reach : 0, high = (reach > 0 ? reach : 0) + size;
    assert_true(high - low <= AREA_BYTES);
    char *data = areas[area] + (at_the_end ? AREA_BYTES - high : -low);
    return fc_wrap_view(test_graph,
                        &(fc_view){data, dtype, how.flags, FC_SHAPE(rows, columns), strides});
}

static void assign_guarded(const fc_expr *tree, layout how) {
    ptrdiff_t count = fc_shape_size(fc_expr_shape(tree));
    fc_shape shape = fc_expr_shape(tree);
    ptrdiff_t columns = shape.rank ? shape.lengths[shape.rank - 1] : 1;
    const fc_expr *result = guarded(RESULT, fc_expr_dtype(tree), count / columns, columns, how);
    assert_assigned(result, tree);
    assert_same_bits(fc_reshape(result, shape), tree);
}

/* Ragged for every vector width; the last is too long to be computed without a plan. */
static const ptrdiff_t lengths[] = {1, 3, 17, 64, 257};

static void at_both_ends(void (*check)(fc_dtype dtype, ptrdiff_t length)) {
    for (int end = 0; end < 2; end++) {
        at_the_end = end;
        for (fc_dtype dtype = FC_BOOL; dtype <= FC_COMPLEX128; dtype++) {
            for (size_t i = 0; i < COUNT_OF(lengths); i++) {
                use_graph_rules(0);
                check(dtype, lengths[i]);
            }
        }
    }
}

static void check_functions(fc_dtype dtype, ptrdiff_t length) {
    for (fc_op op = FC_ADD; fc_op_name(op); op++) {
        int arity = fc_op_arity(op);
        /* Each operand in turn is a single value, and then none is. */
        for (int single = arity > 1 ? 0 : 1; single <= arity; single++) {
            const fc_expr *x[3];
            for (int i = 0; i < arity; i++) {
                fc_dtype own = op == FC_WHERE && i == 0   ? FC_BOOL
                               : op == FC_LDEXP && i == 1 ? FC_INT32
                                                          : dtype;
                x[i] = guarded(i, own, 1, i == single ? 1 : length, plain);
            }
            if (op == FC_ROUND) x[1] = fc_int(test_graph, 1);
            const fc_expr *tree = fc_apply(op, x, (size_t)arity);
            if (fc_expr_status(tree, NULL) != FC_ERROR_TYPE) assign_guarded(tree, plain);
        }
    }
    for (fc_dtype to = FC_BOOL; to <= FC_COMPLEX128; to++)
        assign_guarded(fc_cast(guarded(0, dtype, 1, length, plain), to), plain);
}

TEST(every_function_and_cast) { at_both_ends(check_functions); }

static void check_chains(fc_dtype dtype, ptrdiff_t length) {
    for (fc_dtype real = FC_FLOAT32; real <= FC_FLOAT64; real++) {
        for (ptrdiff_t rows = 1; rows <= 21; rows += 20) {
            const fc_expr *x = guarded(0, dtype, rows, length, plain);
            const fc_expr *row = guarded(1, real, 1, length, plain);
            const fc_expr *column = guarded(2, real, rows, 1, plain);
            const fc_expr *line = fc_add(fc_multiply(x, row), column);
            assign_guarded(fc_add(x, row), plain);
            assign_guarded(fc_multiply(x, column), plain);
            assign_guarded(line, plain);
            assign_guarded(fc_divide(fc_subtract(fc_cast(x, real), column), row), plain);
            assign_guarded(fc_where(fc_isnan(x), row, fc_sqrt(line)), plain);
            assign_guarded(fc_where(fc_equal(row, column), row, fc_negative(line)), plain);
        }
    }
}

TEST(chains_of_arithmetic) { at_both_ends(check_chains); }

static void check_moves(fc_dtype dtype, ptrdiff_t length) {
    static const layout layouts[] = {
        {-1, false, 0}, {2, false, 0},  {3, false, 0}, {4, false, 0},
        {5, false, 0},  {-2, false, 0}, {1, true, 0},  {1, false, FC_BYTE_SWAPPED}};
    static const ptrdiff_t few[] = {1, 2, 3, 4, 19};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        for (size_t j = 0; j < COUNT_OF(few); j++) {
            if (few[j] > 4 && !layouts[i].by_columns) continue;
            for (int tall = 0; tall < 2; tall++) {
                ptrdiff_t rows = tall ? length : few[j], columns = tall ? few[j] : length;
                assign_guarded(guarded(0, dtype, rows, columns, layouts[i]), plain);
                assign_guarded(guarded(0, dtype, rows, columns, plain), layouts[i]);
            }
        }
    }
}

TEST(gathering_and_scattering) { at_both_ends(check_moves); }

static void check_reductions(fc_dtype dtype, ptrdiff_t length) {
    for (fc_reduction reduction = FC_SUM; fc_reduction_name(reduction); reduction++) {
        for (ptrdiff_t few = 2; few <= 19; few += 17) {
            const fc_expr *wide = guarded(0, dtype, few, length, plain);
            const fc_expr *tall = guarded(0, dtype, length, few, plain);
            assign_guarded(fc_reduce(reduction, wide, NULL), plain);
            for (int axis = 0; axis < 2; axis++) {
                assign_guarded(fc_reduce_axis(reduction, wide, axis), plain);
                assign_guarded(fc_reduce_axis(reduction, tall, axis), plain);
            }
        }
    }
}

TEST(every_reduction) { at_both_ends(check_reductions); }

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(every_function_and_cast),
        GRAPH_TEST(chains_of_arithmetic),
        GRAPH_TEST(gathering_and_scattering),
        GRAPH_TEST(every_reduction),
    };
    return cmocka_run_group_tests(tests, map_areas, NULL);
}
