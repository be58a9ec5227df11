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

void shared_by_hand(ptrdiff_t rows, ptrdiff_t columns, void *out, void *const *in) {
    const double *as = in[0], *bs = in[1], *cs = in[2];
    double *restrict y = out;
    for (ptrdiff_t i = 0; i < rows * columns; i++) {
        double a = as[i], b = bs[i], c = cs[i];
        y[i] = (a * b + c) * (a - b) + (a * b + c) * (b * c - a) - (a - b) * (c * c + b);
    }
}

void hash_by_hand(ptrdiff_t rows, ptrdiff_t columns, void *out, void *const *in) {
    const uint32_t *k = in[0];
    uint32_t *restrict y = out;
    for (ptrdiff_t i = 0; i < rows * columns; i++)
        y[i] = ((k[i] ^ (k[i] >> 15)) * 40503 + (k[i] << 3)) & 1023;
}

void grey_by_hand(ptrdiff_t rows, ptrdiff_t columns, void *out, void *const *in) {
    const uint8_t *p = in[0];
    uint16_t *restrict y = out;
    (void)columns;
    for (ptrdiff_t i = 0; i < rows; i++)
        y[i] = (uint16_t)(77 * p[3 * i] + 150 * p[3 * i + 1] + 29 * p[3 * i + 2]) >> 8;
}

/* The rows are those of a cube with edges of `columns`. */
void heat_by_hand(ptrdiff_t rows, ptrdiff_t columns, void *out, void *const *in) {
    double *restrict y = out;
    ptrdiff_t n = columns;
    for (ptrdiff_t i = 1; i < n - 1; i++) {
        for (ptrdiff_t j = 1; j < n - 1; j++, y += n - 2) {
            const double *u = (const double *)in[0] + i * rows + j * n + 1;
            for (ptrdiff_t k = 0; k < n - 2; k++) {
                double around =
                    u[k + rows] + u[k - rows] + u[k + n] + u[k - n] + u[k + 1] + u[k - 1];
                y[k] = u[k] + 0.1 * (around - 6 * u[k]);
            }
        }
    }
}
