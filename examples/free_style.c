/* A free style, for a type that is no array: a set of numbers. Broadcasting maps over its members,
 * and the result may have fewer, so the style takes over the whole of materialize. */
#include <fusecast/fusecast.h>
#include <stdio.h>

typedef struct set {
    ptrdiff_t count;
    double members[16];
} set;

static const fc_style_type set_style;
static const fc_array_type set_type = {
    .size = sizeof(fc_array_type), .name = "set", .style = &set_style};

static fc_array *new_set(const double *values, ptrdiff_t count, fc_error *error) {
    set s = {0};
    for (ptrdiff_t i = 0; i < count; i++) {
        ptrdiff_t k = 0;
        while (k < s.count && s.members[k] != values[i]) k++;
        if (k == s.count) s.members[s.count++] = values[i];
    }
    return fc_array_custom(NULL, &set_type, FC_FLOAT64, FC_SHAPE(s.count), &s, sizeof s, error);
}

/* A free style beats nothing without a rule. A set has no order, so it takes numbers alone. */
static fc_status beats_numbers(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                               fc_error *error) {
    (void)graph, (void)error;
    if (right.type || right.rank > 0) return FC_DECLINED;
    *winner = left;
    return FC_OK;
}

static const fc_expr *members_of(const fc_expr *leaf, void *data) {
    (void)data;
    if (fc_array_type_of(fc_expr_array(leaf)) != &set_type) return NULL;
    const set *s = fc_array_state(fc_expr_array(leaf));
    return fc_wrap_const(fc_expr_graph(leaf), FC_FLOAT64, s->members, FC_SHAPE(s->count));
}

static fc_status copy(fc_style self, const fc_expr *tree, fc_array **result, fc_error *error) {
    (void)self;
    fc_graph *g = fc_expr_graph(tree);
    set mapped = {.count = fc_shape_size(fc_expr_shape(tree))};
    const fc_expr *values = fc_wrap(g, FC_FLOAT64, mapped.members, FC_SHAPE(mapped.count));
    if (fc_assign(values, fc_expr_rebuild(g, tree, members_of, NULL), error)) return error->status;
    *result = new_set(mapped.members, mapped.count, error);
    return *result ? FC_OK : error->status;
}

static const fc_style_type set_style = {.size = sizeof(fc_style_type),
                                        .name = "set",
                                        .kind = FC_FREE_STYLE,
                                        .rule = beats_numbers,
                                        .copy = copy};

static bool show(const char *formula, const fc_expr *tree) {
    fc_error error;
    fc_array *result = fc_materialize(tree, &error);
    if (!result) {
        printf("%s: %s\n", formula, error.message);
        return false;
    }
    const set *s = fc_array_state(result);
    printf("%s = {", formula);
    for (ptrdiff_t i = 0; i < s->count; i++) printf("%s%g", i ? ", " : "", s->members[i]);
    printf("}\n");
    fc_array_release(result);
    return true;
}

int main(void) {
    double values[] = {-2, -1, 0, 1, 2};
    fc_array *numbers = new_set(values, 5, NULL);
    fc_graph *g = fc_graph_new(NULL);
    const fc_expr *s = fc_operand(g, numbers);
    bool ok = show("s*s + 1", fc_add(fc_multiply(s, s), fc_num(g, 1))) &&
              !show("s + vector", fc_add(s, fc_wrap(g, FC_FLOAT64, values, FC_SHAPE(5))));
    fc_graph_free(g);
    fc_array_release(numbers);
    return !ok;
}
