#ifndef FC_FORMULA_PARSE_H
#define FC_FORMULA_PARSE_H

#include "fusecast/formula.h"

/* fc_formula_parse, with a formula that starts in `buffer` and allocates only when that is full. */
fc_formula *fc_formula_parse_in(void *buffer, size_t size, const fc_context *context,
                                const char *text, size_t length, fc_error *error);

#endif
