/* A vector that keeps its label through broadcasting: a style, `similar` and `copyto`. */
#include <fusecast/fusecast.h>
#include <stdio.h>
#include <string.h>

static const fc_style_type labelled_style;

/* The array type. Its elements are a plain array's, and its state is the label. */
static const fc_array_type labelled_type = {
    .size = sizeof(fc_array_type), .name = "labelled", .style = &labelled_style};

static fc_array *with_label(fc_array *values, const char *label, fc_error *error) {
    if (!values) return NULL;
    fc_array *array = fc_array_typed(&labelled_type, values, label, strlen(label) + 1, error);
    fc_array_release(values);
    return array;
}

/* The result takes the leftmost label, however deep in the tree it stands. */
static fc_status similar(fc_style self, const fc_expr *tree, fc_array **result, fc_error *error) {
    (void)self;
    const fc_array *first = fc_expr_find(tree, &labelled_type);
    if (fc_default_similar(tree, result, error)) return error->status;
    *result = with_label(*result, first ? fc_array_state(first) : "mixed", error);
    return *result ? FC_OK : error->status;
}

/* A loop of our own. Without this hook, or when it declines, the fused engine runs instead. */
static fc_status copyto(fc_style self, const fc_expr *destination, const fc_expr *tree,
                        fc_error *error) {
    (void)self;
    const fc_view *out = fc_expr_view(destination);
    if (!out || out->shape.rank != 1 || out->flags & FC_BYTE_SWAPPED) return FC_DECLINED;
    const fc_expr *ready = fc_preprocess(destination, tree);
    fc_status status = fc_expr_status(ready, error);
    for (ptrdiff_t i = 0; i < out->shape.lengths[0] && status == FC_OK; i++)
        status =
            fc_expr_read(ready, &i, out->dtype, (char *)out->data + i * out->strides[0], error);
    return status;
}

static const fc_style_type labelled_style = {
    .size = sizeof(fc_style_type), .name = "labelled", .similar = similar, .copyto = copyto};

static bool show(const char *formula, const fc_expr *tree, fc_error *error) {
    fc_array *result = fc_materialize(tree, error);
    if (!result) return false;
    const double *v = fc_array_data(result);
    printf("%s = [%g, %g, %g] \"%s\"\n", formula, v[0], v[1], v[2],
           (const char *)fc_array_state(result));
    fc_array_release(result);
    return true;
}

int main(void) {
    fc_error error;
    fc_array *celsius =
        fc_array_from(NULL, FC_FLOAT64, (double[]){20, 25, 30}, FC_SHAPE(3), &error);
    fc_array *room = with_label(celsius, "room-temperature", &error);

    fc_graph *g = fc_graph_new(NULL);
    const fc_expr *p = fc_operand(g, room);
    bool ok = room && show("p + 273.15", fc_add(p, fc_num(g, 273.15)), &error) &&
              show("p*2 + 1", fc_add(fc_multiply(p, fc_num(g, 2)), fc_num(g, 1)), &error);
    if (!ok) fprintf(stderr, "%s\n", error.message);
    fc_graph_free(g);
    fc_array_release(room);
    return !ok;
}
