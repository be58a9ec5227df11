/* Operands that are written out on the command line. */
#ifndef CLI_LITERAL_H
#define CLI_LITERAL_H

#include "base/number.h"
#include "fusecast/expr.h"

/* A weak number. An integer is exact, however long it is. NULL on failure. */
const fc_expr *literal_number(fc_graph *graph, const char *text, fc_error *error);

/* "[[1, 2], [3, 4]]", or with spaces for commas, as arrays are printed. */
fc_array *literal_list(const char *text, number_summary *summary, fc_error *error);

/* Whether `text` is meant as a bare shape: "float32[5,1]", or "(3,4)" for float64. */
bool is_bare_shape(const char *text);

/* Gives a view without data, whose shape is backed by `lengths`. */
fc_status literal_shape(const char *text, ptrdiff_t *lengths, fc_view *view, fc_error *error);

#endif
