/* Nobody chose a dtype for numbers that were typed as text, so none may spoil them.
 *
 *   prod(x)    with x=[1000000, 2000000, 3000000, 4000000]    would wrap round in int64
 *   x - y      with integers of 21 digits in lists            would be rounded to float64
 *   int64(x)   with an empty cell in a table                  would turn the gap into 0
 *
 * Each is an error. A cast, as in prod(float64(x)), chooses a dtype, whose own rules then hold.
 * The same walk finds where the rows of two tables meet, and so must line up. */
#ifndef CLI_EXACT_H
#define CLI_EXACT_H

#include "fusecast/evaluate.h"
#include "operand.h"

typedef struct exactness {
    void *leaves; /* a search tree of what is known about each array */
    /* Routines such as cumsum cast their operands too, which is no choice of the user's. */
    bool names_wide_dtype;
} exactness;

exactness exactness_start(const operand_set *set, const char *formula);
void exactness_end(exactness *known);

/* Both may compute parts of the trees, so they are called just before those run. */
fc_status exactness_check(const exactness *known, const fc_expr *tree, fc_error *error);
fc_status exactness_check_pass(exactness *known, const fc_assignment *pass, size_t count,
                               fc_error *error);

/* `x` for a view such as x[0].T, and any other leaf itself. */
const fc_expr *whole_array_of(const fc_expr *leaf);

#endif
