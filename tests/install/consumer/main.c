/* Valid as C and as C++. */
#include <stdio.h>

#include <fusecast/fusecast.h>

int main(void) {
    double values[] = {1, 2, 3};
    const ptrdiff_t length = 3;
    const fc_shape shape = {1, &length};

    fc_graph *graph = fc_graph_new(NULL);
    const fc_expr *x = fc_wrap(graph, FC_FLOAT64, values, shape);
    const fc_index all = FC_WHOLE_AXIS;
    fc_status status = fc_assign(fc_slice(x, &all, 1), fc_add(fc_exp2(x), fc_num(graph, 10)), NULL);
    fc_graph_free(graph);

    printf("%g %g %g\n", values[0], values[1], values[2]);
    return status != FC_OK;
}
