#include "support/compiled.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "broadcast/prepared.h"
#include "support/pages.h"

void need_compiled_loops(void) {
    fc_context_set_compiling(test_context, FC_COMPILE_ALWAYS);
    if (!fc_can_compile(test_context)) skip();
}

static double awkward_float(void) {
    static const double limits[] = {
        0,       0.5,     1.5,     2.5,      127,       128,      255,    256,    32767,
        32768,   65535,   65536,   0x1p31,   0x1p32,    0x1p52,   0x1p63, 0x1p64, FLT_MAX,
        FLT_MIN, DBL_MAX, DBL_MIN, 0x1p-149, 0x1p-1074, INFINITY, NAN};
    double sign = random_bits() & 1 ? -1 : 1;
    double limit = limits[random_bits() % COUNT_OF(limits)];
    switch (random_bits() % 6) {
    case 0: return sign * limit;
    case 1: return sign * (random_bits() & 1 ? nextafter(limit, 0) : nextafterf((float)limit, 0));
    case 2: return (double)random_between(-3, 3);
    case 3: return sign * ldexp((double)random_bits(), (int)random_between(-70, 2));
    default: return sign * ldexp((double)random_bits(), -62);
    }
}

static uint64_t awkward_integer(size_t size) {
    uint64_t nearby = (uint64_t)random_between(-2, 2);
    switch (random_bits() % 5) {
    case 0: return nearby;
    case 1: return (uint64_t)random_between(0, 70);
    case 2: return ((uint64_t)1 << (8 * size - 1)) + nearby;
    case 3: return random_bits() >> random_between(0, 63);
    default: return random_bits();
    }
}

const fc_expr *awkward(fc_dtype dtype, fc_shape shape) {
    const fc_expr *leaf = adopted(fc_array_empty(test_context, dtype, shape, NULL));
    size_t size = fc_part_size(dtype);
    char *data = data_of(leaf);
    for (size_t at = 0; at < (size_t)fc_shape_size(shape) * fc_item_size(dtype); at += size) {
        union {
            uint64_t bits;
            float narrow;
            double wide;
        } item = {dtype == FC_BOOL && random_bits() & 1 ? 0 : awkward_integer(size)};
        if (fc_part_dtype(dtype) == FC_FLOAT32) item.narrow = (float)awkward_float();
        if (fc_part_dtype(dtype) == FC_FLOAT64) item.wide = awkward_float();
        memcpy(data + at, &item, size);
    }
    return leaf;
}

static bool is_nan_at(const char *at, fc_dtype part) {
    if (part == FC_FLOAT16) return (*(const uint16_t *)at & 0x7fff) > 0x7c00;
    if (part == FC_FLOAT32) return isnan(*(const float *)at);
    return part == FC_FLOAT64 && isnan(*(const double *)at);
}

void assert_same_values(const fc_expr *actual, const fc_expr *expected, const fc_expr *described) {
    fc_dtype dtype = fc_expr_dtype(expected), part = fc_part_dtype(dtype);
    size_t size = fc_part_size(dtype);
    const char *got = data_of(actual), *wanted = data_of(expected);
    size_t bytes = (size_t)fc_shape_size(fc_expr_shape(expected)) * fc_item_size(dtype);
    for (size_t at = 0; at < bytes; at += size) {
        if (!memcmp(got + at, wanted + at, size)) continue;
        if (is_nan_at(got + at, part) && is_nan_at(wanted + at, part)) continue;
        unsigned long long bits[2] = {0};
        memcpy(&bits[0], got + at, size);
        memcpy(&bits[1], wanted + at, size);
        char text[400];
        fail_msg("element %zu is %llx, not %llx, in %s of %s", at / fc_item_size(dtype), bits[0],
                 bits[1], fc_expr_text(described, text, sizeof text), fc_dtype_name(dtype));
    }
}

int assign_compiled(const fc_assignment *assignments, size_t count) {
    fc_error error;
    fc_context_set_compiling(test_context, FC_COMPILE_ALWAYS);
    fc_plan *plan = fc_prepare(assignments, count, NULL, 0, &error);
    assert_succeeds(plan ? fc_plan_run(plan, NULL, &error) : error.status, &error);
    int loops = 0;
    for (const fc_planned_loop *loop = plan ? plan->engine.loops : NULL; loop; loop = loop->next)
        loops++;
    fc_plan_free(plan);
    fc_context_set_compiling(test_context, FC_COMPILE_NEVER);
    return loops;
}

int compare_with_kernels(const fc_expr *tree) {
    const fc_expr *results[2];
    for (int i = 0; i < 2; i++) {
        results[i] =
            adopted(fc_array_zeros(test_context, fc_expr_dtype(tree), fc_expr_shape(tree), NULL));
    }
    fc_take_warnings();
    int loops = assign_compiled(&(fc_assignment){results[0], tree, FC_CASTING_UNSAFE}, 1);
    unsigned warnings = fc_take_warnings();
    assert_assigned(results[1], tree);
    assert_same_values(results[0], results[1], tree);
    assert_int_equal(warnings, fc_take_warnings());
    return loops;
}

enum { AREA_BYTES = 1 << 17, AREAS = 3 };

static char *areas[AREAS];

int map_areas(void **state) {
    (void)state;
    for (int i = 0; i < AREAS; i++) {
        areas[i] = map_guarded(AREA_BYTES);
        if (!areas[i]) return 1;
    }
    return 0;
}

const fc_expr *guarded(int area, bool at_the_end, fc_dtype dtype, ptrdiff_t rows, ptrdiff_t columns,
                       ptrdiff_t step) {
    ptrdiff_t size = (ptrdiff_t)fc_item_size(dtype), items = (rows * columns - 1) * llabs(step) + 1;
    assert_true(items * size <= AREA_BYTES);
    char *low = areas[area] + (at_the_end ? AREA_BYTES - items * size : 0);
    memcpy(low, data_of(awkward(dtype, FC_SHAPE(items))), (size_t)(items * size));
    ptrdiff_t strides[] = {columns * step * size, step * size};
    char *first = step < 0 ? low + (items - 1) * size : low;
    return fc_wrap_view(test_graph, &(fc_view){first, dtype, 0, FC_SHAPE(rows, columns), strides});
}

void check_into(const fc_expr *destination, const fc_expr *tree) {
    const fc_expr *expected = materialized(fc_cast(tree, fc_expr_dtype(destination)));
    assert_true(assign_compiled(&(fc_assignment){destination, tree, FC_CASTING_UNSAFE}, 1) > 0);
    assert_same_values(destination, expected, tree);
}
