#include <string.h>

#include "board/board.h"
#include "checks.h"

enum { COUNT = 10000, SIDE = 300, LONG = 50000, HEADER_BYTES = 256 };

BOARD_ARRAY static float floats[4][COUNT];
BOARD_ARRAY static uint8_t bytes[SIDE * SIDE];

static bool all_are(const uint8_t *values, size_t count, uint8_t expected) {
    while (count--)
        if (values[count] != expected) return false;
    return true;
}

static void check_laziness(fc_graph *g) {
    float values[] = {1, 2};
    const fc_expr *a = fc_label(fc_wrap(g, FC_FLOAT32, values, FC_SHAPE(2)), "a");
    const fc_expr *sum = fc_add(a, fc_int(g, 10));
    CHECK(gives(sum, "(2,)", FLOATS(11, 12)));
    values[0] = 5;
    CHECK(gives(sum, "(2,)", FLOATS(15, 12)));
    CHECK(gives(fc_expr_flatten(fc_multiply(sum, a)), "(2,)", FLOATS(75, 24)));
    char text[96];
    CHECK(strstr(fc_expr_text(fc_add(fc_multiply(a, a), a), text, sizeof text),
                 "add(multiply(a, a), a)") == text);
}

static void check_allocations(fc_graph *g) {
    const fc_expr *leaves[4];
    for (int k = 0; k < 4; k++) {
        for (int i = 0; i < COUNT; i++) floats[k][i] = (float)(k + 2);
        leaves[k] = fc_wrap(g, FC_FLOAT32, floats[k], FC_SHAPE(COUNT));
    }
    const fc_expr *product = fc_multiply(leaves[0], leaves[1]), *fused = fc_add(product, leaves[2]);

    allocated.calls = allocated.bytes = 0;
    fc_array_release(fc_materialize(fused, NULL));
    CHECK(allocated.calls == 1 && allocated.bytes - sizeof floats[0] < HEADER_BYTES);

    allocated.calls = 0;
    fc_array *temporary = fc_materialize(product, NULL);
    fc_array_release(fc_materialize(fc_add(fc_operand(g, temporary), leaves[2]), NULL));
    fc_array_release(temporary);
    CHECK(allocated.calls == 2);

    allocated.calls = 0;
    CHECK(fc_assign(leaves[3], fused, NULL) == FC_OK && allocated.calls == 0);
    CHECK(floats[3][0] == 10 && floats[3][COUNT - 1] == 10);
}

static void check_overlap(fc_graph *g) {
    const fc_expr *p = fc_wrap(g, FC_UINT8, bytes, FC_SHAPE(SIDE, SIDE));
    CHECK(fc_assign(p, fc_int(g, 1), NULL) == FC_OK && all_are(bytes, sizeof bytes, 1));
    CHECK(fc_assign(p, fc_add(p, fc_transpose(p, NULL)), NULL) == FC_OK);
    CHECK(all_are(bytes, sizeof bytes, 2));

    memset(bytes, 1, sizeof bytes);
    const fc_expr *head = fc_wrap(g, FC_UINT8, bytes, FC_SHAPE(LONG - 1));
    const fc_expr *tail = fc_wrap(g, FC_UINT8, bytes + 1, FC_SHAPE(LONG - 1));
    CHECK(fc_assign(tail, fc_add(tail, head), NULL) == FC_OK);
    CHECK(bytes[0] == 1 && all_are(bytes + 1, LONG - 1, 2));

    CHECK(fc_assign(head, fc_cast(head, FC_FLOAT32), NULL) == FC_ERROR_TYPE);
    CHECK(fc_assign(fc_wrap_const(g, FC_UINT8, bytes, FC_SHAPE(1)), fc_int(g, 0), NULL) ==
          FC_ERROR_VALUE);
}

static void check_prepared_plan(fc_graph *g) {
    float step = 0, position[] = {1, 2};
    const fc_expr *x = fc_wrap(g, FC_FLOAT32, NULL, FC_SHAPE(2));
    const fc_expr *inputs[] = {x, fc_parameter(g, FC_FLOAT32, &step)};
    fc_assignment update = {.destination = x, .source = fc_add(x, fc_multiply(x, inputs[1]))};
    fc_plan *plan = fc_prepare(&update, 1, inputs, 2, NULL);
    step = 0.5F;
    CHECK(plan && fc_plan_run(plan, (void *[]){position, &step}, NULL) == FC_OK);
    CHECK(position[0] == 1.5F && position[1] == 3);
    fc_plan_free(plan);
}

void check_trees(fc_graph *g) {
    check_laziness(g);
    check_allocations(g);
    check_overlap(g);
    check_prepared_plan(g);
}
