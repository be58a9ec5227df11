#include <string.h>

#include "board/board.h"
#include "checks.h"
#include "region.h"

usage allocated;
static uint32_t passed_count, failed_count;

static void *take(void *data, size_t bytes, size_t alignment) {
    void *memory = region_take(data, bytes, alignment);
    if (memory)
        allocated = (usage){allocated.calls + 1, allocated.bytes + bytes, allocated.live + 1};
    return memory;
}

static void give_back(void *data, void *memory, size_t bytes) {
    region_give_back(data, memory, bytes);
    allocated.live--;
}

void check(bool passed, const char *condition) {
    passed_count += passed;
    failed_count += !passed;
    if (passed) return;
    board_print("failed: ");
    board_print(condition);
    board_print("\n");
}

const fc_expr *vector(fc_graph *g, const float *values, size_t count) {
    float *copy = fc_graph_allocate(g, count * sizeof *values);
    if (copy) memcpy(copy, values, count * sizeof *values);
    return fc_wrap(g, FC_FLOAT32, copy, FC_SHAPE((ptrdiff_t)count));
}

static bool explain_failure(const char *message) {
    board_print(message);
    board_print("\n");
    return false;
}

bool gives(const fc_expr *tree, const char *shape, const float *values, size_t count) {
    fc_error error;
    fc_array *result = fc_materialize(fc_cast(tree, FC_FLOAT32), &error);
    if (!result) return explain_failure(error.message);
    char text[32];
    bool same = strcmp(fc_shape_text(fc_array_shape(result), text, sizeof text), shape) == 0 &&
                fc_shape_size(fc_array_shape(result)) == (ptrdiff_t)count;
    const float *elements = fc_array_data(result);
    for (size_t i = 0; same && i < count; i++) same = elements[i] == values[i];
    fc_array_release(result);
    return same;
}

bool fails(const fc_expr *tree, fc_status status, const char *words) {
    fc_error error = {.message = "no error"};
    fc_array_release(fc_materialize(tree, &error));
    return (error.status == status && strstr(error.message, words)) ||
           explain_failure(error.message);
}

int main(void) {
    BOARD_ARRAY static char heap[1 << 20], nodes[1 << 16];
    region r = {heap, heap + sizeof heap};
    fc_context *context = fc_context_new(&(fc_allocator){take, give_back, &r});

    void (*const groups[])(fc_graph *) = {check_shapes, check_trees, check_styles, check_limits};
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
        fc_graph *g = fc_graph_new_with(&(fc_graph_options){.size = sizeof(fc_graph_options),
                                                            .context = context,
                                                            .buffer = nodes,
                                                            .buffer_size = sizeof nodes});
        groups[i](g);
        fc_graph_free(g);
    }
    fc_context_free(context);
    CHECK(allocated.live == 0);

    board_report("checks", "passed", passed_count);
    board_report("checks", "failed", failed_count);
    return failed_count != 0;
}
