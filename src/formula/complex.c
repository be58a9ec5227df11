#include "formula/complex.h"

static fc_status join_parts(ptrdiff_t count, void *results, const void *const *operands, void *data,
                            fc_error *error) {
    (void)data;
    (void)error;
    double *parts = results;
    const double *real = operands[0];
    const double *imaginary = operands[1];
    /* Backwards, since the results are wider than an operand and may start where it does. */
    for (ptrdiff_t i = count - 1; i >= 0; i--) {
        parts[2 * i + 1] = imaginary[i];
        parts[2 * i] = real[i];
    }
    return FC_OK;
}

static const fc_dtype two_parts[] = {FC_FLOAT64, FC_FLOAT64};
static const fc_signature signature = {FC_COMPLEX128, two_parts, .block = join_parts};

const fc_function fc_complex_of_parts = {.size = sizeof(fc_function),
                                         .name = "complex",
                                         .arity = 2,
                                         .signatures = &signature,
                                         .signature_count = 1};
