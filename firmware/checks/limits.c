/* What the build leaves out, and running out of the caller's memory. */
#include <string.h>

#include "checks.h"

static void check_what_is_left_out(fc_graph *g) {
    const fc_expr *x = vector(g, FLOATS(1, 2));
    const fc_expr *byte = fc_wrap_const(g, FC_UINT8, (const uint8_t[]){255}, FC_SHAPE(1));
    CHECK(fails(fc_cast(x, FC_INT32), FC_ERROR_UNSUPPORTED, "int32"));
    CHECK(fails(fc_tanh(x), FC_ERROR_UNSUPPORTED, "tanh"));
    CHECK(fails(fc_reduce(FC_SUM, x, NULL), FC_ERROR_UNSUPPORTED, "reductions"));
    CHECK(fails(fc_reshape(x, FC_SHAPE(1, 1, 1, 1, 2)), FC_ERROR_LIMIT, "4"));

    /* Promotion is the same in every build. */
    CHECK(fails(fc_multiply(byte, fc_numf(g, 0.5F)), FC_ERROR_UNSUPPORTED, "float64"));
    CHECK(fails(fc_add(byte, fc_int(g, 300)), FC_ERROR_OVERFLOW, "300"));
    CHECK(gives(fc_add(byte, fc_int(g, 1)), "(1,)", FLOATS(0)));
    CHECK(gives(fc_greater(byte, fc_int(g, -1)), "(1,)", FLOATS(1)));
}

static void check_running_out(void) {
    CHECK(fc_graph_new(NULL) == NULL);

    char memory[1024];
    fc_graph *g = fc_graph_new_with(&(fc_graph_options){
        .size = sizeof(fc_graph_options), .buffer = memory, .buffer_size = sizeof memory});
    float value = 1;
    const fc_expr *x = fc_wrap(g, FC_FLOAT32, &value, FC_SHAPE(1)), *sum = fc_add(x, x);
    CHECK(fails(sum, FC_ERROR_MEMORY, "memory"));
    CHECK(fc_assign(x, sum, NULL) == FC_OK && value == 2);
    for (int i = 0; i < 100; i++) sum = fc_add(sum, x);
    CHECK(fc_assign(x, sum, NULL) == FC_ERROR_MEMORY && value == 2);
    fc_graph_free(g);
}

static void check_messages(void) {
    fc_error error;
    fc_fail(&error, FC_ERROR_USER, "%s %.*s %c %d %u %td %zu %lld %llu 100%%", "a", 2, "bcd", 'e',
            -1, 2U, (ptrdiff_t)-3, (size_t)0, (long long)INT64_MIN, (unsigned long long)UINT64_MAX);
    CHECK(strcmp(error.message,
                 "a bc e -1 2 -3 0 -9223372036854775808 18446744073709551615 100%") == 0);
    fc_fail(&error, FC_ERROR_USER, "%d %x %s", 1, 2U, "c");
    CHECK(strcmp(error.message, "1 %x %s") == 0);
    char cut[4];
    CHECK(strcmp(fc_shape_text(FC_SHAPE(240, 320), cut, sizeof cut), "(24") == 0);
}

void check_limits(fc_graph *g) {
    check_what_is_left_out(g);
    check_running_out();
    check_messages();
}
