#include <string.h>

#include "checks.h"

/* ---- The labelled vector: its state is the label ---- */

static const fc_style_type labelled_style;
static const fc_array_type labelled_type = {
    .size = sizeof labelled_type, .name = "labelled", .style = &labelled_style};

static fc_array *with_label(fc_array *values, const char *label, fc_error *error) {
    fc_array *result = fc_array_typed(&labelled_type, values, label, strlen(label) + 1, error);
    fc_array_release(values);
    return result;
}

static fc_status labelled_similar(fc_style self, const fc_expr *tree, fc_array **result,
                                  fc_error *error) {
    (void)self;
    const fc_array *first = fc_expr_find(tree, &labelled_type);
    fc_status status = fc_default_similar(tree, result, error);
    if (status != FC_OK) return status;
    *result = with_label(*result, first ? fc_array_state(first) : "mixed", error);
    return *result ? FC_OK : FC_ERROR_MEMORY;
}

static const fc_style_type labelled_style = {
    .size = sizeof labelled_style, .name = "labelled", .similar = labelled_similar};

static const fc_expr *labelled(fc_graph *g, const char *label, const float *values, size_t count) {
    fc_shape shape = FC_SHAPE((ptrdiff_t)count);
    fc_array *plain = fc_array_from(fc_graph_context(g), FC_FLOAT32, values, shape, NULL);
    fc_array *array = with_label(plain, label, NULL);
    const fc_expr *leaf = fc_operand(g, array);
    fc_array_release(array);
    return leaf;
}

static bool has_label(const fc_expr *tree, const char *label) {
    fc_array *result = fc_materialize(tree, NULL);
    bool has = result && fc_array_type_of(result) == &labelled_type &&
               strcmp(fc_array_state(result), label) == 0;
    fc_array_release(result);
    return has;
}

static void check_labels(fc_graph *g) {
    const fc_expr *p = labelled(g, "room-temperature", FLOATS(20, 25, 30));
    const fc_expr *kelvin = fc_add(p, fc_numf(g, 273.15F));
    const fc_expr *deep = fc_add(fc_multiply(p, fc_int(g, 2)), fc_int(g, 1));
    CHECK(gives(kelvin, "(3,)", FLOATS(293.15F, 298.15F, 303.15F)));
    CHECK(gives(deep, "(3,)", FLOATS(41, 51, 61)));
    CHECK(has_label(kelvin, "room-temperature") && has_label(deep, "room-temperature"));
    CHECK(has_label(fc_add(labelled(g, "offset", FLOATS(1)), deep), "offset"));
    CHECK(has_label(fc_restyle(fc_negative(vector(g, FLOATS(1))), fc_expr_style(p)), "mixed"));
}

/* ---- Rules ---- */

static fc_status beats_labelled(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                                fc_error *error) {
    (void)graph, (void)error;
    if (right.type != &labelled_style) return FC_DECLINED;
    *winner = left;
    return FC_OK;
}

static bool winner_is(fc_graph *g, const fc_style_type *left, const fc_style_type *right,
                      const char *name) {
    fc_style winner;
    char text[32];
    return fc_style_combine(g, (fc_style){.type = left}, (fc_style){.type = right}, &winner,
                            NULL) == FC_OK &&
           strcmp(fc_style_text(winner, text, sizeof text), name) == 0;
}

static void check_rules(fc_graph *g) {
    static const fc_style_type strong = {sizeof strong, "strong", .rule = beats_labelled};
    static const fc_style_type other = {sizeof other, "other", .kind = FC_ARRAY_STYLE};
    static const fc_style_type loose = {sizeof loose, "loose", .kind = FC_FREE_STYLE};
    CHECK(winner_is(g, NULL, &other, "other"));
    CHECK(winner_is(g, &strong, &labelled_style, "strong"));
    CHECK(winner_is(g, &labelled_style, &strong, "strong"));
    CHECK(winner_is(g, &labelled_style, &other, "conflict"));
    fc_style winner;
    CHECK(fc_style_combine(g, (fc_style){.type = &loose}, (fc_style){.type = &other}, &winner,
                           NULL) == FC_ERROR_STYLE);
}

/* ---- A user function ---- */

static fc_status add_ticket(void *result, const void *const *operands, void *data,
                            fc_error *error) {
    (void)error;
    *(float *)result = *(const float *)operands[0] + (float)(*(int *)data)++;
    return FC_OK;
}

static void check_impure_function(fc_graph *g) {
    int tickets = 0;
    fc_signature signature = {FC_FLOAT32, (const fc_dtype[]){FC_FLOAT32}, .scalar = add_ticket};
    fc_function function = {sizeof function, "add_ticket", 1, true, &signature, 1, &tickets};
    const fc_expr *x = vector(g, FLOATS(100));
    const fc_expr *sum = fc_add(fc_apply_function(g, &function, &x, 1), vector(g, FLOATS(0, 0, 0)));
    CHECK(gives(sum, "(3,)", FLOATS(100, 101, 102)) && tickets == 3);
}

void check_styles(fc_graph *g) {
    check_labels(g);
    check_rules(g);
    check_impure_function(g);
}
