/* The shape rule: pad the shorter shape with 1s at the front, then stretch each 1 to fit. */
#include <stdio.h>

#include <fusecast/fusecast.h>

static void show(const char *title, const fc_expr *tree) {
    fc_error error;
    fc_array *result = fc_materialize(tree, &error);
    if (!result) {
        printf("%s fails:\n%s\n\n", title, error.message);
        return;
    }
    char shape[64];
    printf("%s is %s:\n", title, fc_shape_text(fc_array_shape(result), shape, sizeof shape));
    fc_array_print(result, stdout, NULL);
    putchar('\n');
    fc_array_release(result);
}

int main(void) {
    double a_values[2][3] = {{1, 2, 3}, {4, 5, 6}};
    double row_values[] = {100, 200, 300};
    int64_t counting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    int64_t y_values[] = {10, 20, 30};

    fc_graph *graph = fc_graph_new(NULL);
    const fc_expr *a = fc_wrap(graph, FC_FLOAT64, a_values, FC_SHAPE(2, 3));
    const fc_expr *row = fc_wrap(graph, FC_FLOAT64, row_values, FC_SHAPE(3));
    const fc_expr *range = fc_wrap(graph, FC_INT64, counting, FC_SHAPE(4));
    const fc_expr *x = fc_wrap(graph, FC_INT64, counting + 1, FC_SHAPE(4, 1));
    const fc_expr *y = fc_wrap(graph, FC_INT64, y_values, FC_SHAPE(3));

    show("a", a);
    show("a + 10", fc_add(a, fc_int(graph, 10)));
    show("a + row", fc_add(a, row));
    show("arange(4) + arange(4)", fc_add(range, range));
    show("x", x);
    show("y", y);
    show("x + y", fc_add(x, y));
    show("arctan2(y, 1.0)", fc_arctan2(y, fc_num(graph, 1.0)));
    show("arctan2(y, x)", fc_arctan2(y, x));

    const fc_expr *wide = fc_wrap(graph, FC_INT64, counting, FC_SHAPE(3, 4));
    show("(3,4) + (4,3)", fc_add(wide, fc_reshape(wide, FC_SHAPE(4, 3))));

    /* This is rarely what was meant. A graph with the rule FC_STRICT refuses it. */
    const fc_expr *five = fc_wrap(graph, FC_INT64, counting, FC_SHAPE(5));
    show("(5,) + (5,1)", fc_add(five, fc_reshape(five, FC_SHAPE(5, 1))));

    fc_graph_free(graph);
    return 0;
}
