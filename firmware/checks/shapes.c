#include <math.h>

#include "checks.h"

static bool is_near(const fc_expr *tree, const ptrdiff_t *index, float expected) {
    float value;
    return fc_expr_read(tree, index, FC_FLOAT32, &value, NULL) == FC_OK &&
           fabsf(value - expected) <= 2 * (nextafterf(expected, INFINITY) - expected);
}

static void check_the_rule(fc_graph *g) {
    const fc_expr *a = fc_reshape(vector(g, FLOATS(1, 2, 3, 4, 5, 6)), FC_SHAPE(2, 3));
    CHECK(gives(fc_add(a, fc_int(g, 10)), "(2,3)", FLOATS(11, 12, 13, 14, 15, 16)));
    CHECK(gives(fc_add(a, vector(g, FLOATS(100, 200, 300))), "(2,3)",
                FLOATS(101, 202, 303, 104, 205, 306)));

    const fc_expr *count = fc_wrap_const(g, FC_INT16, (const int16_t[]){0, 1, 2, 3}, FC_SHAPE(4));
    CHECK(gives(fc_add(count, count), "(4,)", FLOATS(0, 2, 4, 6)));

    const fc_expr *x = fc_reshape(vector(g, FLOATS(1, 2, 3, 4)), FC_SHAPE(4, 1));
    const fc_expr *y = vector(g, FLOATS(10, 20, 30));
    CHECK(gives(fc_add(x, y), "(4,3)", FLOATS(11, 21, 31, 12, 22, 32, 13, 23, 33, 14, 24, 34)));

    const float against_one[] = {1.4711276743F, 1.5208379311F, 1.5374753309F};
    const float against_four[] = {1.1902899497F, 1.3734007669F, 1.4382447945F};
    for (ptrdiff_t i = 0; i < 3; i++) {
        CHECK(is_near(fc_arctan2(y, fc_numf(g, 1)), &i, against_one[i]));
        CHECK(is_near(fc_arctan2(y, x), (ptrdiff_t[]){3, i}, against_four[i]));
    }
}

static const fc_expr *sum_of(fc_graph *g, fc_shape a, fc_shape b) {
    static const uint8_t zeros[12];
    return fc_add(fc_wrap_const(g, FC_UINT8, zeros, a), fc_wrap_const(g, FC_UINT8, zeros, b));
}

static ptrdiff_t size_of_sum(fc_graph *g, fc_shape a, fc_shape b) {
    const fc_expr *sum = sum_of(g, a, b);
    return fc_expr_status(sum, NULL) == FC_OK ? fc_shape_size(fc_expr_shape(sum)) : -1;
}

static void check_variations(fc_graph *g) {
    const fc_expr *mismatch = sum_of(g, FC_SHAPE(3, 4), FC_SHAPE(4, 3));
    CHECK(fails(mismatch, FC_ERROR_SHAPE, "add") && fails(mismatch, FC_ERROR_SHAPE, "(3,4)") &&
          fails(mismatch, FC_ERROR_SHAPE, "(4,3)") && fails(mismatch, FC_ERROR_SHAPE, "axis"));
    CHECK(size_of_sum(g, FC_SHAPE(5), FC_SHAPE(5, 1)) == 25);
    CHECK(size_of_sum(g, FC_SHAPE(0), FC_SHAPE(1)) == 0);
    CHECK(size_of_sum(g, FC_SHAPE(0), FC_SHAPE(3)) == -1);

    fc_graph_options options = {.size = sizeof options, .context = fc_graph_context(g)};
    options.rules = FC_STRICT;
    fc_graph *strict = fc_graph_new_with(&options);
    CHECK(fails(sum_of(strict, FC_SHAPE(5), FC_SHAPE(5, 1)), FC_ERROR_SHAPE, "(5,1)"));
    CHECK(size_of_sum(strict, FC_SHAPE(2, 3), FC_SHAPE(3)) == 6);
    CHECK(size_of_sum(strict, FC_SHAPE(4, 1), FC_SHAPE(1, 3)) == 12);
    fc_graph_free(strict);

    options.rules = FC_ALIGN_LEADING;
    fc_graph *leading = fc_graph_new_with(&options);
    CHECK(size_of_sum(leading, FC_SHAPE(2, 3), FC_SHAPE(2)) == 6);
    CHECK(size_of_sum(leading, FC_SHAPE(5), FC_SHAPE(5, 1)) == 5);
    CHECK(size_of_sum(leading, FC_SHAPE(2, 3), FC_SHAPE(3)) == -1);
    fc_graph_free(leading);
}

static void check_layouts(fc_graph *g) {
    const fc_expr *a = fc_reshape(vector(g, FLOATS(1, 2, 3, 4, 5, 6)), FC_SHAPE(2, 3));
    CHECK(gives(fc_negative(fc_transpose(a, NULL)), "(3,2)", FLOATS(-1, -4, -2, -5, -3, -6)));
    CHECK(gives(fc_slice(a, FC_INDICES(FC_AT(1), FC_SLICE(FC_OMITTED, FC_OMITTED, -1))), "(3,)",
                FLOATS(6, 5, 4)));

    /* Big-endian at an odd address, five bytes apart: the FPU faults on an unaligned load. */
    _Alignas(float) uint8_t packet[] = {9, 0x3f, 0xc0, 0, 0, 9, 0x40, 0x20, 0, 0};
    fc_view view = {packet + 1, FC_FLOAT32, FC_BYTE_SWAPPED, FC_SHAPE(2), (ptrdiff_t[]){5}};
    const fc_expr *packed = fc_wrap_view(g, &view);
    CHECK(fc_assign(packed, fc_add(packed, packed), NULL) == FC_OK);
    CHECK(gives(packed, "(2,)", FLOATS(3, 5)) && packet[0] == 9 && packet[5] == 9);
}

void check_shapes(fc_graph *g) {
    check_the_rule(g);
    check_variations(g);
    check_layouts(g);
}
