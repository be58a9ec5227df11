/* (2,3) + (3,), for callgrind to count the instructions of `run_prepared` and `build_and_run`. */
#include "fusecast/fusecast.h"

enum { CALLS = 1000 };

static double a[2][3] = {{1, 2, 3}, {4, 5, 6}}, row[3] = {100, 200, 300}, y[2][3];

__attribute__((noinline)) static fc_status run_prepared(const fc_plan *plan) {
    void *arguments[] = {y, a, row};
    return fc_plan_run(plan, arguments, NULL);
}

__attribute__((noinline)) static fc_status build_and_run(void) {
    char buffer[2048];
    fc_graph_options options = {sizeof options, .buffer = buffer, .buffer_size = sizeof buffer};
    fc_graph *graph = fc_graph_new_with(&options);
    const fc_expr *sum = fc_add(fc_wrap(graph, FC_FLOAT64, a, FC_SHAPE(2, 3)),
                                fc_wrap(graph, FC_FLOAT64, row, FC_SHAPE(3)));
    fc_status status = fc_assign(fc_wrap(graph, FC_FLOAT64, y, FC_SHAPE(2, 3)), sum, NULL);
    fc_graph_free(graph);
    return status;
}

int main(void) {
    fc_graph *graph = fc_graph_new(NULL);
    const fc_expr *inputs[] = {fc_wrap(graph, FC_FLOAT64, NULL, FC_SHAPE(2, 3)),
                               fc_wrap(graph, FC_FLOAT64, NULL, FC_SHAPE(2, 3)),
                               fc_wrap(graph, FC_FLOAT64, NULL, FC_SHAPE(3))};
    fc_assignment assignment = {inputs[0], fc_add(inputs[1], inputs[2]), FC_CASTING_SAME_KIND};
    fc_plan *plan = fc_prepare(&assignment, 1, inputs, 3, NULL);
    fc_graph_free(graph);
    int failures = 0;
    for (int i = 0; i < CALLS; i++) failures += run_prepared(plan) || build_and_run();
    fc_plan_free(plan);
    return failures || y[1][2] != 306;
}
