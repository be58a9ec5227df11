#include "by_hand.h"

#include <stdint.h>

void muladd_by_hand(ptrdiff_t rows, ptrdiff_t columns, void *out, void *const *in) {
    const double *a = in[0], *b = in[1], *c = in[2];
    double *restrict y = out;
    for (ptrdiff_t i = 0; i < rows * columns; i++) y[i] = a[i] * b[i] + c[i];
}

void row_by_hand(ptrdiff_t rows, ptrdiff_t columns, void *out, void *const *in) {
    const double *a = in[0], *row = in[1];
    double *restrict y = out;
    for (ptrdiff_t i = 0; i < rows; i++) {
        for (ptrdiff_t j = 0; j < columns; j++) y[i * columns + j] = a[i * columns + j] + row[j];
    }
}

void outer_by_hand(ptrdiff_t rows, ptrdiff_t columns, void *out, void *const *in) {
    const double *column = in[0], *row = in[1];
    double *restrict y = out;
    for (ptrdiff_t i = 0; i < rows; i++) {
        for (ptrdiff_t j = 0; j < columns; j++) y[i * columns + j] = column[i] + row[j];
    }
}

void poly_by_hand(ptrdiff_t rows, ptrdiff_t columns, void *out, void *const *in) {
    const double *xs = in[0];
    double *restrict y = out;
    for (ptrdiff_t i = 0; i < rows * columns; i++) {
        double x = xs[i];
        double fourth = (((0.1 * x + 0.2) * x + 0.3) * x + 0.4) * x + 0.5;
        y[i] = (((fourth * x + 0.6) * x + 0.7) * x + 0.8) * x + 0.9;
    }
}

/* It knows that there are three channels, as its author would. */
void image_by_hand(ptrdiff_t rows, ptrdiff_t columns, void *out, void *const *in) {
    const uint8_t *image = in[0];
    const float *mean = in[1], *deviation = in[2];
    float *restrict y = out;
    for (ptrdiff_t i = 0; i < rows * columns; i += 3) {
        for (int k = 0; k < 3; k++) y[i + k] = ((float)image[i + k] - mean[k]) / deviation[k];
    }
}

void where_by_hand(ptrdiff_t rows, ptrdiff_t columns, void *out, void *const *in) {
    const double *a = in[0], *b = in[1], *c = in[2];
    double *restrict y = out;
    for (ptrdiff_t i = 0; i < rows * columns; i++) {
        double product = a[i] * b[i];
        double difference = c[i] - a[i];
        y[i] = a[i] > 0.5 ? product : difference;
    }
}
