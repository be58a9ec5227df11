/* Functions of your own in a fused tree: a block kernel, and an impure scalar function. */
#include <fusecast/fusecast.h>
#include <stdio.h>

static fc_status smoothstep_block(ptrdiff_t count, void *results, const void *const *operands,
                                  void *data, fc_error *error) {
    (void)data, (void)error;
    const double *t = operands[0];
    for (ptrdiff_t i = 0; i < count; i++) ((double *)results)[i] = t[i] * t[i] * (3 - 2 * t[i]);
    return FC_OK;
}

static fc_status add_to_total(void *result, const void *const *operands, void *total,
                              fc_error *error) {
    (void)error;
    *(double *)result = *(double *)total += *(const double *)operands[0];
    return FC_OK;
}

static const fc_dtype one_double[] = {FC_FLOAT64};

int main(void) {
    double total = 0;
    const fc_function smoothstep = {
        .size = sizeof(fc_function),
        .name = "smoothstep",
        .arity = 1,
        .signatures = &(fc_signature){FC_FLOAT64, one_double, .block = smoothstep_block},
        .signature_count = 1};
    /* Impure: it runs once for each element, in order, on this thread. */
    const fc_function running_total = {
        .size = sizeof(fc_function),
        .name = "running_total",
        .arity = 1,
        .impure = true,
        .signatures = &(fc_signature){FC_FLOAT64, one_double, .scalar = add_to_total},
        .signature_count = 1,
        .data = &total};

    fc_graph *g = fc_graph_new(NULL);
    const fc_expr *t = fc_linspace(g, FC_FLOAT64, 0, 1, 5);
    const fc_expr *percent = fc_multiply(fc_apply_function(g, &smoothstep, &t, 1), fc_num(g, 100));
    const fc_expr *totals = fc_apply_function(g, &running_total, &percent, 1);

    double y[5];
    fc_error error;
    fc_status status = fc_assign(fc_wrap(g, FC_FLOAT64, y, FC_SHAPE(5)), totals, &error);
    if (status == FC_OK)
        printf("running_total(smoothstep(t) * 100) = [%g, %g, %g, %g, %g]\n", y[0], y[1], y[2],
               y[3], y[4]);
    else
        fprintf(stderr, "%s\n", error.message);
    fc_graph_free(g);
    return status != FC_OK;
}
