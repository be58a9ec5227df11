/* An evaluator that shares nothing with the engine: one whole table of doubles per operation. It
 * knows bool, uint8, int16, int32, float32 and float64, whose values a double holds exactly. */
#ifndef TESTS_SUPPORT_NAIVE_H
#define TESTS_SUPPORT_NAIVE_H

#include "fusecast/functions.h"

enum { NAIVE_RANK = 5 };

typedef struct table {
    fc_dtype dtype;
    int rank;
    ptrdiff_t lengths[NAIVE_RANK];
    ptrdiff_t size;
    double *values; /* in C order */
} table;

/* Tables live until this is called. */
void naive_free_all(void);

table naive_new(fc_dtype dtype, int rank, const ptrdiff_t *lengths);
double naive_convert(double value, fc_dtype from, fc_dtype to);
table naive_cast(table x, fc_dtype dtype);
/* The operands have one dtype, but for the condition of `where`. */
table naive_call(fc_op op, const table *operands, int count);
table naive_stretch(table x, int rank, const ptrdiff_t *lengths);
/* Sums, extremes and argmax, with kept axes. Sums are exact in a double, and not yet rounded. */
table naive_reduce(fc_reduction reduction, table x, unsigned axes);

table naive_read(const fc_view *view);
void naive_write(const fc_view *view, table x);

#endif
